"""A project's CMake code as text, for what must be foreseen at include(FrameworkOp)."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

NOT_THE_PROJECT = {"CMakeCache.txt", "pyvenv.cfg", "conda-meta"}
SKIPPED_FOLDER = re.compile(r"\..*|FrameworkOp|CMakeFiles")


def cmake_code(project: Path) -> str:
    """All of it, without comments."""
    return "\n".join(
        re.sub(r"#.*", "", path.read_text(errors="replace")) for path in _files(project)
    )


def _files(project: Path) -> Iterator[Path]:
    for folder, children, names in os.walk(project):
        if NOT_THE_PROJECT & {*children, *names} and Path(folder) != project:
            children.clear()
            continue
        children[:] = sorted(child for child in children if not SKIPPED_FOLDER.fullmatch(child))
        for path in (Path(folder, name) for name in sorted(names)):
            is_cmake = path.name == "CMakeLists.txt" or path.suffix == ".cmake"
            if is_cmake and path.name != "FrameworkOp.cmake" and os.access(path, os.R_OK):
                yield path
