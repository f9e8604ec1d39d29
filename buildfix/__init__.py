"""Build custom C++/CUDA ops against the framework that is really installed."""

from __future__ import annotations

import os
from typing import Any

__all__ = ["load"]
__version__ = "0.1.0"


def load(path: str | os.PathLike[str]) -> Any:
    """Load a built op the way its framework needs, and return its ops as attributes.

    A library built with `PYTHON_MODULE` is returned as that module. Loading a file again returns
    the same object. Raises `ImportError`, with the cause and the fix, if it cannot be loaded.
    """
    from buildfix.loader import load_in_process

    return load_in_process(path)
