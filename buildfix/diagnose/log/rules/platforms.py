"""Code for one system or processor that is built or run on another."""

from __future__ import annotations

import re

from buildfix.diagnose.log.reader import LogLine
from buildfix.diagnose.log.rules.rule import ParsedMessage, Rule, guess_rule, symptom_rule
from buildfix.frameworks._base import Symptom

PLATFORM = "unsupported-platform"
USE_LINUX = "Use Linux; a container or WSL will do. Or take a release that supports this system."
FOR_LINUX = ("the code was written for Linux, and this is another system.", USE_LINUX)
FOR_X86 = (
    "the code was written for x86 processors, and this is another.",
    "Build on x86-64, or take a release that supports this processor.",
)
WINDOWS_PATH = re.compile(r"\b[A-Z]:[\\/]|\\\w+\\")
POSIX_HEADER = re.compile(
    r"(?:unistd|pthread|dlfcn|dirent|execinfo|cxxabi|getopt|libgen|strings|sched|semaphore|netdb"
    r"|(?:sys|linux|arpa|netinet)/\w+)\.h"
)
POSIX_MODULE = "fcntl|resource|pwd|grp|termios"
POSIX_NAME = (
    r"os' has no attribute '(?:uname|gete?uid|fork|setsid|sched_getaffinity|RTLD_(?:GLOBAL|LAZY))"
    r"|sys' has no attribute '(?:[gs]etdlopenflags|abiflags)"
    r"|signal' has no attribute 'SIG(?:KILL|HUP|ALRM|USR[12])"
)
X86_HEADER = re.compile(r"(?:x86|\w{0,2}mm)intrin\.h|cpuid\.h")
X86_OPTION = r"option \W-m(?:avx2?|avx512f|s?sse(?:[23]|4\.[12])?|f16c|fma|64|popcnt)['\"]"
WINDOWS_HEADER = re.compile(r"(?i)(?:windows|winsock2?|intrin|direct|conio|tchar)\.h")
# gcc and clang accept all of these.
REFUSED_BY_MSVC = re.compile(
    r"""did not evaluate to a constant|expression must have a constant value|"#" not expected"""
    r"""|['"](?:u_?(?:int|long|short)|ssize_t|and|or|not|__attribute__|__asm__|__builtin_\w+)['"]"""
    r"""|['"](?:(?:local|gm)time_r|gettimeofday|clock_gettime|posix_memalign|[ds]rand48)['"]"""
    r"|asm operand type size\(4\)|intrinsic function, cannot|undefined in device code"
    r'|function\("__(?:floor|ceil)f"\)'
)
MSVC_NUMBERS = re.compile("error C(?:2131|1021)")
"""An array of variable size, and #warning. The numbers are the same in every language."""


def header_of_other_system(header: str, line: LogLine) -> ParsedMessage | None:
    is_msvc = "C1083" in line.text
    if is_msvc and POSIX_HEADER.fullmatch(header):
        message, fix = FOR_LINUX
    elif X86_HEADER.fullmatch(header):
        message, fix = FOR_X86
    elif not is_msvc and WINDOWS_HEADER.fullmatch(header):
        message = f"{header} comes with Microsoft's compiler, and this is another."
        fix = "Build with Microsoft's compiler, or take a release that supports this system."
    else:
        return None
    return ParsedMessage("plain", [PLATFORM, "header-not-found"], message=message, fix=fix)


def dialect_of_gcc(text: str, line: LogLine) -> ParsedMessage | None:
    """`text` is a compiler's error."""
    if not (REFUSED_BY_MSVC.search(text) or MSVC_NUMBERS.search(line.text)):
        return None
    if not (re.search(r"error C\d{4}", line.text) or _is_on_windows(line)):
        return None
    message = "the code was written for gcc, and Microsoft's compiler does not accept it."
    return ParsedMessage("plain", [PLATFORM], message=message, fix=USE_LINUX)


def _illegal_instruction(line: LogLine) -> ParsedMessage | None:
    is_crash = re.search("Fatal Python error|core dumped|^Illegal instruction$", line.text)
    # clang ends a function that lacks its return with such an instruction.
    if not is_crash or "-Wreturn-type" in line.before():
        return None
    message = "a library was built for a processor with more instructions than this one has."
    fix = "Build it on this machine, or without -march=native and such options as -mavx512f."
    codes = [PLATFORM, "framework-version-mismatch"]
    return ParsedMessage("plain", codes, message=message, fix=fix, is_guess=True)


def _is_on_windows(line: LogLine) -> bool:
    return bool(WINDOWS_PATH.search(line.before(2000) + line.text + line.after(2000)))


SYMPTOMS = (
    *(
        Symptom(text, X86_OPTION, PLATFORM, *FOR_X86)
        for text in ("unrecognized command", "unsupported option")
    ),
    *(
        Symptom(text, pattern, PLATFORM, "the setup.py can call nvcc only beside gcc.", USE_LINUX)
        for text, pattern in (
            ("Don't know how to compile", r"\.cu\b"),
            ("has no attribute 'compiler_so'", "MSVC"),
        )
    ),
    Symptom("D8021", "", PLATFORM, "Microsoft's compiler was given an option of gcc.", USE_LINUX),
    Symptom("ld: unknown option", "options?: +-", PLATFORM, *FOR_LINUX),
    Symptom("library not found for -lrt", "", f"{PLATFORM} missing-library", *FOR_LINUX),
    Symptom("32 bit compilation is only", "nvcc fatal", PLATFORM, "nvcc needs a 64-bit target."),
)
GUESSES = (
    Symptom(
        "No module named", rf"Error: No module named '(?:{POSIX_MODULE})'", PLATFORM, *FOR_LINUX
    ),
    Symptom("has no attribute", rf"Error: module '(?:{POSIX_NAME})'", PLATFORM, *FOR_LINUX),
    Symptom(
        "-Wstrict-prototypes",
        r"\n(?:[~^]+\n)?AttributeError: 'NoneType'",
        PLATFORM,
        "the setup.py reads Python's own compiler flags, which Windows' Python does not record.",
        USE_LINUX,
    ),
    Symptom(
        "get_link_flags()",
        r"\n(?:[~^]+\n)?(?:ValueError: not enough.* got 0|IndexError)",
        PLATFORM,
        "the setup.py needs TensorFlow's link flags, and on Windows there are none.",
        USE_LINUX,
    ),
    # On Windows, TensorFlow says this whatever kept the library from loading.
    Symptom(
        ".so not found",
        r"\\\S+\.so not",
        f"{PLATFORM} extension-not-built framework-version-mismatch",
        "the op is loaded on Windows, but most such ops are built only for Linux.",
        USE_LINUX,
    ),
)

RULES = (
    *map(symptom_rule, SYMPTOMS),
    *map(guess_rule, GUESSES),
    Rule("Illegal instruction", _illegal_instruction),
)
