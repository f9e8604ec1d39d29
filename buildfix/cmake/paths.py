"""Paths that CMake, or the tool that it generates for, cannot take."""

from __future__ import annotations

import re
from collections.abc import Iterable

from buildfix.errors import InputError
from buildfix.model import Finding

UNUSABLE = r'[;"\\\n]|\$<'
UNUSABLE_WITH_MAKE = UNUSABLE


def require_usable_paths(paths: Iterable[str], generator: str) -> None:
    pattern = UNUSABLE if "Ninja" in generator else UNUSABLE_WITH_MAKE
    for path in paths:
        if found := re.search(pattern, path):
            raise InputError(
                Finding(
                    "unsupported-path",
                    f"CMake cannot build with '{found[0]}' in a path: {path}",
                    "Rename that folder, or use another.",
                )
            )
