"""Object files, alone or in static archives."""

from __future__ import annotations

import hashlib
import io
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from elftools.elf.descriptions import describe_reloc_type
from elftools.elf.elffile import ELFFile

from buildfix.files import mapped

ARCHIVE_MAGIC = b"!<arch>\n"
THIN_ARCHIVE_MAGIC = b"!<thin>\n"
MEMBER_HEADER_SIZE = 60
SYMBOL_INDEX_NAMES = (b"/", b"/SYM64/")

NEVER_IN_SHARED_LIBRARY = (
    "R_X86_64_32",
    "R_X86_64_TPOFF32",
    "R_AARCH64_MOVW_UABS",
    "R_AARCH64_TLSLE",
)
ONLY_FOR_LOCAL_SYMBOLS = ("R_X86_64_PC32", "R_AARCH64_ADR_PREL")


@dataclass(frozen=True)
class ObjectFile:
    name: str
    content: bytes
    archive: Path | None = None

    def __str__(self) -> str:
        return f"{self.archive}({self.name})" if self.archive else self.name

    def calls_any(self, symbol_parts: Sequence[str]) -> bool:
        if not self._is_elf or not any(part.encode() in self.content for part in symbol_parts):
            return False
        return any(
            symbol["st_shndx"] == "SHN_UNDEF" and any(part in symbol.name for part in symbol_parts)
            for symbol in self._symbol_table.iter_symbols()
        )

    def constants_digest(self) -> str:
        """Equal for two compilations of one source that register the same names."""
        sections = (each for each in self._elf.iter_sections() if each.name.startswith(".rodata"))
        return hashlib.sha256(b"".join(section.data() for section in sections)).hexdigest()

    def position_dependent_relocation(self) -> str | None:
        """The first relocation that a shared library cannot hold."""
        if not self._is_elf:
            return None
        tables: Iterator[Any] = self._elf.iter_sections("SHT_RELA")
        for table in tables:
            if not table.name.startswith(".rela.text"):
                continue
            for relocation in table.iter_relocations():
                kind = describe_reloc_type(relocation["r_info_type"], self._elf)
                if kind.startswith(NEVER_IN_SHARED_LIBRARY) or (
                    kind.startswith(ONLY_FOR_LOCAL_SYMBOLS)
                    and _is_preemptible(self._symbol_table.get_symbol(relocation["r_info_sym"]))
                ):
                    return kind
        return None

    @property
    def _is_elf(self) -> bool:
        """False for the bitcode of link-time optimisation."""
        return self.content.startswith(b"\x7fELF")

    @cached_property
    def _elf(self) -> ELFFile:
        return ELFFile(io.BytesIO(self.content))

    @cached_property
    def _symbol_table(self) -> Any:
        return self._elf.get_section_by_name(".symtab")


def _is_preemptible(symbol: Any) -> bool:
    # An `extern` in an unnamed namespace is relocated like this even under -fPIC.
    return bool(
        symbol["st_info"]["bind"] != "STB_LOCAL"
        and symbol["st_other"]["visibility"] == "STV_DEFAULT"
        and "_GLOBAL__N_" not in symbol.name
        and symbol.name != "_GLOBAL_OFFSET_TABLE_"
    )


def members(archive: Path) -> Iterator[ObjectFile]:
    long_names = b""
    for name, content in _entries(archive):
        if name == b"//":
            long_names = content or b""
        elif name not in SYMBOL_INDEX_NAMES:
            if name.startswith(b"/"):
                start = int(name[1:].split(b":")[0])
                name = long_names[start : long_names.index(b"\n", start)]
            member = os.fsdecode(name.removesuffix(b"/"))
            if content is None:
                content = (archive.parent / member).read_bytes()
            yield ObjectFile(member, content, archive)


def symbol_index(archive: Path) -> bytes:
    """The NUL-separated names that the archive defines."""
    name, content = next(_entries(archive), (b"", None))
    if name not in SYMBOL_INDEX_NAMES or not content:
        return b""
    width = 4 if name == b"/" else 8
    return content[width * (1 + int.from_bytes(content[:width], "big")) :]


def _entries(archive: Path) -> Iterator[tuple[bytes, bytes | None]]:
    """Raw names and contents. A thin archive's members have no content of their own."""
    with archive.open("rb") as file:
        magic = file.read(len(ARCHIVE_MAGIC))
    if magic not in (ARCHIVE_MAGIC, THIN_ARCHIVE_MAGIC):
        return
    data, offset = mapped(archive), len(magic)
    while offset + MEMBER_HEADER_SIZE <= len(data):
        header = data[offset : offset + MEMBER_HEADER_SIZE]
        name, size = header[:16].rstrip(), header[48:58].strip()
        if not size.isdigit():
            return
        offset += MEMBER_HEADER_SIZE
        if magic == THIN_ARCHIVE_MAGIC and name not in (b"//", *SYMBOL_INDEX_NAMES):
            yield name, None
        else:
            yield name, data[offset : offset + int(size)]
            offset += int(size) + int(size) % 2
