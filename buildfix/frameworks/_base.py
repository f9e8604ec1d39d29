"""What a framework's module provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Callable, Iterable, Mapping, NamedTuple, Sequence

from buildfix.core.cuda_model import Architecture, release
from buildfix.core.errors import usage_error
from buildfix.core.files import mapped
from buildfix.core.fixes import Action
from buildfix.core.model import ABI_MACRO, Facts, OpLibrary, Registration, Stamp


class Symptom(NamedTuple):
    """A known error message. The pattern's named groups fill in `message` and `fix`."""

    trigger: str
    """Text that the error always contains. The pattern is tried only where this text occurs."""
    pattern: str
    codes: str
    """The codes of the possible causes, likeliest first, separated by spaces."""
    message: str = ""
    fix: str = ""
    """`message` and `fix` describe the first cause. If empty, they come from that cause's page."""
    is_restored: bool = False
    """Whether the headers that restore removed APIs are another fix."""
    is_mended_by_install: bool | None = None
    """Whether `buildfix install` mends the first cause. If None, that cause's code decides."""


class Framework(ABC):
    name: str
    """The framework's name, which is also the name of its Python package."""
    aliases: Sequence[str] = ()
    requirement: str
    """What to give to `pip install`."""
    markers: Sequence[bytes]
    """Names that occur in a library that was built for this framework."""
    is_header_only = False
    resolves_links = False
    """Whether the framework follows a symbolic link before it gives an op to the loader."""
    handler_constant: bytes | None = None
    """If ops are exported C functions, text that every library with one has, even when stripped."""
    registrars: Sequence[str] = ()
    """Parts of the symbols that an object calls to register an op or a kernel."""
    unique_registrar: str | None = None
    """A pattern for a registrar's local symbol. Group 1 is a name that must be registered once."""
    namespaces: str
    """A pattern for the start of the demangled names in the framework and the code it bundles."""
    shared_namespace: str | None = None
    """A namespace of the framework in which users usually write their ops too."""
    symbol_causes: Mapping[str, str] = {}
    """Maps a pattern of demangled names to the usual causes of their being undefined."""
    header_folders: Sequence[str]
    main_headers = ""
    """A pattern for the headers that nearly every release has, and that most ops include first."""
    trims_headers = False
    """Whether enough of its headers can be left out of a compile to pay for finding out."""
    lighter_includes: Mapping[str, str] = {}
    """Maps each header that is slow to compile to advice on what to include instead."""
    removed: Mapping[str, str] = {}
    """Maps a pattern of headers or names that only older releases have to their replacement."""
    symptoms: Sequence[Symptom] = ()
    toolkit_without_gpu = ""
    """What the framework's builder prints if it has found a toolkit, but sees no GPU."""
    own_libraries = ""
    """A pattern for the names of its libraries, without the suffix."""
    former_libraries: Sequence[str] = ()
    """The libraries that only builds of earlier releases had."""
    python_packages: Sequence[str] = ()
    """The packages besides `name` that belong to each of its releases."""
    architectures_variable: str | None = None
    """The environment variable in which the framework's users list GPU architectures."""
    stable_abi_cuda_macros: Mapping[str, str] = {}
    """The macros that make the stable ABI's headers declare their CUDA functions."""

    distributions: str
    """A pattern for the names under which an index offers the framework or a part of it."""
    inline_headers: Mapping[str, Sequence[str]] = {}
    """For .cpp and .cu, what the framework's builder includes before a source given as text."""
    gpu_module: str | None = None
    """The module that `pretend_gpus` changes, once it has been imported."""
    prefix_library: str | None = None
    """A pattern for the library that shows the framework in a prefix, where it has no Python."""

    @abstractmethod
    def describe(self) -> Facts:
        """Import the framework and ask what it needs."""

    def describe_prefix(self, prefix: Path, library: Path) -> Facts:
        """Read what it needs from its files. `library` is the match of `prefix_library`."""
        raise NotImplementedError

    @abstractmethod
    def load(self, library: OpLibrary) -> tuple[Any, list[Registration]]:
        """Load the library. Return an object with its ops as attributes, and what it registered."""

    def handlers_in(self, file: str | Path) -> set[str]:
        """The C functions that are ops, as far as the symbols of any built file show them."""
        return set()

    def builder_variables(self, architectures: Sequence[Architecture]) -> dict[str, str]:
        """What tells the framework's own builder the architectures, and keeps it from guessing."""
        return {}

    def adopt_cuda_home(self, folder: str) -> None:
        """Give the folder to the framework's builder, if that has already read CUDA_HOME."""
        return

    def pretend_gpus(self, numbers: Sequence[int]) -> list[tuple[Any, str, Callable[..., Any]]]:
        """Each function with which a build asks for GPUs: its owner, its name, and its answer."""
        return []

    def prepare_for_setup_py(self, cuda_home: str | None, cuda_version: str | None) -> None:
        """Look like a CUDA build, or without a home like a CPU build, and only note extensions."""
        return

    def can_run(self, stamp: Stamp, version: str) -> bool:
        """Whether this version of the framework can run an op with this stamp."""
        oldest = self.oldest_release(stamp)
        return (
            release(version) >= release(oldest)
            if oldest
            else release(version) == release(stamp.version)
        )

    def oldest_release(self, stamp: Stamp) -> str | None:
        """The oldest release that runs the op, or None if the op is tied to a single release."""
        return stamp.stable_abi

    def respell_architectures(self, text: str) -> str:
        """Rewrite the value of `architectures_variable` where nvcc would read it differently."""
        return text

    def stable_abi_targets(self, facts: Facts) -> Sequence[str]:
        """Every value that `stable_abi_macros` accepts."""
        return ()

    def stable_abi_macros(self, target: str, facts: Facts) -> Mapping[str, str]:
        raise usage_error(f"{self.name} has no stable ABI to target.", Action.REMOVE_STABLE_ABI())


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


def bare_extension(uses_cuda: bool, *arguments: Any, **keywords: Any) -> Any:
    """What a builder's extension is before the builder has added the framework's flags."""
    import setuptools

    extension = setuptools.Extension(*arguments, **keywords)
    vars(extension).update(uses_cuda=uses_cuda, dlink=bool(keywords.get("dlink")))
    extension.libraries += keywords.get("dlink_libraries") or []
    return extension


def existing(paths: Iterable[str | Path]) -> list[str]:
    return [str(Path(path).resolve()) for path in paths if Path(path).exists()]


def include_folders(paths: Iterable[str | Path]) -> list[str]:
    """Naming the compiler's own folder would break the standard library's #include_next."""
    return [folder for folder in existing(paths) if folder != "/usr/include"]


def abi_in_symbols(library: str | Path) -> dict[str, str]:
    """The ABI macro of a library that takes strings."""
    with mapped(library) as binary:
        return {ABI_MACRO: str(int(binary.find(b"NSt7__cxx1112basic_string") >= 0))}


def pybind11_abi_macros(module: object) -> dict[str, str]:
    """The tags under which older pybind11 releases share types between modules."""
    names = (f"PYBIND11_{tag}" for tag in ("COMPILER_TYPE", "STDLIB", "BUILD_ABI"))
    values = {name: getattr(module, f"_{name}", None) for name in names}
    return {name: f'"{value}"' for name, value in values.items() if value is not None}
