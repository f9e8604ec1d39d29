"""The command that builds an installed package again, and the causes that it mends."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace

from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import InvalidVersion, Version

from buildfix import frameworks
from buildfix.core.model import Facts, Finding
from buildfix.system.installed_packages import Package, normalised, path_of_url

NAME = r"[A-Za-z0-9](?:[\w.-]{0,98}[A-Za-z0-9])?"
MENDED_BY_REBUILDING = {
    *("framework-version-mismatch", "python-version-mismatch", "library-version-mismatch"),
    *("cxx11-abi-mismatch", "cxx-standard-mismatch", "pybind11-abi-mismatch", "ndebug-mismatch"),
    *("cuda-version-mismatch", "cuda-arch-mismatch", "runtime-too-old", "extension-not-built"),
    *("symbol-not-exported", "unreadable-binary"),
}
WITHOUT_SOURCES = {
    *("torchvision", "torchaudio", "torchtext", "torchcodec", "torchao"),
    *("fbgemm-gpu", "fbgemm-gpu-cpu", "tensorflow-text", "tensorflow-addons", "tensorflow-io"),
}
"""Popular packages that publish only wheels, so that `buildfix install` cannot fetch them."""
WITHOUT_OPS = {"mmcv-lite": "mmcv"}
"""Maps a package that leaves out the ops on purpose to the one that has them."""
OLD_DRIVER = re.compile(r"(?:NVIDIA|the|machine's) driver ")


def install_command(spec: Sequence[str], python: str | None = None) -> str:
    return shlex.join(["buildfix", "install", *spec, *(["--python", python] if python else [])])


def release_spec(name: str, version: str = "") -> list[str]:
    """Empty for a name that pip would take for an option, a path or a URL."""
    if not re.fullmatch(NAME, name, re.A):
        return []
    try:
        # A local label, such as +cu121, names a build. The sources have none.
        return [f"{name}=={Version(version).public}"]
    except InvalidVersion:
        return [name]


def url_spec(url: str) -> list[str]:
    """A URL without its password, which must not end up in a bug report."""
    is_url = re.match(r"[a-z][a-z+]*://", url)
    return [re.sub(r"(?<=://)(?!git@)[^/]*@", "", url, count=1)] if is_url else []


def source_spec(package: Package) -> list[str]:
    """What to give to `buildfix install` to build the same sources again."""
    if package.checkout:
        return ["-e", str(package.checkout)]
    origin = package.origin
    url, repository = origin.get("url", ""), origin.get("vcs_info")
    part = f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
    if isinstance(repository, dict):
        commit = f"@{repository['commit_id']}" if repository.get("commit_id") else ""
        return url_spec(f"{repository.get('vcs', 'git')}+{url}{commit}{part}")
    if url and not url.endswith(".whl"):
        if not (path := path_of_url(url)):
            return url_spec(url + part)
        # conda's packages name the folder in which they were built, on another machine.
        if path.exists():
            return [str(path)]
    return release_spec(package.name, package.version)


def unmet_requirement(package: Package, facts: Facts) -> Requirement | None:
    """The package's requirement of the framework, if the installed release does not meet it."""
    for requirement in framework_requirements(package, facts.name):
        try:
            if not requirement.specifier.contains(facts.version, prereleases=True):
                return requirement
        except InvalidVersion:
            return None
    return None


def framework_requirements(package: Package, framework: str) -> list[Requirement]:
    """Those that hold without any extra."""
    names = "|".join([framework, *frameworks.by_name(framework).aliases])
    start = re.compile(rf"(?i)(?:{names})(?:[-_][cg]pu|lib)?(?![\w.-])")
    found = []
    for text in filter(start.match, package.requirements):
        try:
            requirement = Requirement(text)
            if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
                found.append(requirement)
        except (InvalidRequirement, ValueError):
            continue
    return found


def is_mended_by_rebuilding(finding: Finding) -> bool:
    """A driver that is too old stays so."""
    is_of_driver = finding.code == "cuda-version-mismatch" and OLD_DRIVER.search(finding.message)
    return finding.code in MENDED_BY_REBUILDING and not is_of_driver


def advice(
    finding: Finding, package: Package, facts: Facts | None, python: str | None = None
) -> tuple[Finding, str | None]:
    """The finding as the package's user should read it, and the command that mends the package.

    `python` is the interpreter to name, if the reader had to name it too.
    """
    if not is_mended_by_rebuilding(finding):
        command = None
    elif normalised(package.name) in WITHOUT_SOURCES and _is_from_index(package):
        finding, command = _other_wheel(finding, package, facts, python)
    elif with_ops := WITHOUT_OPS.get(normalised(package.name)):
        install = install_command(release_spec(with_ops, package.version), python)
        command = f"{_pip(python, 'uninstall', '-y', package.name)} && {install}"
    else:
        command = _rebuild_command(package, facts, python)
    return for_installer(finding, f"{package.name} {package.version}", command), command


def _is_from_index(package: Package) -> bool:
    return source_spec(package) == release_spec(package.name, package.version)


def _other_wheel(
    finding: Finding, package: Package, facts: Facts | None, python: str | None
) -> tuple[Finding, str | None]:
    evidence = [*finding.evidence, "its authors publish no sources to rebuild it from"]
    otherwise = "go back to the framework that it was built for"
    # The usual index has only the wheels for CUDA.
    if facts and facts.version.endswith("+cpu"):
        fix = (
            f"Install the {package.name} for {facts} from the index that {facts.name} came from. "
            f"If there is none, {otherwise}."
        )
        return replace(finding, evidence=evidence, fix=fix), None
    evidence.append(f"if pip finds no later release, {otherwise}")
    return replace(finding, evidence=evidence), _upgrade_command(package, facts, python)


def _rebuild_command(package: Package, facts: Facts | None, python: str | None) -> str | None:
    spec = source_spec(package)
    if not (spec and facts and unmet_requirement(package, facts)):
        return install_command(spec, python) if spec else None
    if package.checkout or "vcs_info" in package.origin or not release_spec(package.name):
        return install_command([*spec, "--no-deps"], python)
    return _upgrade_command(package, facts, python)


def _upgrade_command(package: Package, facts: Facts | None, python: str | None) -> str:
    """For a package with a release for each of the framework's. pip finds the one that fits."""
    pinned = []
    if facts and (required := framework_requirements(package, facts.name)):
        requirement = unmet_requirement(package, facts) or required[0]
        pinned = release_spec(requirement.name, facts.version)
    return _pip(python, "install", "-U", package.name, *pinned)


def _pip(python: str | None, *arguments: str) -> str:
    return shlex.join([python or "python", "-m", "pip", *arguments])


def for_installer(finding: Finding, package: str, command: str | None) -> Finding:
    """The finding for someone who will change none of the package's files."""
    evidence = [*finding.evidence, f"the package is {package}"]
    return replace(finding, evidence=evidence, fix=f"Run: {command}" if command else finding.fix)
