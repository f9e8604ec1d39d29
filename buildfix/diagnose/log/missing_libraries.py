"""Why the loader or the linker did not find a library that a log mentions."""

from __future__ import annotations

import glob
import re
from pathlib import Path

from buildfix import frameworks
from buildfix.core.cuda_model import DRIVER_LIBRARIES
from buildfix.core.model import Finding
from buildfix.diagnose.check.libraries import missing_library, version_cause
from buildfix.diagnose.log.candidates import candidates
from buildfix.diagnose.log.local_machine import LocalMachine
from buildfix.diagnose.log.missing_modules import NOT_BUILT, explain_absent_op
from buildfix.diagnose.log.root_message import LoggedMessage
from buildfix.diagnose.log.tracebacks import FRAMEWORK, IMPORT_FAILED, REINSTALL, is_raised_by
from buildfix.system.binary.identify import framework_named_in

NOT_FOUND, VERSION = "library-not-found", "framework-version-mismatch"
OF_FRAMEWORK = re.compile(rf"{FRAMEWORK}(?:libs?/)?lib[^/]+$")


def explain_library(
    root: LoggedMessage, evidence: list[str], machine: LocalMachine
) -> list[Finding]:
    parsed = root.parsed
    if (owner := OF_FRAMEWORK.search(parsed.subject)) and not machine.existing(parsed.subject):
        message = f"{owner['name']} itself lacks {Path(parsed.subject).name}."
        fix = REINSTALL.format(owner["name"])
        return candidates([IMPORT_FAILED, NOT_FOUND], evidence, message, fix)
    # The loader names a dependency without its folder, so a path is the op that was asked for.
    if (
        parsed.subject.endswith(".so")
        and "/" in parsed.subject
        and not machine.existing(parsed.subject)
    ):
        return explain_absent_op(root, evidence, machine)
    name, framework = parsed.subject, framework_named_in([Path(parsed.subject).name])
    if framework and re.match(rf"lib{framework}[a-z]", name):
        framework = None  # Such a library as libtorchaudio.so is another package's.
    elsewhere = _by_name(root, framework, evidence)
    process = machine.process(framework) if "/" not in name else None
    if not process:
        return elsewhere
    nearby = list(filter(None, [machine.existing(name)]))
    finding = missing_library(Path(parsed.file).name or "the library", name, process, nearby)
    if machine.is_this_machine or (finding.code == NOT_FOUND and finding.evidence):
        return [finding]
    return elsewhere


def _by_name(root: LoggedMessage, framework: str | None, evidence: list[str]) -> list[Finding]:
    """The causes on a machine of which only the log is known."""
    name = root.parsed.subject
    other = VERSION if framework else version_cause(name)
    for_cuda = ["cuda-version-mismatch"] * bool(framework and re.search("cuda|gpu", name))
    # A system's libraries have a version in their names, and an op's own have none.
    is_library = Path(name).name.startswith("lib") or ".framework/" in name
    other = (other or NOT_BUILT * name.endswith(".so")) if is_library else NOT_BUILT
    codes = [NOT_FOUND, *([other] if other and name not in DRIVER_LIBRARIES else [])]
    codes += ["gpu-not-visible"] * (name in DRIVER_LIBRARIES)
    # The framework's import loads the CUDA that it has, so the op most often wants another.
    if other == "cuda-version-mismatch" and name[-1].isdigit() and name not in DRIVER_LIBRARIES:
        return candidates(codes[::-1], evidence, f"the op needs {name}, of another CUDA than this.")
    if former := [x.name for x in frameworks.known().values() if name in x.former_libraries]:
        message = f"the op needs {name}, which only builds of an earlier {former[0]} had."
        return candidates([VERSION, *for_cuda, NOT_FOUND], evidence, message)
    if for_cuda:
        # Without the framework's import, the loader most often misses its core library first.
        message = f"the op needs {name}, which a CPU build of {framework} does not have."
        fix = f"Install a CUDA build of {framework}, or a CPU build of the op."
        return candidates([*for_cuda, VERSION, NOT_FOUND], evidence, message, fix)
    if other == NOT_BUILT and not is_library:
        return candidates(codes[::-1], evidence, f"the op {name} does not exist.")
    if framework and is_raised_by(framework, root.line):
        # Its import has loaded its libraries, so the op wants one that this build does not have.
        return candidates(
            [*codes[1:], NOT_FOUND], evidence, f"the op needs {name}, which this {framework} lacks."
        )
    fix = f"Import {framework} before the library is loaded." if framework else ""
    return candidates(codes, evidence, f"the loader cannot find {name}.", fix)


def explain_link_library(
    root: LoggedMessage, evidence: list[str], machine: LocalMachine
) -> list[Finding]:
    parsed = root.parsed
    stem = "lib" + re.sub(r"^lib|\.(so|a|\d+\.dylib|dylib)\b.*", "", parsed.subject)
    process = machine.process(framework_named_in([stem]))
    for path in process.environment_libraries(f"{glob.escape(stem)}.so*") if process else ():
        fix = (
            f"Link with -L{path.parent} -l:{path.name}; "
            "`buildfix flags --libs` prints the flags for the framework's libraries."
        )
        return candidates(["missing-library"], [*evidence, f"it is at {path}"], parsed.message, fix)
    fix = (
        "Install it, and give its folder with -L. A file with a version in its name needs -l:NAME."
    )
    return candidates(parsed.codes, evidence, parsed.message, fix)
