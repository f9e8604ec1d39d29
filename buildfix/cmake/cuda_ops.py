"""What CUDA each op has: its sources, its architectures, its libraries."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from buildfix.cmake import user_flags
from buildfix.cmake.cuda_choices import CudaChoices
from buildfix.cmake.environment import Selection
from buildfix.cmake.graph import Graph
from buildfix.cmake.request import Fields, Target
from buildfix.cuda_model import Architecture, ArchitectureList, CudaSetup
from buildfix.plan.architectures import choose_architectures, limited_to, require_known
from buildfix.plan.cuda import CudaKind

LIBRARY_PREFIX = "CUDA::"
SETS_ARCHITECTURES = re.compile(r"--?(arch|gencode|gpu-architecture|generate-code)\b")


def cuda_sources(graph: Graph, target: Target) -> list[str]:
    folder = target.directory["directory"]
    paths = (os.path.normpath(os.path.join(folder, s)) for s in graph.values(target, "SOURCES"))
    return [
        path
        for path in paths
        if (target[f"source:LANGUAGE:{path}"] == "CUDA" or path.endswith(".cu.cc"))
        or (path.endswith(".cu") and target[f"source:LANGUAGE:{path}"] in ("", "CUDA"))
    ]


def cuda_libraries(graph: Graph, target: Target) -> list[str]:
    names = graph.values(target, "LINK_LIBRARIES", "INTERFACE_LINK_LIBRARIES")
    return [n.removeprefix(LIBRARY_PREFIX) for n in names if n.startswith(LIBRARY_PREFIX)]


class CudaOps:
    def __init__(self, graph: Graph, choices: CudaChoices, context: Fields) -> None:
        self.choices = choices
        self.groups: dict[Target, list[Architecture]] = {}
        """The groups of sources that are compiled, each with its architectures."""
        self.notes: list[str] = []
        self._graph, self._context = graph, context

    def kind(self, op: Target, selection: Selection) -> CudaKind | None:
        graph, enabled = self._graph, self.choices.is_enabled(selection)
        parts = graph.below(op)
        libraries = {name for part in parts for name in cuda_libraries(graph, part)}
        groups = list(self._groups_of(parts)) if enabled else []
        optional = enabled and op.argument("CUDA_SOURCES")
        if not (libraries or groups or optional or any(cuda_sources(graph, p) for p in parts)):
            return None

        setup = self.choices.setup(selection, op.directory)
        request = self.own_request(op) or self.choices.default_architectures(selection)
        for_wheel = self._context["SKBUILD_STATE"] == "wheel"
        architectures, origin = choose_architectures(request, setup, selection.facts, for_wheel)
        self.notes.append(f"CUDA architectures: {' '.join(map(str, architectures))}, from {origin}")
        for owner, group in groups:
            self._add_group(owner, group, architectures, setup)
        return CudaKind(setup, architectures, enabled, self._runtime(op, libraries))

    def own_request(self, target: Target) -> ArchitectureList | None:
        """The architectures that the user gave this target."""
        text, variable = target["CUDA_ARCHITECTURES"], target.directory["CMAKE_CUDA_ARCHITECTURES"]
        # Where the project enables CUDA itself, CMake fills in nvcc's oldest architecture.
        if text.upper() in ("", "OFF") or text == target.directory["cmakes_architectures"]:
            return None
        property_name = f"CUDA_ARCHITECTURES of {target.name}"
        return ArchitectureList(
            text, "CMAKE_CUDA_ARCHITECTURES" if text == variable else property_name
        )

    def leaves_architectures_to_flags(self, target: Target) -> bool:
        flags = user_flags.target_flags(self._graph, target, "CUDA")
        is_off = target["CUDA_ARCHITECTURES"].upper() == "OFF"
        return is_off or any(SETS_ARCHITECTURES.match(flag.text) for flag in flags)

    def _groups_of(self, parts: list[Target]) -> Iterator[tuple[Target, Target]]:
        for part in parts:
            yield from ((part, self._graph.targets[name]) for name in part.arguments("GROUPS"))

    def _add_group(
        self, owner: Target, group: Target, requested: list[Architecture], setup: CudaSetup
    ) -> None:
        origin = f"framework_op_cuda_sources({owner.name})"
        chosen = limited_to(ArchitectureList(group.argument("ARCHITECTURES"), origin), requested)
        require_known(chosen, setup.toolkit, origin)
        if not chosen:
            names = ", ".join(os.path.basename(each) for each in group.arguments("SOURCES"))  # noqa: PTH119
            self.notes.append(f"Left out, as none of their architectures is requested: {names}")
        elif group not in self.groups:
            self.groups[group] = chosen
            group.properties["SOURCES"] = group.argument("SOURCES")
            self._graph.add_link(owner, group)

    def _runtime(self, op: Target, libraries: set[str]) -> str | None:
        by_target = {"cudart": "shared", "cudart_static": "static"}
        linked = [runtime for name, runtime in by_target.items() if name in libraries]
        return (
            next(iter([*self._graph.values(op, "CUDA_RUNTIME_LIBRARY"), *linked]), "").lower()
            or None
        )
