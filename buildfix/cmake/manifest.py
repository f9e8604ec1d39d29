"""What a configure leaves in the build folder about each op, for its link and its load test."""

from __future__ import annotations

import json
import os
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from buildfix.files import write_if_changed
from buildfix.model import Facts

FOLDER = "ops"
REGISTRARS_FILE = "registrars.json"
DEPENDENCIES_FILE = "dependencies.json"


@dataclass(frozen=True)
class Manifest:
    name: str
    python: str
    facts: Facts
    libraries: Sequence[str]
    helper_archives: Sequence[str]
    """File names of the archives that the project compiles."""
    module_name: str | None
    allow_undefined: Sequence[str]
    skip_checks: Sequence[str]
    has_build_rpath: bool
    has_siblings: bool
    """Whether the project has another op for the same framework."""
    is_built_by_default: bool

    def save(self, state: Path) -> Path:
        path = op_folder(state, self.name) / "op.json"
        if write_if_changed(path, json.dumps(asdict(self))):
            path.with_name(REGISTRARS_FILE).unlink(missing_ok=True)
        return path

    @staticmethod
    def load(path: Path) -> Manifest:
        values = json.loads(path.read_bytes())
        return Manifest(**{**values, "facts": Facts.from_dict(values["facts"])})


def op_folder(state: Path, name: str) -> Path:
    return state / FOLDER / name


def built_ops(state: Path, config: str) -> list[tuple[Manifest, Path]]:
    """Each op that a default build of this configuration makes, with its library."""
    ops = []
    for path in sorted(state.glob(f"{FOLDER}/*/op.json")):
        library = Path(os.fsdecode(path.with_suffix(f".{config}.location").read_bytes()))
        manifest = Manifest.load(path)
        if manifest.is_built_by_default and library.exists():
            ops.append((manifest, library))
    return ops


def prune_manifests(state: Path, names: Collection[str]) -> None:
    """Forget the ops that the project no longer has."""
    for path in state.glob(f"{FOLDER}/*/*"):
        if path.parent.name not in names:
            path.unlink()
