"""Telling from a log whose code failed, and rewording the fix if it is someone else's package."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from buildfix import frameworks
from buildfix.core.fixes import Action
from buildfix.core.model import Finding
from buildfix.diagnose.log.local_machine import LocalMachine
from buildfix.diagnose.log.missing_modules import package_folder
from buildfix.diagnose.log.root_message import LoggedMessage
from buildfix.diagnose.log.rules.rule import ParsedMessage
from buildfix.diagnose.packages import reinstall
from buildfix.diagnose.packages.reinstall import NAME, for_installer, install_command
from buildfix.plan.legacy import is_restored
from buildfix.system.installed_packages import normalised, package_of, path_of_url

MENDED_WHILE_BUILDING = {
    *("build-isolation", "ninja-not-found", "compiler-out-of-memory", "cuda-not-found"),
    *("cuda-arch-mismatch", "cxx11-abi-mismatch", "link-order", "host-compiler-unsupported"),
    "cxx-standard-too-low",
}
BEING_BUILT = re.compile(
    rf"(?:Building (?:wheel|editable) for|setup\.py (?:install|develop) for|Failed to build '"
    rf"|Failed building (?:wheel|editable) for|Collecting|pip-install-\w+/) ?(?P<name>{NAME}?)"
    r"(?:_[0-9a-f]{32})?(?![\w.:+-])"
)
FROM_SOURCES = re.compile(
    r"^(?:(?P<editable>Obtaining)|Processing|Collecting) (?:\S+ from |\S+ ?@ )?"
    r"(?P<source>(?:git\+\w+|file):/\S+|\.?/\S+)|^Collecting \w",
    re.M,
)
IN_SITE_PACKAGES = re.compile(r".*/(?:site|dist)-packages/([\w.-]+?)(?:\.[\w-]+\.so|\.so|-\d.*|/)")


def advised(
    findings: Sequence[Finding], root: LoggedMessage, machine: LocalMachine
) -> list[Finding]:
    """Only the first finding changes, so that its reader gets one command."""
    file = failing_file(root)
    advice = _about_file(findings[0], file, machine) if file else None
    return [advice or _about_build(findings[0], root, machine) or findings[0], *findings[1:]]


def failing_file(root: LoggedMessage) -> str:
    parsed = root.parsed
    if parsed.kind == "module":
        folder = package_folder(root)
        return f"{folder}/__init__.py" if folder else ""
    if parsed.kind == "library" and "/" in parsed.subject:
        return parsed.subject
    return parsed.file.strip()


def _about_file(finding: Finding, file: str, machine: LocalMachine) -> Finding | None:
    in_site = IN_SITE_PACKAGES.match(file)
    if in_site and (in_site[1] in frameworks.known() or in_site[1] == "nvidia"):
        return None
    if ".egg/" in file and machine.existing(file.partition(".egg/")[0] + ".egg"):
        return None  # `check --installed` does not see a zipped egg.
    path = machine.existing(file) or Path(file)
    if package := package_of(path, machine.packages()) if path.is_absolute() else None:
        required = (x for x in frameworks.known() if reinstall.framework_requirements(package, x))
        process = next(filter(None, map(machine.process, required)), None)
        facts = process.facts if process else None
        return reinstall.advice(finding, package, facts, machine.named_python)[0]
    if not in_site:
        return None
    # A module's name need not be its package's, and installing a guessed name is not safe.
    evidence = [*finding.evidence, f"the file belongs to the installed module {in_site[1]}"]
    if not reinstall.is_mended_by_rebuilding(finding) or in_site[1].startswith("-"):
        return replace(finding, evidence=evidence)
    command = shlex.join(["buildfix", "check", "--installed", in_site[1]])
    fix = f"To get the command that rebuilds it, run this in that environment: {command}"
    return replace(finding, evidence=evidence, fix=fix)


def _about_build(finding: Finding, root: LoggedMessage, machine: LocalMachine) -> Finding | None:
    before = f"{root.opening}\n{root.line.before()}{root.line.text}"
    names = [each["name"] for each in BEING_BUILT.finditer(before)]
    # pip names the package after the error too, and there it cannot be another one.
    later = BEING_BUILT.search(root.line.after())
    name = later["name"] if later and later[0].startswith("Failed") else "".join(names[-1:])
    spec = _sources(name, before)
    if not spec:
        return None
    is_mended = _is_mended(finding, root.parsed)
    command = install_command(spec, machine.named_python) if is_mended else None
    if not spec[-1].startswith(("/", ".")):
        return for_installer(finding, spec[-1], command)
    # A folder may be the reader's own project, so the author's fix stays.
    authors_fix = finding.worded({Action.REPLACE_OR_RESTORE: "{replace}"}).fix
    fix = f"{authors_fix} Or, to leave the project as it is, run: {command}"
    return replace(finding, fix=fix) if command else finding


def _is_mended(finding: Finding, parsed: ParsedMessage) -> bool:
    # The files on this machine may have shown another cause than the message suggests.
    if parsed.is_mended_by_install is not None and finding.code in parsed.codes[:1]:
        return parsed.is_mended_by_install
    if finding.code in ("removed-api", "missing-include"):
        return any(is_restored(each, parsed.subject) for each in frameworks.known())
    return finding.code in MENDED_WHILE_BUILDING


def _sources(name: str, log: str) -> list[str]:
    """What pip was building, as `buildfix install` takes it. Empty if the log does not say."""
    spelling = "[-_.]+".join(map(re.escape, normalised(name).split("-")))
    archive = rf"(?i)(?:Downloading|Using cached) (?:\S*/)?{spelling}-(\d[\w.!+]*)\.(?:tar\.gz|zip)"
    if name and (versions := re.findall(archive, log)):
        return reinstall.release_spec(name, versions[-1])
    steps = list(FROM_SOURCES.finditer(log))
    direct = [each for each in steps if each["source"] and not each["source"].endswith(".whl")]
    named = [each for each in direct if name and re.search(rf"(?i){spelling}", each[0])]
    # While pip prepares a package, it has not yet gone on to the next.
    is_last = bool(direct) and direct[-1] is steps[-1]
    if step := next(iter(named[-1:] or direct[-1:] * (is_last or len(direct) == 1)), None):
        source = str(path_of_url(step["source"]) or _as_typed(step["source"]))
        spec = [source] if source.startswith(("/", ".")) else reinstall.url_spec(source)
        return ["-e"] * bool(step["editable"]) + spec
    # A build in pip-install-* is of a package that pip downloaded by its name.
    if name and re.search(rf"(?i)(?:Collecting |pip-install-\w+/){spelling}(?![a-z\d.-])", log):
        pinned = re.findall(rf"(?i)Collecting {spelling}==([\w.!+]+)", log)
        return reinstall.release_spec(name, "".join(pinned[-1:]))
    return []


def _as_typed(url: str) -> str:
    """pip shortens a local URL, and hides even the user that every git host has for ssh."""
    return re.sub(r"^git\+file:/+", "git+file:///", url).replace("ssh://****@", "ssh://git@")
