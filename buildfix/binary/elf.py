"""Shared libraries."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from elftools.elf.elffile import ELFFile

from buildfix.files import mapped


def is_elf(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


class SharedLibrary:
    def __init__(self, path: Path, name: str | None = None) -> None:
        self.path = path
        self.name = name or path.name
        self._elf = ELFFile(mapped(path))  # type: ignore[arg-type]
        # Building a section object parses its table, so the headers are indexed first.
        self._indices = {
            self._elf._get_section_header(index)["sh_type"]: index
            for index in range(self._elf.num_sections())
        }

    @property
    def is_shared(self) -> bool:
        return bool(self._elf["e_type"] == "ET_DYN" and "SHT_DYNSYM" in self._indices)

    @cached_property
    def needed(self) -> list[str]:
        return [tag.needed for tag in self._tags("DT_NEEDED")]

    @cached_property
    def soname(self) -> str:
        return next((str(tag.soname) for tag in self._tags("DT_SONAME")), self.path.name)

    @cached_property
    def search_path(self) -> list[Path]:
        """The folders of RUNPATH, or else of RPATH."""
        entries = [tag.runpath for tag in self._tags("DT_RUNPATH")]
        entries = entries or [tag.rpath for tag in self._tags("DT_RPATH")]
        origin = str(self.path.absolute().parent)
        return [
            Path(folder.replace("${ORIGIN}", origin).replace("$ORIGIN", origin))
            for entry in entries
            for folder in entry.split(":")
            if folder
        ]

    @cached_property
    def inherited_path(self) -> list[Path]:
        """An RPATH, unlike a RUNPATH, also serves the libraries that this one needs."""
        return [] if any(self._tags("DT_RUNPATH")) else self.search_path

    @cached_property
    def names(self) -> bytes:
        """The NUL-separated names of all dynamic symbols and needed libraries."""
        return bytes(self._section("SHT_DYNSYM").stringtable.data())

    def required_symbols(self) -> list[str]:
        """The undefined symbols without which the library cannot run."""
        return [
            symbol.name
            for symbol in self._symbols
            if symbol["st_shndx"] == "SHN_UNDEF" and symbol["st_info"]["bind"] == "STB_GLOBAL"
        ]

    def c_functions(self) -> list[str]:
        return sorted(
            symbol.name
            for symbol in self._symbols
            if symbol["st_shndx"] != "SHN_UNDEF"
            and symbol["st_info"]["type"] == "STT_FUNC"
            and not symbol.name.startswith(("_Z", "_init", "_fini"))
        )

    def exports(self, name: str) -> bool:
        """Look the symbol up by its hash; a framework has too many to read them all."""
        symbol = self._hash_table.get_symbol(name)
        return symbol is not None and symbol["st_shndx"] != "SHN_UNDEF"

    @cached_property
    def _symbols(self) -> list[Any]:
        return list(self._section("SHT_DYNSYM").iter_symbols())

    @cached_property
    def _hash_table(self) -> Any:
        return self._section("SHT_GNU_HASH" if "SHT_GNU_HASH" in self._indices else "SHT_HASH")

    def _section(self, kind: str) -> Any:
        return self._elf.get_section(self._indices[kind])

    def _tags(self, kind: str) -> Iterator[Any]:
        yield from self._section("SHT_DYNAMIC").iter_tags(kind)


@cache
def shared_library(path: Path) -> SharedLibrary | None:
    """The library at this path, or None for anything else, such as a linker script."""
    if not path.is_file() or not is_elf(path):
        return None
    library = SharedLibrary(path)
    return library if library.is_shared else None
