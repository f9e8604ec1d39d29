"""Messages of gcc, clang and nvcc."""

from __future__ import annotations

import re
from dataclasses import replace

from buildfix.diagnose.log.reader import LogLine
from buildfix.diagnose.log.rules.access import unusable_file
from buildfix.diagnose.log.rules.changed_interfaces import changed_interface
from buildfix.diagnose.log.rules.installed_headers import (
    HOST,
    TOO_LOW,
    in_framework_header,
    in_installed_header,
)
from buildfix.diagnose.log.rules.own_words import topic
from buildfix.diagnose.log.rules.platforms import dialect_of_gcc, header_of_other_system
from buildfix.diagnose.log.rules.removed_names import removed_api, restored_annotation
from buildfix.diagnose.log.rules.rule import ParsedMessage, Rule, rule, symptom_rule
from buildfix.diagnose.log.rules.undeclared import undeclared_name
from buildfix.diagnose.log.submodules import SUBMODULE, VENDORED
from buildfix.frameworks._base import Symptom

ERROR = (
    r"(?i:error|fehler|erreur|errore|erro|fel|fout|fejl|virhe|hata|ошибка|помилка|错误"
    r"|錯誤|エラー|오류)"
)
DIAGNOSTIC = re.compile(
    r"(?<!\S)(?P<source>(?:[A-Z]:)?[^\s:(]+)(?::\d+(?::\d+)?"
    rf"|\(\d+(?:,\d+)?\)): ?[^:]{{0,30}}?{ERROR}[^:]{{0,30}}: +(?P<text>.*)"
)
# A quoted error can lack its file and line, and an error about a header from -include has none.
WITHOUT_LOCATION = re.compile(
    r"(?P<source>)(?:[Ff]atal error[ \w]{0,6}|^error(?: C\d{4})?): +(?P<text>.*)"
)
HEADER = re.compile(
    r"(?P<gcc>[\w./+-]+)(?: ?:(?: (?!.*')|$)| [Nn]o such file)"
    r"|'(?P<clang>\S+)' file not found"
    r"|cannot open source file \"(?P<nvcc>\S+)\"|[^':]+: '(?P<msvc>\S+)': No such"
)
INCLUDABLE = re.compile(r"(?:^[^.]+|\.(?:[hc]\w{0,2}|cuh|in[cl]|def|[it]pp|tcc))$")
NEWER_NAMES = (
    r"optional|nullopt|string_view|variant|monostate|byte|any|in_place\w*|apply|void_t|invoke\w*"
    r"|\w+_[vt]|(con|dis)junction|negation|bool_constant|make_unique|\w*_sequence\w*|span|ranges|filesystem"
    r"|clamp|is_trivially_\w+"
)
NEWER_NAME = re.compile(rf"""['"](std::)?({NEWER_NAMES})['"]""")
NEEDS_FLAG = r"(?:only available|requires at least).{0,60}-std="
ASKS_FOR_STANDARD = re.compile(
    r"^#error.*C\+\+ ?(11|14|17|20|23|2011)\b"
    rf"|{NEEDS_FLAG}|is a C\+\+\d\d extension|requires compiler flag '/std:|in C\+\+98 mode"
    r"""|identifier ['"]nullptr|'auto' type specifier without trailing"""
    r"|^'(?:nullptr|constexpr|consteval|concept|requires)' (?:was not|does not)"
)
HIP_SOURCE = re.compile(r"(?:\.hip|_hip\.\w+)$|/rocm[\d.-]*/include/")
ROCM = "rocm-unsupported"
TAKE_ROCM_RELEASE = "Take a release or a fork of the package that supports ROCm."
TAKE_NEWER_COMPILER = "Install a newer compiler, and name it with CC and CXX."
TAKE_OTHER_COMPILER = "Build with another release of the compiler, and name it with CC and CXX."
STANDARD_IGNORED = re.compile(r"The (?P<option>-std=\S+) flag is not supported with the configured")
NEWER_KEYWORD = re.compile(r"\b(?:consteval|constinit|concept|requires)\b|<=>")
OLD_HOST = "nvcc ignores {option}, since the host compiler is too old for it."
TAKE_NEWER_HOST = f"{TAKE_NEWER_COMPILER} For CMake, set CUDAHOSTCXX too; give nvcc itself -ccbin."
SOURCE_SUFFIX = r"\.(?:c|cc|cpp|cxx|cu)"
CHANGED_IN_PYTHON = re.compile(
    r"(?:incomplete \w+|arguments to function)\b[^']*'[^']*?\b"
    r"(_Py[A-Z]\w*_\w+|Py(?:Frame|Code|Long)Object|PyCode_New\w*)"
)


def _diagnostic(line: LogLine) -> ParsedMessage | None:
    match = DIAGNOSTIC.search(line.text)
    if not match:
        return None
    parsed = _cause(match, line) or ParsedMessage("compile")
    return _after_ignored_standard(parsed, line) or parsed


def _after_ignored_standard(parsed: ParsedMessage, line: LogLine) -> ParsedMessage | None:
    """nvcc only warns that it ignores -std, and then fails at code that needs that standard."""
    is_standard_header = parsed.kind == "header" and re.fullmatch("[a-z_]+", parsed.subject)
    quotes_keyword = parsed.kind == "compile" and NEWER_KEYWORD.search(line.next_line)
    may_need_standard = TOO_LOW in parsed.codes or is_standard_header or quotes_keyword
    if not (may_need_standard and (ignored := STANDARD_IGNORED.search(line.before()))):
        return None
    message, fix = OLD_HOST.format(**ignored.groupdict()), TAKE_NEWER_HOST
    codes = [HOST, TOO_LOW]
    return ParsedMessage("plain", codes, message=message, fix=fix, is_mended_by_install=False)


def _without_location(line: LogLine) -> ParsedMessage | None:
    match = None if DIAGNOSTIC.search(line.text) else WITHOUT_LOCATION.search(line.text)
    return _cause(match, line) if match else None


def _quoted_include(line: LogLine) -> ParsedMessage | None:
    """gcc quotes the directive last, so a paste that lacks the error may still have that."""
    before = line.before(600)
    match = re.search(r'#include *[<"]([^>"]+)[>"].*\n.*\^~*\n\Z', before)
    if not match or len(before) > 300 or DIAGNOSTIC.search(before):
        return None
    return _absent_file(match[1], is_included=True)


def _cause(match: re.Match[str], line: LogLine) -> ParsedMessage | None:
    text = match["text"]
    if unusable := unusable_file(text):
        return unusable
    # Many tools print "error:" and a file's name, so such a name must have a header's suffix.
    is_other_file = match[0].startswith("error:") and not re.match(r"\S+\.(?:h|hpp|cuh):", text)
    header = None if is_other_file else HEADER.match(text)
    name = header[header.lastgroup or 0] if header else ""
    # gcc translates "no such file". If those words are absent, the name must look like a header's.
    is_absent = re.search("(?i)no such|not found|cannot open", text)
    if name.endswith((".o", ".obj", ".so")) or not (INCLUDABLE.search(name) or is_absent):
        header, name = None, ""
    if HIP_SOURCE.search(match["source"]) or name.startswith("hip/"):
        return _error_of_hipcc(name)
    if re.search(r"[./]", name):
        return header_of_other_system(name, line) or _absent_file(name, bool(match["source"]))
    # clang shows the directive only in the line that it quotes.
    directive = "#error " * bool(re.search(r"# *error", line.next_line))
    if ASKS_FOR_STANDARD.search(directive + text) or (header and NEWER_NAME.fullmatch(f"'{name}'")):
        return ParsedMessage("plain", [TOO_LOW])
    if header and re.search(r"file not found|No such file", text):
        return ParsedMessage("header", subject=name)
    if (directive or text.startswith("#error")) and (refusal := topic(text, line)):
        # The compiler stopped here, so no later error may come first.
        return replace(refusal, is_guess=False)
    if re.search(rf"note: .*{NEEDS_FLAG}", line.after(600).partition("error")[0]):
        return ParsedMessage("plain", [TOO_LOW])
    is_newer = re.search(r"std|absl", text) and NEWER_NAME.search(text)
    if is_newer and (re.search(r"C\+\+\d\d", line.after(600)) or "/include/" in match["source"]):
        return ParsedMessage("plain", [TOO_LOW])
    return (
        removed_api(text.replace('"', "'"), quote="'")
        or in_installed_header(match["source"], text, line)
        or dialect_of_gcc(text, line)
        or undeclared_name(text, match["source"], line)
        or changed_interface(text, match["source"], line)
        or restored_annotation(text, line)
        or _of_python(text)
        or _of_later_standard(text)
        or in_framework_header(match["source"], text, line)
    )


def _of_later_standard(text: str) -> ParsedMessage | None:
    """For a newer name in the op's own source. Most other names in _t or _v are typos there."""
    name = NEWER_NAME.search(text)
    is_known = name and not re.fullmatch(r"(?!is_)\w+_[vt]", name[2])
    if not (is_known and re.search(r"""['"]std['"]""", text)):
        return None
    return ParsedMessage("plain", [TOO_LOW, "missing-include"])


def _of_python(text: str) -> ParsedMessage | None:
    if not (name := CHANGED_IN_PYTHON.search(text)):
        return None
    message = f"the code was written for the {name[1]} of another Python."
    fix = "Build for the Python that the code was written for, or take a release for this one."
    return ParsedMessage("plain", ["python-version-mismatch"], message=message, fix=fix)


def _error_of_hipcc(header: str) -> ParsedMessage:
    if header.startswith("hip/"):
        message = f"the build is for ROCm, and cannot find ROCm's {header}."
        fix = "Install ROCm with its headers, or a CUDA build of the framework."
        return ParsedMessage("plain", ["header-not-found", ROCM], message=message, fix=fix)
    message = "the op's CUDA code does not compile for ROCm."
    codes = [ROCM, "framework-version-mismatch"]
    return ParsedMessage("plain", codes, message=message, fix=TAKE_ROCM_RELEASE)


def absent_source(source: str) -> ParsedMessage:
    if VENDORED.search(source):
        message = f"{source} is in a submodule that was never fetched."
        return ParsedMessage("source", [SUBMODULE, "source-not-found"], source, message=message)
    message = f"the source {source} does not exist."
    return ParsedMessage("plain", ["source-not-found", SUBMODULE], message=message)


def _absent_file(name: str, is_included: bool) -> ParsedMessage:
    if not is_included and re.search(f"{SOURCE_SUFFIX}$", name):
        return absent_source(name)
    removed = removed_api(name)
    # A build that lacks the framework's include folder fails at such a header too.
    if removed and name.startswith("third_party/"):
        return replace(removed, codes=[*removed.codes, "header-not-found"])
    return removed or ParsedMessage("header", subject=name)


MEMORY = "compiler-out-of-memory"
SYMPTOMS = (
    Symptom(
        "internal compiler error",
        r"/include/.*:\d+: internal compiler error(?!: Killed)",
        f"{HOST} {MEMORY}",
        "the compiler crashed on an installed header.",
        TAKE_OTHER_COMPILER,
        is_mended_by_install=False,
    ),
    Symptom(
        "internal compiler error: in ",
        "",
        HOST,
        "the compiler has a bug that this source sets off.",
        TAKE_OTHER_COMPILER,
        is_mended_by_install=False,
    ),
    Symptom(
        "too old version of",
        r"error.* of (?:GCC|Clang)",
        f"{HOST} {TOO_LOW}",
        "the compiler is too old for the framework's headers.",
        TAKE_NEWER_COMPILER,
        is_mended_by_install=False,
    ),
    Symptom(
        "libc++ is not supported",
        "error",
        HOST,
        "nvcc does not work with libc++.",
        "Build without -stdlib=libc++.",
    ),
    Symptom(
        "not supported with the configured host",
        r"(?P<option>-std=\S+) (?P<harmless>flag)",
        f"{HOST} {TOO_LOW}",
        OLD_HOST,
        TAKE_NEWER_HOST,
        is_mended_by_install=False,
    ),
    Symptom("-fopenmp'", "error: unsupported option", "openmp-unavailable"),
    Symptom("host compiler", r"nvcc fatal.*(?:Unsupported host|is not supported)", HOST),
    Symptom("Unexpected compiler version", "STL100.*expected CUDA", HOST),
    Symptom(
        "__imp___tls_",
        "LNK20",
        HOST,
        "this Visual Studio is too new for the thread-local variables in the framework's headers.",
        "Build with an earlier toolset of Visual Studio, or upgrade the framework.",
        is_mended_by_install=False,
    ),
    Symptom("NVHPC compiler", "Unsupported|is the only", HOST),
    Symptom("mismatched argument pack", r"^error: .*expanding 'std::is_", HOST),
    Symptom("set up the environment for", "nvcc fatal", f"compiler-not-found {HOST}"),
    Symptom(
        "version of protoc",
        "#error.*generated by an? (?:old|new)er",
        "library-version-mismatch",
        "the headers of protobuf are from another release than the protoc that wrote this file.",
        "Build with only one protobuf on the search path, and with the framework's if it has one.",
    ),
    Symptom("Failed to preprocess host compiler", "", f"compiler-not-found {HOST}"),
    Symptom(
        "may be ABI-incompatible",
        r"(?P<harmless>compiler) \(\S+ [34]\.",
        f"{HOST} compiler-abi-mismatch",
        "the compiler is too old for the framework.",
        TAKE_NEWER_COMPILER,
        is_mended_by_install=False,
    ),
    Symptom("may be ABI-incompatible", "(?P<harmless>compiler)", "compiler-abi-mismatch"),
    Symptom("requires the language dialect", "", TOO_LOW),
    Symptom("unrecognized command", r"option \W-std=(?:c|gnu)\+\+", TOO_LOW),
    Symptom(
        "unrecognized command",
        r"option \W(?P<option>-f(?:no-plt|stack-protector-strong|stack-clash-protection"
        r"|cf-protection|\w+-prefix-map|no-semantic-interposition))",
        f"{HOST} compiler-not-found",
        "the compiler is older than Python's own, and does not know its option {option}.",
        TAKE_NEWER_COMPILER,
        is_mended_by_install=False,
    ),
    Symptom(
        ".s:",
        r"/cc\w{6}\.s:\d+: Error: (?:no such instruction|unknown mnemonic)",
        "build-tool-missing",
        "the assembler is too old for the compiler's code.",
        "Upgrade binutils.",
    ),
    Symptom(
        "only allowed in C99",
        "",
        TOO_LOW,
        fix="Add -std=c99 to CFLAGS.",
        is_mended_by_install=False,
    ),
    Symptom("invalid value 'c++", "", TOO_LOW),
    Symptom(
        "Value 'c++",
        r"Value '(?P<standard>c\+\+\w\w)'",
        f"{TOO_LOW} cuda-version-mismatch",
        "this nvcc is too old for {standard}.",
        "Build with the CUDA that the framework was built with; `buildfix doctor` shows it.",
    ),
    Symptom("unsupported ", "unsupported (?:GNU|clang|Microsoft Visual Studio) version", HOST),
    # These errors come from nvcc's front end, when it cannot parse the host compiler's headers.
    Symptom('identifier "__', r"/include/c\+\+/\S+\(\d+\): error", HOST),
    Symptom(
        ".h(",
        r"(?:/lib/gcc/\S+/include/\w+"
        r"|/bits/(?:floatn|mathcalls|math-vector)[\w-]*)\.h\(\d+\): error",
        f"{HOST} cuda-version-mismatch",
    ),
    Symptom("requires compiler and library support", "ISO C", TOO_LOW),
    Symptom("without object", r"\.tcc:", f"{HOST} cuda-version-mismatch"),
    Symptom("std_function.h:", r"parameter packs not expanded|note: +'_ArgTypes'", HOST),
    Symptom('"_Float', "is undefined", HOST),
    Symptom(
        "used but never defined",
        r"(?:anonymous|unnamed)[})].*used but never defined",
        "anonymous-namespace-extern",
    ),
)

RULES = (
    *map(symptom_rule, SYMPTOMS),
    Rule(re.compile(r":\d+:(?: (?!warning|note| )|error)"), _diagnostic),
    Rule(re.compile(r"\(\d+(?:,\d+)?\): (?!warning|note|here)"), _diagnostic),
    Rule("atal error", _without_location),
    Rule("compilation terminated", _quoted_include),
    Rule("rror: ", _without_location),
    *(
        rule(error, rf"{error}(?P<text>.*)", removed_api)
        for error in ("AttributeError: ", "ImportError: ", "ModuleNotFoundError: ")
    ),
)
