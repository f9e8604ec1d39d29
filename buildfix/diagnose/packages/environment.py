"""Checking every compiled op in an environment, without running any."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from buildfix.core.cuda_model import DRIVER_LIBRARIES
from buildfix.core.errors import BuildfixError, nearest, usage_error
from buildfix.core.iterables import unique
from buildfix.core.model import Facts, Finding
from buildfix.diagnose.catalogue import usual_fix
from buildfix.diagnose.check.library import check_library
from buildfix.diagnose.check.modules import init_functions
from buildfix.diagnose.installed import InstalledFrameworks
from buildfix.diagnose.packages import reinstall
from buildfix.diagnose.packages.ops import Op, is_framework, ops_in, readable_libraries, variant_of
from buildfix.diagnose.process import PythonProcess
from buildfix.resolve.framework import not_installed
from buildfix.system.binary.identify import open_library
from buildfix.system.binary.library import SharedLibrary, shared_library
from buildfix.system.installed_packages import Package, installed_packages, normalised

NOT_FOUND = "library-not-found"


@dataclass
class CheckedPackage:
    package: Package
    facts: Facts | None = None
    working: list[Path] = field(default_factory=list)
    unused: dict[Path, str] = field(default_factory=dict)
    """The ops that cannot load here although the package is sound, each with what it needs."""
    broken: list[Path] = field(default_factory=list)
    finding: Finding | None = None
    command: str | None = None
    """The command that mends the package, if there is one."""


class EnvironmentChecker:
    def __init__(self, installed: InstalledFrameworks) -> None:
        self._installed, self._interpreter = installed, installed.interpreter
        self._packages = installed_packages(self._interpreter.search_path)

    def check(self, names: Sequence[str]) -> list[CheckedPackage]:
        """The named packages, or else every package that has an op."""
        chosen = [package for name in names for package in self._named(name)]
        packages = unique(chosen, key=lambda each: each.records) or self._packages
        checked = (self._check(each) for each in sorted(packages, key=lambda p: normalised(p.name)))
        return [each for each in checked if names or each.working or each.unused or each.broken]

    def _named(self, name: str) -> list[Package]:
        """By pip's name for it, or else by the name under which it is imported."""
        found = [each for each in self._packages if normalised(each.name) == normalised(name)]
        if found := found or [each for each in self._packages if name in each.import_names]:
            return found
        similar = nearest(name, (each.name for each in self._packages))
        raise usage_error(
            f"{self._interpreter.executable} has no package {name}.",
            f"Did you mean {similar}?" if similar else "Name the right Python with --python.",
        )

    def _check(self, package: Package) -> CheckedPackage:
        result = CheckedPackage(package)
        if is_framework(package, self._interpreter.packages):
            return result
        chosen = self._installed.chosen
        ops = [op for op in ops_in(package) if chosen in (None, op.framework)]
        problems = {op: self._problem(op, package) for op in ops}
        result.working = [op.library.path for op, problem in problems.items() if not problem]
        working_variants = set(map(variant_of, result.working))
        failures = self._damaged(package)
        for op, problem in problems.items():
            path, process = op.library.path, self._installed.process(op.framework)
            result.facts = result.facts or (process.facts if process else None)
            if not problem or variant_of(path) in working_variants:
                continue
            if need := self._optional_need(op, package, bool(result.working)):
                result.unused[path] = need
            else:
                failures[path] = problem
        if failures:
            result.broken = list(failures)
            # A leftover build for another Python fails too, but is not the one that is imported.
            cause = failures[min(failures, key=self._is_for_other_python)]
            python = self._installed.named_python
            result.finding, result.command = reinstall.advice(cause, package, result.facts, python)
        return result

    def _is_for_other_python(self, path: Path) -> bool:
        return ".cpython-" in path.name and not path.name.endswith(self._interpreter.module_suffix)

    def _damaged(self, package: Package) -> dict[Path, Finding]:
        """A file that cannot be read shows no framework, so its package's requirements must."""
        failures = {}
        modules = [x for x in package.libraries if x.name.endswith(self._interpreter.module_suffix)]
        installed = self._interpreter.packages
        if modules and any(reinstall.framework_requirements(package, each) for each in installed):
            for path in modules:
                try:
                    shared_library(path) or open_library(path)
                except BuildfixError as error:
                    failures[path] = error.findings[0]
                except FileNotFoundError:
                    code, message = "extension-not-built", f"{path} was installed, but is gone."
                    failures[path] = Finding(code, message, usual_fix(code))
        return failures

    def _problem(self, op: Op, package: Package) -> Finding | None:
        if not (process := self._installed.process(op.framework)):
            return not_installed(self._interpreter, op.framework)
        try:
            preloading = self._with_preloaded(op, package, process)
            findings = check_library(op.library, preloading, op.framework)
        except BuildfixError as error:
            findings = list(error.findings)
        if errors := [each for each in findings if each.is_error]:
            # An op for another release or for CUDA also misses libraries, so the mismatch is first.
            mismatches = (each for each in errors if each.code.endswith("version-mismatch"))
            first = next(mismatches, errors[0]) if errors[0].code == NOT_FOUND else errors[0]
            return _needs_cuda_build(op, first, process) or first
        # The tag in a file's name matters only to Python's import, which needs an init function.
        if self._is_for_other_python(op.library.path) and init_functions(op.library):
            message = f"{op.library.name} was built for another Python."
            return Finding("python-version-mismatch", message, usual_fix("python-version-mismatch"))
        return None

    def _with_preloaded(self, op: Op, package: Package, process: PythonProcess) -> PythonProcess:
        """The process after the package's Python code has loaded what the op cannot find itself.

        Such code is not run here, so each library that it could load is taken to be loaded.
        """
        if not process.facts:
            return process
        facts, preloading = process.facts, process
        loaded: list[str] = []
        while found := [
            str(path)
            for name in preloading.dependencies(op.library).not_found
            if (path := self._libraries_by_name.get(name)) and str(path) not in loaded
        ]:
            loaded += found
            facts = replace(process.facts, loaded_libraries=[*facts.loaded_libraries, *found])
            preloading = replace(process, facts=facts)
        siblings = [each for each in readable_libraries(package) if _can_serve(each, op.library)]
        if not siblings:
            return preloading
        visible = [*facts.global_libraries, *(str(each.path) for each in siblings)]
        return replace(process, facts=replace(facts, global_libraries=visible))

    def _optional_need(self, op: Op, package: Package, has_working_op: bool) -> str | None:
        """What the op lacks, if the package is still sound without it."""
        if not (process := self._installed.process(op.framework)):
            is_required = reinstall.framework_requirements(package, op.framework)
            return None if is_required and not has_working_op else op.framework
        try:
            lacking = self._with_preloaded(op, package, process).dependencies(op.library).not_found
        except BuildfixError:
            return None
        if lacking and all(name in DRIVER_LIBRARIES for name in lacking):
            return "the NVIDIA driver"
        return next(iter(lacking), None) if has_working_op else None

    @cached_property
    def _libraries_by_name(self) -> dict[str, Path]:
        return {path.name: path for package in self._packages for path in package.libraries}


def _can_serve(sibling: SharedLibrary, op: SharedLibrary) -> bool:
    """Another build of the same op is never loaded beside it."""
    return variant_of(sibling.path) != variant_of(op.path)


def _needs_cuda_build(op: Op, error: Finding, process: PythonProcess) -> Finding | None:
    """An op can count on the CUDA runtime that is inside a CUDA build of the framework."""
    is_undefined = error.code in ("missing-library", "missing-definition")
    uses_cuda = is_undefined and any(x.symbol.startswith("__cuda") for x in op.library.needs)
    if not (uses_cuda and process.facts) or process.facts.cuda:
        return None
    message = f"{op.library.name} is built for CUDA, but {process.facts} is a CPU build."
    return Finding(
        "cuda-version-mismatch", message, usual_fix("cuda-version-mismatch"), error.evidence
    )
