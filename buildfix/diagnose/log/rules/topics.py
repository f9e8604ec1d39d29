"""The causes that a package's own words suggest, whichever way it puts them."""

from __future__ import annotations

import re

from buildfix import frameworks
from buildfix.diagnose.log.reader import LogLine
from buildfix.diagnose.log.rules.absent_framework import is_in_package_build
from buildfix.diagnose.log.rules.rule import ParsedMessage

OWN_WORDS = "own-words"
FOLDERS = re.compile(r"(?<!\S)\S*/\S*/")
"""The folders in a path say nothing about what went wrong."""
SENTENCE_END = re.compile(r"(?<=[a-z]{2})\. (?=[A-Z])")
FRAMEWORK = "(?:py)?(?:{})".format("|".join(frameworks.known()))
ABSENT = r"(?:not|n't) (?:\w+ )?(?:set|found|exist|located|defined|installed|avail)"
TOO_OLD = r"(?:or (?:newer|later|higher|above|greater)|and (?:above|later|up)|>=|at least|below)"
COMPILED = r"(?:\b|_)(?:extensions?|ops|operators|kernels) (?:\S+ ){0,2}\w{0,5}"
COMPILED_PART = (
    r"(?:\b|_)(?<!file )(?<!building )(?:extensions?|ops|operators|kernels)\b(?! file)"
    r"|python bindings|bindings\W+module|\w_(?:cuda|ext)\b|\b_C\b|\.so\b"
    r"|(?:\bcpp|\bc\+\+|cuda|native|compiled|custom|fused)[ -]"
    r"(?:backend|ext|compiled|version of|kernel|op\b|operator|binar|binding|module|librar)"
)
UNUSABLE = (
    r"(?:(?:not|n't) (?:\w+ )?|to be )(?:installed|loaded|found|imported|avail|exist)|unavailable"
    r"|(?:(?:failed|unable) to|not|n't|error) (?:import|load|find)|is missing"
)
NO_FRAMEWORK = re.compile(
    rf"(?i)(?:unable to|failed to|not|n't) (?:import|find) {FRAMEWORK}(?![\w.-]*\w| *[<>=(\d])"
    rf"|install {FRAMEWORK} (?:first|before)|\b{FRAMEWORK} (?:is not|must be|to be) installed"
)
OTHER_SYSTEM = re.compile(r"\b(?:Windows|[Mm]acOS|Darwin)\b")
UNSUPPORTED = re.compile(r"(?i)(?:not |n't |un)(?:\w+ )?support")
HIDDEN_IMPORT_ERROR = "extension-not-built framework-version-mismatch cuda-version-mismatch"
NO_CUDA = "cuda-not-found gpu-not-visible"
TOOLKIT_WITHOUT_GPU = "No CUDA runtime is found, using CUDA_HOME="
"""torch prints this if it has found a toolkit, but sees no GPU."""
# Each entry has the patterns that must all occur, and the causes. The first entry that fits wins.
TOPICS = (
    (
        (
            "cuda.?home|nvcc|cuda.?(?:toolkit|path|root)",
            rf"{ABSENT}|(?:not|to|n't) (?:find|locate)|\bno (?:cuda|nvcc)",
        ),
        "cuda-not-found",
    ),
    (("cxx11.?abi", "mismatch|not match|different|incompatible"), "cxx11-abi-mismatch"),
    (("cuda", "version", "mismatch|not match|different|incompatible"), "cuda-version-mismatch"),
    (
        (
            r"compute capabilit|\bsm_?\d\d|ampere|hopper|cuda arch",
            f"support|unknown|requir|compatible|{TOO_OLD}",
        ),
        "cuda-arch-mismatch",
    ),
    ((r"(?:cuda|nvcc)\D{0,25}\d+\.\d", TOO_OLD), "cuda-version-mismatch"),
    (
        (rf"\b{FRAMEWORK}\D{{0,25}}\d+\.\d", rf"{TOO_OLD}|(?:built|compiled) (?:for|with|against)"),
        "framework-version-mismatch",
    ),
    (
        (rf"\b{FRAMEWORK}\b", "version", "mismatch|not match|different version|but found"),
        "framework-version-mismatch",
    ),
    (
        (r"(?:not|n't|to) (?:find|locate) .{0,30}(?:msvc|gcc|c\+\+ compiler|visual [cs])",),
        "compiler-not-found",
    ),
    ((r"(?:gcc|g\+\+)\D{0,25}\d", f"{TOO_OLD}|support"), "host-compiler-unsupported"),
    # A setup.py that asks the framework for CUDA refuses both without a toolkit and without a GPU.
    (
        (
            r"cuda (?:is )?(?:not |un)avail|cuda is required"
            r"|(?:no|(?<!built )(?<!compiled )without|find|requires?) cuda\b(?! \d|-| ext)",
        ),
        NO_CUDA,
    ),
    (
        (r"not (?:impl|supp)\w+ (?:on|for) (?:the )?cpu|cpu (?:\w+ ){0,2}not (?:supp|impl)",),
        "gpu-not-visible gpu-code-missing",
    ),
    ((r"cuda\.is_available\(\) (?:is|returns?|==) false",), "gpu-not-visible"),
    ((r"\bno gpus? (?:\w+ )?(?:found|avail|detected)",), "gpu-not-visible cuda-arch-mismatch"),
    ((rf"{COMPILED}(?:not|n't) (?:been )?(?:built|compiled)",), "extension-not-built"),
    ((r"^\w+_\w+ (?:is|was) not (?:built|compiled)\W*$",), "extension-not-built"),
    ((r"(?:compile|build) .{0,40}\bfirst",), "extension-not-built"),
    (
        (
            rf"(?:not|n't|should be|must be) (?:built|compiled) with .{{0,20}}"
            rf"(?:ext|\bops?\b|=1|{FRAMEWORK} support)",
        ),
        "extension-not-built gpu-code-missing",
    ),
    (
        (
            r"(?:re-?|not |n't )(?:been )?(?:buil[dt]|compile|install).{0,40}with (?:cuda|gpu)"
            r"|(?:buil[dt]|compiled|installed) without (?:cuda|gpu)",
        ),
        "gpu-code-missing cuda-not-found",
    ),
    # A package that hides the error of its import says the same whatever that error was.
    ((COMPILED_PART, UNUSABLE), HIDDEN_IMPORT_ERROR),
)


def topic(text: str, line: LogLine) -> ParsedMessage | None:
    """`text` is the part of the line that the package wrote."""
    text = FOLDERS.sub("", text)
    if NO_FRAMEWORK.search(text):
        codes = ["framework-not-found", "build-isolation"]
        if is_in_package_build(line):
            codes.reverse()
        return ParsedMessage(OWN_WORDS, codes, is_guess=True)
    if (system := OTHER_SYSTEM.search(text)) and UNSUPPORTED.search(text):
        message = f"the package does not support {system[0]}."
        return ParsedMessage(OWN_WORDS, ["unsupported-platform"], message=message, is_guess=True)
    # The first sentence says what is wrong, and later ones advise on many things.
    stated, advised = _causes(SENTENCE_END.split(text)[0]), _causes(text)
    if stated == HIDDEN_IMPORT_ERROR.split():
        stated = list(dict.fromkeys([stated[0], *advised[:1], *stated]))
    causes = stated or advised
    if causes == NO_CUDA.split() and TOOLKIT_WITHOUT_GPU in line.before(3000) + line.after(300):
        causes.reverse()
    return ParsedMessage(OWN_WORDS, causes, is_guess=True) if causes else None


def _causes(text: str) -> list[str]:
    for patterns, codes in TOPICS:
        if all(re.search(each, text, re.I) for each in patterns):
            return codes.split()
    return []
