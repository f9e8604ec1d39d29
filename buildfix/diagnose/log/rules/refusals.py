"""Exceptions that a package raises in words of its own, read by what they speak of."""

from __future__ import annotations

import re
from itertools import takewhile

from buildfix.diagnose.log.reader import LogLine
from buildfix.diagnose.log.rules.own_words import NO_GPU_NOTICES, topic
from buildfix.diagnose.log.rules.requirements import unmet_requirement
from buildfix.diagnose.log.rules.rule import ParsedMessage, Rule
from buildfix.diagnose.log.rules.topics import FRAMEWORK
from buildfix.diagnose.log.tracebacks import STATEMENT, is_chained, last_statement, traceback_of

EXCEPTION = re.compile(
    r"(?:\w(?:Error|Exception)|^Exception|^ERROR|^FATAL|Exception Message):[* ]*(?P<text>.{0,400})"
)
TRIGGERS = ("rror:", "Exception:", "ERROR:", "FATAL:", "Message:")
ABOUT_DATA = re.compile(r"[\w.]*(?:Unpickling|Decode|OutOfMemory)Error")
LONGEST_MESSAGE = 600
NEXT_MESSAGE = re.compile(
    r"Traceback|File |During handling|The above exception|\[end of|-{3}|>>>|\(\w+\) |\S*[$#] "
    r"|[\w.]*(?:Error|Exception|Warning|error|ERROR|WARNING|note|hint):"
    r"|\[[A-Z]+\]|\S+\.py:\d|[IWE]\d{4} "
)
ASSERTED = {
    r"(?i)cuda_?(?:home|path)|nvcc": "cuda-not-found",
    r"cuda\.is_available": "gpu-not-visible cuda-not-found",
    r"(?i)cuda.{0,3}version|version\.cuda": "cuda-version-mismatch",
    r"sys\.version": "python-version-mismatch",
    rf"(?i)(?:{FRAMEWORK}|\btf)[._]+ver": "framework-version-mismatch",
    r"(?:exists|is_?file)\(.*\.so\b": "extension-not-built",
}
UNSET = re.compile(r"(?:Type|Attribute)Error: .*NoneType|KeyError: (?!'nvcc')")
TOOLKIT = re.compile(r"(?i)cuda_?(?:home|dir|path|root|version)|nvcc")


def _refusal(line: LogLine) -> ParsedMessage | None:
    match = EXCEPTION.search(line.text)
    if not match or ABOUT_DATA.match(line.text):
        return None
    if parsed := topic(match["text"], line):
        return parsed
    rest = _rest_of_message(line)
    if rest and (parsed := topic(f"{match['text']}. {rest}", line)):
        return parsed
    # A program often logs an ERROR and goes on. In a chain, the earlier exception tells the cause.
    if match[0].startswith(("ERROR", "FATAL")) or is_chained(line):
        return None
    # A test runner says that an import failed, and then shows why.
    if line.next_line.startswith("Traceback"):
        return None
    is_import_error = bool(re.search("(?:Import|ModuleNotFound)Error", line.text))
    return unmet_requirement(f"{match['text']} {rest}", is_import_error)


def _rest_of_message(line: LogLine) -> str:
    """An exception's text may go on for some lines, up to the next tool's message."""
    lines = [
        x for x in line.after(LONGEST_MESSAGE).splitlines() if not x.startswith(NO_GPU_NOTICES)
    ]
    return " ".join(takewhile(lambda each: not NEXT_MESSAGE.match(each), lines)).strip()


def _failed_assertion(line: LogLine) -> ParsedMessage | None:
    """An assertion with no message is read by what it tests."""
    is_bare = line.text.rstrip(": ") == "AssertionError"
    if not (is_bare and (statement := last_statement(line)).startswith("assert ")):
        return None
    codes = next((codes for each, codes in ASSERTED.items() if re.search(each, statement)), "")
    return ParsedMessage("plain", codes.split(), is_guess=True) if codes else None


def _unset_toolkit(line: LogLine) -> ParsedMessage | None:
    """A setup.py seldom tests whether the toolkit's folder is known before it uses that."""
    statements = STATEMENT.findall(traceback_of(line))[-2:]
    found = TOOLKIT.search(" ".join([*statements, line.text]))
    if not (UNSET.match(line.text) and found):
        return None
    # A missing CUDA version may also mean that the framework is a CPU build.
    codes = ["cuda-not-found", *["cuda-version-mismatch"] * ("version" in found[0].lower())]
    message = "the build takes CUDA for granted, and found none."
    return ParsedMessage("plain", codes, message=message, is_guess=True)


RULES = (
    Rule("AssertionError", _failed_assertion, is_costly=True),
    *(Rule(trigger, _unset_toolkit, is_costly=True) for trigger in ("NoneType", "KeyError: ")),
    *(Rule(trigger, _refusal, is_costly=True) for trigger in TRIGGERS),
)
