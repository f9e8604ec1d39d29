"""The message that a log's other errors follow from."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import BinaryIO

from buildfix import frameworks
from buildfix.diagnose.log import (
    compiler_rules,
    cuda_rules,
    linker_rules,
    loader_rules,
    package_rules,
)
from buildfix.diagnose.log.clue import Clue, Rule, symptom_rule
from buildfix.diagnose.log.reader import LogReader, Place, Trigger
from buildfix.errors import split_findings
from buildfix.iterables import unique
from buildfix.model import Finding

MAX_CLUES_A_TRIGGER = 500
OWN_FINDING = "error["
WARNING = re.compile(
    r"(?i:warning|warnung)\b|^W\d{4} |(^|: | )[WI] \S+:\d+\]|Could not load dynamic library"
)
# One such error sets off others, before it as well as after.
COMPILE_CAUSES = {
    *("cxx-standard-too-low", "removed-api", "host-compiler-unsupported", "ndebug-mismatch"),
    *("compiler-out-of-memory", "cuda-version-mismatch"),
}


@dataclass(frozen=True)
class Sighting:
    clue: Clue
    place: Place
    is_warning: bool

    @property
    def rank(self) -> tuple[bool, int, bool]:
        return self.is_warning, self.place.position, self.clue.kind == "compile"


@dataclass
class Reading:
    root: Sighting | None = None
    symbols: list[str] = field(default_factory=list)
    """Every symbol that a linker left undefined."""
    findings: list[Finding] = field(default_factory=list)
    """What buildfix itself has already said in the log."""


def read_log(log: BinaryIO) -> Reading:
    reading, symbols = Reading(), []
    firsts: dict[bool, Sighting] = {}
    for sighting in _sightings(log, reading):
        clue = sighting.clue
        if clue.kind == "symbol" and clue.at_link:
            symbols.append((sighting.place.position, clue.subject))
        is_cause = bool(COMPILE_CAUSES.intersection(clue.codes[:1])) and not sighting.is_warning
        if is_cause not in firsts or sighting.rank < firsts[is_cause].rank:
            firsts[is_cause] = Sighting(clue, sighting.place.detached(), sighting.is_warning)

    root = min(firsts.values(), key=lambda each: each.rank, default=None)
    reading.root = firsts.get(True, root) if root and root.clue.kind == "compile" else root
    reading.symbols = list(dict.fromkeys(symbol for _, symbol in sorted(symbols)))
    reading.findings = unique(reading.findings, key=lambda each: each.message)
    return reading


def _sightings(log: BinaryIO, reading: Reading) -> Iterator[Sighting]:
    rules: dict[Trigger, list[Rule]] = {OWN_FINDING: []}
    for each in _rules():
        rules.setdefault(each.trigger, []).append(each)
    reader, counts = LogReader(list(rules)), Counter[Trigger]()
    for trigger, place in reader.places(log):
        if trigger == OWN_FINDING:
            found = _own_finding(place)
            reading.findings += found
            counts[trigger] += len(found)
        elif clue := next(filter(None, (each.read(place) for each in rules[trigger])), None):
            is_warning = (
                not clue.is_root and clue.kind != "compile" and bool(WARNING.search(place.line))
            )
            counts[trigger] += not is_warning
            yield Sighting(clue, place, is_warning)
        if counts[trigger] >= MAX_CLUES_A_TRIGGER:
            del reader.triggers[trigger]


def _own_finding(place: Place) -> list[Finding]:
    if not re.search(r"error\[[a-z\d]+-[\w-]+\]: ", place.line):
        return []
    first, *rest = place.onwards().splitlines()
    findings, _ = split_findings(
        [first[first.index(OWN_FINDING) :], *(f"  {each}" for each in rest)]
    )
    return [each for each in findings[:1] if each.code not in ("build-failed", "load-failed")]


def _rules() -> list[Rule]:
    """Of two that read one line, the earlier wins."""
    symptoms = (symptom for each in frameworks.known().values() for symptom in each.symptoms)
    modules = (loader_rules, linker_rules, cuda_rules, package_rules, compiler_rules)
    return [*map(symptom_rule, symptoms), *(each for module in modules for each in module.RULES)]
