"""Messages of bfd, gold, lld, mold and nvlink, and of the linkers of other systems."""

from __future__ import annotations

import re
from pathlib import Path

from buildfix.core.fixes import Action
from buildfix.diagnose.log.reader import LogLine
from buildfix.diagnose.log.rules.loader import lacking_version
from buildfix.diagnose.log.rules.rule import ParsedMessage, Rule, rule, symptom_rule
from buildfix.frameworks._base import Symptom
from buildfix.system.binary.identify import framework_named_in
from buildfix.system.binary.names import Name

CUDA_LIBRARY = re.compile(
    r"(lib)?(cuda|cublas|cusparse|cusolver|cufft|curand|cudnn|culibos|nvrtc|nvToolsExt)"
)
SUPPLIED_BY_INSTALL = re.compile("(?:lib)?(?:cu|tensorflow|torch|c10)")
QUOTED = r"""['"] ?(?P<symbol>[^'"]+?) ?['"]"""
NAME = re.compile(r"\b_Z\w+|(?:\w{1,100}::){0,9}\(anonymous namespace\)::[\w:]+")
NEEDED = re.compile(r"(?<!\S)(?P<library>lib\S+), needed by (?P<file>\S+), not found")
# In a translated "undefined reference", only the location and the quoted symbol are recognisable.
TRANSLATED = (
    r"^(?!.*(?:R_[A-Z]|warning|; |\bDWARF)).*?(?:0x[0-9a-f]+\)|[^:\d]:\d+): "
    rf"(?:[^:'\"]+: )?[^:'\"]*{QUOTED}[^:'\"]*$"
)


def _undefined(symbol: str) -> ParsedMessage:
    name, *version = re.split(r"@+(?=[\w.]+$)", symbol.strip())
    lacking = lacking_version("".join(version))
    return lacking or ParsedMessage("symbol", subject=name, at_link=True, is_root=True)


def _indirect_dependency(symbol: str, library: str) -> ParsedMessage:
    name = Name(symbol.partition("@")[0]).readable
    message = f"{Path(library).name} has {name}, but is not on the link line."
    fix = Action.LINK_LIBRARY(library=library)
    return ParsedMessage("plain", ["missing-library"], message=message, fix=fix)


def _undefined_on_other_system(symbol: str) -> ParsedMessage:
    # On Windows, setuptools asks the linker to export this function.
    if symbol.startswith("PyInit_"):
        message = f"no source defines {symbol}, which setuptools expects in every extension."
        return ParsedMessage(
            "plain", ["module-init-mismatch", "missing-definition"], message=message
        )
    return ParsedMessage(
        "symbol", subject=re.sub("^_(_imp_)?", "", symbol), is_from_other_system=True, at_link=True
    )


def _not_found(library: str) -> ParsedMessage:
    name = Path(library.lstrip(":")).name
    if "/pip-build-env-" in library:
        message = f"the build folder remembers {name} in an environment that pip has deleted."
        fix = "Delete the build folder, and install the package with --no-build-isolation."
        return ParsedMessage("plain", ["build-isolation"], message=message, fix=fix)
    codes = ["missing-library", *["cuda-not-found"] * bool(CUDA_LIBRARY.match(name))]
    if library.startswith("/"):  # No search is made for a path, so the toolkit lacks that file.
        codes.reverse()
    # A framework's build for the CPU lacks its libraries for CUDA.
    codes += ["cuda-version-mismatch"] * bool(re.match("(?:lib)?(?:c10|torch)_cuda", name))
    # The number after .so changes with the framework's releases.
    is_of_release = ".so." in name and framework_named_in([name])
    codes += ["framework-version-mismatch"] * bool(is_of_release)
    message = f"the linker cannot find {name if '.' in name else f'lib{name}'}."
    is_mended = codes[0] == "missing-library" and bool(SUPPLIED_BY_INSTALL.match(name))
    return ParsedMessage(
        "link-library",
        codes,
        name,
        message=message,
        at_link=True,
        is_mended_by_install=is_mended or None,
    )


def _needed_not_found(line: LogLine) -> ParsedMessage | None:
    """A missing indirect dependency is only a warning, unless it leaves symbols undefined."""
    if not (match := NEEDED.search(line.text)):
        return None
    is_root = bool(re.search("undefined reference|ld returned", line.after(4000)))
    return ParsedMessage("library", subject=match["library"], file=match["file"], is_root=is_root)


def _relocation(line: str) -> ParsedMessage | None:
    if name := next((each for each in NAME.findall(line) if Name(each).is_anonymous), None):
        return _undefined(name)
    if hidden := re.search(rf"undefined (?:hidden|protected) symbol {QUOTED}", line):
        return _undefined(hidden["symbol"])
    if "PIC" not in line and "TPOFF" not in line:
        return None
    member = re.search(r"(?<![^\s:])([^\s:(]+\.a)\(([^)]+)\)|(?<![^\s:])([^\s:(]+\.o)\b", line)
    message = f"{member[0]} was compiled without -fPIC." if member else ""
    file = (member[1] or member[3]) if member else ""
    return ParsedMessage("plain", ["missing-pic"], file=file, message=message, is_root=True)


def _translated(symbol: str) -> ParsedMessage | None:
    return _undefined(symbol) if re.fullmatch(r"[\w.$@]+|.*(\(|::).*", symbol) else None


def _translated_with_line_number(line: LogLine) -> ParsedMessage | None:
    """With -g there is no offset, and the message can come a line after the linker's name."""
    if not re.search(r"\bld: ", line.text):
        return None
    quoted = [each for each in (line.text, line.next_line) if "'" in each or '"' in each]
    match = next(filter(None, (re.search(TRANSLATED, each) for each in quoted)), None)
    return _translated(match["symbol"]) if match else None


SYMPTOMS = (
    Symptom("Undefined reference to '", "nvlink", "missing-device-link"),
    Symptom("Unresolved extern function", "", "missing-device-link"),
    Symptom("ultiple definition of", "", "duplicate-definition"),
    Symptom("error LNK2005", "", "duplicate-definition"),
    Symptom("duplicate symbol", "", "duplicate-definition"),
    *(
        Symptom(
            text,
            "",
            "build-tool-missing",
            "the linker is too old for the files that it is given.",
            "Upgrade binutils. If that linker is conda's compiler_compat/ld, rename it.",
        )
        for text in (
            "unable to initialize decompress status",
            "unknown type [0x13] section",
            "unrecognized relocation",
        )
    ),
    Symptom("file not recognized: ", "", "unreadable-binary build-tool-missing"),
    Symptom("error adding symbols: ", "[Ff]ile in wrong format", "unreadable-binary"),
    Symptom("DSO missing from command line", "", "missing-library"),
    *(
        Symptom(
            text,
            pattern.format(library=r"(?P<library>[\w./]\S*\.(?:a|so[\d.]*))"),
            "missing-library",
            "the link names {library}, which does not exist.",
            "Build or install that library first, or correct its path.",
        )
        for text, pattern in (
            ("cannot find ", r"(?:ld(?:\.bfd)?: |^)cannot find {library}\b"),
            ("cannot open ", r"ld: (?:error|fatal): cannot open {library}: No such"),
        )
    ),
)
NOT_FOUND = r"(?:cannot find|unable to find library|library not found for) -l(?P<library>:?[^\s:]+)"
BUILT_FILE = r"'(?P<library>[^']+\.(?:a|so[\d.]*))', needed by"

RULES = (
    rule(
        "undefined reference to",
        rf"to symbol {QUOTED}\n(?:.*: )?(?P<library>\S+): error adding symbols: DSO",
        _indirect_dependency,
    ),
    rule("undefined reference to", rf"undefined reference to (?:symbol )?{QUOTED}", _undefined),
    rule(
        "error: undefined ",
        r"error: undefined (?:hidden |protected )?(?:symbol|reference): (?P<symbol>.+)",
        _undefined,
    ),
    rule("hidden symbol", rf"hidden symbol {QUOTED} (?:isn't|is not) defined", _undefined),
    rule(
        ", referenced from:", r'"(?P<symbol>[^"]+)", referenced from:', _undefined_on_other_system
    ),
    # Microsoft's linker quotes the readable name, whose own mangling buildfix cannot read.
    *(
        rule(
            trigger,
            r'(?:symbol |LNK20(?:01|19):[^"]*)"[^"]*?__(?:cdecl|thiscall) (?P<symbol>[^"]+?) ?"',
            _undefined_on_other_system,
        )
        for trigger in ("unresolved external symbol", "LNK20")
    ),
    rule(
        "unresolved external symbol",
        r"symbol (?:\"[^\"]*\" \()?(?P<symbol>[^\s)]+)",
        _undefined_on_other_system,
    ),
    rule("LNK2001: ", r'LNK2001: [^"]+ (?P<symbol>[A-Za-z_]\w+)$', _undefined_on_other_system),
    rule("+0x", TRANSLATED, _translated),
    Rule("ld: ", _translated_with_line_number),
    *(rule(start, r"(?P<line>.*)", _relocation) for start in ("R_X86_64_", "R_AARCH64_")),
    rule("unsupported dynamic reloc", r"(?P<line>.*)", _relocation),
    *(rule(f"{end} -l", NOT_FOUND, _not_found) for end in ("find", "library", "found for")),
    # This matches "cannot find -lNAME" in other languages. A line with a path is left out, since it
    # is about a file that the linker skipped.
    rule(
        "ld: ",
        r"\bld: (?:[^:'/-]*[ '])?-l(?P<library>:?[\w.+-]+)'?[^:'/-]*(?::[^:]*)?$",
        _not_found,
    ),
    rule("LNK11", r"LNK11(?:04|81): [^']*'(?P<library>[^']+\.lib)'", _not_found),
    rule(
        ": No such file", r"(?:\+\+|cc)\S*: error: (?P<library>\S+\.(?:a|so[\d.]*)): No", _not_found
    ),
    rule("error: no such file", r"directory: '(?P<library>[^']+\.(?:a|so[\d.]*))'", _not_found),
    rule("library not found: ", r"library not found: (?P<library>\S+)", _not_found),
    rule("', needed by", BUILT_FILE, _not_found),
    rule("missing input file", r"file '(?P<library>[^']+\.(?:a|so[\d.]*))'", _not_found),  # Bazel
    Rule(", needed by ", _needed_not_found),
    *map(symptom_rule, SYMPTOMS),
)
