"""Where the program starts. CMake starts it in every build, so it imports only what it needs."""

from __future__ import annotations

import sys


def main() -> None:
    if sys.argv[1:] == ["_cmake"]:  # FrameworkOp.cmake is only looking for buildfix.
        return
    if sys.argv[1:2] == ["_cmake"]:
        from buildfix.cli.cmake_hook import run

        sys.exit(run(sys.argv[2:]))

    from buildfix.cli.app import app

    app(prog_name="buildfix")
