"""Loading each built op in a process of its own, to see what it registers."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from buildfix.build.tools import Progress
from buildfix.cuda_model import DRIVER_LIBRARIES
from buildfix.errors import BuildfixError
from buildfix.files import digest, identities, mapped, write_if_changed
from buildfix.link.manifest import Manifest
from buildfix.model import Finding, Registration
from buildfix.plan.requirements import build_tag
from buildfix.probe.cuda.driver import find_driver
from buildfix.probe.interpreter import Choice, survey
from buildfix.probe.remote import TaskError, run_task
from buildfix.settings import Settings

SANITIZERS = ("__asan_init", "__hwasan_init", "__msan_init", "__tsan_init")


@dataclass(frozen=True)
class LinkedOp:
    manifest: Manifest
    library: Path
    dependencies: Sequence[str | Path]
    record: Path
    """Where a load test that passes is noted."""
    outputs: Path
    """The folder under which the build's own files are."""


@dataclass(frozen=True)
class BuiltOp:
    path: str
    framework: str
    version: str
    python: str
    registrations: list[Registration]
    load_test_skipped: str | None
    """Why the op was not loaded."""
    tag: str
    """Tells this build from those for other releases."""
    helpers: Sequence[str]
    """The project's shared libraries that it needs."""


def load_test_all(
    linked: Sequence[LinkedOp], settings: Settings, progress: Progress
) -> tuple[list[BuiltOp], list[Finding]]:
    ops, warnings = [], []
    for op in linked:
        manifest, library = op.manifest, op.library
        skipped = _reason_to_skip(manifest, library)
        registrations = [] if skipped else _registrations(op, settings, progress)
        facts = manifest.facts
        own = [
            str(each)
            for each in op.dependencies
            if Path(each).resolve().is_relative_to(op.outputs.resolve())
        ]
        tag = build_tag(facts, manifest.stamp.stable_abi)
        ops.append(
            BuiltOp(
                str(library),
                facts.name,
                facts.version,
                manifest.python,
                registrations,
                skipped,
                tag,
                own,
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
        fix = "Declare one with add_framework_op in CMake, or framework_op in Bazel."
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


def _registrations(op: LinkedOp, settings: Settings, progress: Progress) -> list[Registration]:
    """Load the op, unless these very files have passed before."""
    manifest, library, record = op.manifest, op.library, op.record
    files = identities([library, *op.dependencies])
    key = digest(files, manifest.facts.fingerprint, manifest.python)
    passed = json.loads(record.read_bytes()) if record.is_file() else {}
    if key not in passed:
        progress.status(f"Loading {library.name} into {manifest.facts}")
        passed = {key: _load(manifest, library, settings)}
        write_if_changed(record, json.dumps(passed))
    return [Registration(**each) for each in passed[key]]


def _load(manifest: Manifest, library: Path, settings: Settings) -> object:
    from buildfix.binary.identify import inspect, open_library

    argument = {**asdict(inspect(open_library(library))), "framework": manifest.facts.name}
    try:
        return run_task(manifest.python, "load", argument, settings.import_timeout)
    except TaskError as error:
        from buildfix.diagnose.installed import Installed
        from buildfix.diagnose.log.explain import explain_load_failure

        installed = Installed(survey(Choice(manifest.python, "the build's")), settings)
        causes = explain_load_failure(library, error.output, installed)
        fix = "Check the libraries that it links, and its static initialisers."
        raise BuildfixError(
            *causes,
            Finding(
                "load-failed",
                f"{library.name} was built, but loading it into {manifest.facts} {error.outcome}.",
                "Start with the finding above." if causes else fix,
                error.output,
            ),
        ) from None
