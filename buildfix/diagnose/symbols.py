"""Whether a linked op will load, and if not, why."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import chain
from pathlib import Path

from buildfix.binary.elf import SharedLibrary, shared_library
from buildfix.binary.names import demangle, namesakes, without_abi
from buildfix.binary.objects import symbol_index
from buildfix.diagnose.dependencies import Dependencies
from buildfix.diagnose.link_line import LinkLine
from buildfix.errors import first_few
from buildfix.files import mapped
from buildfix.model import ABI_MACRO, Facts, Finding

# The interpreter, or a preloaded sanitizer, provides these.
PROVIDED_AT_RUN_TIME = re.compile(r"_?Py[A-Z_]|__(asan|hwasan|lsan|msan|tsan|ubsan|sanitizer)_")
DEFINED_TWICE = re.compile(r"multiple definition of [`'](.*?)'|duplicate symbol: (?:\S+: )*(.*)")
SYMBOLS_TRACED = 40
WHOLE_HELPERS = "Helpers are linked whole; list one under AS_NEEDED to leave out its unused files."


def unresolved_symbols(
    op: SharedLibrary,
    dependencies: Dependencies,
    line: LinkLine,
    facts: Facts,
    allowed: Sequence[str],
) -> Iterator[Finding]:
    linked = (dependencies.find_linked(name) for name in op.needed)
    for library in (op, *(each for each in linked if each and not dependencies.is_loaded(each))):
        missing = [s for s in library.required_symbols() if not PROVIDED_AT_RUN_TIME.match(s)]
        for provider in dependencies.scope(op):
            missing = [symbol for symbol in missing if not provider.exports(symbol)]
            if not missing:
                break
        missing = [symbol for symbol in missing if not _is_allowed(symbol, allowed)]
        if missing:
            yield from _causes(library.name, sorted(missing), line, facts)


def defined_twice(linker_output: str) -> Iterator[Finding]:
    names = dict.fromkeys("".join(groups) for groups in DEFINED_TWICE.findall(linker_output))
    if names:
        yield Finding(
            "duplicate-definition",
            "two of the op's objects define the same symbol.",
            f"Remove one definition. {WHOLE_HELPERS}",
            first_few(list(names)),
        )


def module_name_mismatch(op: SharedLibrary, module_name: str) -> Iterator[Finding]:
    if not op.exports(f"PyInit_{module_name}"):
        defined = [name for name in op.c_functions() if name.startswith("PyInit_")]
        yield Finding(
            "module-init-mismatch",
            f"Python cannot import {op.name}: it has no PyInit_{module_name}.",
            f"Write PYBIND11_MODULE({module_name}, m), or give the op the module's OUTPUT_NAME.",
            [f"it has {name}" for name in defined],
        )


def _is_allowed(symbol: str, patterns: Sequence[str]) -> bool:
    spellings = (symbol, demangle(symbol), demangle(symbol).partition("(")[0])
    return any(s == pattern or fnmatchcase(s, pattern) for s in spellings for pattern in patterns)


def _causes(name: str, missing: list[str], line: LinkLine, facts: Facts) -> Iterator[Finding]:
    if twin := _abi_twin(missing, line):
        symbol, other, owner = twin
        yield Finding(
            "cxx11-abi-mismatch",
            f"{name} links code that was built with another {ABI_MACRO}.",
            f"Rebuild each prebuilt library that it links with -D{ABI_MACRO}="
            f"{facts.abi_macros.get(ABI_MACRO, '1')}, and remove that macro from your sources.",
            [f"{name} needs {demangle(symbol)}", f"{owner.name} has {demangle(other)}"],
        )
        return

    package = [path for path in facts.loaded_libraries if f"/{facts.name}/" in path]
    for path in map(Path, package):
        provider = shared_library(path)
        provided = {symbol for symbol in missing if provider and provider.exports(symbol)}
        if provided:
            missing = [symbol for symbol in missing if symbol not in provided]
            for_modules = str(path) in facts.module.libraries
            yield Finding(
                "missing-library",
                f"{name} uses {path.name}, but does not link it.",
                "Add PYTHON_MODULE to the op." if for_modules else f"Add {path} to its LIBRARIES.",
                first_few([demangle(symbol) for symbol in sorted(provided)]),
            )
    if missing:
        count = "a symbol" if len(missing) == 1 else f"{len(missing)} symbols"
        evidence = [_with_user(symbol, line) for symbol in missing[:SYMBOLS_TRACED]]
        has_helpers = len({str(path).partition(".dir/")[0] for path in line.objects}) > 1
        yield Finding(
            "missing-definition",
            f"{name} would not load: it needs {count} that nothing defines.",
            "Add the source or library with the definition, or list it under ALLOW_UNDEFINED."
            + f" {WHOLE_HELPERS}" * has_helpers,
            first_few([*evidence, *missing[SYMBOLS_TRACED:]]),
        )


def _with_user(symbol: str, line: LinkLine) -> str:
    needle = os.fsencode(symbol) + b"\0"
    user = next((path for path in line.objects if mapped(path).find(needle) >= 0), None)
    return demangle(symbol) + (f", used in {user.stem}" if user else "")


def _abi_twin(missing: Sequence[str], line: LinkLine) -> tuple[str, str, Path] | None:
    """A missing symbol, the same function under the other ABI, and the file that has it."""
    libraries = filter(None, map(shared_library, line.libraries))
    tables = chain(
        ((path, symbol_index(path)) for path in line.archives),
        ((library.path, library.names) for library in libraries),
    )
    for path, table in tables:
        for symbol in missing[:SYMBOLS_TRACED]:
            readable, neutral = demangle(symbol), without_abi(symbol)
            for other in namesakes(symbol, table):
                if without_abi(other) == neutral and demangle(other) != readable:
                    return symbol, other, path
    return None
