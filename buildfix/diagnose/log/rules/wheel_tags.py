"""Messages of pip and uv about a wheel that is for another Python or platform."""

from __future__ import annotations

import re

from buildfix.diagnose.log.reader import LogLine
from buildfix.diagnose.log.rules.rule import ParsedMessage, Rule, rule

OTHER_PYTHON = "python-version-mismatch"
OTHER_SYSTEMS_WHEEL = re.compile(
    r"(?s)\A(?=.*\b[A-Z]:\\).*linux\w*\.whl|compatible with (\w+) .{0,60}but you're on (?!\1)"
)
"""A wheel for Linux in a log with a path of Windows, or uv's hint that names two systems."""


def unfit_wheel(line: LogLine) -> ParsedMessage:
    codes = [OTHER_PYTHON, "unsupported-platform"]
    message = "the wheel is for another Python or another platform."
    fix = "Take the wheel whose name has a tag that `pip debug --verbose` lists."
    if OTHER_SYSTEMS_WHEEL.search(line.before(1500) + line.text + line.after(600)):
        codes, message = codes[::-1], "the wheel is for another operating system."
    return ParsedMessage("plain", codes, message=message, fix=fix)


def other_platform() -> ParsedMessage:
    message = "the package has neither a wheel for this platform nor sources."
    fix = "Use a platform that it has wheels for, or install it from its repository."
    codes = ["unsupported-platform", "package-not-found"]
    return ParsedMessage("plain", codes, message=message, fix=fix)


RULES = (
    Rule("is not a supported wheel", unfit_wheel),
    Rule("is incompatible with the current platform", unfit_wheel),
    rule("wheel for the current platform", "", other_platform),
)
