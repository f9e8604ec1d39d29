"""The end of the configure, when every target is known."""

from __future__ import annotations

from collections.abc import Iterator

from buildfix.cmake import cuda_language
from buildfix.cmake.checks import check_op
from buildfix.cmake.compiling import CompileRules
from buildfix.cmake.cuda_choices import CudaChoices
from buildfix.cmake.cuda_language import Need
from buildfix.cmake.cuda_ops import CudaOps, cuda_sources
from buildfix.cmake.cuda_rules import CudaRules
from buildfix.cmake.environment import Environment
from buildfix.cmake.graph import Graph
from buildfix.cmake.linking import LinkRules
from buildfix.cmake.refresh import add_refresh_step
from buildfix.cmake.request import BUILDFIX_COMMAND, PROTOCOL, Request, is_on
from buildfix.cmake.roles import Demand, Roles
from buildfix.cmake.script import Script
from buildfix.errors import usage_error
from buildfix.model import Finding

HOOK = (*BUILDFIX_COMMAND, "_cmake", PROTOCOL)


class Finish:
    def __init__(self, request: Request, environment: Environment, script: Script) -> None:
        self._environment, self._script = environment, script
        self._given = cuda_language.given_at_include(environment)
        self._graph = Graph(request)

        choices = CudaChoices(environment)
        enabled = [
            each for each in request.directories if is_on(each["CMAKE_CUDA_COMPILER_LOADED"])
        ]
        self._project_enabled_cuda = bool(enabled) and not self._given.compiler
        if self._project_enabled_cuda:
            choices.adopt(enabled[0]["CMAKE_CUDA_COMPILER"])
        self._cuda = CudaOps(self._graph, choices, environment.context)
        self._roles = Roles(self._graph, environment, self._cuda)

    def run(self) -> list[Finding]:
        graph, roles, script, environment = (
            self._graph,
            self._roles,
            self._script,
            self._environment,
        )
        roots = ("CMAKE_SOURCE_DIR", "CMAKE_BINARY_DIR", "BUILDFIX_PROJECT_DIR")
        rules = CompileRules(graph, script, filter(None, map(environment.context.get, roots)))
        findings = list(self._compile_rules(rules))
        link_rules = LinkRules(graph, roles, script)
        link_rules.apply(environment.state, [*HOOK, "link"])

        cuda_ops = [op for op in roles.ops if op.plan.cuda]
        is_final = self._include_guessed_right()
        if not is_final:
            script.call("message", "STATUS", "CUDA is set up when the build starts")
        if cuda_ops:
            cuda_rules = CudaRules(graph, roles, self._cuda, rules, script)
            cuda_rules.define_libraries(environment.settings)
            self._cuda.choices.keep()
            if is_final:
                findings += self._unskipped(
                    [*self._cuda.choices.findings, *cuda_rules.apply(link_rules.absorbed)], cuda_ops
                )
                for note in dict.fromkeys(self._cuda.notes):
                    script.call("message", "STATUS", note)

        compiled = [
            t for t, role in roles.of.items() if t.is_compiled and (role.demands or role.abi)
        ]
        if compiled:
            command = [*HOOK, "refresh", str(environment.state)]
            uses_cuda = [
                (op.owner.argument("PYTHON"), op.owner.argument("FRAMEWORK")) for op in cuda_ops
            ]
            add_refresh_step(script, environment, compiled, command, uses_cuda[:1], is_final)
        # One flag in CMAKE_CXX_FLAGS is one mistake, however many targets get it.
        return list({(each.message, each.fix): each for each in reversed(findings)}.values())[::-1]

    def _compile_rules(self, rules: CompileRules) -> Iterator[Finding]:
        for target, role in list(self._roles.of.items()):
            if target.is_compiled:
                found = [
                    *(check_op(self._graph, role.own) if role.own else []),
                    *rules.apply(target, role),
                ]
                yield from self._unskipped(found, [*role.demands, *role.abi.values()])

    @staticmethod
    def _unskipped(findings: list[Finding], ops: list[Demand]) -> list[Finding]:
        skipped = {code for op in ops for code in op.owner.arguments("SKIP_CHECKS")}
        return [finding for finding in findings if finding.code not in skipped]

    def _include_guessed_right(self) -> bool:
        """Whether include(FrameworkOp) enabled the right CUDA, and told the project the truth."""
        graph, given = self._graph, self._given
        with_sources = [
            (op, part)
            for op in self._roles.ops
            for part in graph.below(op.owner)
            if part.is_compiled and cuda_sources(graph, part)
        ]
        decisive = [op for op, _ in with_sources] or self._roles.ops * (given.with_cuda is not None)
        if not decisive:
            return not cuda_language.note_need(self._environment, None)

        op = decisive[0]
        wrong = given.with_cuda not in (None, self._cuda.choices.is_enabled(op.selection))
        if op.plan.cuda and with_sources and not self._project_enabled_cuda:
            wrong |= given.compiler != cuda_language.compiler_identity(op.plan.cuda.setup)
        python = op.owner.argument("PYTHON")
        python = "" if python == self._environment.context["Python_EXECUTABLE"] else python
        need = Need(python, op.owner.argument("FRAMEWORK"), bool(with_sources))
        if cuda_language.note_need(self._environment, need) and wrong:
            return False

        for op, part in with_sources:
            for target in (part, op.owner):
                if not is_on(target.directory["CMAKE_CUDA_COMPILER_LOADED"]):
                    raise usage_error(
                        f"{target.name} has CUDA code, but its directory has no CUDA language.",
                        "Put include(FrameworkOp) into the top CMakeLists.txt, outside any "
                        "function and before add_subdirectory.",
                    )
        return True
