"""Loading each built op in a process of its own, to see what it registers."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from buildfix.build.project import Project
from buildfix.build.tools import Progress
from buildfix.cmake.manifest import DEPENDENCIES_FILE, Manifest, built_ops, op_folder
from buildfix.cuda_model import DRIVER_LIBRARIES
from buildfix.errors import BuildfixError
from buildfix.files import digest, identities, mapped, write_if_changed
from buildfix.model import Finding, Registration
from buildfix.probe.cuda.driver import find_driver
from buildfix.probe.remote import TaskError, run_task

SANITIZERS = ("__asan_init", "__hwasan_init", "__msan_init", "__tsan_init")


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
        names = (*DRIVER_LIBRARIES, *SANITIZERS)
        found = {name for name in names if binary.find(f"\0{name}\0".encode()) >= 0}
    if found & set(SANITIZERS):
        return "its sanitizer must be preloaded"
    return (
        "it links the NVIDIA driver, and this machine has none"
        if found and not find_driver()
        else None
    )


def _registrations(
    project: Project, manifest: Manifest, library: Path, progress: Progress
) -> list[Registration]:
    """Load the op, unless these very files have passed before."""
    record = op_folder(project.state, manifest.name) / "load.json"
    dependencies = json.loads(record.with_name(DEPENDENCIES_FILE).read_bytes())
    key = digest(identities([library, *dependencies]), manifest.facts.fingerprint, manifest.python)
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
                "Check the libraries that it links, and its static initialisers.",
                error.output,
            )
        ) from None
