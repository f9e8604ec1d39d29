"""One module for each framework. All of them run on Python 3.7, in the target interpreter too."""

from __future__ import annotations

import importlib
import pkgutil
from functools import lru_cache

from buildfix.errors import suggestion, usage_error
from buildfix.frameworks._base import Framework


@lru_cache(maxsize=None)
def known() -> dict[str, Framework]:
    names = [each.name for each in pkgutil.iter_modules(__path__) if not each.name.startswith("_")]
    return {name: importlib.import_module(f"{__name__}.{name}").FRAMEWORK for name in names}


def by_name(name: str) -> Framework:
    """The framework of this name or alias, in any letter case."""
    for framework in known().values():
        if name.strip().lower() in (framework.name, *framework.aliases):
            return framework
    raise usage_error(f"unknown framework '{name}'.", suggestion(name, known()))
