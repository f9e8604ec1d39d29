"""Every rule, in the order in which they are tried."""

from __future__ import annotations

from buildfix import frameworks
from buildfix.diagnose.log.rules import (
    absent_framework,
    absent_sources,
    access,
    build_tools,
    cmake,
    compilers,
    crashes,
    cuda,
    downloads,
    hidden_imports,
    imports,
    linkers,
    loader,
    memory,
    options,
    pip,
    platforms,
    programs,
    python_releases,
    refusals,
    remarks,
    split_paths,
    unknown,
)
from buildfix.diagnose.log.rules.rule import Rule, symptom_rule


def all_rules() -> list[Rule]:
    """If two rules match the same line, the earlier rule wins."""
    symptoms = (symptom for each in frameworks.known().values() for symptom in each.symptoms)
    modules = (
        *(programs, platforms, python_releases, downloads, split_paths, access, loader, linkers),
        *(cuda, absent_framework, pip, memory, options, compilers, build_tools, absent_sources),
        *(cmake, imports, hidden_imports, crashes, refusals, remarks, unknown),
    )
    rules = (each for module in modules for each in module.RULES)
    return [*map(symptom_rule, symptoms), *rules, access.FULL_DISK]
