"""Loading each built op in a process of its own, to see what it registers."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from buildfix.build.project import Project
from buildfix.build.tools import Progress
from buildfix.cmake.manifest import Manifest, built_ops, op_folder
from buildfix.cuda_model import DRIVER_LIBRARIES
from buildfix.errors import BuildfixError
from buildfix.files import digest, identities, mapped, write_if_changed
from buildfix.model import Finding, Registration
from buildfix.probe.cuda.driver import find_driver
from buildfix.probe.remote import TaskError, run_task


@dataclass(frozen=True)
class BuiltOp:
    path: str
    framework: str
    version: str
    python: str
    registrations: list[Registration]
    load_test_skipped: str | None
    """Why the op was not loaded."""


def load_test_all(
    project: Project, config: str, progress: Progress
) -> tuple[list[BuiltOp], list[Finding]]:
    ops, warnings = [], []
    for manifest, library in built_ops(project.state, config):
        skipped = _reason_to_skip(manifest, library)
        registrations = [] if skipped else _registrations(project, manifest, library, progress)
        facts = manifest.facts
        ops.append(
            BuiltOp(
                str(library), facts.name, facts.version, manifest.python, registrations, skipped
            )
        )
        if not (registrations or skipped or "registration-dropped" in manifest.skip_checks):
            warnings.append(
                Finding(
                    "registration-dropped",
                    f"{library.name} loads, but registers nothing that {facts.name} lists.",
                    "Add the source with the registration, or check the #if around it.",
                    severity="warning",
                )
            )
    if not ops:
        fix = "Declare one with add_framework_op."
        warnings.append(Finding("no-ops", "the project built no op.", fix, severity="warning"))
    return ops, warnings


def _reason_to_skip(manifest: Manifest, library: Path) -> str | None:
    if "load-failed" in manifest.skip_checks:
        return "it is turned off"
    with mapped(library) as binary:
        links_driver = any(binary.find(f"\0{name}\0".encode()) >= 0 for name in DRIVER_LIBRARIES)
    if not links_driver:
        return None
    return None if find_driver() else "it links the NVIDIA driver, and this machine has none"


def _registrations(
    project: Project, manifest: Manifest, library: Path, progress: Progress
) -> list[Registration]:
    """Load the op, unless this very file has passed before."""
    record = op_folder(project.state, manifest.name) / "load.json"
    key = digest(identities([library]), manifest.facts.fingerprint, manifest.python)
    passed = json.loads(record.read_bytes()) if record.is_file() else {}
    if key not in passed:
        progress.status(f"Loading {library.name} into {manifest.facts}")
        passed = {key: _load(manifest, library, project.settings.import_timeout)}
        write_if_changed(record, json.dumps(passed))
    return [Registration(**each) for each in passed[key]]


def _load(manifest: Manifest, library: Path, timeout: int) -> object:
    from buildfix.loader import inspect

    argument = {**asdict(inspect(library)), "framework": manifest.facts.name}
    try:
        return run_task(manifest.python, "load", argument, timeout)
    except TaskError as error:
        raise BuildfixError(
            Finding(
                "load-failed",
                f"{library.name} was built, but loading it into {manifest.facts} {error.outcome}.",
                "Look at its registrations and static initialisers, which run when it is loaded.",
                error.output,
            )
        ) from None
