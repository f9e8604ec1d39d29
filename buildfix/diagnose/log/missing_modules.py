"""Why a compiled module is absent: it was never built, or a checkout hides the one that was."""

from __future__ import annotations

import glob
import os
import re
import shlex
import sys
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from buildfix.core.model import Finding
from buildfix.diagnose.log.candidates import candidates
from buildfix.diagnose.log.local_machine import LocalMachine
from buildfix.diagnose.log.root_message import LoggedMessage
from buildfix.diagnose.log.rules.imports import JIT_LOADER, TAKE_RELEASE
from buildfix.diagnose.log.rules.module_names import is_compiled
from buildfix.diagnose.log.rules.op_packages import EVERYDAY_MODULES
from buildfix.diagnose.log.tracebacks import last_frame

NOT_BUILT, SHADOWED = "extension-not-built", "source-tree-shadows-package"
OTHER_PYTHON, NOT_INSTALLED = "python-version-mismatch", "module-not-installed"
OTHER_LIBRARY = "library-version-mismatch"
INSTALLED = re.compile(r"[/\\](?:site|dist)-packages[/\\]")


def explain_module(
    root: LoggedMessage, evidence: list[str], machine: LocalMachine
) -> list[Finding]:
    module = root.parsed.subject
    if not root.parsed.needs_proof and (zipped := _in_zipped_egg(root, evidence, machine)):
        return zipped
    top, *inner = module.split(".")
    folder = package_folder(root)
    start = machine.existing(f"{folder}/__init__.py") if folder else None
    here = start and start.parent
    if here and inner:
        if proven := _proven(module, Path(os.path.abspath(here)), evidence, machine):
            return proven
        if not root.parsed.needs_proof and not any(_builds(here, inner)):
            message = f"{module} was never built: {here} has no such file."
            return candidates([NOT_BUILT], evidence, message)
    if root.parsed.needs_proof:
        return []
    # Python 2, which puts no quotes around a name, leaves the package out of it.
    is_in_package = inner or re.search("cannot import name|named [^']", root.line.text)
    may_be_hidden = bool(is_in_package and not INSTALLED.search(folder))
    # If the name is not plainly a compiled module's, another release of the package may have it.
    other = OTHER_LIBRARY if is_in_package and not is_compiled(module) else OTHER_PYTHON
    codes = [NOT_BUILT, *[SHADOWED] * may_be_hidden, other]
    message = f"{module} was never built." if inner else f"{top} was never built and installed."
    return candidates(codes, evidence, message)


def _in_zipped_egg(
    root: LoggedMessage, evidence: list[str], machine: LocalMachine
) -> list[Finding]:
    """`setup.py install` may zip a package, and Python loads no compiled module from an archive."""
    egg, found, _ = last_frame(root.line).rpartition(".egg/")
    names, start = [], root.parsed.subject.replace(".", "/") + "."
    if found and (path := machine.existing(f"{egg}.egg")):
        with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            names = archive.namelist()
    if not any(each.startswith(start) and each.endswith(".so") for each in names):
        return []
    message = f"{egg}.egg is an archive, and Python cannot load a compiled module from one."
    fix = "Uninstall the package. Then run `buildfix install .` in the folder of its setup.py."
    return candidates([NOT_BUILT], evidence, message, fix)


def explain_plain_name(
    root: LoggedMessage, evidence: list[str], machine: LocalMachine
) -> list[Finding]:
    """For a failed import whose name does not tell whether it is an op's."""
    name, file = root.parsed.subject, root.parsed.file
    top, _, inner = name.partition(".")
    if root.parsed.kind != "module" or top in sys.stdlib_module_names:
        return []
    is_in_archive = re.search(r"/pip-install-.*/setup\.py$", last_frame(root.line))
    if is_in_archive and "module named" in root.line.text and top not in EVERYDAY_MODULES:
        message = f"the package's setup.py imports {name}, which its build does not have."
        fix = "Install that module, or if it is the package's own, install from the repository."
        codes = [NOT_INSTALLED, "source-not-found", "build-isolation"]
        return candidates(codes, evidence, message, fix)
    if not inner and "module named" in root.line.text:
        codes = [NOT_INSTALLED, *[NOT_BUILT] * (name not in EVERYDAY_MODULES)]
        return candidates(codes, evidence, f"this Python has no module {name}.")
    # In the reader's own package, the name is more likely a typo.
    is_here = machine.has_files_in(top) or machine.has_files_in(f"src/{top}")
    if is_here or (file and not INSTALLED.search(file)):
        return []
    message = f"the code uses {name}, which the installed release of its package does not have."
    return candidates([OTHER_LIBRARY, NOT_BUILT, NOT_INSTALLED], evidence, message, TAKE_RELEASE)


def explain_absent_op(
    root: LoggedMessage, evidence: list[str], machine: LocalMachine
) -> list[Finding]:
    """For an op that was to be loaded by its path."""
    path = root.parsed.subject
    if JIT_LOADER.search(root.line.before(1500)) or "_extensions/" in path:
        return explain_jit_module(evidence)
    inits = re.findall(r'File "([^"\n]+)/__init__\.py"', root.line.before(4000))
    package = next((Path(each) for each in inits if path.startswith(f"{each}/")), None)
    is_checkout = package and not INSTALLED.search(path)
    if package and is_checkout:
        inner = Path(path).relative_to(package)
        module = ".".join([package.name, *inner.parent.parts, inner.name.partition(".")[0]])
        if proven := _proven(module, package, evidence, machine):
            return proven
    codes = [NOT_BUILT, *[SHADOWED] * bool(is_checkout and not machine.is_this_machine)]
    if not path.startswith("/"):
        codes.append("library-not-found")
        evidence = [*evidence, "its path is relative, so it starts at the current folder"]
    return candidates(codes, evidence, f"the op {path} does not exist.")


def explain_jit_module(evidence: list[str]) -> list[Finding]:
    return candidates(
        [NOT_BUILT],
        evidence,
        "the build at the first import made no library, and its error is not in this log.",
        "Delete the op's folder in the builder's cache, undo any edit to the builder's ninja "
        "command, and start the program with `buildfix run --` to see why the build fails.",
    )


def package_folder(root: LoggedMessage) -> str:
    """The folder from which Python imported the module's top package, if the traceback shows it."""
    top = root.parsed.subject.partition(".")[0]
    frames = re.findall(r'File "([^"\n]+)"', root.line.before(4000))
    for path in (root.parsed.file, *reversed(frames)):
        start, found, _ = f"/{path}".replace("\\", "/").rpartition(f"/{top}/")
        if found:
            return f"{start}/{top}"[1:]
    return ""


def _proven(module: str, folder: Path, evidence: list[str], machine: LocalMachine) -> list[Finding]:
    top, *inner = module.split(".")
    if others := [each for each in _builds(folder, inner) if not machine.can_import(each)]:
        message = f"{module} was built for another Python."
        return candidates([OTHER_PYTHON], [*evidence, f"the package has {others[0]}"], message)
    if any(_builds(folder, inner)):
        return []
    for site in machine.site_packages:
        for built in _builds(Path(site, top), inner):
            return candidates(
                [SHADOWED],
                [*evidence, f"the installed package has {built}"],
                f"Python took {top} from {folder}, where {module} is not built.",
                f"Start Python outside {shlex.quote(str(folder.parent))}, and keep the script "
                "and PYTHONPATH out of it too.",
            )
    return []


def _builds(package: Path, inner: list[str]) -> Iterator[Path]:
    *folders, name = inner
    for pattern in (".so", ".*.so"):
        yield from sorted(package.joinpath(*folders).glob(glob.escape(name) + pattern))
