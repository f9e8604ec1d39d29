"""Spelling the plan as a target's compile properties."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping

from buildfix.cmake import user_flags
from buildfix.cmake.graph import Graph
from buildfix.cmake.request import Target
from buildfix.cmake.roles import Demand, Role
from buildfix.cmake.script import Script, when
from buildfix.diagnose.flags import UserFlag, abi_conflicts, standard_of, standard_too_high
from buildfix.model import Finding
from buildfix.plan import hide_paths

HOST_LANGUAGES = "$<COMPILE_LANGUAGE:C,CXX>"
NO_LIMIT = 99
UNDOES_PIC = re.compile(r"-f(no-)?(pie|PIE)|-fno-(pic|PIC)")


class CompileRules:
    def __init__(self, graph: Graph, script: Script, roots: Iterable[str]) -> None:
        self._graph, self._script, self._roots = graph, script, list(roots)
        self._overrides: dict[str, str] = {}

    def apply(self, target: Target, role: Role) -> Iterator[Finding]:
        flags = user_flags.target_flags(self._graph, target)
        abi = {macro: demand.plan.abi_macros[macro] for macro, demand in role.abi.items()}
        if abi:
            framework = str(next(iter(role.abi.values())).plan.facts)
            everywhere = [*flags, *user_flags.source_flags(self._graph, target)]
            yield from abi_conflicts(everywhere, abi, target.name, framework)
        self._script.append(target.name, "COMPILE_DEFINITIONS", definitions(abi))
        if role.is_helper:
            self._script.append(target.name, "INTERFACE_COMPILE_DEFINITIONS", definitions(abi))
        if role.demands:
            self._macros_and_includes(target, role)
            self._options(target, role, flags)
            yield from self._standard(target, role.demands, flags)

    def _macros_and_includes(self, target: Target, role: Role) -> None:
        # An op that another op links keeps its own macros, such as the stable ABI's.
        demands = [role.own] if role.own else role.demands
        macros = {name: value for each in demands for name, value in each.plan.macros.items()}
        fingerprints = dict.fromkeys(each.plan.facts.fingerprint for each in demands)
        if "BUILDFIX_FINGERPRINT" in macros:
            macros["BUILDFIX_FINGERPRINT"] = "_".join(fingerprints)
        macros |= role.own.plan.op_macros if role.own else {}
        self._script.append(target.name, "COMPILE_DEFINITIONS", definitions(macros))

        folders = _merged(each.plan.include_dirs for each in demands)
        if role.own:
            self._script.call(
                "target_include_directories", target.name, "SYSTEM", "PRIVATE", *folders
            )
        else:
            # Last in the search, so a helper that has its own protobuf or Eigen keeps it.
            options = [when(HOST_LANGUAGES, f"-idirafter{folder}") for folder in folders]
            self._script.append(target.name, "COMPILE_OPTIONS", options)

    def _options(self, target: Target, role: Role, flags: list[UserFlag]) -> None:
        options = _merged(each.plan.options for each in role.demands)
        if "-fPIC" in options:
            options.remove("-fPIC")
            if target["TYPE"] != "EXECUTABLE":
                self._script.set(target.name, "POSITION_INDEPENDENT_CODE", "ON")
                if any(UNDOES_PIC.fullmatch(flag.text) for flag in flags):
                    self._override(target, when(HOST_LANGUAGES, "-fPIC"))
        first = role.demands[0]
        if any(option.startswith("-fmacro-prefix-map") for option in options):
            # The last map that matches wins, and an environment can be inside the project.
            options = [*hide_paths(first.compiler, self._roots), *options]
        self._script.append(
            target.name, "COMPILE_OPTIONS", (when(HOST_LANGUAGES, o) for o in options)
        )

        languages = [
            each for each in ("C", "CXX") if not user_flags.sets_optimization(target, each)
        ]
        if languages and (role.own or role.is_helper):
            condition = f"$<AND:$<CONFIG:>,$<COMPILE_LANGUAGE:{','.join(languages)}>>"
            levels = [when(condition, level) for level in first.plan.optimization]
            self._script.call("target_compile_options", target.name, "BEFORE", "PRIVATE", *levels)

    def _standard(
        self, target: Target, demands: list[Demand], flags: list[UserFlag]
    ) -> Iterator[Finding]:
        lowest = max(demands, key=lambda each: each.plan.cxx_standard)
        highest = min(demands, key=lambda each: each.plan.max_cxx_standard or NO_LIMIT)
        minimum, maximum = lowest.plan.cxx_standard, highest.plan.max_cxx_standard or NO_LIMIT
        if not minimum:
            return
        if minimum > maximum:  # No standard suits both frameworks' headers, so it includes neither.
            maximum = NO_LIMIT
        by_flag = [flag for flag in flags if standard_of(flag.text)][-1:]
        asked = [(standard_of(flag.text) or 0, f"{flag.text} in {flag.origin}") for flag in by_flag]
        asked = asked or list(user_flags.requested_standards(self._graph, target))
        default = min(lowest.compiler.default_cxx_standard, maximum), "the compiler"
        standard, origin = max(
            *asked or [default], (minimum, f"{lowest}, which links {target.name},")
        )
        if standard > maximum:
            yield standard_too_high(standard, maximum, origin, str(highest.plan.facts))

        self._script.set(target.name, "CXX_STANDARD", standard)
        self._script.set(target.name, "CXX_STANDARD_REQUIRED", "ON")
        if not target["CXX_SCAN_FOR_MODULES"] and standard > max([0, *(each[0] for each in asked)]):
            # Raising the standard would otherwise start a search for C++ modules.
            self._script.set(target.name, "CXX_SCAN_FOR_MODULES", "OFF")
        for flag in by_flag:
            dialect = "gnu" if "gnu" in flag.text else "c"
            self._override(target, when("$<COMPILE_LANGUAGE:CXX>", f"-std={dialect}++{standard}"))

    def _override(self, target: Target, option: str) -> None:
        """Put an option after those that the target inherits, through the last library it links."""
        if option not in self._overrides:
            carrier = self._overrides[option] = f"FrameworkOp::_option{len(self._overrides)}"
            self._script.call("add_library", carrier, "INTERFACE", "IMPORTED", "GLOBAL")
            self._script.set(carrier, "INTERFACE_COMPILE_OPTIONS", f"SHELL:{option}")
        self._script.append(target.name, "LINK_LIBRARIES", [self._overrides[option]])


def definitions(macros: Mapping[str, str]) -> list[str]:
    return [f"{name}={value}" for name, value in macros.items()]


def _merged(lists: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(each for values in lists for each in values))
