"""`buildfix flags`."""

from __future__ import annotations

from pathlib import Path

import click

from buildfix.cli import shared
from buildfix.cli.terminal import TerminalProgress
from buildfix.errors import BuildfixError
from buildfix.generate.cmake import remembered_python
from buildfix.generate.command_line import compile_flags, for_shell, link_flags
from buildfix.model import OpKind
from buildfix.plan import make_plan
from buildfix.probe.compiler import default_compiler, probe_compiler
from buildfix.probe.framework import choose_framework, framework_facts
from buildfix.probe.interpreter import Choice, choose_interpreter
from buildfix.settings import load_settings


@click.command(short_help="Print the flags for a Makefile or a compiler line.")
@click.option("--cflags", is_flag=True, help="Print the compiler's flags.")
@click.option("--libs", is_flag=True, help="Print the linker's flags; put them after the sources.")
@shared.python_option
@shared.framework_option
@click.option("--name", help="The op's name, for TORCH_EXTENSION_NAME and its kin.")
@click.option("--python-module", is_flag=True, help="For a pybind11 module.")
@shared.stable_abi_option
@shared.json_option
def flags(
    cflags: bool,
    libs: bool,
    python: str | None,
    framework: str | None,
    name: str | None,
    python_module: bool,
    stable_abi: str | None,
    as_json: bool,
) -> None:
    """Print the flags that an op needs with the compiler in CXX. With neither option, print both.

    \b
    Examples:
      c++ -shared axpy.cpp -o axpy.so $(buildfix flags --cflags --libs)
      buildfix flags --python ~/envs/tf --json
    """
    with shared.reporting(as_json) as report:
        settings = load_settings(Path.cwd())
        explicit = Choice(python, "from --python") if python else None
        interpreter = choose_interpreter(settings, explicit, remembered_python(Path("cmake")))
        chosen = choose_framework(interpreter, framework, settings)
        with TerminalProgress() as progress:
            facts = framework_facts(interpreter, chosen, settings, progress.status)
            progress.note(f"Flags for {facts} in {interpreter}")
        compiler = probe_compiler(default_compiler(), facts)
        plan = make_plan(facts, interpreter, compiler, OpKind(name, python_module, stable_abi))
        if any(finding.is_error for finding in plan.findings):
            raise BuildfixError(*plan.findings)

        report.findings += plan.findings
        report.result = {
            "framework": facts.name,
            "version": facts.version,
            "python": interpreter.executable,
            "module_suffix": interpreter.module_suffix,
            "cflags": compile_flags(plan),
            "libs": link_flags(plan),
        }
        parts = ["cflags", "libs"] if cflags == libs else ["cflags" if cflags else "libs"]
        if not as_json:
            click.echo(for_shell(word for part in parts for word in report.result[part]))
