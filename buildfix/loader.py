"""`buildfix.load`: telling what a built file is, and loading it into this process."""

from __future__ import annotations

import os
import threading
from pathlib import Path
from typing import Any

from elftools.common.exceptions import ELFError

from buildfix import frameworks
from buildfix.binary.elf import SharedLibrary, is_elf
from buildfix.files import identities, mapped
from buildfix.model import OpLibrary
from buildfix.target.loading import load_library

_loaded: dict[Path, tuple[object, Any]] = {}
_lock = threading.RLock()


def load_in_process(path: str | os.PathLike[str]) -> Any:
    file = Path(path).expanduser().resolve()
    with _lock:
        if file not in _loaded:
            _loaded[file] = identities([file]), _load(file)
        identity, ops = _loaded[file]
    if identity != identities([file]):
        raise ImportError(
            f"{file} has changed since it was loaded, and a library cannot be unloaded. "
            "Restart Python to use the new one."
        )
    return ops


def inspect(file: Path) -> OpLibrary:
    library = _open(file)
    c_functions = library.c_functions()
    module_name = file.name.partition(".")[0]
    is_module = f"PyInit_{module_name}" in c_functions
    return OpLibrary(
        str(file), _framework_of(library), module_name if is_module else None, c_functions
    )


def _open(file: Path) -> SharedLibrary:
    if not file.is_file():
        raise ImportError(f"{file} is not a file. Build the op, and give the path of its .so file.")
    try:
        if is_elf(file) and (library := SharedLibrary(file)).is_shared:
            return library
    except (ELFError, ValueError):
        raise ImportError(f"{file} is truncated or damaged. Build it again.") from None
    raise ImportError(f"{file} is not a shared library. Give the path of the op's .so file.")


def _framework_of(library: SharedLibrary) -> str | None:
    # What it links is the surest sign. A header-only interface leaves only its strings.
    for haystack in ("\0".join(library.needed).encode(), library.names, mapped(library.path)):
        for framework in frameworks.known().values():
            if any(haystack.find(marker) >= 0 for marker in framework.markers):
                return framework.name
    return None


def _load(file: Path) -> Any:
    library = inspect(file)
    if not library.framework and not library.module_name:
        names = ", ".join(frameworks.known())
        raise ImportError(f"{file} is neither a Python module nor an op for one of: {names}.")
    try:
        return load_library(library)[0]
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name == library.framework:
            problem = "which this Python lacks. Load it from the Python that it was built for"
        else:
            problem = f"and failed to load: {error.__cause__ or error}\nBuild it for this Python"
        raise ImportError(
            f"{file} is a {library.framework or 'Python'} library, {problem}."
        ) from error
