"""The answer to each question that FrameworkOp.cmake asks."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator

from buildfix import frameworks
from buildfix.cmake import request as requests
from buildfix.cmake.checks import check_op, rejected_arguments
from buildfix.cmake.compiling import CompileRules
from buildfix.cmake.environment import Environment
from buildfix.cmake.graph import FRAMEWORK_PREFIX, Graph
from buildfix.cmake.linking import LinkRules
from buildfix.cmake.paths import require_usable_paths
from buildfix.cmake.refresh import add_refresh_step
from buildfix.cmake.request import Request
from buildfix.cmake.roles import Roles
from buildfix.cmake.script import Script
from buildfix.model import Finding

PROTOCOL = "1"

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
    return []


def select(request: Request, environment: Environment, script: Script) -> list[Finding]:
    selection = environment.select(request.fields["python"], request.fields["framework"])
    require_usable_paths(selection.facts.common.include_dirs, request.fields["CMAKE_GENERATOR"])
    script.call("message", "STATUS", f"Found {selection.facts} in {selection.interpreter}")
    script.set_global(
        f"{request.fields['selection']}_SUFFIX", [selection.interpreter.module_suffix]
    )
    return []


def reject(request: Request, _environment: Environment, _script: Script) -> list[Finding]:
    raise rejected_arguments(request.fields)


def finish(request: Request, environment: Environment, script: Script) -> list[Finding]:
    graph = Graph(request)
    roles = Roles(graph, environment)
    findings = list(_compile_rules(graph, roles, request, script))

    hook = [sys.executable, "-m", "buildfix", "_cmake", PROTOCOL]
    LinkRules(graph, roles, script).apply(environment.state, [*hook, "link"])
    compiled = [t for t, role in roles.of.items() if t.is_compiled and (role.demands or role.abi)]
    if compiled:
        add_refresh_step(script, environment, compiled, [*hook, "refresh", str(environment.state)])
    return findings


def _compile_rules(
    graph: Graph, roles: Roles, request: Request, script: Script
) -> Iterator[Finding]:
    roots = [request.fields[name] for name in ("CMAKE_SOURCE_DIR", "CMAKE_BINARY_DIR")]
    rules = CompileRules(
        graph, script, [*roots, *filter(None, [request.fields["BUILDFIX_PROJECT_DIR"]])]
    )
    reported = set()
    for target, role in list(roles.of.items()):
        if not target.is_compiled:
            continue
        findings = [*(check_op(graph, role.own) if role.own else []), *rules.apply(target, role)]
        askers = (*role.demands, *role.abi.values())
        skipped = {code for each in askers for code in each.owner.arguments("SKIP_CHECKS")}
        for finding in findings:
            # One flag in CMAKE_CXX_FLAGS is one mistake, however many targets get it.
            if finding.code not in skipped and (finding.message, finding.fix) not in reported:
                reported.add((finding.message, finding.fix))
                yield finding


ANSWERS: dict[str, Answer] = {each.__name__: each for each in (start, select, reject, finish)}
