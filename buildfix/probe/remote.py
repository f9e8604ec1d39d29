"""Running a task in the target interpreter, safe from its noise, crashes and hangs."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from buildfix import target

START_SCRIPT = Path(target.__file__).with_name("start.py")
OUTPUT_TAIL_BYTES = 4000
OUTPUT_TAIL_LINES = 8


class TaskError(Exception):
    def __init__(self, outcome: str, output: Sequence[str] = ()) -> None:
        super().__init__(outcome)
        self.outcome = outcome
        """Completes a sentence about the task, such as "crashed with SIGSEGV"."""
        self.output = output


def run_task(
    python: str, task: str, argument: object, timeout: int, trace_loader: bool = False
) -> Any:
    # An empty working folder keeps a stray `torch/` out of reach, even with "." in PYTHONPATH.
    with tempfile.TemporaryDirectory(prefix="buildfix-") as folder:
        answer, log = Path(folder, "answer.json"), Path(folder, "output.log")
        command = [python, str(START_SCRIPT), task, json.dumps(argument), str(answer)]
        tracing = {"LD_DEBUG": "scopes", "LD_DEBUG_OUTPUT": f"{folder}/loader"}
        status = _run(command, log, timeout, tracing if trace_loader else {})
        if status == 0 and answer.exists():
            return json.loads(answer.read_bytes())
        if status is None:
            outcome = f"did not finish within {timeout} s"
        elif status < 0:
            outcome = f"crashed ({signal.strsignal(-status)})"
        else:
            outcome = "failed"
        raise TaskError(outcome, _tail(log))


def _run(command: list[str], log: Path, timeout: int, variables: dict[str, str]) -> int | None:
    with log.open("wb") as output:
        try:
            process = subprocess.Popen(
                command,
                cwd=log.parent,
                env={**os.environ, **variables},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        except OSError as error:
            raise TaskError(f"could not be started ({error.strerror})") from None
    try:
        return process.wait(timeout)
    except subprocess.TimeoutExpired:
        return None
    finally:
        if process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def _tail(log: Path) -> list[str]:
    """The end of the output, without the frames of a traceback."""
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - OUTPUT_TAIL_BYTES))
        text = file.read().decode(errors="replace")
    before, traceback, after = text.rpartition("Traceback (most recent call last):\n")
    lines = (before + after if not traceback else after).splitlines()
    while traceback and lines and lines[0].startswith("  "):
        del lines[0]
    return [line for line in lines if line.strip()][-OUTPUT_TAIL_LINES:]
