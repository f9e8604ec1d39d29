"""CMake's errors about a package or a source that a project needs."""

from __future__ import annotations

import re

from buildfix.diagnose.log.reader import LogLine
from buildfix.diagnose.log.rules.own_words import topic
from buildfix.diagnose.log.rules.rule import ParsedMessage, Rule, symptom_rule
from buildfix.diagnose.log.submodules import SUBMODULE, VENDORED
from buildfix.frameworks._base import Symptom

MISSING = re.compile(r'Could NOT find ([\w-]+)|configuration file provided by\s+"([\w-]+)"')
FOUND_BY_OWN_MODULE = r"Python[23]?|CUDAToolkit"
"""CMake looks for a configuration file of these only if it lacks its own module for them."""
UPGRADE = "Run: pip install --upgrade cmake"
NO_FILE = (
    "CMake finds no file for {variable}.",
    "Install what has that file, or set {variable} to its path.",
)
CAUSES = {
    r"cudnn": "header-not-found cuda-not-found cudnn-mismatch",
    r"cuda\w*": "cuda-not-found",
    r"python(libs|\d)?": "python-headers-missing python-not-found",
    r"pythoninterp": "python-not-found",
    r"openmp\w*": "openmp-unavailable",
    r"pybind11|nanobind|swig|git|pkgconfig|cython|bison|flex": "build-tool-missing",
    r".*": "missing-library header-not-found",
}


def _missing_package(line: LogLine) -> ParsedMessage | None:
    """CMake says the same of an optional package, but not under the heading of an error."""
    headings = re.findall(r"^(?:CMake \w+|-- )", line.before(300) + line.text, re.M)
    match = MISSING.search(line.text + line.after(100))
    if not match or headings[-1:] != ["CMake Error"]:
        return None
    name = match[1] or match[2]
    if match[2] and re.fullmatch(FOUND_BY_OWN_MODULE, name):
        message = f"CMake is too old to know how to find {name}."
        return ParsedMessage("plain", ["build-tool-missing"], message=message, fix=UPGRADE)
    codes = next(codes for names, codes in CAUSES.items() if re.fullmatch(names, name.lower()))
    fix = f"Install {name} with its development files, or add its folder to CMAKE_PREFIX_PATH."
    message = f"CMake cannot find {name}, which the project requires."
    if VENDORED.search(line.after(600).partition("CMake Error")[0]):
        codes += f" {SUBMODULE}"
    return ParsedMessage("plain", codes.split(), message=message, fix=fix)


def _missing_source(line: LogLine) -> ParsedMessage:
    codes = ["source-not-found", SUBMODULE]
    is_vendored = VENDORED.search(line.before(200) + line.after(200).partition("Tried")[0])
    return ParsedMessage("plain", codes[::-1] if is_vendored else codes)


def _refusal(line: LogLine) -> ParsedMessage | None:
    """The project has stopped CMake, and says why in the lines that follow."""
    words = line.after(400).strip().partition("\n\n")[0].partition("Call Stack")[0]
    return topic(" ".join(words.split()), line) if line.text.startswith("CMake Error") else None


SYMPTOMS = (
    *(
        Symptom(
            "using the following",
            rf"Could not find (?P<variable>\w+) using the following {kind}",
            codes,
            *NO_FILE,
        )
        for kind, codes in (
            ("names", "missing-library build-tool-missing"),
            ("files", "header-not-found"),
        )
    ),
    *(
        Symptom(
            "set to NOTFOUND",
            rf"NOTFOUND.*\n.*\n(?:.*/)?(?P<variable>\w+){use}",
            codes,
            *NO_FILE,
        )
        for use, codes in ((r".*\nused as include", "header-not-found"), ("", "missing-library"))
    ),
    Symptom(
        '-NOTFOUND"',
        r'^"(?:\S*/)?(?P<variable>\w+)-NOTFOUND"\n+in its INTERFACE_INCLUDE',
        "header-not-found missing-library",
        *NO_FILE,
    ),
    Symptom("-- Could NOT find OpenMP", "(?P<harmless>OpenMP)", "openmp-unavailable"),
    Symptom(
        "_STANDARD is set to invalid value",
        r"value '(?:14|17|20|23)'",
        "build-tool-missing",
        "CMake is too old to know this language standard.",
        UPGRADE,
    ),
    Symptom(
        "Could not create named generator",
        r"generator Visual Studio \d\d",
        "build-tool-missing",
        "this CMake does not know the generator that the build names.",
        UPGRADE,
    ),
    Symptom(
        "CUDA::",
        r"^(?P<target>CUDA::(?!cudart)\w+)\n+but the target was not found",
        "cuda-not-found cuda-version-mismatch",
        "CMake found no {target} in the toolkit.",
        "Check that the project calls find_package(CUDAToolkit), and that the toolkit has it.",
    ),
    Symptom(
        "ninja' '--version'",
        r"'(?P<program>[^']+)' '--version'\n+failed with:\n+(?i:no such file)",
        "ninja-not-found build-tool-missing",
        "the build folder remembers {program}, which is gone.",
        "Delete the build folder. With --no-build-isolation, pip keeps Ninja in one place.",
    ),
    Symptom("Python config failure", "", "python-not-found python-headers-missing"),
    Symptom("two conflicting CUDA installs", "", "cuda-version-mismatch"),
    Symptom(
        "cannot find the cuDNN",
        "",
        CAUSES["cudnn"],
        "CMake cannot find cuDNN, which is not part of CUDA's toolkit.",
        "Install cuDNN with its headers, and set CUDNN_ROOT to its folder.",
    ),
    Symptom(
        "Failed to detect a default CUDA architecture", "", "cuda-not-found cuda-arch-mismatch"
    ),
)

RULES = (
    *(Rule(each, _missing_package) for each in ("Could NOT find", "package configuration file")),
    Rule("Cannot find source file", _missing_source),
    *map(symptom_rule, SYMPTOMS),
    *(Rule(each, _refusal) for each in ("(message):", "(MESSAGE):")),
)
