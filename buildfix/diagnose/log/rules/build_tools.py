"""Messages of pip, setuptools and CMake about what a package's build needs besides a compiler."""

from __future__ import annotations

import re

from buildfix.diagnose.log.reader import LogLine
from buildfix.diagnose.log.rules.rule import ParsedMessage, Rule, guess_rule, symptom_rule
from buildfix.frameworks._base import Symptom

TOOL = "build-tool-missing"
NEEDED_TO_BUILD = {
    "pkg_resources": "'setuptools<81'",
    "distutils": "setuptools",
    "Cython": "cython",
    "skbuild": "scikit-build",
    **{name: name for name in ("setuptools", "setuptools_scm", "setuptools_rust", "wheel")},
    **{name: name for name in ("pybind11", "nanobind", "cmake", "scikit_build_core")},
}
"""Maps the modules that only builds import to what pip must install for them."""
USED_TO_BUILD = {name: name for name in ("packaging", "psutil", "numpy", "ninja", "cffi", "pip")}
IN_SETUP = re.compile(r"setup\.py|build_meta|in run_setup|egg_info")
OLD_SETUPTOOLS = (
    "setuptools is too old for this package.",
    "Run: pip install --upgrade pip setuptools wheel",
)
NEW_SETUPTOOLS = (
    "setuptools is too new for this package, or for the framework's builder.",
    "Run: pip install 'setuptools<70'",
)
REFUSED_SINCE = {
    "use_2to3 is invalid": 58,
    "packages discovered in a flat-layout": 61,
    "'extras_require' must be a dictionary": 67,
    "Invalid dash-separated key": 78,
}
"""Maps what setuptools says to the first of its releases that does.

The setuptools that `buildfix install` takes may refuse these too.
"""


def _missing_module(line: LogLine) -> ParsedMessage | None:
    if not (match := re.search(r"No module named '?(\w+)", line.text)):
        return None
    before = line.before(3000)
    is_in_setup = IN_SETUP.search(before)
    known = {**NEEDED_TO_BUILD, **(USED_TO_BUILD if is_in_setup else {})}
    if not (requirement := known.get(match[1])):
        return None
    # Only uv says this, and an environment that uv has made has no pip.
    pip = "uv pip" if "The build backend returned an error" in before else "pip"
    message, fix = f"the build needs the module {match[1]}.", f"Run: {pip} install {requirement}"
    if is_isolated := "build-env" in before:
        fix += ", and then install the package with --no-build-isolation."
    codes = [TOOL, *["build-isolation"] * is_isolated]
    return ParsedMessage("plain", codes, message=message, fix=fix, is_mended_by_install=True)


def _call_under_setuptools(line: LogLine) -> ParsedMessage | None:
    """setuptools changes the signatures that the frameworks' builders override and call."""
    frames = re.findall(r'^File "(.*?)"', line.before(1500), re.M)[-3:]
    is_builders = frames and "-packages/" in frames[-1] and re.search("argument", line.text)
    if not (is_builders and any(re.search("/(?:setuptools|distutils)/", each) for each in frames)):
        return None
    message, fix = NEW_SETUPTOOLS
    return ParsedMessage(
        "plain", [TOOL], message=message, fix=fix, is_guess=True, is_mended_by_install=True
    )


def _unfit_setuptools(trigger: str, pattern: str, words: tuple[str, str]) -> Symptom:
    """`buildfix install` builds with a setuptools of its own choice."""
    return Symptom(trigger, pattern, TOOL, *words, is_mended_by_install=True)


SYMPTOMS = (
    _unfit_setuptools("'build_editable' hook", "", OLD_SETUPTOOLS),
    # The `\n?` makes the rule see the next lines, where pip says if it found a pyproject.toml.
    Symptom(
        "cannot be installed in editable mode",
        r'"setup.py".* not found(?!(?s:.*)pyproject\.toml)\n?',
        f"source-not-found {TOOL}",
        "pip was given a folder that has no setup.py.",
        "Give it the folder that has one.",
    ),
    _unfit_setuptools(
        "cannot be installed in editable mode", '"setup.py".* not found', OLD_SETUPTOOLS
    ),
    _unfit_setuptools("invalid command 'bdist_wheel'", "", OLD_SETUPTOOLS),
    _unfit_setuptools("from 'pkg_resources'", "cannot import name", NEW_SETUPTOOLS),
    _unfit_setuptools("module 'distutils", "has no attribute", NEW_SETUPTOOLS),
    _unfit_setuptools("module 'setuptools", "has no attribute", NEW_SETUPTOOLS),
    _unfit_setuptools("from 'distutils", "cannot import name", NEW_SETUPTOOLS),
    _unfit_setuptools("from 'setuptools", "cannot import name", NEW_SETUPTOOLS),
    *(
        Symptom(
            text,
            "",
            TOOL,
            "setuptools is too new for this package, and refuses what it once accepted.",
            f"Run: pip install 'setuptools<{release}', and then build with --no-build-isolation.",
        )
        for text, release in REFUSED_SINCE.items()
    ),
    _unfit_setuptools("`project.license`", "invalid pyproject.toml", OLD_SETUPTOOLS),
    Symptom(
        "BackendUnavailable: ",
        r"Cannot import '(?P<module>\w+)",
        TOOL,
        "the build needs the module {module}.",
        "Install what `requires` lists under [build-system] in the package's pyproject.toml.",
        is_mended_by_install=True,
    ),
    _unfit_setuptools("'ImpImporter'", "has no attribute", OLD_SETUPTOOLS),
    Symptom("strip_trailing_zero", "unexpected keyword", TOOL, fix="Run: pip install -U packaging"),
    Symptom(
        "or higher is required",
        r"CMake (?P<version>[\d.]+) or higher",
        TOOL,
        "the build needs CMake {version} or later.",
        "Run: pip install --upgrade cmake",
    ),
    Symptom(
        "has been removed from CMake",
        "Compatibility with CMake",
        TOOL,
        "CMake is too new for this project.",
        "Run: export CMAKE_POLICY_VERSION_MINIMUM=3.5",
    ),
    *(
        Symptom(
            spelling,
            r"(?i)cmake (?:must be installed|is (?:required|not installed))"
            r"|(?:cannot|could not|n't|unable to) find .?cmake\b(?![/.])",
            TOOL,
            "the build cannot find CMake.",
            "Run: pip install cmake",
        )
        for spelling in ("CMake ", " CMake", " cmake", '"cmake')
    ),
    Symptom(
        "ninja: ",
        r"ninja: \w+: (?:ninja version|.*multiple outputs aren't)",
        TOOL,
        "Ninja is too old for this build.",
        "Run: pip install --upgrade ninja",
    ),
    Symptom(
        "no such option: --",
        r"--(?:config-settings|no-build-isolation|no-cache-dir)",
        TOOL,
        "pip is too old to know this option.",
        OLD_SETUPTOOLS[1],
    ),
    _unfit_setuptools("AssertionError: /", r"/distutils/core\.py", NEW_SETUPTOOLS),
    Symptom(
        "unable to detect version",
        "setuptools.scm",
        TOOL,
        "the build reads its version from git, and the sources are not a clone.",
        "Get them with git clone, or set SETUPTOOLS_SCM_PRETEND_VERSION to the version.",
    ),
    Symptom(
        "invalid active developer path",
        "xcrun: error",
        "compiler-not-found",
        fix="Run: xcode-select --install",
    ),
    Symptom(
        "usage: setup.py [global_opts]",
        r"\n(?s:.*)error: no commands supplied",
        "invalid-usage",
        "setup.py was started without a command.",
        "In its folder, run: buildfix install .",
    ),
    Symptom(
        "no such option: ",
        r"(?P<option>--(?:install|global|build)-option)",
        TOOL,
        "pip is too new for {option}.",
        "Use --config-settings=--build-option=VALUE instead, or pip's own --prefix for a folder.",
    ),
    Symptom("-show failed", "mpic", TOOL, "the build cannot start MPI's compiler.", "Install MPI."),
    Symptom("Failed to find C compiler", "Error: ", "compiler-not-found"),
    Symptom("find Rust compiler", "", TOOL, "the build cannot find Rust.", "Install Rust."),
    Symptom("unable to find a build program", '"Ninja', f"ninja-not-found {TOOL}"),
    Symptom("unable to find a build program", "", f"{TOOL} ninja-not-found"),
)
GUESSES = (
    *(
        Symptom(
            text,
            pattern,
            TOOL,
            "Bazel is too new for this project's rules.",
            "Use the Bazel that the project's .bazelversion or README names.",
        )
        for text, pattern in (
            ("--incompatible_", "no longer supported|temporarily"),
            ("@bazel_tools//", "ha(?:s|ve) been removed"),
        )
    ),
    Symptom(
        "InvalidVersion: ",
        r"(?:pkg_resources|setuptools)\.\S*InvalidVersion",
        TOOL,
        "setuptools is too new for this package, and refuses a version that it once accepted.",
        "Run: pip install 'setuptools<66', and then build with --no-build-isolation.",
    ),
    Symptom(
        "Error compiling Cython file",
        "",
        TOOL,
        "this release of Cython does not accept the package's sources.",
        "Install the Cython that they were written for, often 'cython<3', and then build with "
        "--no-build-isolation.",
    ),
    Symptom(
        " - broken",
        "Check for working (?:C|CXX) compiler",
        "compiler-not-found",
        "the compiler cannot build even CMake's test program.",
    ),
    Symptom(
        "[WinError 2]",
        r"^error: \[WinError 2\]",
        f"cuda-not-found compiler-not-found {TOOL}",
        "the build cannot start nvcc or another program, and Windows does not say which.",
    ),
)

RULES = (
    Rule("No module named", _missing_module),
    Rule("TypeError: ", _call_under_setuptools),
    *map(symptom_rule, SYMPTOMS),
    *map(guess_rule, GUESSES),
)
