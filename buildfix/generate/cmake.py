"""`buildfix gen cmake`."""

from __future__ import annotations

import json
import sys
from contextlib import suppress
from pathlib import Path

from buildfix.files import write_if_changed
from buildfix.generate.committed import write_generated

LOCAL_FILE = Path("FrameworkOp/local.json")


def modules_folder() -> Path:
    """In a wheel the modules are inside the package; in a checkout, beside it."""
    package = Path(__file__).parent.parent
    inside = package / "cmake_modules"
    return inside if inside.is_dir() else package.parent / "cmake_modules"


def generate_cmake(folder: Path, python: str | None) -> list[Path]:
    """Write the modules into `folder`, and note this machine's buildfix and interpreter."""
    source = modules_folder()
    files = {
        folder / path.relative_to(source): path.read_text(encoding="utf-8")
        for path in sorted(source.rglob("*.cmake"))
    }
    files[folder / LOCAL_FILE.with_name(".gitignore")] = f"/{LOCAL_FILE.name}\n"
    changed = write_generated(files)
    local = {"buildfix_python": sys.executable, "python": python or remembered_python(folder)}
    write_if_changed(folder / LOCAL_FILE, json.dumps(local, indent=2, ensure_ascii=False) + "\n")
    return changed


def generated_folder(project: Path) -> Path | None:
    """Where `gen` has put the modules of this project."""
    patterns = (
        "cmake/FrameworkOp/Ask.cmake",
        "*/FrameworkOp/Ask.cmake",
        "*/*/FrameworkOp/Ask.cmake",
    )
    found = (path.parent.parent for pattern in patterns for path in sorted(project.glob(pattern)))
    # Beside another CMakeLists.txt, they belong to a project inside this one.
    own = (f for f in found if f.parent == project or not (f.parent / "CMakeLists.txt").exists())
    return next(own, None)


def remembered_python(folder: Path | None) -> str | None:
    """The interpreter that `gen` was last given for the modules in `folder`."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        python = folder and json.loads((folder / LOCAL_FILE).read_bytes())["python"]
        return str(python) if python else None
    return None
