"""Whether a line reports a failure, only warns, or is no message at all."""

from __future__ import annotations

import re

from buildfix.diagnose.log.reader import LogLine

SOURCE_LINE = re.compile(r"\d+ +\| (?! *# *error)|raise \w|-+> ?\d+ |warnings\.warn\(")
WARNING = re.compile(
    r"(?i:warning|warnung) ?(?::(?!:)|\]|#\d)|\bWARN(?:ING)?\b"
    r"|^\[?[WI]\d{4} |(?:^|: | |\[)[WI] \S+:\d+\]"  # glog
    r"|^-- (?!.* - broken$)"  # CMake's status
    r"|Could not (?:load dynamic|dlopen) library"
)
FAILURE = re.compile(r"(?:Error|Exception|\berror|\bfatal) ?:|what\(\):|\bld(?:\.\w+)?: ")
# For each kind of multi-line warning, the patterns of its start and of its end.
LONG_WARNINGS = (
    (
        re.compile(r"\.py:\d+: \w*Warning:|\] Warning: "),
        re.compile(r"warn\(|^Traceback|(?:\n.*){5}", re.M),
    ),
    (
        re.compile(r"CMake (?:Deprecation )?Warning"),
        re.compile(r"CMake Error|^-- |^Call Stack|^This warning|\n\n\n", re.M),
    ),
)
PROBE = re.compile(r"\bcmTC_\w|\bconftest\.[co]|/CMake(?:Scratch|Tmp)/|/tmp\w+/test\.[co]\b")


def is_quoted_source(line: LogLine) -> bool:
    """Compilers and tracebacks quote source code, which can contain the text of an error.

    An #error is quoted because it has stopped the compiler, so that line counts.
    """
    return bool(SOURCE_LINE.match(line.text))


def is_warning(line: LogLine) -> bool:
    if WARNING.search(line.text):
        return True
    if FAILURE.search(line.text):
        return False
    before = line.before(1000)
    for start, end in LONG_WARNINGS:
        starts = [match.end() for match in start.finditer(before)]
        if starts and not end.search(before[starts[-1] :]):
            return True
    return False


def is_probe(line: LogLine) -> bool:
    """A build tool compiles small programs to see what works, and goes on if one fails."""
    nearby = [*line.before(500).splitlines()[-1:], line.text]
    return any(map(PROBE.search, nearby)) and "CMake Error" not in line.before(4000)
