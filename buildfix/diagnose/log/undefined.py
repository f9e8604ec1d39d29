"""The cause of the undefined symbols in a log."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

from buildfix import frameworks
from buildfix.core.model import ABI_MACRO, Finding
from buildfix.diagnose.log.candidates import candidates, with_alternatives
from buildfix.diagnose.log.link_order import LoggedLink, framework_of_library
from buildfix.diagnose.log.local_machine import LocalMachine
from buildfix.diagnose.log.missing_modules import INSTALLED
from buildfix.diagnose.log.root_message import LoggedMessage
from buildfix.diagnose.log.rules.rule import ParsedMessage
from buildfix.diagnose.process import PythonProcess
from buildfix.diagnose.symbols import heuristics
from buildfix.diagnose.symbols.causes import SymbolContext
from buildfix.diagnose.symbols.differences import Difference, difference
from buildfix.diagnose.symbols.heuristics import ABI, VERSION
from buildfix.diagnose.symbols.providers import Provider
from buildfix.diagnose.symbols.report import undefined_symbols
from buildfix.system.binary.names import Name

SYMBOLS_CONSIDERED = 50
LONGEST_NAME = 200
MAX_BREAKS = 6
ORDER = "link-order"
RETURNS_STRING = re.compile(r"(?:::name|(?<!::to)String|_string|::StrCat)\(")
"""The new ABI would have put its tag after these names."""
USUAL_INSTANCE = re.compile(
    r"<(?:float|double|int|long|bool|unsigned char|\w+::(?:Half|BFloat16))>\("
)
"""A framework that has a template at all has it for these types."""


def explain_symbols(
    root: LoggedMessage, symbols: Sequence[str], machine: LocalMachine
) -> list[Finding]:
    parsed = root.parsed
    names = [Name(each) for each in symbols] if parsed.at_link else [_whole(_unwrapped(root))]
    name, codes = _representative_symbol(names[:SYMBOLS_CONSIDERED], parsed.at_link)
    more = f", and {len(names) - 1} more" * (len(names) > 1)
    evidence = [f"undefined: {name.readable}{more}"]
    if parsed.at_link:
        codes = _told_by_linker(root.line.text, codes)
    else:
        codes, evidence = _told_by_loader(parsed, name, codes)
    if heuristics.certain_cause(name):
        return candidates(codes, evidence)
    if "std::__1::" in name.readable and not parsed.is_from_other_system:
        return _built_with_libcxx(name, evidence)

    framework = heuristics.framework_of(name)
    link = LoggedLink.last_in(root.line.before(), machine.folders) if parsed.at_link else None
    files = link.files if link else {}
    if link and (word := _proven_too_early(name, link, files)):
        return candidates([ORDER], [*evidence, f"{files[word]} defines it"], *_too_early(word))
    if link and (word := _likely_too_early(framework, link, files)):
        return candidates([ORDER, *codes], evidence, *_too_early(word))
    if link and framework and link.lacks(framework):
        codes = [heuristics.LIBRARY, *codes]
        evidence.append(f"the link names no library of {framework}")

    process = machine.process(framework) if not parsed.is_from_other_system else None
    if (framework and not process) or not (process or files):
        return candidates(codes, evidence)
    needed_by = Path(parsed.file).name or "the library"
    libraries = [*files.values(), *_archives_named(root, machine)]
    context = SymbolContext(
        needed_by,
        process or PythonProcess(None),
        libraries,
        uses_installed_headers=parsed.at_link and machine.is_this_machine,
    )
    proven = undefined_symbols([each.symbol for each in names], context)
    if machine.is_this_machine or files:
        return proven
    # The log may come from another machine, with another release of the framework.
    if _holds_on_any_machine(proven[0].code, name, parsed.at_link):
        return with_alternatives(proven[0], codes)
    return candidates(codes, evidence)


def _built_with_libcxx(name: Name, evidence: list[str]) -> list[Finding]:
    """Only libc++ has the namespace std::__1, and the frameworks for Linux use libstdc++."""
    if heuristics.framework_of(name):
        message = "the op was built with libc++, and the framework with libstdc++."
        return candidates([ABI], evidence, message, "Build it without -stdlib=libc++.")
    message = "a part of the op was built with libc++, and the rest was not."
    fix = "Build every part with one standard library, or link libc++ too."
    codes = [ABI, heuristics.LIBRARY]
    is_of_libcxx = re.match(r"(?:\w+ for )?std::", name.readable)
    return candidates(codes[::-1] if is_of_libcxx else codes, evidence, message, fix)


def _unwrapped(root: LoggedMessage) -> str:
    """A terminal breaks a long symbol at its width, and a copy keeps that break."""
    symbol = root.parsed.subject
    rest = (root.line.text + root.line.after(1000)).partition(symbol)[2]
    joined = accumulate([symbol, *re.split(r"[^\s\w]", rest)[0].split()[:MAX_BREAKS]])
    return next((each for each in joined if Name(each).readable != each), symbol)


def _whole(symbol: str) -> Name:
    """A title or a terminal can cut a symbol short, and its start still names the function."""
    if not symbol.startswith("_ZN") or Name(symbol).readable != symbol:
        return Name(symbol)
    ends = range(min(len(symbol), LONGEST_NAME), 0, -1)
    # The second ending closes a name that was cut within its scopes, as tensorflow::_().
    starts = (Name(symbol[:end] + ending) for ending in ("", "1_Ev") for end in ends)
    return next((each for each in starts if "::" in each.readable), Name(symbol))


def _told_by_loader(
    parsed: ParsedMessage, name: Name, codes: list[str]
) -> tuple[list[str], list[str]]:
    """The causes in the order that the symbol's spelling and its file suggest, and the evidence."""
    is_cut, is_installed = not name.symbol.startswith(parsed.subject), INSTALLED.search(parsed.file)
    shown = f"{parsed.subject[:LONGEST_NAME]}, which is cut short" if is_cut else name.readable
    evidence = [f"undefined: {shown}"]
    if not (framework := heuristics.framework_of(name)):
        if is_installed and _belongs_to_framework(parsed.file):
            # The framework's own library was whole when released, so a dependency has changed.
            codes = ["library-version-mismatch", "framework-import-failed", "library-shadowed"]
            # NCCL has releases of its own, apart from CUDA's.
            cause = None if name.symbol.startswith("nccl") else heuristics.platform_cause(name)
            codes.insert(0, cause or codes[0])
        elif name.symbol.startswith("_ZN") and name.readable == name.symbol:
            # Too little of it is left to tell whose it is, and most are the framework's.
            codes = [VERSION, ABI, *codes]
        elif codes == [heuristics.DEFINITION, heuristics.LIBRARY]:
            codes = [*codes, "library-version-mismatch"]
        return codes, evidence
    is_new_abi = "cxx11" in parsed.subject + name.symbol
    shows_abi = is_new_abi or re.search(r"std::string\b", name.readable)
    if shows_abi:
        evidence.append(f"its mangling shows {ABI_MACRO}={int(is_new_abi)}")
    if heuristics.usual_causes(name, framework):
        # The op was built against headers that declare the symbol, perhaps another release's.
        if codes[0] == heuristics.UNEXPORTED:
            is_usual = is_installed or USUAL_INSTANCE.search(name.readable)
            return [VERSION, *codes] if is_usual else [*codes, VERSION], evidence
        # A builder links an installed op with every library of the framework.
        is_linked = is_installed and codes[0] == heuristics.LIBRARY
        return [*codes[1:], codes[0]] if is_linked else codes, evidence
    if name.symbol.startswith("_ZTI"):
        # A class's typeinfo is the first thing that an unlinked op misses. But an installed
        # module that is named for its Python came from a builder, which links the framework.
        is_for_other_release = bool(is_installed) and ".cpython-" in parsed.file
    else:
        # A published op once worked, and so did one that uses a template with a usual type.
        is_for_other_release = bool(is_installed or USUAL_INSTANCE.search(name.readable))
    if shows_abi or RETURNS_STRING.search(name.readable):
        likeliest = [ABI, VERSION]
    else:
        likeliest = [VERSION] if is_for_other_release else codes[:1]
    # The new ABI tags a function that returns a string, so a plain name does not rule that out.
    may_return_string = codes[-1] == heuristics.UNEXPORTED and not name.is_scoped_data
    # An installed op was linked by its builder, in the right order.
    codes = [heuristics.UNEXPORTED if is_installed and each == ORDER else each for each in codes]
    return [*likeliest, *[ABI] * is_cut, *codes[:2], *[ABI] * may_return_string, *codes], evidence


def _belongs_to_framework(file: str) -> bool:
    package = file.rpartition("-packages/")[2].partition("/")[0]
    stem, known = Path(file).name.partition(".")[0], frameworks.known()
    patterns = filter(None, (each.own_libraries for each in known.values()))
    return package in known or any(re.fullmatch(each, stem) for each in patterns)


def _told_by_linker(line: str, codes: list[str]) -> list[str]:
    """The framework's own library lacks no definition, but it may lack another library."""
    library = re.search(r"(?<!\S)(\S+\.so[\d.]*): undefined reference", line)
    if codes[0] == heuristics.DEFINITION and library and _belongs_to_framework(library[1]):
        return [heuristics.LIBRARY, "library-version-mismatch"]
    return codes


def _representative_symbol(names: Sequence[Name], at_link: bool) -> tuple[Name, list[str]]:
    causes = {name: heuristics.likely_causes(name, at_link) for name in names}
    votes = Counter(codes[0] for codes in causes.values())
    name = max(
        names, key=lambda each: (bool(heuristics.certain_cause(each)), votes[causes[each][0]])
    )
    return name, causes[name]


def _holds_on_any_machine(code: str, name: Name, at_link: bool) -> bool:
    """Whether a cause that was found on this machine also applies to a log from another."""
    if heuristics.framework_of(name):
        # A loader's message depends on the other machine's release and ABI, which are unknown.
        return at_link
    # This machine may simply lack a third-party library, so an absent symbol proves nothing. Nor
    # does a symbol in this machine's runtime prove that the other machine's runtime has it.
    return code == heuristics.LIBRARY and (at_link or not heuristics.platform_cause(name))


def _archives_named(root: LoggedMessage, machine: LocalMachine) -> list[Path]:
    names = re.findall(r"(?<![^\s:])([^\s:(]+\.a)\(", root.line.before(500) + root.line.text)
    return list(filter(None, map(machine.existing, names)))


def _proven_too_early(name: Name, link: LoggedLink, files: dict[str, Path]) -> str | None:
    """If a library on the link line defines the undefined symbol, that library came too early."""
    early = (w for w, path in files.items() if w in link.early_libraries or path.suffix == ".a")
    return next((word for word in early if _defines(Provider(files[word]), name)), None)


def _likely_too_early(
    framework: str | None, link: LoggedLink, files: dict[str, Path]
) -> str | None:
    unread = (word for word in link.early_libraries if word not in files)
    return next((word for word in unread if framework_of_library(word) == framework), None)


def _too_early(library: str) -> tuple[str, str]:
    return (
        f"{library} is named before the code that uses it, so the linker had already skipped it.",
        f"Move {library} after the sources, objects and archives that use it.",
    )


def _defines(provider: Provider, name: Name) -> bool:
    return provider.defines(name.symbol) or any(
        difference(name, each) == Difference.NONE for each in provider.same_named_symbols(name)
    )
