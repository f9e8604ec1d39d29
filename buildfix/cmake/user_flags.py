"""The flags that a project gives to a target, in the order of the compile command."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from buildfix.cmake import genex
from buildfix.cmake.graph import Graph
from buildfix.cmake.request import Target
from buildfix.diagnose.flags import UserFlag, joined_flags

ORIGINS = {"CMAKE_CXX_FLAGS": "CMAKE_CXX_FLAGS (which starts as CXXFLAGS)"}


def target_flags(graph: Graph, target: Target) -> list[UserFlag]:
    flags = [
        flag
        for name, value in target.directory.items()
        if name.startswith("CMAKE_CXX_FLAGS")
        for flag in joined_flags(_words(value), ORIGINS.get(name, name))
    ]
    definitions = target.directory["COMPILE_DEFINITIONS"]
    flags += _property_flags(graph, "COMPILE_DEFINITIONS", definitions, "its directory")
    for name in ("COMPILE_DEFINITIONS", "COMPILE_FLAGS", "COMPILE_OPTIONS"):
        flags += _property_flags(graph, name, target[name], target.name)
    for other in graph.interfaces(target):
        for name in ("INTERFACE_COMPILE_DEFINITIONS", "INTERFACE_COMPILE_OPTIONS"):
            flags += _property_flags(graph, name, other[name], other.name)
    return flags


def source_flags(graph: Graph, target: Target) -> Iterator[UserFlag]:
    for key, value in target.properties.items():
        if key.startswith("source:"):
            _, name, source = key.split(":", 2)
            yield from _property_flags(graph, name, value, Path(source).name)


def requested_standards(graph: Graph, target: Target) -> Iterator[tuple[int, str]]:
    """The standards that are asked for without a flag, each with its origin."""
    if target["CXX_STANDARD"].isdigit():
        yield _year(target["CXX_STANDARD"]), f"CXX_STANDARD of {target.name}"
    owners = [(other, "INTERFACE_COMPILE_FEATURES") for other in graph.interfaces(target)]
    for owner, name in [(target, "COMPILE_FEATURES"), *owners]:
        for feature in graph.values(owner, name):
            if match := re.fullmatch(r"cxx_std_(\d\d)", feature):
                yield _year(match[1]), f"{name} of {owner.name}"


def sets_optimization(target: Target, language: str) -> bool:
    """Whether a level is set where it would lose to a compile option."""
    text = f"{target.directory[f'CMAKE_{language}_FLAGS']} {target['COMPILE_FLAGS']}"
    return any(word.startswith("-O") for word in text.split())


def _year(standard: str) -> int:
    return 3 if standard == "98" else int(standard)


def _property_flags(graph: Graph, name: str, value: str, owner: str) -> Iterator[UserFlag]:
    texts = [item.text for item in genex.items(value, graph.context)]
    if name.endswith("DEFINITIONS"):
        words = [f"-D{text.removeprefix('-D')}" for text in texts]
    else:
        words = [word for text in texts for word in _words(text.removeprefix("SHELL:"))]
    return joined_flags(words, f"{name} of {owner}")


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:  # A lone quote is the compiler's to complain of.
        return text.split()
