"""The cause of the undefined symbols in a log."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from buildfix.binary.names import Name
from buildfix.diagnose.log.candidates import candidates, with_alternatives
from buildfix.diagnose.log.clues import Sighting
from buildfix.diagnose.log.link_order import LoggedLink, belongs_to
from buildfix.diagnose.log.surroundings import Surroundings
from buildfix.diagnose.process import Process
from buildfix.diagnose.symbols import guess
from buildfix.diagnose.symbols.providers import Provider
from buildfix.diagnose.symbols.report import undefined_symbols
from buildfix.diagnose.symbols.twins import Difference, difference
from buildfix.diagnose.symbols.verdict import Scene
from buildfix.model import Finding

SYMBOLS_WEIGHED = 50


def explain_symbols(root: Sighting, symbols: Sequence[str], around: Surroundings) -> list[Finding]:
    clue = root.clue
    names = [Name(each) for each in (symbols if clue.at_link else [clue.subject])]
    name, codes = _commonest(names[:SYMBOLS_WEIGHED], clue.at_link)
    more = f", and {len(names) - 1} more" * (len(names) > 1)
    evidence = [f"undefined: {name.readable}{more}"]
    if guess.certain_cause(name):
        return candidates(codes, evidence)

    framework, link = guess.framework_of(name), LoggedLink.last_in(root.place.before())
    files = (
        {}
        if not link
        else {w: p for each in around.folders[::-1] for w, p in link.files(each).items()}
    )
    if link and (finding := _out_of_order(name, framework, link, files)):
        return [replace(finding, evidence=[*evidence, *finding.evidence])]
    if (
        link
        and framework
        and link.is_whole
        and not any(belongs_to(w, framework) for w in link.libraries)
    ):
        codes, evidence = (
            [guess.LIBRARY, *codes],
            [*evidence, f"the link names no library of {framework}"],
        )

    process = around.process(framework) if clue.file != "elsewhere" else None
    if (framework and not process) or not (process or files):
        return candidates(codes, evidence)
    user = Path(clue.file).name or "the library"
    libraries = [*files.values(), *_archives_named(root, around)]
    scene = Scene(
        user,
        process or Process(None),
        libraries,
        has_these_headers=clue.at_link and around.is_this_machine,
    )
    proven = undefined_symbols([each.symbol for each in names], scene)
    if around.is_this_machine or files:
        return proven
    # The log may come from another machine, whose framework is not this one.
    return (
        with_alternatives(proven[0], codes)
        if _is_telling(proven[0], framework)
        else candidates(codes, evidence)
    )


def _commonest(names: Sequence[Name], at_link: bool) -> tuple[Name, list[str]]:
    causes = {name: guess.likely_causes(name, at_link) for name in names}
    votes = Counter(codes[0] for codes in causes.values())
    name = max(names, key=lambda each: (bool(guess.certain_cause(each)), votes[causes[each][0]]))
    return name, causes[name]


def _is_telling(finding: Finding, framework: str | None) -> bool:
    """That this machine lacks a symbol of some other library shows nothing."""
    return bool(framework) or finding.code == guess.LIBRARY


def _archives_named(root: Sighting, around: Surroundings) -> list[Path]:
    names = re.findall(r"(?<![^\s:])([^\s:(]+\.a)\(", root.place.before(500) + root.place.line)
    return list(filter(None, map(around.existing, names)))


def _out_of_order(
    name: Name, framework: str | None, link: LoggedLink, files: dict[str, Path]
) -> Finding | None:
    early = link.early_libraries
    holders = [word for word, path in files.items() if _defines(Provider(path), name)]
    suspects = [w for w in early if w not in files and (not framework or belongs_to(w, framework))]
    # A library on the line that has the symbol, and yet did not serve, came too early.
    culprits = [w for w in holders if w in early or files[w].suffix == ".a"] or suspects
    if not culprits:
        return None
    return Finding(
        "link-order",
        f"{culprits[0]} is named before the code that uses it, "
        "so the linker had already passed it over.",
        f"Move {culprits[0]} after the sources, objects and archives that use it.",
        [f"{files[word]} defines it" for word in culprits[:1] if word in files],
    )


def _defines(provider: Provider, name: Name) -> bool:
    return provider.defines(name.symbol) or any(
        difference(name, each) == Difference.NONE for each in provider.namesakes(name)
    )
