"""How the time to configure grows with the number of ops.

Usage: python benchmarks/configure.py [ROUNDS]

Each op has a static helper of its own, and all share one more.
"""

import statistics
import sys
import tempfile
from pathlib import Path

from measuring import BUILDFIX, measure, spread

# isort: split
import environments

COUNTS = (20, 200)
HEAD = """\
cmake_minimum_required(VERSION 3.24)
project(many CXX)
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/cmake")
include(FrameworkOp)
add_library(common STATIC empty.cc)
"""
OP = """\
add_library(helper{n} STATIC empty.cc)
add_framework_op(op{n} SOURCES empty.cc LIBRARIES helper{n} common)
"""


def seconds_to_configure(count: int, python: Path) -> float:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "empty.cc").touch()
        (folder / "CMakeLists.txt").write_text(HEAD + "".join(OP.format(n=n) for n in range(count)))
        measure([BUILDFIX, "gen", "cmake", "--python", python], cwd=folder)
        generator = ("-GNinja", f"-DCMAKE_MAKE_PROGRAM={BUILDFIX.with_name('ninja')}")
        return measure([BUILDFIX.with_name("cmake"), "-B", "build", *generator], cwd=folder).seconds


def main(rounds: str = "5") -> None:
    python = environments.interpreter("torch")
    seconds_to_configure(1, python)  # Caches the facts.
    times = [[seconds_to_configure(count, python) for count in COUNTS] for _ in range(int(rounds))]
    for count, column in zip(COUNTS, zip(*times, strict=True), strict=True):
        print(f"{count} ops: {statistics.median(column):.1f} s")
    print(f"ratio: {spread([many / few for few, many in times])}")


if __name__ == "__main__":
    main(*sys.argv[1:])
