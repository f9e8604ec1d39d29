"""Compile errors in the headers of the system, of CUDA or of the framework."""

from __future__ import annotations

import re

from buildfix import frameworks
from buildfix.diagnose.log.reader import LogLine
from buildfix.diagnose.log.rules.rule import ParsedMessage

TOO_LOW, HOST = "cxx-standard-too-low", "host-compiler-unsupported"
FRAMEWORK_HEADER = re.compile(
    rf"-packages[/\\](?:{'|'.join(frameworks.known())})\w*[/\\](?:lib/)?include[/\\]"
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
)
# A mistake in the op's own code shows in the template that it misuses.
MISUSE = re.compile(r"static assert|no match|no instance|incomplete type|deleted|conver")
SYNTAX_ERROR = re.compile(
    r"^expected |constexpr|internal compiler error|may not be initialized|in-class initializer"
    r"|invalid static_cast|template template parameter|expansion pattern|parameter packs"
    r"|need 'typename'|'std': ambiguous|cannot be specialized|is not a member of 'std'"
)


def in_installed_header(source: str, text: str, line: LogLine) -> ParsedMessage | None:
    """These headers are valid C++, so an error in them is most often the toolchain's doing."""
    is_nvcc = bool(re.search(r"nvcc|\.cu\b", line.before(4000))) or f"{source}(" in line.text
    if IN_TOOLKIT.search(source) and re.search(r"undefined|not declared|^macro ", text):
        message = "the build mixes the headers of two toolkits, or has a CCCL that does not fit."
        fix = "Leave only one toolkit on PATH, CPATH and CUDA_HOME; `buildfix doctor` lists them."
        return ParsedMessage("plain", ["cuda-version-mismatch", HOST], message=message, fix=fix)
    is_of_msvc = MSVC_HEADER.search(line.text) and "): error: " in line.text
    # A semicolon that is missing before an #include shows in the first header that follows.
    is_of_libc = C_LIBRARY_HEADER.search(source) and not text.startswith("expected ")
    is_system = "/include/c++/" in source or is_of_libc or is_of_msvc
    is_nvcc = is_nvcc or bool(REWRITTEN_BY_NVCC.search(text))
    if is_nvcc and is_system and not _is_misuse(text, line):
        message = "nvcc and the host compiler do not agree about the standard library."
        return ParsedMessage("plain", [HOST, "cuda-version-mismatch"], message=message)
    if not (FRAMEWORK_HEADER.search(source) and SYNTAX_ERROR.search(text)):
        return None
    codes = [HOST, "cuda-version-mismatch", TOO_LOW] if is_nvcc else [TOO_LOW, HOST]
    message = "the compiler cannot parse the framework's own headers."
    return ParsedMessage("plain", codes, message=message)


def _is_misuse(text: str, line: LogLine) -> bool:
    """nvcc lists the instantiations that lead to a template which the op has misused."""
    rest_of_error = line.after(1500).partition(": error")[0]
    return bool(MISUSE.search(text)) or "detected during" in rest_of_error
