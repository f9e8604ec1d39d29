"""What a framework's module provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Callable, Iterable, Mapping, Sequence

from buildfix.errors import usage_error
from buildfix.model import Facts, OpLibrary, Registration


class Framework(ABC):
    name: str
    """Also the name of its Python package."""
    aliases: Sequence[str] = ()
    requirement: str
    """What to give to `pip install`."""
    markers: Sequence[bytes]
    """Names that occur in a library built for it."""
    registrars: Sequence[str] = ()
    """Parts of the symbols that an object calls to register an op or a kernel."""
    architectures_variable: str | None = None
    """The environment variable in which its users list GPU architectures."""

    @abstractmethod
    def describe(self) -> Facts:
        """Import the framework and ask what it needs."""

    @abstractmethod
    def load(self, library: OpLibrary) -> tuple[Any, list[Registration]]:
        """Load the library. Return an object with its ops as attributes, and what it registered."""

    def stable_abi_targets(self, facts: Facts) -> Sequence[str]:
        """Every value that `stable_abi_macros` accepts."""
        return ()

    def stable_abi_macros(self, target: str, facts: Facts) -> Mapping[str, str]:
        raise usage_error(f"{self.name} has no stable ABI to target.", "Remove STABLE_ABI.")


class Ops(SimpleNamespace):
    """A library's ops, with a way to find those that could not be listed."""

    __slots__ = ("_find",)

    def __init__(self, ops: Mapping[str, Any], find: Callable[[str], Any] | None = None) -> None:
        super().__init__(**ops)
        self._find = find

    def __getattr__(self, name: str) -> Any:
        found = self._find(name) if not name.startswith("_") and self._find else None
        if found is None:
            listed = ", ".join(vars(self)) or "none"
            raise AttributeError(f"the library has no op '{name}'; it has: {listed}")
        setattr(self, name, found)
        return found


def existing(paths: Iterable[str | Path]) -> list[str]:
    return [str(Path(path).resolve()) for path in paths if Path(path).exists()]


def pybind11_abi_macros(module: object) -> dict[str, str]:
    """The tags under which older pybind11 releases share types between modules."""
    names = (f"PYBIND11_{tag}" for tag in ("COMPILER_TYPE", "STDLIB", "BUILD_ABI"))
    values = {name: getattr(module, f"_{name}", None) for name in names}
    return {name: f'"{value}"' for name, value in values.items() if value is not None}
