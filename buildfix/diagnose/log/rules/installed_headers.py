"""Compile errors in the headers of the system, of CUDA or of the framework."""

from __future__ import annotations

import re

from buildfix import frameworks
from buildfix.diagnose.log.reader import LogLine
from buildfix.diagnose.log.rules.cuda import KEEP_ONE_TOOLKIT
from buildfix.diagnose.log.rules.rule import ParsedMessage

TOO_LOW, HOST = "cxx-standard-too-low", "host-compiler-unsupported"
FRAMEWORK_HEADER = re.compile(
    rf"(?:-packages[/\\]|\blib)(?:{'|'.join(frameworks.known())})\w*[/\\](?:lib/)?include[/\\]"
)
C_LIBRARY_HEADER = re.compile(
    r"/usr/include/(?:(?:\w+-linux-gnu/)?(?:bits|sys)/|(?:std\w+|string|wchar|math|unistd)\.h)"
)
MSVC_HEADER = re.compile(r"[\\/]MSVC[\\/][\d.]+[\\/]+include")
IN_TOOLKIT = re.compile(r"/(?:cuda[\d.-]*|targets/[\w-]+)/(?:bin/\.\./)?include/|\.cudafe1\.stub")
# gcc reports these, but about the code that nvcc has rewritten.
REWRITTEN_BY_NVCC = re.compile(
    r"invalid static_cast|expected template-name before|body of constexpr function"
    r"|need 'typename'|mismatched argument pack|parameter packs not"
    r"|cannot call member function .* without object"
)
# A mistake in the op's own code shows in the template that it misuses.
MISUSE = re.compile(r"static assert|no match|no instance|incomplete type|deleted|conver")
FROM_OWN_CODE = re.compile(
    r"required from here|requested here|of macro|from macro"
    r"|\.(?:cc|cpp|cxx|cu)[:(][\d:,]+\)?:? +(?:note|here|required)|line \d+ of \S+\.cu\b",
)
"""How the compilers lead from an error in a header to the line of a source that caused it."""
FROM_FRAMEWORK = re.compile(rf"{FRAMEWORK_HEADER.pattern}pybind11/\S+ +required from here")
"""The framework's pybind11 instantiates the failing template, so the op has no part in it."""
MISTAKE_BEFORE_INCLUDE = re.compile(
    r"\A'?namespace.*(?:not allowed here|can only be defined)|\A.*(?:of C function|C\S* linkage)"
    r"|\A.*specialization of .*(?:different namespace|not in a namespace enclosing)"
    r"|\A(?:'hash' is not a class template|no template named 'hash')"
    # nvcc quotes the line with its macros expanded, so a number or a type stands for a name.
    r"|\A.*\n.*\b(?:int|size_t|unsigned|typename|bool) (?:\d+|char)\b"
    r'|\Aexpected a ";"\nnamespace|\.(?:cc|cpp|cxx|cu):[\d:]+ note: expanded from macro'
)
"""What an open brace, a lost semicolon or a macro before the #include does to a header."""
SYNTAX_ERROR = re.compile(
    r"^expected |constexpr|internal compiler error|may not be initialized|in-class initializer"
    r"|invalid static_cast|template template parameter|expansion pattern|parameter packs"
    r"|need 'typename'|'std': ambiguous|cannot be specialized|is not a member of 'std'"
)


def in_installed_header(source: str, text: str, line: LogLine) -> ParsedMessage | None:
    """These headers are valid C++, so an error in them is most often the toolchain's doing."""
    if _is_mistake_before_include(text, line):
        return None
    if IN_TOOLKIT.search(source) and re.search(r"undefined|not declared|^macro ", text):
        message = "the build mixes the headers of two toolkits, or has a CCCL that does not fit."
        codes = ["cuda-version-mismatch", HOST]
        return ParsedMessage("plain", codes, message=message, fix=KEEP_ONE_TOOLKIT)
    is_of_msvc = MSVC_HEADER.search(line.text) and "): error: " in line.text
    # A semicolon that is missing before an #include shows in the first header that follows.
    is_of_libc = C_LIBRARY_HEADER.search(source) and not text.startswith("expected ")
    is_system = "/include/c++/" in source or is_of_libc or is_of_msvc
    is_nvcc = _is_nvcc(source, text, line)
    if is_system and (REWRITTEN_BY_NVCC.search(text) or (is_nvcc and not _is_misuse(text, line))):
        message = "nvcc and the host compiler do not agree about the standard library."
        return ParsedMessage("plain", [HOST, "cuda-version-mismatch"], message=message)
    if not (FRAMEWORK_HEADER.search(source) and SYNTAX_ERROR.search(text)):
        return None
    if "cannot be specialized" in text:
        message = "the standard library is too new for the framework's headers."
        fix = "Add -Wno-invalid-specialization to CFLAGS, or upgrade the framework."
        return ParsedMessage("plain", [HOST], message=message, fix=fix, is_mended_by_install=False)
    codes = [HOST, "cuda-version-mismatch", TOO_LOW] if is_nvcc else [TOO_LOW, HOST]
    message = "the compiler cannot parse the framework's own headers."
    return ParsedMessage("plain", codes, message=message)


def in_framework_header(source: str, text: str, line: LogLine) -> ParsedMessage | None:
    """For an error in a framework's header that no other rule knows, and the op did not cause."""
    if not FRAMEWORK_HEADER.search(source):
        return None
    if _is_misuse(text, line) or _is_mistake_before_include(text, line):
        return None
    other = "cuda-version-mismatch" if _is_nvcc(source, text, line) else TOO_LOW
    message = "the compiler does not accept the framework's own headers."
    fix = "Build with a compiler that is about as old as this release of the framework."
    codes = [HOST, other, "framework-version-mismatch"]
    return ParsedMessage("plain", codes, message=message, fix=fix, is_mended_by_install=False)


def _is_nvcc(source: str, text: str, line: LogLine) -> bool:
    is_named = re.search(r"nvcc|\.cu\b", line.before(4000))
    return bool(is_named or REWRITTEN_BY_NVCC.search(text)) or f"{source}(" in line.text


def _is_misuse(text: str, line: LogLine) -> bool:
    """A compiler lists the instantiations that lead to a template which the op has misused."""
    trail = line.before(6000).rpartition(": error")[2] + line.after().partition(": error")[0]
    if FROM_FRAMEWORK.search(trail):
        return False
    return bool(MISUSE.search(text) or FROM_OWN_CODE.search(trail))


def _is_mistake_before_include(text: str, line: LogLine) -> bool:
    return bool(MISTAKE_BEFORE_INCLUDE.search(text + line.after(600).partition(": error")[0]))
