"""Messages of the dynamic loader and of Python's import."""

from __future__ import annotations

import re

from buildfix import frameworks
from buildfix.diagnose.check.libraries import version_cause
from buildfix.diagnose.log.rules.rule import ParsedMessage, guess_rule, rule, symptom_rule
from buildfix.diagnose.log.tracebacks import NO_TRACEBACK_FOLLOWS
from buildfix.diagnose.sanitizers import SANITIZER_SYMBOL
from buildfix.frameworks._base import Symptom

FILE = r"(?:Error: ?|: |^|')(?P<file>[^:'\"(]+?\.so[\d.]*)"
SOME_FILE = rf"(?:{FILE}: )?"


def lacking_version(version: str, file: str = "") -> ParsedMessage | None:
    """A symbol's version names the library that should have had it."""
    if cause := version_cause(version):
        return ParsedMessage("plain", [cause, "library-shadowed"], file=file)
    return _too_old(file, version) if version.startswith(("GLIBC", "CXXABI")) else None


def _undefined(file: str, symbol: str, version: str = "") -> ParsedMessage:
    # Markdown takes the underscores at the ends of a pasted symbol for italics.
    if re.match(r"ZN?K?\d", symbol):
        symbol = "_" + re.sub(r"(S\d?)$", r"\1_", symbol)
    if SANITIZER_SYMBOL.match(symbol):
        return ParsedMessage("plain", ["sanitizer-not-preloaded"], file=file)
    if lacking := lacking_version(version, file):
        return lacking
    # A symbol has a version only if the library had that symbol when the op was linked.
    if version and not symbol.startswith("_Z"):
        message = f"the loader took another copy of the library that has {symbol}."
        codes = ["library-shadowed", "library-version-mismatch"]
        return ParsedMessage("plain", codes, file=file, message=message)
    return ParsedMessage("symbol", subject=symbol, file=file)


def _undefined_on_macos(file: str, symbol: str) -> ParsedMessage:
    name = symbol.removeprefix("_")
    return ParsedMessage("symbol", subject=name, file=file, is_from_other_system=True)


def _not_found(library: str) -> ParsedMessage:
    return ParsedMessage("library", subject=library.strip())


def _not_preloaded(library: str) -> ParsedMessage:
    message = f"the loader went on without {library}, which LD_PRELOAD names."
    fix = "Put the library's whole path into LD_PRELOAD."
    return ParsedMessage("plain", ["library-not-found"], message=message, fix=fix, is_remark=True)


def _no_build_for_release(framework: str, release: str) -> ParsedMessage:
    message = f"the package has a build for each release, but none for {framework} {release}."
    codes = ["framework-version-mismatch", "extension-not-built"]
    return ParsedMessage("plain", codes, message=message)


def _too_old(file: str, version: str) -> ParsedMessage:
    message = f"the C or C++ runtime in use is too old to have {version}."
    return ParsedMessage("plain", ["runtime-too-old"], file=file, message=message)


def _other_version(library: str, file: str) -> ParsedMessage:
    cause = version_cause(library.rpartition("/")[2]) or "library-version-mismatch"
    return ParsedMessage("plain", [cause, "library-shadowed"], file=file)


UNREADABLE = "unreadable-binary"
SYMPTOMS = (
    Symptom("cannot enable executable stack", SOME_FILE + "cannot enable", "executable-stack"),
    Symptom("in static TLS block", SOME_FILE + "cannot allocate memory", "static-tls-exhausted"),
    Symptom("any more object with static TLS", "", "static-tls-exhausted"),
    Symptom(
        "OMP: Error #15",
        "",
        "library-shadowed duplicate-registration",
        "two copies of the OpenMP runtime are loaded.",
        "Install the framework, NumPy and the op from one source, so that they share one copy.",
    ),
    Symptom(
        "does not define init function",
        r"function ?\((?P<function>init\w+)",
        "module-init-mismatch python-version-mismatch",
        "Python 2 looks for {function}, but the module has another name, or is for Python 3.",
    ),
    Symptom(
        "dynamic module does not define",
        r"function ?\((?P<function>\w+)",
        "module-init-mismatch",
        "Python looks for {function}, but the module was compiled with another name.",
    ),
    Symptom(
        "failed to map segment",
        rf"{FILE}: failed to map",
        "file-access",
        "the loader may not run code from {file}, or has too little memory to map it.",
        "Move it to a disk that is not mounted noexec, or raise `ulimit -v`.",
    ),
    Symptom(
        "Cannot repair wheel",
        r'required library "(?P<library>[^"]+)',
        "library-not-found",
        "auditwheel cannot find {library}.",
        "If the framework brings it, add --exclude {library}. Otherwise set LD_LIBRARY_PATH.",
    ),
    Symptom("runtime does not come first", "", "sanitizer-not-preloaded"),
    Symptom("Python version mismatch", "", "python-version-mismatch"),
    *(
        Symptom(text, "", UNREADABLE)
        for text in (
            "invalid ELF header",
            "file too short",
            "wrong ELF class",
            "is an incompatible architecture",
            "but wrong architecture",
            "ELF load command",
            "not a valid Win32 application",
        )
    ),
    Symptom(
        "is already registered", "generic_type", "duplicate-registration pybind11-abi-mismatch"
    ),
    *(
        Symptom(
            text, "", "unreadable-binary unsupported-platform", "the op was not built for macOS."
        )
        for text in ("not a mach-o file", "unknown file type, first eight bytes")
    ),
    Symptom("that name is already defined", "generic_type", "duplicate-registration"),
    Symptom(
        "referenced unknown base type",
        "",
        "pybind11-abi-mismatch",
        "pybind11 does not know the base class of one of the module's classes.",
        "Import the framework first. If that does not help, build with the framework's pybind11.",
    ),
    Symptom(
        "incompatible function arguments",
        r"incompatible function arguments.*\n\d+\. \("
        r".*\b(?!at::Tensor|(?:std|c10)::optional)\w+::\w",
        "pybind11-abi-mismatch wrapper-version-mismatch",
    ),
    Symptom(
        "could not convert default argument",
        "type not registered yet",
        "pybind11-abi-mismatch library-version-mismatch",
        "pybind11 does not know the type of a default argument, which another module should bind.",
        "Install releases of both modules that belong together, or build both with one compiler.",
    ),
    Symptom("Unregistered type", r"Unregistered type ?: \w+::", "pybind11-abi-mismatch"),
    *(
        Symptom(
            text,
            pattern,
            "library-version-mismatch",
            "the code was generated for another release of protobuf than the one that is loaded.",
            "Install the protobuf that the package asks for, or build the package again.",
        )
        for text, pattern in (
            ("Protocol Buffer runtime library", "compiled against|requires version"),
            ("be created directly", "Descriptors cannot"),
        )
    ),
    Symptom("File already exists in database", "", "duplicate-registration"),
    Symptom("conflicts with the existing symbol", "protobuf", "duplicate-registration"),
)
# Windows does not say which library or symbol is missing.
GUESSES = (
    Symptom(
        "DLL load failed",
        "procedure|Prozedur|procédure|proceso|процедура|指定的程序|プロシージャ|프로시저",
        "framework-version-mismatch library-not-found",
    ),
    Symptom("procedure entry point", "", "framework-version-mismatch library-version-mismatch"),
    Symptom("DLL load failed", "", "library-not-found framework-version-mismatch"),
    Symptom("exception: code 0xc0000139", "", "framework-version-mismatch library-not-found"),
    Symptom("[WinError 127]", "", "framework-version-mismatch library-not-found"),
    Symptom("(or one of its dependencies)", "", "library-not-found framework-version-mismatch"),
    Symptom("[WinError 126]", "", "library-not-found framework-version-mismatch"),
)
BUILD_FOR_RELEASE = (
    rf"\w_(?:py)?(?P<framework>{'|'.join(frameworks.known())})[_-]?(?P<release>\d+\.\d+(?:\.\d+)?)"
    r"\.(?:so|dylib|dll)\b"
)
SYMBOL = r"(?P<symbol>[\w.$]*\w)"

RULES = (
    rule(
        "ndefined symbol",
        rf"^(?!.*(?:ld|mold|ld\.\w+): (?:error|warning))(?:.*?{FILE}: "
        rf"|.*?)[Uu]ndefined symbol_?: *{SYMBOL}(?:, version (?P<version>\S+))?",
        _undefined,
    ),
    # A terminal may break the line before a long symbol.
    rule("ndefined symbol:", rf"{FILE}: undefined symbol:\n(?=_Z){SYMBOL}", _undefined),
    rule(": _Z", rf"{FILE}: [^:]+: (?=_Z){SYMBOL}$", _undefined),
    rule(
        "not defined in file",
        rf"{SOME_FILE}symbol {SYMBOL},? version (?P<version>\S+) not",
        _undefined,
    ),
    rule(
        "Error relocating",
        rf"Error relocating (?P<file>\S+): {SYMBOL}: symbol not found",
        _undefined,
    ),
    rule(
        "ymbol not found",
        rf"(?:dlopen\((?P<file>[^,]+),.*)?ymbol not found(?::| in flat namespace) ['(]?{SYMBOL}",
        _undefined_on_macos,
    ),
    *(
        rule(trigger, BUILD_FOR_RELEASE, _no_build_for_release)
        for trigger in ("cannot open shared object", "not find ", " not found")
    ),
    rule(
        "cannot open shared object",
        # A package that tries several paths lists them all, and the one that exists decides.
        r"^(?!.*undefined symbol)(?:.*?(?:: |(?:\]|Error):|['\"(]))??"
        r"(?P<library>[^:'\"(]+): cannot open shared",
        _not_found,
    ),
    # In other languages, the message above is a library's name followed by two phrases.
    rule(
        "Error: lib",
        r"Error: (?P<library>lib[\w+.-]+): (?!cannot|undefined|version|symbol)[^:'_]+: [^:'_]+$",
        _not_found,
    ),
    rule("Library not loaded: ", r"Library not loaded: (?:@rpath/)?(?P<library>\S+)", _not_found),
    rule(
        "dlopen(",
        r"dlopen\((?P<library>[^,]+),[^)]*\): (?!.*mach-o)(?:image not|tried: [^,]*no such)",
        _not_found,
    ),
    rule(
        "cannot be preloaded (cannot open",
        rf"object '(?P<library>[^']+)'{NO_TRACEBACK_FOLLOWS}",
        _not_preloaded,
    ),
    rule(" => not found", r"(?<!\S)(?P<library>\S+) => not found", _not_found),
    *(
        rule(
            family,
            rf"(?:version ?'?|\.so[\d.]*: [^:']* ?')(?P<version>{family}\w*[\d.]*\d)(?:'| not)"
            r"[^(]*(?:\([^/)]*(?P<file>/[^)]*?\.so[\d.]*))?",
            _too_old,
        )
        for family in ("GLIBC", "CXXABI", "GOMP_", "GCC_")
    ),
    rule(
        "' not found (required by",
        r"(?<!\S)(?P<library>\S+): version '.*required by (?P<file>[^)]*)",
        _other_version,
    ),
    *map(symptom_rule, SYMPTOMS),
    *map(guess_rule, GUESSES),
)
