"""Mangled C++ names."""

from __future__ import annotations

import re
from collections.abc import Iterator

import pycxxfilt

STRING_SPELT_OUT = "std::basic_string<char, std::char_traits<char>, std::allocator<char>>"


def demangle(symbol: str) -> str:
    readable = (pycxxfilt.demangle(symbol) or symbol).replace("> >", ">>")
    new_string = STRING_SPELT_OUT.replace("std::", "std::__cxx11::", 1)
    return readable.replace(new_string, "std::__cxx11::string").replace(
        STRING_SPELT_OUT, "std::string"
    )


def without_abi(symbol: str) -> str:
    """The same for a function under either of libstdc++'s ABIs."""
    return demangle(symbol).replace("__cxx11::", "").replace("[abi:cxx11]", "")


def namesakes(symbol: str, table: bytes) -> Iterator[str]:
    """The symbols of a NUL-separated table that hold this one's unqualified name."""
    qualified = re.sub(r"<.*>", "", without_abi(symbol).partition("(")[0])
    words = re.findall(r"\w+", qualified)
    if not words:
        return
    needle = f"{len(words[-1])}{words[-1]}".encode()
    position = table.find(needle)
    while position >= 0:
        end = table.find(b"\0", position)
        if end < 0:
            return
        yield table[table.rfind(b"\0", 0, position) + 1 : end].decode(errors="replace")
        position = table.find(needle, end)
