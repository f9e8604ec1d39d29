"""What a package prints in words of its own, without raising an exception."""

from __future__ import annotations

import re
from dataclasses import replace

from buildfix.diagnose.log.reader import LogLine
from buildfix.diagnose.log.rules.own_words import topic
from buildfix.diagnose.log.rules.rule import ParsedMessage, Rule

LONGEST_REMARK = 800
# Most remarks about CUDA are harmless, but one about a missing op explains what follows.
CONSEQUENTIAL = re.compile(
    r"(?i)\b(?:disabled|fall(?:ing)? back|instead|slow|please|should|must|reinstall|critical)\b"
)
MISSING_OP = ("extension-not-built", "gpu-code-missing")
MISSING_TOOL = ("cuda-not-found", "build-isolation", "framework-not-found")
MISMATCH_WORDS = ("compiled its", "but detected")
"""A remark that names the framework's version reports a mismatch only if it has one of these."""
TRIGGERS = (
    *("not compiled", "not buil", "not been ", "without CUDA", "without GPU", "not installed"),
    *("not available", "not found", "not find", "not load", "not import", "not be "),
    *("to import", "to load", "be built", "be compiled"),
    *("No CUDA toolkit", "Warning: ", "lease install", "alling back"),
    *MISMATCH_WORDS,
)


def _remark(line: LogLine) -> ParsedMessage | None:
    if len(line.text) > LONGEST_REMARK or re.search(r"Error: |Exception: |^-- |ld: ", line.text):
        return None
    if not (parsed := topic(line.text, line)):
        return None
    # pip shows only the output of a build that failed, so its last line is often the reason.
    if line.next_line.startswith(("[end of output]", "error: subprocess-exited")):
        return parsed
    is_absence = parsed.codes[0] in MISSING_TOOL and CONSEQUENTIAL.search(line.text)
    is_for_other_release = parsed.codes[0] == "framework-version-mismatch" and any(
        each in line.text for each in MISMATCH_WORDS
    )
    if parsed.codes[0] in MISSING_OP or is_absence or is_for_other_release:
        return replace(parsed, is_remark=True)
    return None


def _failed_build(line: LogLine) -> ParsedMessage | None:
    if not re.search("plugin|extension", line.text):
        return None
    codes = ["extension-not-built", "compiler-not-found", "cuda-not-found"]
    message = "the build at the first use failed, and the package hid why."
    fix = "Start the program with `buildfix run --` to see why the build fails."
    return ParsedMessage("plain", codes, message=message, fix=fix, is_guess=True, is_remark=True)


RULES = (
    *(Rule(each, _remark, is_costly=True) for each in TRIGGERS),
    Rule("... Failed!", _failed_build),
)
