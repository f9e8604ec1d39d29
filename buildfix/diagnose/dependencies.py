"""The dynamic loader's search, as it goes after the framework's import."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from buildfix.binary.elf import SharedLibrary, shared_library
from buildfix.cuda_model import DRIVER_LIBRARIES
from buildfix.model import Finding


class Dependencies:
    def __init__(self, loaded: Sequence[str], linked: Sequence[Path]) -> None:
        self._loaded = [Path(path) for path in loaded]
        self._linked = linked
        self.unfound: dict[str, SharedLibrary] = {}
        """Each name that `scope` could not find, with the library that needs it."""

    def find(self, name: str, folders: Sequence[Path]) -> SharedLibrary | None:
        """What the loader takes for this name, with no LD_LIBRARY_PATH."""
        return next(filter(None, map(shared_library, self._candidates(name, folders))), None)

    def find_linked(self, name: str) -> SharedLibrary | None:
        """What the linker took for this name."""
        libraries = filter(None, map(shared_library, self._linked))
        return next((library for library in libraries if library.soname == name), None)

    def scope(self, root: SharedLibrary) -> list[SharedLibrary]:
        """The library and all that it needs, in the order in which symbols are looked up."""
        queue, seen = [(root, root.inherited_path)], set()
        for library, inherited in queue:
            for name in library.needed:
                if name in seen:
                    continue
                seen.add(name)
                found = self.find(name, [*inherited, *library.search_path])
                if not found and not self.is_loaded(library):
                    self.unfound[name] = library
                if found := found or self.find_linked(name):
                    queue.append((found, [*found.inherited_path, *inherited]))
        return [library for library, _ in queue]

    def not_yet_loaded(self, root: SharedLibrary) -> list[SharedLibrary]:
        return [library for library in self.scope(root) if not self.is_loaded(library)]

    def is_loaded(self, library: SharedLibrary) -> bool:
        return library.path.resolve() in self._loaded

    def _candidates(self, name: str, folders: Sequence[Path]) -> Iterator[Path]:
        if "/" in name:
            yield Path(name)
        yield from (path for path in self._loaded if f"{path.name}.".startswith(f"{name}."))
        yield from (folder / name for folder in folders)
        yield from system_libraries().get(name, [])
        yield from (Path(folder, name) for folder in ("/lib64", "/usr/lib64", "/lib", "/usr/lib"))


def missing_libraries(op: SharedLibrary, dependencies: Dependencies) -> Iterator[Finding]:
    for folder in op.search_path:
        if folder.name == "stubs" and (folder / "libcuda.so").exists():
            yield Finding(
                "library-not-found",
                f"{op.name} would search {folder}, whose libraries are only for the linker.",
                "Link the target CUDA::cuda_driver instead of the stub's path.",
            )
    dependencies.scope(op)
    for name, user in dependencies.unfound.items():
        if name in DRIVER_LIBRARIES:
            continue
        linked = dependencies.find_linked(name)
        yield Finding(
            "library-not-found",
            f"{user.name} needs {name}, which the loader will not find.",
            "Link it by its full path, or add its folder to the op's BUILD_RPATH property."
            if user is op
            else f"Give {user.name} a RUNPATH that leads to it, or link the op with "
            "-Wl,--disable-new-dtags and that folder in its BUILD_RPATH property.",
            [f"the linker took {linked.path}"] if linked else [],
        )


@cache
def system_libraries() -> dict[str, list[Path]]:
    ldconfig = shutil.which("ldconfig", path="/sbin:/usr/sbin:/usr/bin")
    listing = subprocess.run([ldconfig, "-p"], capture_output=True).stdout if ldconfig else b""
    found: dict[str, list[Path]] = {}
    for name, path in re.findall(r"^\t(\S+) \(.*(?:64).*\) => (.+)$", os.fsdecode(listing), re.M):
        found.setdefault(name, []).append(Path(path))
    return found
