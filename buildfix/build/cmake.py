"""Configure, compile and load-test a CMake project."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import IO

from buildfix.build.configure import plan_configuration, record_configuration
from buildfix.build.failures import build_failure, configure_failure
from buildfix.build.load_test import BuiltOp, LinkedOp, load_test_all
from buildfix.build.lock import locked
from buildfix.build.options import Options
from buildfix.build.project import Project
from buildfix.build.tools import CMAKE, Outcome, Progress, read_cache, run_cmake
from buildfix.cmake.environment import INTERPRETER_MEMORY
from buildfix.cmake.manifest import DEPENDENCIES_FILE, built_ops, op_folder
from buildfix.errors import BuildfixError, usage_error
from buildfix.files import write_if_changed
from buildfix.generate.cmake import generated_folder, remembered_python
from buildfix.model import Finding, Interpreter
from buildfix.probe.interpreter import Choice, choose_interpreter


class CMakeBuild:
    def __init__(self, project: Project, options: Options, progress: Progress) -> None:
        self.findings: list[Finding] = []
        """Warnings so far. An error is raised."""
        self._project, self._options, self._progress = project, options, progress
        self._lock: IO[bytes] | None = None

    def run(self) -> list[BuiltOp]:
        project = self._project
        self._require_own_folder()
        python = self._choose_python()
        with locked(project.build_dir, self._progress.status) as lock:
            ops, warnings = load_test_all(
                self.compile(lock, python), project.settings, self._progress
            )
        self.findings += warnings
        return ops

    def compile(self, lock: IO[bytes], python: Interpreter) -> list[LinkedOp]:
        project, self._lock = self._project, lock
        if project.cmake_lists:
            write_if_changed(project.source_dir / "CMakeLists.txt", project.cmake_lists)
        try:
            self._configure_and_compile(python)
        except BuildfixError as error:
            if not any(finding.code == "compiler-changed" for finding in error.findings):
                raise
            self._configure_and_compile(python, compiler_changed=True)
        return self._linked()

    def _require_own_folder(self) -> None:
        project = self._project
        home = read_cache(project.build_dir).get("CMAKE_HOME_DIRECTORY")
        if project.build_dir == project.folder or project.build_dir.is_file():
            raise usage_error(
                f"{project.build_dir} cannot be the build folder.",
                "Give a new one with --build-dir.",
            )
        if (
            home
            and Path(home).resolve() != project.source_dir.resolve()
            and not self._options.fresh
        ):
            raise usage_error(
                f"{project.build_dir} is the build folder of {home}.",
                "Give another with --build-dir, or take it over with --fresh.",
            )

    def _choose_python(self) -> Interpreter:
        given = self._options.python or self._options.definitions.get("Python_EXECUTABLE")
        interpreter = choose_interpreter(
            self._project.settings,
            Choice(given, "from --python") if given else None,
            remembered_python(generated_folder(self._project.folder)),
            self._project.state / INTERPRETER_MEMORY,
        )
        self._progress.note(f"Using {interpreter}")
        return interpreter

    def _configure_and_compile(self, python: Interpreter, compiler_changed: bool = False) -> None:
        self._configure(python, compiler_changed)
        jobs = self._options.job_limit(self._project.settings) or len(os.sched_getaffinity(0))
        self._progress.status("Compiling", 0)
        outcome = self._run(self._build_command(jobs), is_configure=False)
        if not outcome.succeeded:
            raise build_failure(outcome, self._project, python)

    def _build_command(self, jobs: int) -> list[str]:
        folder, verbose = str(self._project.build_dir), ["--verbose"] * self._options.verbose
        cache = read_cache(self._project.build_dir)
        if cache["CMAKE_GENERATOR"] == "Ninja":
            return [cache["CMAKE_MAKE_PROGRAM"], "-C", folder, f"-j{jobs}", *verbose]
        config = ["--config", self._build_type()] if self._build_type() else []
        return [CMAKE, "--build", folder, "--parallel", str(jobs), *config, *verbose]

    def _configure(self, python: Interpreter, compiler_changed: bool) -> None:
        project, options = self._project, self._options
        configuration = plan_configuration(
            project, python.executable, options.definitions, options.fresh, compiler_changed
        )
        if not configuration.is_needed:
            return
        if configuration.compiler_changed:
            self._progress.note("The compiler has changed; starting afresh with the same options")
        record_configuration(project, configuration, succeeded=False)
        self._progress.status("Configuring")
        outcome = self._run([CMAKE, *configuration.arguments], is_configure=True)
        if not outcome.succeeded:
            raise configure_failure(outcome, project, python)
        record_configuration(project, configuration, succeeded=True)

    def _build_type(self) -> str:
        cache = read_cache(self._project.build_dir)
        several = cache.get("CMAKE_CONFIGURATION_TYPES", "").split(";")
        usual = "Release" if "Release" in several else several[0]
        return cache.get("CMAKE_BUILD_TYPE") or usual

    def _linked(self) -> list[LinkedOp]:
        ops = []
        for manifest, library in built_ops(self._project.state, self._build_type()):
            folder = op_folder(self._project.state, manifest.name)
            dependencies = json.loads((folder / DEPENDENCIES_FILE).read_bytes())
            ops.append(
                LinkedOp(
                    manifest, library, dependencies, folder / "load.json", self._project.build_dir
                )
            )
        return ops

    def _run(self, command: list[str], is_configure: bool) -> Outcome:
        outcome = run_cmake(command, self._progress, self._options.verbose, self._lock)
        self.findings += [finding for finding in outcome.findings if not finding.is_error]
        # Where configuring stopped at a finding, CMake's words only repeat it.
        repeats = is_configure and any(each.is_error for each in outcome.findings)
        if not self._options.verbose and not repeats:
            for line in outcome.lines:
                self._progress.output(line)
        return outcome
