"""The plan, spelt for a Makefile or a bare compiler line."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable
from pathlib import Path

from buildfix.cuda_model import CudaPlan
from buildfix.model import Plan
from buildfix.plan.architectures import gencode_flags
from buildfix.plan.cuda import through_nvcc


def compile_flags(plan: Plan) -> list[str]:
    includes = (f"-isystem{folder}" for folder in plan.include_dirs)
    return [
        f"-std=c++{plan.cxx_standard}",
        *plan.optimization,
        *plan.options,
        *_macros(plan),
        *includes,
    ]


def nvcc_flags(plan: Plan, cuda: CudaPlan) -> list[str]:
    return [
        f"-ccbin={cuda.setup.host_compiler}",
        f"-std=c++{plan.cxx_standard}",
        *plan.optimization,
        *gencode_flags(cuda.architectures),
        *cuda.options,
        *through_nvcc(cuda.host_options),
        *_macros(plan),
        *(f"-isystem={folder}" for folder in plan.include_dirs),
    ]


def link_flags(plan: Plan) -> list[str]:
    items = [*plan.libraries, *(plan.cuda.runtime if plan.cuda else ())]
    libraries = [Path(item) for item in items if ".so" in Path(item).suffixes]
    folders = list(dict.fromkeys(library.parent for library in libraries))
    return [
        *plan.link_options,
        *(f"-L{folder}" for folder in folders),
        *(f"-l:{library.name}" for library in libraries),
        *(item for item in items if Path(item) not in libraries),
        # -Wl, would split a folder's name at its commas.
        *(word for folder in folders for word in ("-Xlinker", f"-rpath={folder}")),
    ]


def _macros(plan: Plan) -> list[str]:
    macros = {**plan.abi_macros, **plan.macros, **plan.op_macros}
    return [f"-D{name}={value}" for name, value in macros.items()]


def for_shell(words: Iterable[str]) -> str:
    """Quote only what must be, since a bare `$(buildfix flags)` does not remove quotes."""
    return " ".join(w if re.fullmatch(r"[\w@%+=:,./-]+", w) else shlex.quote(w) for w in words)
