"""A message that was pasted without its line breaks, or without the start of its line."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from dataclasses import replace

from buildfix.diagnose.log.root_message import LogSummary, read_log
from buildfix.diagnose.log.severity import SOURCE_LINE

LONGEST_FRAGMENT = 600
"""Anything this short was picked out by its reader, so each of its lines may be the error."""
PROGRAM_NAME = re.compile(r"(?:\S*/)?[a-z+]+: |\S+\.(?:dylib|so|exe|sh): ")
QUOTED_DIRECTIVE = re.compile(r"\A\s*\d+ +\| +(?=#error)")
LINE_STARTS = ("RuntimeError: ", "fatal error: ", "NameError: ", "AttributeError: module ")
LOST_BREAK = re.compile(
    r'(?<=\S) +(?=File "|Traceback \(|[\w.]+(?:Error|Exception): |compilation terminated|#include'
    r"|In file included|FAILED: |CMake Error|\[end of output|\d+ +\| |\d+ errors? detected"
    r"|\S+(?::\d+|\(\d+\)): |(?:nvcc|ninja|make|collect2|\S*/ld)\S*(?: fatal +)?: )"
    r"|(?<=, in <module>) "
)


def read_with_line_breaks(text: str) -> LogSummary | None:
    """Puts the line breaks back into a log that a web page has shown as one paragraph."""
    if len(LOST_BREAK.findall(text)) <= text.strip().count("\n"):
        return None
    summary = read_log(io.BytesIO(LOST_BREAK.sub("\n", text).encode()))
    return summary if summary.root and not summary.root.is_warning else None


def read_fragment(text: str) -> LogSummary | None:
    """Puts each usual start before the lines of a short text, until one gives a cause."""
    if len(text) > LONGEST_FRAGMENT or "warning" in text.lower():
        return None
    return next(_readings(text), None)


def _readings(text: str) -> Iterator[LogSummary]:
    # A compiler quotes the directive that stopped it, so that line repeats its message.
    lines = QUOTED_DIRECTIVE.sub("", text).splitlines()
    lines = [
        each for each in lines if each and not (PROGRAM_NAME.match(each) or SOURCE_LINE.match(each))
    ]
    for start in ("fatal error: ",) if "#error" in text else LINE_STARTS:
        completed = "".join(f"{start}{each}\n" for each in lines)
        summary = read_log(io.BytesIO(completed.encode()))
        if (root := summary.root) and not root.is_warning:
            summary.root = replace(root, line=root.line.without_prefix(start))
            yield summary
