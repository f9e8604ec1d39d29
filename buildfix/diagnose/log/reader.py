"""Finding the lines of a log that contain a trigger, in one pass and constant memory."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import BinaryIO

BLOCK = 1 << 20
BEFORE, AFTER = 64_000, 12_000
"""How many characters of the log are kept before and after a matching line."""
LINE_BEFORE, LINE_AFTER = 1000, 8000
"""How much of an enormous line is read around a trigger."""

NOISE = re.compile(
    r"\x1b(?:\[[0-9;?]{0,40}[A-Za-z]|\]8;[^\a\x1b]{0,2000}(?:\a|\x1b\\))|[\0-\x08\x0b-\x1f\xa0]"
)
"""Colours, links, control characters, and the space that French puts before a colon."""
TIME = r"(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d[.,\d]*Z?"
LABELS = (
    rf"(?:[^\t\n]{{0,200}}\t){{0,2}}\[?{TIME}\]? ",  # CI
    r"#\d+ [\d.]+ |\d+\.\d{1,3} (?=\D)|[\w-]{1,60}[-_]\d+ +\| ",  # Docker
    r"\[rank\d+\]: |\[\d+(?:,\d+)?\]<std(?:err|out)>:",  # torchrun, mpirun
    rf"\([^()\n]{{0,60}}pid=[^()\n]{{1,40}}\) |ERROR \d\d-\d\d {TIME} \S+\] ",  # Ray, vLLM
    r"\[(?:build|cmake|!|stderr)\] |stderr: |\d{1,3}>",  # Editors and installers
    r"E(?=  )|> ",  # pytest, and a quotation
)
PREFIX = re.compile(rf"^(?:{'|'.join(LABELS)}|[ \t│])*", re.M)
"""Indentation, and what a program that passes on another's output puts before each line."""
BYTES = re.compile(r"""\bb(?:'((?:[^'\\\n]|\\.){40,9000})|"((?:[^"\\\n]|\\.){40,9000}))""")
"""Python shows a tool's output like this if a program has not decoded it."""
ESCAPE = re.compile(rb"\\(?:x([0-9a-f]{2})|(.))")
ESCAPES = {b"n": b"\n", b"r": b"", b"t": b"\t"}
MARKDOWN = re.compile(r"^(?:\*\*|`+)(?=\w)|(?<=[^*\s])\*\*$", re.M)
"""The marks for bold text and code, around a line that was copied from a bug report."""
PUNCTUATION = str.maketrans({**dict.fromkeys("`‘’“”„«»「」", "'"), "：": ": "})  # noqa: RUF001

Trigger = str | re.Pattern[str]
"""Text that is quick to search for. A rule is tried only on the lines that contain its trigger."""


@dataclass(frozen=True)
class LogLine:
    """A line of the log, with the text around it. Prefixes are removed and quotes normalised."""

    position: int
    _block: str
    _start: int
    _end: int

    @cached_property
    def text(self) -> str:
        return _normalised(self._block[self._start : self._end])

    @property
    def next_line(self) -> str:
        return _normalised(self._block[self._end + 1 : self._end + LINE_BEFORE].partition("\n")[0])

    def before(self, size: int = BEFORE) -> str:
        return _normalised(self._block[max(0, self._start - size) : self._start])

    def after(self, size: int = AFTER) -> str:
        return _normalised(self._block[self._end : self._end + size])

    def onwards(self) -> str:
        """The line and what follows it, with the quotes as they are."""
        return PREFIX.sub("", self._block[self._start : self._end + AFTER])

    def without_prefix(self, prefix: str) -> LogLine:
        return replace(self, _start=self._start + len(prefix))

    def detached(self) -> LogLine:
        """A copy that does not keep the whole block in memory."""
        first = max(0, self._start - BEFORE)
        text = self._block[first : self._end + AFTER]
        return LogLine(self.position, text, self._start - first, self._end - first)


def _normalised(text: str) -> str:
    text = MARKDOWN.sub("", text) if "**" in text or "`" in text else text
    return PREFIX.sub(
        "", text if text.isascii() and "`" not in text else text.translate(PUNCTUATION)
    )


def _decoded(literal: re.Match[str]) -> str:
    escaped = literal[1] or literal[2]
    if "\\n" not in escaped:
        return literal[0]
    return "\n" + ESCAPE.sub(_unescaped, escaped.encode()).decode(errors="ignore")


def _unescaped(escape: re.Match[bytes]) -> bytes:
    return bytes.fromhex(escape[1].decode()) if escape[1] else ESCAPES.get(escape[2], escape[2])


class LogReader:
    def __init__(self, triggers: Sequence[Trigger]) -> None:
        self.triggers = dict.fromkeys(triggers)
        """A caller may remove a trigger while reading, to stop the search for it."""
        self.opening = ""
        """The start of the log, where pip says what it installs."""
        self.is_opening_whole = False
        """Whether the log ends within its opening."""

    def matching_lines(self, log: BinaryIO) -> Iterator[tuple[Trigger, LogLine]]:
        stream = io.TextIOWrapper(log, encoding="utf-8", errors="ignore")
        text, start, offset, unread = "", 0, 0, ""
        while True:
            block = stream.read(BLOCK)
            # An escape sequence must not be cut in two.
            raw = unread + block
            cut = raw.rfind("\x1b", max(0, len(raw) - 50)) if block else -1
            raw, unread = (raw[:cut], raw[cut:]) if cut >= 0 else (raw, "")
            text += NOISE.sub("", BYTES.sub(_decoded, raw) if "\\n" in raw else raw)
            self.opening = self.opening or _normalised(text[:AFTER])
            end = max(start, len(text) - LINE_AFTER - AFTER) if block else len(text)
            yield from self._search(text, start, end, offset)
            if not block:
                self.is_opening_whole = offset + len(text) < AFTER
                return
            dropped = max(0, end - BEFORE)
            text, start, offset = text[dropped:], end - dropped, offset + dropped

    def _search(
        self, text: str, start: int, end: int, offset: int
    ) -> Iterator[tuple[Trigger, LogLine]]:
        # A log repeats itself, so its distinct words are much quicker to search than its text.
        vocabulary = "\n".join(set(text[start:].split()))
        for trigger in list(self.triggers):
            if isinstance(trigger, str) and not all(each in vocabulary for each in trigger.split()):
                continue
            position = start
            while (
                trigger in self.triggers and start <= (hit := _find(trigger, text, position)) < end
            ):
                earliest = max(0, hit - LINE_BEFORE)
                first = max(earliest, text.rfind("\n", earliest, hit) + 1)
                position = text.find("\n", hit, hit + LINE_AFTER)
                position = position if position > hit else min(len(text), hit + LINE_AFTER)
                yield trigger, LogLine(offset + first, text, first, position)


def _find(trigger: Trigger, text: str, position: int) -> int:
    if isinstance(trigger, str):
        return text.find(trigger, position)
    match = trigger.search(text, position)
    return match.start() if match else -1
