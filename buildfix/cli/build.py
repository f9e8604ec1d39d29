"""`buildfix build`."""

from __future__ import annotations

import os
import re
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from buildfix import frameworks
from buildfix.cli import shared
from buildfix.cli.terminal import TerminalProgress, short_path, show_registrations
from buildfix.errors import usage_error
from buildfix.model import OpKind

if TYPE_CHECKING:
    from buildfix.build.bazel import BazelBuild
    from buildfix.build.cmake import CMakeBuild
    from buildfix.build.load_test import BuiltOp
    from buildfix.build.options import Options


@click.command(short_help="Configure, compile, check and load-test an op.")
@click.argument("paths", metavar="[DIR | SOURCE...]", nargs=-1, type=click.Path(path_type=Path))
@shared.python_option
@shared.framework_option
@click.option("--build-dir", type=click.Path(path_type=Path), help="Default: build, in DIR.")
@click.option("--bazel", is_flag=True, help="Use Bazel, although there is a CMakeLists.txt.")
@click.option("--name", help="For bare sources, the op's name. Default: the first file's.")
@shared.stable_abi_option
@click.option("--cuda/--no-cuda", default=None, help="Force CUDA_SOURCES in or out.")
@shared.cuda_home_option
@click.option(
    "-D", "definitions", multiple=True, metavar="NAME=VALUE", help="Set a CMake variable."
)
@click.option("-j", "--jobs", type=click.IntRange(min=1), help="How many compilers run at once.")
@click.option("--fresh", is_flag=True, help="Configure from scratch.")
@click.option("-v", "--verbose", is_flag=True, help="Show every command.")
@shared.json_option
def build(
    paths: tuple[Path, ...],
    python: str | None,
    framework: str | None,
    build_dir: Path | None,
    bazel: bool,
    name: str | None,
    stable_abi: str | None,
    cuda: bool | None,
    cuda_home: str | None,
    definitions: tuple[str, ...],
    jobs: int | None,
    fresh: bool,
    verbose: bool,
    as_json: bool,
) -> None:
    """Build a CMake or Bazel project, or bare sources. Then load each op, and list what it adds.

    \b
    Examples:
      buildfix build
      buildfix build axpy.cpp --python ~/envs/torch
      buildfix build my_project -D CMAKE_BUILD_TYPE=Debug
    """
    with shared.reporting(as_json) as report:
        from buildfix.build.options import Options

        kind = OpKind(name=name, stable_abi=stable_abi)
        variables = dict(map(_definition, definitions))
        if framework:
            variables["BUILDFIX_FRAMEWORK"] = frameworks.by_name(framework).name
        if cuda is not None:
            variables["FRAMEWORK_OP_WITH_CUDA"] = "ON" if cuda else "OFF"
        if cuda_home:
            variables["BUILDFIX_CUDA_HOME"] = os.path.abspath(os.path.expanduser(cuda_home))
        options = Options(python, variables, jobs, fresh, verbose)
        with TerminalProgress() as progress:
            run = _choose_build(paths, build_dir, kind, bazel, options, progress)
            report.findings = run.findings
            ops = run.run()
        report.result["ops"] = [asdict(op) for op in ops]
        for op in [] if as_json else ops:
            _show(op)


def _choose_build(
    paths: tuple[Path, ...],
    build_dir: Path | None,
    kind: OpKind,
    wants_bazel: bool,
    options: Options,
    progress: TerminalProgress,
) -> BazelBuild | CMakeBuild:
    from buildfix.build.bazel import BazelBuild, bazel_folder
    from buildfix.build.cmake import CMakeBuild
    from buildfix.build.project import find_project

    if folder := bazel_folder(paths, kind, wants_bazel):
        return BazelBuild(folder, build_dir, options, progress)
    return CMakeBuild(find_project(paths, build_dir, kind), options, progress)


def _definition(text: str) -> tuple[str, str]:
    match = re.fullmatch(r"([\w.+-]+)(?::[A-Z]+)?=(.*)", text, re.DOTALL)
    if not match:
        raise usage_error(f"-D {text} is not a definition.", "Write it as -D NAME=VALUE.")
    return match[1], match[2]


def _show(op: BuiltOp) -> None:
    built = click.style("Built", fg="green", bold=True)
    tested = f"load test skipped: {op.load_test_skipped}" if op.load_test_skipped else "it loads"
    listed = " and registers:" if op.registrations else "."
    click.echo(f"{built} {short_path(op.path)} for {op.framework} {op.version}; {tested}{listed}")
    show_registrations(op.registrations)
