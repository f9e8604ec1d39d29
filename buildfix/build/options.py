"""What a user asks of one build."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field

from buildfix.settings import Settings


@dataclass(frozen=True)
class Options:
    python: str | None = None
    definitions: Mapping[str, str] = field(default_factory=dict)
    """CMake's variables, or those of Bazel's repository."""
    jobs: int | None = None
    fresh: bool = False
    verbose: bool = False

    def job_limit(self, settings: Settings) -> int | None:
        limit = os.environ.get("MAX_JOBS") or os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", "")
        return self.jobs or (int(limit) if limit.isdecimal() else 0) or settings.jobs
