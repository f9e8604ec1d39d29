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


class Dependencies:
    def __init__(self, loaded: Sequence[str], linked: Sequence[Path]) -> None:
        self._loaded = [Path(path) for path in loaded]
        self._linked = linked

    def find(self, name: str, needed_by: SharedLibrary) -> SharedLibrary | None:
        """What the loader takes for this name, with no LD_LIBRARY_PATH."""
        return next(filter(None, map(shared_library, self._candidates(name, needed_by))), None)

    def find_linked(self, name: str) -> SharedLibrary | None:
        """What the linker took for this name."""
        libraries = filter(None, map(shared_library, self._linked))
        return next((library for library in libraries if library.soname == name), None)

    def scope(self, root: SharedLibrary) -> Iterator[SharedLibrary]:
        """The library and all that it needs, in the order in which symbols are looked up."""
        queue, seen = [root], set()
        for library in queue:
            yield library
            for name in library.needed:
                if name not in seen:
                    seen.add(name)
                    queue += filter(None, [self.find(name, library) or self.find_linked(name)])

    def is_loaded(self, library: SharedLibrary) -> bool:
        return library.path.resolve() in self._loaded

    def _candidates(self, name: str, needed_by: SharedLibrary) -> Iterator[Path]:
        if "/" in name:
            yield Path(name)
        yield from (path for path in self._loaded if f"{path.name}.".startswith(f"{name}."))
        yield from (folder / name for folder in needed_by.search_path)
        yield from system_libraries().get(name, [])
        yield from (Path(folder, name) for folder in ("/lib64", "/usr/lib64", "/lib", "/usr/lib"))


@cache
def system_libraries() -> dict[str, list[Path]]:
    ldconfig = shutil.which("ldconfig", path="/sbin:/usr/sbin:/usr/bin")
    listing = subprocess.run([ldconfig, "-p"], capture_output=True).stdout if ldconfig else b""
    found: dict[str, list[Path]] = {}
    for name, path in re.findall(r"^\t(\S+) \(.*(?:64).*\) => (.+)$", os.fsdecode(listing), re.M):
        found.setdefault(name, []).append(Path(path))
    return found
