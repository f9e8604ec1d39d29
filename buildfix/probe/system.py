"""The operating system and the processor."""

from __future__ import annotations

import platform

from buildfix.errors import BuildfixError
from buildfix.model import Finding

MACHINES = ("x86_64", "aarch64")


def require_supported_system() -> None:
    system, machine = platform.system(), platform.machine()
    if system != "Linux" or machine not in MACHINES:
        raise BuildfixError(
            Finding(
                "unsupported-platform",
                f"{system} on {machine} is unsupported.",
                "Use Linux on x86-64 or aarch64; a container or WSL will do.",
            )
        )
