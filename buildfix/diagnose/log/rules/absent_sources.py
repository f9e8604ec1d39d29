"""Messages about a source, a script or a folder that a package's build does not find."""

from __future__ import annotations

import re

from buildfix.diagnose.log.reader import LogLine
from buildfix.diagnose.log.rules.access import TOO_LONG
from buildfix.diagnose.log.rules.build_tools import IN_SETUP
from buildfix.diagnose.log.rules.compilers import SOURCE_SUFFIX, absent_source
from buildfix.diagnose.log.rules.rule import ParsedMessage, Rule, guess_rule, rule, symptom_rule
from buildfix.diagnose.log.submodules import SUBMODULE, VENDORED
from buildfix.diagnose.log.tracebacks import NO_TRACEBACK_FOLLOWS, traceback_of
from buildfix.frameworks._base import Symptom

ABSENT_FILE = re.compile(
    r"(?:can't open file|No such file or directory:)\s+'([^']+\.\w+)(?:'|$)", re.M
)
BUILT = re.compile(r"\.(?:o|a|so|pyd|exe|whl|\d+)$")
UNPACKED = re.compile(r"/pip-(?:install|req-build)-")
NO_FOLDER_TO_ENTER = r"\d: cd: (?:can't cd to |(?=\S+: No such))(?P<absent>[^\s:]+)"
START_THERE = "Start it in the folder that the project's README names."
LONG_WINDOWS_PATH = 150
"""With the folder that it starts from, such a path is likely to pass the limit of 260."""


def _absent_from_sources(line: LogLine) -> ParsedMessage | None:
    """An archive on an index often lacks a file that the repository has."""
    match = ABSENT_FILE.search(f"{line.text}\n{line.next_line}")
    if not match or BUILT.search(file := match[1]):
        return None
    if "\\" in file and len(file) > LONG_WINDOWS_PATH:
        message, fix = TOO_LONG
        return ParsedMessage("plain", ["file-access"], message=message, fix=fix, is_guess=True)
    is_own = not file.startswith("/") and IN_SETUP.search(traceback_of(line))
    is_source = re.search(rf"{SOURCE_SUFFIX}$|-packages/.*\.(?:h|cuh)$", file)
    if not (is_own or is_source or UNPACKED.search(file)):
        return None
    message = f"the package's sources lack {file}, which its build reads."
    fix = "Install the package from its repository, or take another release of it."
    if not (is_own or file.startswith("/")):
        message = f"there is no {file} in the folder where the program was started."
        fix = "Start the program in the folder that this path is relative to."
    codes = ["source-not-found", SUBMODULE]
    return ParsedMessage("plain", codes, message=message, fix=fix, is_guess=True)


def _empty_folder(folder: str) -> ParsedMessage:
    return ParsedMessage("folder", [SUBMODULE], folder, is_guess=not VENDORED.search(folder))


def _not_installable(folder: str) -> ParsedMessage:
    if folder in (".", "./"):
        message = "pip was started in a folder that has no setup.py or pyproject.toml."
        return ParsedMessage(
            "plain", ["source-not-found", SUBMODULE], message=message, fix=START_THERE
        )
    is_likely = bool(VENDORED.search(folder))
    return ParsedMessage("folder", [SUBMODULE], folder, is_guess=True, needs_proof=not is_likely)


ABSENT_SOURCES = {
    ": No such file": rf"(?:\+\+|cc|clang)\S*: error: (?P<source>\S*{SOURCE_SUFFIX}): No such",
    "error: no such file": rf"directory: '(?P<source>[^']+{SOURCE_SUFFIX})'",
    "error C1083": rf"^c1(?:xx)?: .*'(?P<source>[^']+{SOURCE_SUFFIX})'",
    "missing input file": rf"file '(?P<source>[^']+{SOURCE_SUFFIX})'",
    "', needed by": rf"'(?P<source>[^']+{SOURCE_SUFFIX})', needed by",
}
SYMPTOMS = (
    Symptom(
        "', needed by",
        r"'(?P<source>[^']*[^\0-\x7f][^']*\.(?:c|cc|cpp|cu))', needed by",
        "unsupported-path source-not-found",
    ),
    Symptom(
        "Not a directory",
        r"directory: '\S+\.egg/",
        "source-not-found",
        "the package is installed as a zipped egg, so its files cannot be opened.",
        "Uninstall it, and install it with pip in place of `setup.py install`.",
    ),
    Symptom("git submodule ", r"(?i)(?:error|did you|forg[eo]t|please).*git submodule", SUBMODULE),
)
GUESSES = (
    *(
        Symptom(
            text,
            pattern,
            f"source-not-found {SUBMODULE}",
            "the build was started in a folder that has nothing named {absent}.",
            START_THERE,
        )
        for text, pattern in (
            ("can't open file", r"file '(?:[^']*/)?(?P<absent>setup\.py)'"),
            (".sh: No such file", r"sh: (?P<absent>\S+\.sh): No such"),
            ("error: package directory", r"directory '(?P<absent>[^']+)' does not exist"),
            ("no makefile found", "no (?P<absent>makefile)"),
            (" cd: ", rf"{NO_FOLDER_TO_ENTER}{NO_TRACEBACK_FOLLOWS}"),
            ("doesn't match any files", r"'(?P<absent>[^']+\.pyx)'"),
        )
    ),
    *(
        Symptom(
            text, rf"(?:{pattern})(?:[^\s']*/)?(?:thi|3)rd.?party/", f"{SUBMODULE} source-not-found"
        )
        for text, pattern in (
            (
                "[Errno 2] No such",
                r"directory: '(?=[^']*(?:/[\w-]+|\.(?:h|hpp|cuh|cmake))')(?!.*/build/)",
            ),
            ("include could not find", r"file:\n+"),
        )
    ),
    Symptom(
        "CMake Error: The source",
        r'"(?P<folder>[^"]+)" does not (?:appear|exist)',
        f"source-not-found {SUBMODULE}",
        "there is no CMakeLists.txt in {folder}.",
        "Give CMake the folder that has it.",
    ),
    Symptom(
        "include could not find",
        r"file:\n+(?P<script>.+)",
        f"source-not-found {SUBMODULE} build-tool-missing",
        "CMake cannot find the script {script}.",
        "Restore that script, or add its folder to CMAKE_MODULE_PATH.",
    ),
)

RULES = (
    Rule("[Errno 2] No such", _absent_from_sources),
    *map(symptom_rule, SYMPTOMS),
    *(rule(trigger, pattern, absent_source) for trigger, pattern in ABSENT_SOURCES.items()),
    *map(guess_rule, GUESSES),
    rule(
        "The source directory",
        r"directory\s*\n\s*(?P<folder>.+)\n\s*does not contain a CMakeLists",
        _empty_folder,
    ),
    rule("does not contain a CMakeLists", r"(?P<folder>\S+) +does not contain", _empty_folder),
    rule(
        "add_subdirectory given source",
        r'source(?: |\n)"(?P<folder>[^"]+)"\s+which\s+is\s+not',
        _not_installable,
    ),
    rule("is not installable", r"Directory '(?P<folder>[^']+)' is not", _not_installable),
    rule("cannot be installed", r"irectory '(?P<folder>[^']+)' cannot", _not_installable),
    rule(
        "does not appear to be a Python project",
        r"file://(?P<folder>\S+) (?:\(.*\) )?does not",
        _not_installable,
    ),
)
