"""The causes that a package's own words suggest, whichever way it puts them."""

from __future__ import annotations

import re

from buildfix import frameworks
from buildfix.diagnose.log.reader import LogLine
from buildfix.diagnose.log.rules.absent_framework import is_in_isolated_build
from buildfix.diagnose.log.rules.module_names import is_op_name
from buildfix.diagnose.log.rules.rule import ParsedMessage
from buildfix.diagnose.log.rules.topics import (
    ARCH,
    NO_CUDA,
    NO_FRAMEWORK,
    TOPICS,
    UNUSABLE_OP,
    Topic,
)
from buildfix.diagnose.log.tracebacks import last_frame, traceback_of

OWN_WORDS = "own-words"
NO_GPU_NOTICES = tuple(filter(None, (x.toolkit_without_gpu for x in frameworks.known().values())))
"""What the frameworks' builders print if they have found a toolkit, but see no GPU."""
FOLDERS = re.compile(r"(?<!\S)(?![A-Z]+/)\S*/\S*/")
"""The folders in a path say nothing about what went wrong. A list such as MSVC/GCC/CLANG does."""
SENTENCE_END = re.compile(r"(?<=[a-z]{2})\. (?=[A-Z])")
ABSENT_NAME = re.compile(
    r"(?i:requires|install|import|package) '?([\w-]{3,})(?!\.\w|[\w\[-]|'? ?[<>=\d]|.* extra)"
    r"|([\w-]{3,})'? (?:\w+ ){0,3}(?:not (?:\w+ )?(?:installed|avail|found)|is required)"
    r"|\binstall .{0,60}: ([\w-]{3,})"
)


def topic(text: str, line: LogLine) -> ParsedMessage | None:
    """`text` is the part of the line that the package wrote."""
    text = FOLDERS.sub("", text)
    # The first sentence says what is wrong, and later ones advise on many things.
    first_sentence, advised = SENTENCE_END.split(text)[0], _first_topic(text)
    stated = advised if first_sentence == text else _first_topic(first_sentence)
    if not (found := stated or advised or _absent_op_package(text)):
        return None
    codes = found.codes.split()
    if found.codes == UNUSABLE_OP and advised:
        codes = list(dict.fromkeys([codes[0], advised.codes.split()[0], *codes]))
    if advised and ARCH in codes[1:] and advised.codes.startswith(ARCH):
        found, codes = advised, advised.codes.split()
    if found.codes == NO_FRAMEWORK and is_in_isolated_build(line):
        codes.reverse()
    if found.codes == NO_CUDA and _has_toolkit_or_needs_none(line):
        codes.reverse()
    return ParsedMessage(OWN_WORDS, codes, message=found.message, fix=found.fix, is_guess=True)


def _first_topic(text: str) -> Topic | None:
    for each in TOPICS:
        first = re.search(each.patterns[0], text, re.I)
        if first and all(re.search(other, text, re.I) for other in each.patterns[1:]):
            named = first.groupdict()
            return each._replace(message=each.message.format(**named), fix=each.fix.format(**named))
    return None


def _absent_op_package(text: str) -> Topic | None:
    names = (name for match in ABSENT_NAME.findall(text) for name in match)
    if not (name := next(filter(is_op_name, names), None)):
        return None
    message = f"{name} is not installed, or its import failed and the error was hidden."
    return Topic(UNUSABLE_OP, (), message)


def _has_toolkit_or_needs_none(line: LogLine) -> bool:
    """Only a build needs the toolkit. A program that runs an op needs the GPU."""
    context = line.before(3000) + line.text + line.after(300)
    is_running = last_frame(line) and not re.search("setup|build|compil", traceback_of(line))
    return bool(is_running) or any(each in context for each in NO_GPU_NOTICES)
