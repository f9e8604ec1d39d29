"""What shows that an op's import has failed, if its package has hidden the real error."""

from __future__ import annotations

import re

from buildfix.diagnose.log.reader import LogLine
from buildfix.diagnose.log.rules.imports import MODULE, NOT_BUILT
from buildfix.diagnose.log.rules.module_names import (
    KERNEL_WORDS,
    is_compiled,
    is_op_function,
)
from buildfix.diagnose.log.rules.op_packages import is_op_package
from buildfix.diagnose.log.rules.rule import ParsedMessage, Rule, guess_rule, rule
from buildfix.diagnose.log.tracebacks import (
    NO_TRACEBACK_FOLLOWS,
    is_chained,
    last_frame,
    last_statement,
    traceback_of,
)
from buildfix.frameworks._base import Symptom

HIDDEN_ERROR = f"{NOT_BUILT} framework-version-mismatch"
"""The usual causes of a failed import, for a package that does not show the real error."""
BUILT_FOR = re.compile(r"\b(\w+) +(\d\S*)( with CUDA \S+)? \(you have (\d[^\s)]*)\)")
NEEDED_MODULE = re.compile(
    r"Error ?: .*(?:(?:to|not) import|requires module:?|not find module) '?(?P<module>[\w.]*\w)"
    r"|^import (?P<printed>[\w.]+) (?:failed|error)"
)
OF_A_TENSOR = re.compile(r"attribute '(?:size|shape|dim|to|view|sum|cpu|cuda|float|contiguous)'")
LIBRARY_SEARCH = re.compile(r"glob\(.*(?:\.so\b|\.pyd\b|extension)")


def _op_that_is_none(line: LogLine) -> ParsedMessage | None:
    """A package that cannot import its op often puts None in its place."""
    if OF_A_TENSOR.search(line.text):
        return None
    # A variable may have any name, so one that is not called must be private, as _C is.
    names = re.findall(r"(?<![\w.])([\w.]+(?=\()|_\w+(?=\.))", last_statement(line))
    parts = (part for name in names if not name.startswith("self.") for part in name.split("."))
    if not (op := next((each for each in parts if is_compiled(each) or is_op_function(each)), "")):
        return None
    message = f"{op} is None, since its import failed earlier and the package hid that error."
    return ParsedMessage("plain", HIDDEN_ERROR.split(), message=message, is_guess=True)


def _op_that_is_asserted(line: LogLine) -> ParsedMessage | None:
    """Only a private module and a function count, since tensors have names such as attn_mask."""
    match = re.fullmatch(r"assert (_\w+|\w+_(?:func|fn|op)) is not None", last_statement(line))
    return _undefined_name(match[1]) if match else None


def _undefined_name(module: str) -> ParsedMessage | None:
    """The package caught the error of the import, and went on without the module."""
    is_named = is_compiled(module) or KERNEL_WORDS.search(module)
    if not (is_named or re.search(r"_ops$|import_(?:exception|error)$", module)):
        return None
    message = f"the import of {module} failed earlier, and the package hid that error."
    return ParsedMessage("plain", HIDDEN_ERROR.split(), message=message, is_guess=True)


def _needed_module(line: LogLine) -> ParsedMessage | None:
    """The package words the failure of an import in its own way."""
    if not (match := NEEDED_MODULE.search(line.text)) or is_chained(line):
        return None
    module = match["module"] or match["printed"]
    name, raiser = module.rpartition(".")[2], last_frame(line)
    is_own = (
        name.startswith("_")
        or is_op_package(module)
        or (name.startswith("lib") and f"/{name[3:]}/" in raiser)
    )
    if not (is_own or is_compiled(module) or KERNEL_WORDS.search(module)):
        return None
    message = f"the import of {module} failed, and the package hid why."
    return ParsedMessage("plain", HIDDEN_ERROR.split(), message=message, is_guess=True)


def _search_without_result(line: LogLine) -> ParsedMessage | None:
    """A package may look for its library, and take the first match without testing for one."""
    if not LIBRARY_SEARCH.search(traceback_of(line).rpartition("\nFile ")[2]):
        return None
    message = "the package looked for its compiled module, and found none."
    return ParsedMessage("plain", [NOT_BUILT], message=message, is_guess=True)


def _built_for(line: LogLine) -> ParsedMessage | None:
    """A package may list the versions that it was built for, each beside the installed one."""
    differing = {}
    for name, built, cuda, found in BUILT_FOR.findall(line.text + line.after(600)):
        build, is_python = found.partition("+")[2], name == "Python"
        if built.split(".")[:2] != found.split(".")[:2]:
            kind = "python" if is_python else "framework"
            differing[f"{kind}-version-mismatch"] = f"{name} {built}, but this is {found}"
        elif cuda and build and not built.endswith(build):
            differing["cuda-version-mismatch"] = f"{name} {built}, but this is {found}"
    if not differing:
        return None
    message = f"the package was built for {next(iter(differing.values()))}."
    return ParsedMessage("plain", list(differing), message=message, is_root=True)


GUESSES = (
    # torch gives the loader's own message in an earlier exception, which a report may leave out.
    Symptom("Could not load this library", "", "framework-version-mismatch library-not-found"),
    *(
        Symptom(text, "(?i)(?:failed to|n't|cannot) load", HIDDEN_ERROR)
        for text in ("custom C++ ops", "C++/CUDA extensions")
    ),
    Symptom(
        " has no attribute",
        r"(?:'NoneType' object|type object '\w+') has no "
        r"attribute '(?P<function>\w+_(?:fwd|bwd|forward|backward|cuda))'",
        HIDDEN_ERROR,
        "the import of the module that has {function} failed earlier, and the package hid that.",
    ),
    Symptom(".so not found", r"Error: ?\S*/\S+\.so not found", NOT_BUILT),
    Symptom(".so is not found", "Error: ", f"library-not-found {NOT_BUILT}"),
    Symptom(".so not found", r"^File \S+\.so not found", HIDDEN_ERROR),
    Symptom(
        "'NoneType' object has no attribute 'origin'",
        "",
        f"{NOT_BUILT} python-version-mismatch",
        "the package looked for its compiled module, and found none for this Python.",
    ),
    Symptom(
        "Error: Could not find",
        r"find (?:the |a )?(?:\S+\.so\b|shared (?:object|library))",
        f"{NOT_BUILT} library-not-found",
    ),
    Symptom(
        "Could not load lib",
        rf"load lib(?!rar){NO_TRACEBACK_FOLLOWS}",
        "library-not-found framework-version-mismatch cuda-version-mismatch",
    ),
    Symptom("Could not find lib", r"^Could not find lib\w+\.so\b", f"{NOT_BUILT} missing-library"),
    # DeepSpeed's optimizers raise this in their destructor, after the build of their op has failed.
    Symptom(
        "has no attribute 'ds_opt_",
        "",
        "cuda-version-mismatch cuda-not-found compiler-not-found",
        "the op's build at its first use failed, most often since the toolkit is not torch's.",
    ),
    # DeepSpeed tests each op's requirements first, and its error names only the op.
    *(
        Symptom(
            text,
            "async_io",
            "missing-library unsupported-platform header-not-found",
            "the op async_io needs libaio with its headers.",
            "Install libaio-dev. Where there is none, as on Windows, build with DS_BUILD_AIO=0.",
        )
        for text in ("Unable to pre-compile", "Unable to JIT load")
    ),
    Symptom(
        "Unable to pre-compile",
        r"compile (?P<op>(?!ops\b)\w+)",
        "framework-version-mismatch cuda-version-mismatch cuda-not-found",
        "{op} does not fit this machine; the warnings before this error say why.",
        "Install what they ask for, or build without that op.",
    ),
    Symptom("Please compile ", r"(?i)\b(?:op|ops|operators?|extensions?|kernels?)\b", NOT_BUILT),
)

RULES = (
    Rule("was built for", _built_for),
    rule("NameError: ", rf"name {MODULE} is not defined", _undefined_name),
    *(Rule(each, _needed_module) for each in ("import ", " module")),
    # These read the whole traceback, for exceptions that any program may raise again and again.
    Rule("StopIteration", _search_without_result, is_costly=True),
    Rule("IndexError: ", _search_without_result, is_costly=True),
    Rule("AssertionError", _op_that_is_asserted, is_costly=True),
    Rule("'NoneType' object", _op_that_is_none, is_costly=True),
    *map(guess_rule, GUESSES),
)
