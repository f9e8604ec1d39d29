"""The plan, spelt for a Makefile or a bare compiler line."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable
from pathlib import Path

from buildfix.model import Plan
from buildfix.plan import define


def compile_flags(plan: Plan) -> list[str]:
    macros = {**plan.abi_macros, **plan.macros, **plan.op_macros}
    return [
        f"-std=c++{plan.cxx_standard}",
        *plan.optimization,
        *plan.options,
        *(define(name, value) for name, value in macros.items()),
        *(f"-isystem{folder}" for folder in plan.include_dirs),
    ]


def link_flags(plan: Plan) -> list[str]:
    libraries = [Path(library) for library in plan.libraries]
    folders = list(dict.fromkeys(library.parent for library in libraries))
    return [
        *plan.link_options,
        *(f"-L{folder}" for folder in folders),
        *(f"-l:{library.name}" for library in libraries),
        # -Wl, would split a folder's name at its commas.
        *(word for folder in folders for word in ("-Xlinker", f"-rpath={folder}")),
    ]


def for_shell(words: Iterable[str]) -> str:
    """Quote only what must be, since a bare `$(buildfix flags)` does not remove quotes."""
    return " ".join(w if re.fullmatch(r"[\w@%+=:,./-]+", w) else shlex.quote(w) for w in words)
