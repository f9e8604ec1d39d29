"""Messages of pip and uv about a wheel that is for another Python or platform."""

from __future__ import annotations

import re

from buildfix.diagnose.log.reader import LogLine
from buildfix.diagnose.log.rules.rule import ParsedMessage, Rule

OTHER_PYTHON, OTHER_PLATFORM = "python-version-mismatch", "unsupported-platform"
TAKE_FITTING_WHEEL = "Take the wheel whose name has a tag that `pip debug --verbose` lists."
PLATFORMS_OF_UV = (
    r"compatible with \w+ \((?P<wheels>[^)]*)\), but you're on \w+ \('(?P<own>\w+)",
    r"platform tag \(e\.g\., '(?P<own>\w+).* following platforms?: (?P<wheels>(?:'\w+',? ?)+)",
)
FOR_ANY_PYTHON = re.compile(r"py3-none-\S+\.whl")
FOR_LINUX_ON_WINDOWS = re.compile(r"(?s)\A(?=.*\b[A-Z]:\\).*linux\w*\.whl")


def paragraph(line: LogLine) -> str:
    """uv breaks its sentences at the width of the terminal."""
    return " ".join((line.text + line.after(1500)).split())


def _unfit_wheel(line: LogLine) -> ParsedMessage:
    text = paragraph(line)
    platforms = _platforms(text)
    if too_new := _for_newer_glibc(platforms):
        return too_new
    if platforms or FOR_ANY_PYTHON.search(line.text):
        codes, message = [OTHER_PLATFORM], "the wheel is for another platform."
    elif FOR_LINUX_ON_WINDOWS.search(line.before(1500) + text[:900]):
        codes, message = [OTHER_PLATFORM, OTHER_PYTHON], "the wheel is for Linux."
    else:
        codes = [OTHER_PYTHON, OTHER_PLATFORM]
        message = "the wheel is for another Python or another platform."
    return ParsedMessage("plain", codes, message=message, fix=TAKE_FITTING_WHEEL)


def no_wheel_for_platform(line: LogLine) -> ParsedMessage:
    if too_new := _for_newer_glibc(_platforms(paragraph(line))):
        return too_new
    message = "the package has neither a wheel for this platform nor sources."
    fix = "Use a platform that it has wheels for, or install it from its repository."
    return ParsedMessage("plain", [OTHER_PLATFORM, "package-not-found"], message=message, fix=fix)


def _platforms(text: str) -> re.Match[str] | None:
    """The platform tags that uv names: those of the `wheels`, and the system's `own`."""
    return next(filter(None, (re.search(each, text) for each in PLATFORMS_OF_UV)), None)


def _for_newer_glibc(platforms: re.Match[str] | None) -> ParsedMessage | None:
    """The numbers in a manylinux tag are the oldest glibc that the wheel runs on."""
    own = platforms and re.fullmatch(r"manylinux_2_(\d+)_(\w+)", platforms["own"])
    if not (platforms and own):
        return None
    needed = re.findall(rf"manylinux_2_(\d{{1,3}})_{own[2]}\b", platforms["wheels"])
    if not needed:
        return None
    message = f"the wheel needs glibc 2.{min(map(int, needed))}, and this system has 2.{own[1]}."
    fix = "Take an earlier release of the package, or build it from its repository."
    return ParsedMessage("plain", ["runtime-too-old"], message=message, fix=fix)


def _refused_by_uv(line: LogLine) -> ParsedMessage | None:
    is_unfit = "is incompatible with the current platform" in paragraph(line)[:1000]
    return _unfit_wheel(line) if is_unfit else None


RULES = (
    Rule("is not a supported wheel", _unfit_wheel),
    Rule("is incompatible with the current platform", _unfit_wheel),
    Rule("Failed to determine installation", _refused_by_uv),
    Rule("wheel for the current platform", no_wheel_for_platform),
)
