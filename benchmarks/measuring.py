"""Timing a command against its peer, in turns."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

REPOSITORY = Path(__file__).parent.parent
BUILDFIX = Path(sys.executable).with_name("buildfix")

sys.path.insert(0, str(REPOSITORY / "tests"))
# The frameworks' environments are installed without bytecode.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """Of the largest process."""


def measure(
    command: Sequence[object], status: int = 0, cwd: Path | None = None, **variables: object
) -> Cost:
    environment = {**os.environ, **{name: str(value) for name, value in variables.items()}}
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), cwd=cwd, env=environment, stdout=log, stderr=log
        )
        _, result, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(result)
        if process.returncode != status:
            log.seek(0)
            sys.exit(
                f"{command} ended with {process.returncode}:\n{os.fsdecode(log.read()[-4000:])}"
            )
    return Cost(seconds, usage.ru_maxrss / 1024)


def spread(values: Sequence[float]) -> str:
    return f"{statistics.median(values):.2f} ({min(values):.2f} to {max(values):.2f})"
