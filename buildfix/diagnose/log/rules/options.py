"""Options that a build gives to a compiler which does not take them."""

from __future__ import annotations

from buildfix.diagnose.log.rules.compilers import TAKE_NEWER_COMPILER
from buildfix.diagnose.log.rules.rule import symptom_rule
from buildfix.frameworks._base import Symptom

USAGE = "invalid-usage"
HOST_COMPILER_OPTION = (
    r"f(?:PIC|pic|openmp|no-[\w-]+|visibility\S*)|pthread|march\S*"
    r"|W(?!no-deprecated-gpu)[a-z][\w=-]+"
)
NVCC_OPTION = (
    r"expt-[\w-]+|use_fast_math|gencode|generate-code|Xcompiler|Xptxas|compiler-options|ccbin"
)

SYMPTOMS = (
    Symptom(
        "Unknown option ",
        rf"[Nn]vcc fatal.*option '-?(?P<option>{HOST_COMPILER_OPTION})'",
        USAGE,
        "nvcc was given -{option}, which is an option of the C++ compiler.",
        "Pass it on with -Xcompiler -{option}.",
    ),
    Symptom(
        "Unknown option ",
        r"nvcc fatal.*option '-?Wl,(?P<words>[^']+)'",
        USAGE,
        "nvcc was given -Wl, which is an option of the C++ compiler.",
        "Give the linker its options with -Xlinker {words}.",
    ),
    *(
        Symptom(
            text,
            rf"error: [\w -]+:? '(?P<option>--?(?:{NVCC_OPTION}))\b",
            f"{USAGE} cuda-not-found",
            "the C++ compiler was given {option}, which is an option of nvcc.",
            "Give it to nvcc alone, and compile the .cu files with nvcc.",
        )
        for text in ("unrecognized command", "unsupported option", "unknown argument")
    ),
    Symptom(
        "redefinition of argument",
        r"nvcc fatal.*argument '(?P<option>[\w-]+)'",
        USAGE,
        "nvcc was given --{option} twice.",
        "Remove one of the two. A builder may add its own, such as -ccbin if CC is set.",
    ),
    Symptom(
        "unrecognized command",
        r"option \W(?P<option>-m(?:avx512(?:bf16|fp16|vnni|vbmi2)|avxvnni\w*|amx-\w+))'",
        "host-compiler-unsupported unsupported-platform",
        "the compiler is too old to know {option}.",
        TAKE_NEWER_COMPILER,
        is_mended_by_install=False,
    ),
)

RULES = tuple(map(symptom_rule, SYMPTOMS))
