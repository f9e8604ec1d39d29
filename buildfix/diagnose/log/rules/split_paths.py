"""A folder whose path holds a space, which a builder put into a command without quotes."""

from __future__ import annotations

import re

from buildfix.diagnose.log.reader import LogLine
from buildfix.diagnose.log.rules.rule import ParsedMessage, Rule, guess_rule
from buildfix.frameworks._base import Symptom

ABSENT_WORD = re.compile(
    r"(?:cannot find |error: |no such file or directory: ')(?P<word>\w[^\s:']*)(?:: |'$)"
)
FOLDER_OPTION = r"(?<!\S)-(?:[IL]|isystem )"


def _split_path(line: LogLine) -> ParsedMessage | None:
    match = ABSENT_WORD.search(line.text)
    # A word with a suffix is more likely an input file that really is absent.
    if not match or re.search(r"\.[a-z]+$", match["word"]):
        return None
    path = rf"/\S*(?: [^\s/-]+){{0,5}} {re.escape(match['word'])}(?!\S)"
    if not (found := re.search(f"{FOLDER_OPTION}({path})", line.before(6000))):
        return None
    message = f"the build split a path at its space: {found[1]}"
    fix = "Move the project and its environment to folders whose paths hold no space."
    return ParsedMessage("plain", ["unsupported-path"], message=message, fix=fix)


def _split_for_cmake(line: LogLine) -> ParsedMessage | None:
    if "does not exist" not in line.text or "Ignoring extra path" not in line.before(600):
        return None
    fix = "Put the path in double quotes, or use a folder whose path holds no space."
    codes = ["unsupported-path", "source-not-found", "invalid-usage"]
    return ParsedMessage("plain", codes, message="CMake got a path in two parts.", fix=fix)


GUESSES = (
    Symptom("expected build command name", "build.ninja:", "unsupported-path"),
    Symptom(
        "A single input file is required",
        "nvcc fatal",
        "unsupported-path invalid-usage",
        "nvcc took a part of a path or an option for a second source.",
        "Look in its command for a path with a space, or for an option without its dash.",
    ),
    Symptom(
        "Program'",
        r"^'[A-Z]:[\\/]Program'",
        "unsupported-path",
        "the build gives the shell a path that holds a space, without quotes.",
        "Install Python and the tools in folders whose paths hold no space.",
    ),
)

RULES = (
    *(Rule(each, _split_path) for each in ("No such file", "no such file")),
    Rule("The source directory", _split_for_cmake),
    *map(guess_rule, GUESSES),
)
