"""Compile errors that suggest a framework's function or class has changed since a release."""

from __future__ import annotations

import re

from buildfix import frameworks
from buildfix.diagnose.log.reader import LogLine
from buildfix.diagnose.log.rules.rule import ParsedMessage

CHANGED = "changed"
MISFIT = re.compile(
    r"no matching (?:member )?(?:function|constructor)|no instance of (?:overloaded|constructor)"
    r"|too (?:few|many) arguments|read-only member|marked 'override'|is (?:private|protected)"
    r"|is inaccessible|use of deleted function|is not a template"
)
SUBJECT = re.compile(r"""['"](?:[^'"(]* )?(?:std::shared_ptr<)?(?P<name>\w+(?:::\w+)+)[('"<>&*]""")
CONVERSION = re.compile(
    r"invalid initiali[sz]ation|(?:not|invalid|no (?:\w+|\w+ \w+-\w+)|exists to) conver"
    r"|conversion from .* requested"
)
MISREAD_BRACKETS = re.compile(
    r"expected primary-expression before '(\w+|>)'.*\n.*\.data(?:_ptr)?<(?:\w+(?=>))?\1"
    r"|(?=(?s:.*)type name is not allowed)(?=(?s:.*)pointer to a bound function)"
    r"(?:type name is not|expected an expression|a pointer to a bound)"
)


def changed_interface(text: str, source: str, line: LogLine) -> ParsedMessage | None:
    """`text` is a compiler's error, and `source` the file that it is about."""
    if "/include/" in source:
        return None
    if _is_no_template(text, line):
        message = "the code gives a type to a method that is no template in this release."
        fix = "Upgrade the framework, or take an earlier release of the package."
        codes = ["framework-version-mismatch"]
        return ParsedMessage(CHANGED, codes, source, message=message, fix=fix)
    if not (names := _misfits(text)):
        return None
    for framework in frameworks.known().values():
        if all(re.match(framework.namespaces, each) for each in names):
            message = f"the code was written for the {names[0]} of another {framework.name}."
            # The code may be for a later release as well as for an earlier one.
            codes = ["framework-version-mismatch", "removed-api"]
            fix = (
                "Take a release of the package for the installed framework. "
                "If the code is your own, the call may simply be wrong."
            )
            return ParsedMessage(CHANGED, codes, source, message=message, fix=fix)
    return None


def _is_no_template(text: str, line: LogLine) -> bool:
    """If a method is not a template, the compiler reads its angle brackets as comparisons."""
    is_misread = MISREAD_BRACKETS.match(text + line.after(600))
    return bool(is_misread) and "missing-template-keyword" not in line.before(400)


def _misfits(text: str) -> list[str]:
    """Both types of a failed conversion, or the first name in another error.

    The later names in such an error are its arguments, which can be of any type.
    """
    names = [each["name"] for each in SUBJECT.finditer(text)]
    if CONVERSION.search(text):
        return names if len(names) > 1 else []
    return names[:1] if MISFIT.search(text) else []
