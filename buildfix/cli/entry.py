"""Where the program starts. CMake starts it in every build, so it imports only what it needs."""

from __future__ import annotations

import signal
import sys


def main() -> None:
    if sys.argv[1:] == ["_cmake"]:  # FrameworkOp.cmake is only looking for buildfix.
        return
    if sys.argv[1:2] == ["_cmake"]:
        from buildfix.cli.cmake_hook import run

        sys.exit(run(sys.argv[2:]))

    from buildfix.cli.app import app

    # As an exception, a request to end also stops the compilers and removes temporary files.
    for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda number, _: sys.exit(128 + number))

    app(prog_name="buildfix")
