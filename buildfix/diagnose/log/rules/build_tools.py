"""Messages of pip, setuptools and CMake about what a package's build needs besides a compiler."""

from __future__ import annotations

import re

from buildfix.diagnose.log.reader import LogLine
from buildfix.diagnose.log.rules.compilers import SOURCE_SUFFIX
from buildfix.diagnose.log.rules.rule import ParsedMessage, Rule, guess_rule, rule, symptom_rule
from buildfix.diagnose.log.submodules import SUBMODULE, VENDORED
from buildfix.diagnose.log.tracebacks import traceback_of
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
ABSENT_FILE = re.compile(r"(?:can't open file|No such file or directory:) '([^']+\.\w+)(?:'|$)")
BUILT = re.compile(r"\.(?:o|a|so|pyd|exe|whl|\d+)$")
UNPACKED = re.compile(r"/pip-(?:install|req-build)-")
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
"""Maps what setuptools says to the first of its releases that does."""
LONG_WINDOWS_PATH = 150
"""With the folder that it starts from, such a path is likely to pass the limit of 260."""
TOO_LONG = (
    "a path is too long for Windows.",
    "Build in a folder with a short path, and set TMP to such a folder too.",
)


def _missing_module(line: LogLine) -> ParsedMessage | None:
    if not (match := re.search(r"No module named '?(\w+)", line.text)):
        return None
    is_in_setup = IN_SETUP.search(line.before(3000))
    known = {**NEEDED_TO_BUILD, **(USED_TO_BUILD if is_in_setup else {})}
    if not (requirement := known.get(match[1])):
        return None
    message, fix = f"the build needs the module {match[1]}.", f"Run: pip install {requirement}"
    if "build-env" not in line.before(3000):
        return ParsedMessage("plain", [TOOL], message=message, fix=fix)
    fix += ", and then install the package with --no-build-isolation."
    return ParsedMessage("plain", [TOOL, "build-isolation"], message=message, fix=fix)


def _call_under_setuptools(line: LogLine) -> ParsedMessage | None:
    """setuptools changes the signatures that the frameworks' builders override and call."""
    frames = re.findall(r'^File "(.*?)"', line.before(1500), re.M)[-3:]
    is_builders = frames and "-packages/" in frames[-1] and re.search("argument", line.text)
    if not (is_builders and any(re.search("/(?:setuptools|distutils)/", each) for each in frames)):
        return None
    message, fix = NEW_SETUPTOOLS
    return ParsedMessage("plain", [TOOL], message=message, fix=fix, is_guess=True)


def _absent_from_sources(line: LogLine) -> ParsedMessage | None:
    """An archive on an index often lacks a file that the repository has."""
    if not (match := ABSENT_FILE.search(line.text)) or BUILT.search(file := match[1]):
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
    is_likely = bool(VENDORED.search(folder))
    return ParsedMessage("folder", [SUBMODULE], folder, is_guess=True, needs_proof=not is_likely)


SYMPTOMS = (
    Symptom("'build_editable' hook", "", TOOL, *OLD_SETUPTOOLS),
    Symptom("invalid command 'bdist_wheel'", "", TOOL, *OLD_SETUPTOOLS),
    Symptom("from 'pkg_resources'", "cannot import name", TOOL, *NEW_SETUPTOOLS),
    Symptom("module 'distutils", "has no attribute", TOOL, *NEW_SETUPTOOLS),
    Symptom("module 'setuptools", "has no attribute", TOOL, *NEW_SETUPTOOLS),
    Symptom("from 'distutils", "cannot import name", TOOL, *NEW_SETUPTOOLS),
    Symptom("from 'setuptools", "cannot import name", TOOL, *NEW_SETUPTOOLS),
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
    Symptom("`project.license`", "invalid pyproject.toml", TOOL, *OLD_SETUPTOOLS),
    Symptom(
        "BackendUnavailable: ",
        r"Cannot import '(?P<module>\w+)",
        TOOL,
        "the build needs the module {module}.",
        "Install what `requires` lists under [build-system] in the package's pyproject.toml.",
    ),
    Symptom("'ImpImporter'", "has no attribute", TOOL, *OLD_SETUPTOOLS),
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
        r"--(?:config-settings|no-build-isolation)",
        TOOL,
        "pip is too old to know this option.",
        OLD_SETUPTOOLS[1],
    ),
    Symptom("AssertionError: /", r"/distutils/core\.py", TOOL, *NEW_SETUPTOOLS),
    Symptom(
        "unable to detect version",
        "setuptools.scm",
        TOOL,
        "the build reads its version from git, and the sources are not a clone.",
        "Get them with git clone, or set SETUPTOOLS_SCM_PRETEND_VERSION to the version.",
    ),
    Symptom("build.ninja:", r"bad \$-escape|expected build command name", "unsupported-path"),
    Symptom(
        "A single input file is required",
        "nvcc fatal",
        "unsupported-path",
        "nvcc took a part of a path or an option for a second source.",
        "Build in folders whose paths hold no space.",
    ),
    Symptom(
        "invalid active developer path",
        "xcrun: error",
        "compiler-not-found",
        fix="Run: xcode-select --install",
    ),
    Symptom("Failed to find C compiler", "Error: ", "compiler-not-found"),
    Symptom("find Rust compiler", "", TOOL, "the build cannot find Rust.", "Install Rust."),
    Symptom(
        "C1083",
        r"C1083: [^:]*: (?:''|\"\"): Invalid argument",
        "file-access",
        "the compiler cannot write its object, most likely since the path is too long for Windows.",
        "Build in a folder with a short path, and set TMP to such a folder too.",
    ),
    Symptom("filename or extension is too long", "", "file-access", *TOO_LONG),
    Symptom("Filename too long", "unable to|cannot", "file-access", *TOO_LONG),
    Symptom(
        "[Errno 18] Invalid cross-device",
        "",
        "file-access",
        "the build moves a file to another disk in a way that works only within one.",
        "Set TMPDIR to a folder on the disk of pip's cache, or give pip --no-cache-dir.",
    ),
    Symptom(
        "Could not open output file",
        r"nvcc fatal.* file '?(?P<output>[^']+)",
        "file-access",
        "nvcc cannot write {output}.",
        "Build in a folder that exists, and that your user can write to.",
    ),
    Symptom("No space left on device", "", "file-access", "the disk is full."),
    Symptom(
        "', needed by",
        r"'(?P<source>[^']*[^\0-\x7f][^']*\.(?:c|cc|cpp|cu))', needed by",
        "unsupported-path source-not-found",
    ),
    *(
        Symptom(
            text, pattern, f"source-not-found {SUBMODULE}", "the source {source} does not exist."
        )
        for text, pattern in (
            (
                ": No such file",
                rf"(?:\+\+|cc|clang)\S*: error: (?P<source>\S*{SOURCE_SUFFIX}): No such",
            ),
            ("error: no such file", rf"directory: '(?P<source>[^']+{SOURCE_SUFFIX})'"),
            ("missing input file", rf"file '(?P<source>[^']+{SOURCE_SUFFIX})'"),
            ("', needed by", rf"'(?P<source>[^']+{SOURCE_SUFFIX})', needed by"),
        )
    ),
    Symptom("unable to find a build program", "", f"{TOOL} ninja-not-found"),
    Symptom("git submodule ", r"(?i)(?:error|did you|forg[eo]t|please).*git submodule", SUBMODULE),
)
GUESSES = (
    *(
        Symptom(
            text,
            pattern,
            f"source-not-found {SUBMODULE}",
            "the build was started in a folder that has no {absent}.",
            "Start it in the folder that the project's README names.",
        )
        for text, pattern in (
            ("can't open file", r"file '(?:[^']*/)?(?P<absent>setup\.py)'"),
            (".sh: No such file", r"sh: (?P<absent>\S+\.sh): No such"),
            ("error: package directory", r"directory '(?P<absent>[^']+)' does not exist"),
            ("no makefile found", "no (?P<absent>makefile)"),
        )
    ),
    *(
        Symptom(
            text, rf"(?:{pattern})(?:[^\s']*/)?(?:thi|3)rd.?party/", f"{SUBMODULE} source-not-found"
        )
        for text, pattern in (
            ("[Errno 2] No such", r"directory: '(?![^']*\.(?:o|a|so|html|ninja)'|.*\\|.*/build/)"),
            ("include could not find", r"file:\n+"),
        )
    ),
    Symptom(
        "/lock'",
        r"No such file.*_extensions/\S+/lock'",
        "file-access",
        "another process has removed the lock of the op's build folder.",
        "Delete that folder, and import the op once in a single process.",
    ),
    Symptom(
        "Program'",
        r"^'[A-Z]:[\\/]Program'",
        "unsupported-path",
        "the build gives the shell a path that holds a space, without quotes.",
        "Install Python and the tools in folders whose paths hold no space.",
    ),
    Symptom(
        "InvalidVersion: ",
        r"Invalid version: '\d",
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
    Rule("[Errno 2] No such", _absent_from_sources),
    *map(symptom_rule, SYMPTOMS),
    *map(guess_rule, GUESSES),
    rule(
        "The source directory",
        r"directory\s*\n\s*(?P<folder>.+)\n\s*does not contain a CMakeLists",
        _empty_folder,
    ),
    rule(
        "add_subdirectory given source",
        r'source(?: |\n)"(?P<folder>[^"]+)"\s+which\s+is\s+not',
        _not_installable,
    ),
    rule("is not installable", r"Directory '(?P<folder>[^']+)' is not", _not_installable),
    rule(
        "does not appear to be a Python project",
        r"file://(?P<folder>\S+) (?:\(.*\) )?does not",
        _not_installable,
    ),
)
