"""`buildfix gen`."""

from __future__ import annotations

import os
from pathlib import Path

import click

from buildfix import frameworks
from buildfix.cli import shared
from buildfix.cli.terminal import short_path
from buildfix.errors import printable, usage_error
from buildfix.generate.cmake import generate_cmake
from buildfix.probe.framework import choose_framework
from buildfix.probe.interpreter import Choice, survey
from buildfix.settings import load_settings

NEXT_STEPS = """
Commit them, and add this to CMakeLists.txt, after project():

  list(APPEND CMAKE_MODULE_PATH "${{CMAKE_CURRENT_SOURCE_DIR}}/{folder}")
  include(FrameworkOp)
  add_framework_op(my_op {framework}SOURCES my_op.cpp)"""


@click.group()
def gen() -> None:
    """Write build files into an op's repository."""


@gen.command(short_help="Write the modules behind include(FrameworkOp).")
@click.argument(
    "project", metavar="[DIR]", default=".", type=click.Path(path_type=Path), required=False
)
@shared.python_option
@shared.framework_option
@click.option("-o", "--output", type=click.Path(path_type=Path), help="Default: cmake, in DIR.")
@shared.json_option
def cmake(
    project: Path, python: str | None, framework: str | None, output: Path | None, as_json: bool
) -> None:
    """Write the CMake modules behind include(FrameworkOp).

    They are the same on every machine; commit them. --python is remembered in a git-ignored file.

    \b
    Examples:
      buildfix gen cmake
      buildfix gen cmake --python ~/envs/torch
    """
    with shared.reporting(as_json) as report:
        if not project.is_dir():
            raise usage_error(f"{project} is not a folder.", "Name the folder of the op's project.")
        settings = load_settings(project.absolute())
        interpreter = survey(Choice(python, "from --python")) if python else None
        if framework:
            framework = frameworks.by_name(framework).name
        if interpreter and (framework or not interpreter.packages):
            choose_framework(interpreter, framework, settings)

        folder = output or project / "cmake"
        written = generate_cmake(folder, interpreter.executable if interpreter else None)
        report.result["written"] = [str(path) for path in written]
        if as_json:
            return
        for path in written:
            click.echo(f"Wrote {short_path(path)}")
        if not written:
            click.echo(f"{short_path(folder)} is up to date.")
        if interpreter:
            click.echo(printable(f"Builds on this machine will use {interpreter}."))
        if written and not _includes_modules(project):
            relative = printable(os.path.relpath(folder, project))
            chosen = f"FRAMEWORK {framework} " if framework else ""
            click.echo(NEXT_STEPS.format(folder=relative, framework=chosen))


def _includes_modules(project: Path) -> bool:
    cmake_lists = project / "CMakeLists.txt"
    return cmake_lists.is_file() and b"FrameworkOp" in cmake_lists.read_bytes()
