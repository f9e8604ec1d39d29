"""The answer to each question that FrameworkOp.cmake asks."""

from __future__ import annotations

from collections.abc import Callable

from buildfix import frameworks
from buildfix.cmake import request as requests
from buildfix.cmake.checks import rejected_arguments
from buildfix.cmake.cuda_choices import CudaChoices
from buildfix.cmake.cuda_language import enable_at_include
from buildfix.cmake.environment import Environment
from buildfix.cmake.graph import FRAMEWORK_PREFIX
from buildfix.cmake.paths import require_usable_paths
from buildfix.cmake.request import Request
from buildfix.cmake.script import Script
from buildfix.model import Finding

Answer = Callable[[Request, Environment, Script], list[Finding]]


def start(request: Request, environment: Environment, script: Script) -> list[Finding]:
    context = request.fields
    require_usable_paths(
        [context["CMAKE_SOURCE_DIR"], context["CMAKE_BINARY_DIR"]], context["CMAKE_GENERATOR"]
    )
    script.set_global("_FRAMEWORK_OP_TARGET_PROPERTIES", requests.TARGET_PROPERTIES)
    script.set_global("_FRAMEWORK_OP_SOURCE_PROPERTIES", requests.SOURCE_PROPERTIES)
    script.set_global("_FRAMEWORK_OP_VARIABLES", requests.VARIABLES)
    # They stay empty until they are used, so no framework is imported for nothing.
    for name in frameworks.known():
        script.call("add_library", FRAMEWORK_PREFIX + name, "INTERFACE", "IMPORTED", "GLOBAL")
    enable_at_include(environment, script)
    return []


def select(request: Request, environment: Environment, script: Script) -> list[Finding]:
    selection = environment.select(request.fields["python"], request.fields["framework"])
    require_usable_paths(selection.facts.common.include_dirs, request.fields["CMAKE_GENERATOR"])
    script.call("message", "STATUS", f"Found {selection.facts} in {selection.interpreter}")
    prefix, with_cuda = request.fields["selection"], CudaChoices(environment).is_enabled(selection)
    script.set_global(f"{prefix}_SUFFIX", [selection.interpreter.module_suffix])
    script.set_global(f"{prefix}_WITH_CUDA", ["ON" if with_cuda else "OFF"])
    return []


def reject(request: Request, _environment: Environment, _script: Script) -> list[Finding]:
    raise rejected_arguments(request.fields)


def finish(request: Request, environment: Environment, script: Script) -> list[Finding]:
    from buildfix.cmake.finish import Finish

    return Finish(request, environment, script).run()


ANSWERS: dict[str, Answer] = {each.__name__: each for each in (start, select, reject, finish)}
