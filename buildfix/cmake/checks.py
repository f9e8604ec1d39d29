"""Mistakes in a project's calls, found while it is configured."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from buildfix.cmake.graph import Graph
from buildfix.cmake.request import KEYWORDS, Fields
from buildfix.cmake.roles import Demand
from buildfix.errors import InputError, nearest, suggestion, usage_error
from buildfix.model import Finding

LOOKS_LIKE_KEYWORD = 0.8


def rejected_arguments(request: Fields) -> InputError:
    if request["strays"]:
        word = request["strays"].split(";")[0]
        if "." in word:
            return usage_error(
                f"{request['op']}: '{word}' follows no keyword.", "Put SOURCES before it."
            )
        return _unknown_keyword(request["op"], word, request["keywords"].split(";"))
    keyword = request["without_value"].split(";")[0]
    return usage_error(f"{request['op']}: {keyword} has no value.", "Give it one, or remove it.")


def check_op(graph: Graph, demand: Demand) -> Iterator[Finding]:
    op = demand.owner
    # Only now is it known which words in a list are targets.
    for keyword in ("LIBRARIES", "AS_NEEDED", "ALLOW_UNDEFINED", "OMIT_FLAGS", "SKIP_CHECKS"):
        for word in op.arguments(keyword):
            if (
                word.isupper()
                and not graph.find(word)
                and nearest(word, KEYWORDS, LOOKS_LIKE_KEYWORD)
            ):
                raise _unknown_keyword(op.name, word, KEYWORDS)
    if not op["SOURCES"] and not graph.helpers(op):
        if op.argument("CUDA_SOURCES"):
            raise usage_error(
                f"{op.name} has only CUDA_SOURCES, and CUDA is off for {demand.plan.facts}.",
                "Use a CUDA build of the framework, or list the files after SOURCES.",
            )
        raise usage_error(f"{op.name} has no sources.", "List them after SOURCES.")
    yield from demand.plan.findings


def _unknown_keyword(op: str, word: str, keywords: Sequence[str]) -> InputError:
    return usage_error(f"{op}: unknown keyword '{word}'.", suggestion(word, keywords))
