"""Messages of pip, CMake and Python that say the framework is not there."""

from __future__ import annotations

import re

from buildfix import frameworks
from buildfix.diagnose.log.reader import LogLine
from buildfix.diagnose.log.rules.rule import ParsedMessage, Rule
from buildfix.diagnose.log.severity import is_warning

IN_PACKAGE_BUILD = re.compile(
    r"build.env|build_meta|get_requires_for_build|[Gg]etting requirements to build"
    r"|build.isolation|_in_process\.py|[Bb]uild backend|pyproject_hooks|uv/builds"
)
SETUPTOOLS = re.compile(r'File "([^"\n]+)-packages[/\\]setuptools[/\\]build_meta')
TEMPORARY = re.compile(r"build.?env|[/\\]\.?tmp\w{6,8}[/\\]|\.\.\.")
"""The path of an isolated environment. A path that was shortened with ... may be one too."""
MISSING_PACKAGE = re.compile(
    # Python 2 puts no quotes around a name, and starts it at the first part that is missing.
    r"No module named '(\w+)'$|No module named (\w+)[\w.]*$"
    r"|Module '(\w+)' is missing|Could NOT find (?:Py)?(\w+)"
    r"|metadata was found for (\w+)$"
    r"|package configuration file provided by\s+\"(\w+)\""
)


def is_in_isolated_build(line: LogLine) -> bool:
    """A build without isolation goes through the same hooks, but with the user's setuptools."""
    before = line.before(6000)
    folders = SETUPTOOLS.findall(before)
    if folders and not TEMPORARY.search(folders[-1]) and "build dependencies" not in before:
        return False
    return bool(IN_PACKAGE_BUILD.search(before + line.text + line.after(3000)))


def _missing_framework(line: LogLine) -> ParsedMessage | None:
    match = MISSING_PACKAGE.search(line.text.rstrip()) or MISSING_PACKAGE.search(
        line.text + line.after(100)
    )
    name = match[match.lastindex or 0].lower() if match else ""
    if name not in frameworks.known():
        return None
    if is_in_isolated_build(line):
        message = f"the package was built in an environment of its own, which has no {name}."
        return ParsedMessage("plain", ["build-isolation"], message=message)
    message = f"{name} is not installed for the Python that was used, or is not on the search path."
    return ParsedMessage(
        "plain",
        # CMake lists the parts that it lacks, and a library's name changes with the release.
        ["framework-not-found", "build-isolation", *["missing-library"] * ("_LIBRAR" in line.text)],
        message=message,
        # If CMake only warns and then goes on, the framework was optional.
        is_harmless=is_warning(line) and "CMake Error" not in line.after(3000),
    )


RULES = (
    Rule("No module named", _missing_framework),
    Rule("Could NOT find", _missing_framework),
    Rule("No package metadata", _missing_framework),
    Rule("' is missing", _missing_framework),
    Rule("package configuration file", _missing_framework),
)
