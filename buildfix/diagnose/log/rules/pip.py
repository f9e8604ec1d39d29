"""Messages of pip and uv that say they could not get a package, before any build began."""

from __future__ import annotations

import re

from buildfix import frameworks
from buildfix.diagnose.log.reader import LogLine
from buildfix.diagnose.log.rules import wheel_tags
from buildfix.diagnose.log.rules.rule import ParsedMessage, Rule, guess_rule, rule, symptom_rule
from buildfix.frameworks._base import Symptom

OTHER_PYTHON = "python-version-mismatch"
NO_RELEASE = re.compile(
    r"(?:distribution found for|satisfies the requirement) (?P<name>[\w.-]+)(?P<wanted>[<>=~!]\S+)?"
)
# pip discards each release whose setup.py fails, and ends by saying that it found none.
DISCARDED = re.compile(r"(?s)Discarding |errored out with exit status(?!.*from versions: none)")
PINNED_FRAMEWORK = re.compile(
    rf"(?:depends? on|requested|you require) (?:{'|'.join(frameworks.known())})[<>=~]"
)
NO_FOLDER = (
    "pip was given a folder that does not exist.",
    "Start pip where that folder is, or give its whole path.",
)
REFUSES_PYTHON = (
    "this release of the package does not run on this Python.",
    "Use a Python that it accepts, or take another release of it.",
)
UNREACHABLE = re.compile(r"Retrying \(Retry|Could not fetch URL")


def _no_release(line: LogLine) -> ParsedMessage | None:
    match, before = NO_RELEASE.search(line.text), line.before(4000)
    if not match or DISCARDED.search(before + line.text):
        return None
    name, requirement = match["name"], match["name"] + (match["wanted"] or "")
    if UNREACHABLE.search(before):
        message = f"pip cannot reach the index, and so does not find {requirement}."
        fix = "Check the network, the proxy and the address of the index."
        return ParsedMessage("plain", ["install-failed"], message=message, fix=fix)
    is_pinned_framework = name in frameworks.known() and match["wanted"]
    # If pip lists other releases, the wanted one most likely exists only for other platforms.
    if is_pinned_framework and re.search(r"from versions: \d", before[-2000:] + line.text):
        message = f"the index has no {requirement} for this Python and platform."
        fix = "Use a Python of that release's time, or loosen the requirement to a listed release."
        codes = ["package-not-found", "framework-version-mismatch", OTHER_PYTHON]
        return ParsedMessage("plain", codes, message=message, fix=fix)
    if is_pinned_framework:
        message = f"the package requires {requirement}, which is not installed or available."
        fix = (
            "Install such a release, or take a release of the package that fits the installed one."
        )
        codes = ["framework-version-mismatch", "package-not-found"]
        return ParsedMessage("plain", codes, message=message, fix=fix)
    message = f"the index has no {requirement} for this Python and platform."
    fix = (
        "Check the name, the version, and which Pythons it has wheels for. "
        "Many ops are on no index, and must be installed from their repository."
    )
    codes = ["package-not-found", *[OTHER_PYTHON] * ("different python version" in before)]
    return ParsedMessage("plain", codes, message=message, fix=fix, is_guess=True)


def _absent_wheel(wheel: str) -> ParsedMessage:
    """pip only warns of this, and then fails with a bare OSError."""
    message, fix = f"pip was given {wheel}, which does not exist.", "Give the file's whole path."
    return ParsedMessage("plain", ["package-not-found"], message=message, fix=fix, is_root=True)


def _no_solution(line: LogLine) -> ParsedMessage | None:
    reasons = wheel_tags.paragraph(line)
    if re.search(r"hint: .*\b(?:was|were|is) disabled|Wheels are required", reasons):
        return None
    # uv goes through the releases from the oldest, so its last reason is about the newest.
    if reasons.rfind("matching Python") > reasons.rfind("matching platform tag"):
        message = "the package has neither a wheel for this Python nor sources."
        fix = "Use a Python that it has wheels for, or install it from its repository."
        codes = [OTHER_PYTHON, "unsupported-platform"]
        return ParsedMessage("plain", codes, message=message, fix=fix)
    if re.search("(?:requires|not satisfy) Python", reasons):
        message, fix = REFUSES_PYTHON
        return ParsedMessage("plain", [OTHER_PYTHON], message=message, fix=fix)
    if "matching platform tag" in reasons:
        return wheel_tags.no_wheel_for_platform(line)
    if re.search("is no version of|only .{1,200} available|not found in the package", reasons):
        message = "the index has no release that fits the requirement."
        fix = "Loosen the requirement, or install the package from its repository."
        return ParsedMessage("plain", ["package-not-found"], message=message, fix=fix)
    return _conflict(line) if "unsatisfiable" in reasons else None


def _conflict(line: LogLine) -> ParsedMessage:
    is_about_framework = PINNED_FRAMEWORK.search(line.before(2000) + line.text + line.after(2000))
    codes = [*["framework-version-mismatch"] * bool(is_about_framework), "install-failed"]
    message = "the requirements contradict each other, so nothing was installed."
    fix = "Loosen one of the listed requirements, or install the package with --no-deps."
    return ParsedMessage("plain", codes, message=message, fix=fix)


SYMPTOMS = (
    Symptom(
        "requires a different Python",
        r"(?:ERROR: |^)Package ",
        OTHER_PYTHON,
        *REFUSES_PYTHON,
    ),
    Symptom(
        "ERROR: Wheel '",
        "is invalid",
        "unreadable-binary",
        "the wheel is not a whole archive.",
        "Download it again. A page about the file is often saved in place of the file.",
    ),
    Symptom("Distribution not found at: ", "", "package-not-found submodule-missing"),
    Symptom(
        "Could not find suitable distribution",
        r"parse\('(?P<requirement>[^']+)",
        "install-failed package-not-found",
        "setuptools cannot get {requirement}, which the build needs.",
        "Install it with pip, and build again.",
    ),
    Symptom(
        "declare it as a build dependency",
        rf"depends on '(?P<name>{'|'.join(frameworks.known())})'",
        "build-isolation",
        "the package was built in an environment of its own, which has no {name}.",
    ),
    Symptom(
        "Successfully uninstalled",
        rf"(?P<harmless>uninstalled) (?P<name>{'|'.join(frameworks.known())})-(?P<release>\d\S*)\n"
        r"(?s:.*)Successfully installed.* (?P=name)-(?!(?P=release)\s)\d",
        "framework-replaced",
        "pip has replaced {name} {release}, so the ops that were built for it may not load.",
        "Run: buildfix check --installed",
    ),
    Symptom(
        "cannot detect archive format",
        "content-type: text/html",
        "package-not-found",
        "that address gives a web page, and not a package.",
        "For a repository, put git+ before its address.",
    ),
    Symptom(
        "has different version in metadata",
        "",
        "install-failed package-not-found",
        "pip refuses the file, since its name and its metadata give different versions.",
        "Take another release, or install the package from its repository.",
    ),
    Symptom(
        "no matches found: ",
        r"zsh\S*: no matches found: \S+\[",
        "invalid-usage",
        "zsh took the brackets for a pattern of files, and did not start the command.",
        "Put the requirement in single quotes.",
    ),
    Symptom("PackagesNotFoundError: ", "", "package-not-found"),
    Symptom(
        "ResolvePackageNotFound",
        "",
        "package-not-found install-failed",
        "conda has none of the listed builds for this platform.",
        "Remove the build after the last = from those lines of the environment's file.",
    ),
    Symptom(
        "UnsatisfiableError",
        "",
        "install-failed python-version-mismatch",
        "the requirements contradict each other, so conda installed nothing.",
        "Loosen one of the requirements that conda lists, or start with a new environment.",
    ),
    Symptom(
        "nothing provides __glibc",
        "",
        "runtime-too-old",
        "this system's glibc is older than a conda package needs.",
        "Take an earlier release of that package, or use a newer system.",
    ),
    Symptom(
        "fatal: repository '",
        "not (?:found|exist)",
        "package-not-found",
        "git finds no such repository.",
    ),
    Symptom(
        "is not a valid editable requirement",
        "",
        "package-not-found submodule-missing invalid-usage",
        NO_FOLDER[0],
        f"{NO_FOLDER[1]} To install a package by its name, leave out -e.",
    ),
    Symptom(
        "It looks like a path",
        r"(?:File|path) '[^']+' does not exist",
        "package-not-found submodule-missing",
        *NO_FOLDER,
    ),
    Symptom("not found in the package registry", "", "package-not-found"),
    Symptom("ERROR: HTTP error 404", "", "package-not-found", "that address has no package."),
    Symptom(
        "error: externally-managed-environment",
        "",
        "install-failed",
        "this Python belongs to the system, which does not let pip change it.",
        "Install into a virtual environment.",
    ),
)
GUESSES = (
    Symptom(
        "Successfully installed UNKNOWN-",
        "",
        "build-tool-missing",
        "the package got no name. An old setuptools does not read the one in pyproject.toml.",
        "Run: pip uninstall UNKNOWN && pip install --upgrade pip setuptools",
    ),
    Symptom(
        "has inconsistent version",
        "",
        "package-not-found install-failed",
        "pip discarded the sources, since their build gives another version than "
        "their file's name.",
        "Install the package from its repository, or take a wheel from the project's own index.",
    ),
)
RULES = (
    *map(guess_rule, GUESSES),
    *wheel_tags.RULES,
    Rule("No solution found", _no_solution),
    rule("looks like a filename, but", r"Requirement '(?P<wheel>[^']+)", _absent_wheel),
    *(Rule(each, _no_release) for each in ("No matching distribution", "Could not find a version")),
    *map(symptom_rule, SYMPTOMS),
    *(Rule(each, _conflict) for each in ("ERROR: ResolutionImpossible", "have conflicting depend")),
)
