"""Exceptions that a package raises in words of its own, read by what they speak of."""

from __future__ import annotations

import re

from buildfix.diagnose.log.reader import LogLine
from buildfix.diagnose.log.rules.rule import ParsedMessage, Rule
from buildfix.diagnose.log.rules.topics import topic
from buildfix.diagnose.log.tracebacks import STATEMENT, traceback_of

EXCEPTION = re.compile(
    r"(?:\w(?:Error|Exception)|^Exception|^ERROR|Exception Message):[* ]*(?P<text>.{1,400})"
)
UNSET = re.compile(r"(?:Type|Attribute)Error: .*NoneType|KeyError: ")
TOOLKIT = re.compile(r"(?i)cuda_?(?:home|dir|path|root|version)|nvcc")


def _refusal(line: LogLine) -> ParsedMessage | None:
    match = EXCEPTION.search(line.text)
    return topic(match["text"], line) if match else None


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
    *(Rule(trigger, _unset_toolkit) for trigger in ("NoneType", "KeyError: ")),
    *(Rule(trigger, _refusal) for trigger in ("rror: ", "Exception: ", "ERROR:", "Message:")),
)
