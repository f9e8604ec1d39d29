"""`check` against the framework's import, and `explain` on logs of 10 and 100 MB.

Usage: python benchmarks/diagnosis.py [ROUNDS]

Facts and bytecode are cached. A broken op has the wrong C++ ABI, so its twins must be found.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import BUILDFIX, REPOSITORY, measure, spread

# isort: split
import environments

SOURCES = {
    "torch": "torch_rms_norm/rms_norm.cpp",
    "tensorflow": "tensorflow_rms_norm/rms_norm.cc",
    "paddle": "paddle_rms_norm/rms_norm.cc",
    "jax": "jax_rms_norm/rms_norm.cc",
}
LOG_LINES = """\
[{n}/9000] /usr/bin/c++ -DNDEBUG -I/src/include -O2 -std=c++17 -fPIC -o obj/{n}.o -c /src/{n}.cpp
/src/{n}.cpp:12:7: warning: unused variable 'count' [-Wunused-variable]
   12 |   int count = 0;
"""
LOG_END = "op.cc:(.text+0x1a): undefined reference to `launch(float*)'\n"


def compiled(framework: str, python: Path, output: Path, *extra: str) -> Path:
    flags = subprocess.run([BUILDFIX, "flags", "--python", python], capture_output=True, text=True)
    source = REPOSITORY / "example_projects" / SOURCES[framework]
    command = ["c++", "-shared", "-Wl,--no-as-needed", source, "-o", output, *flags.stdout.split()]
    measure([*command, "-O0", "-w", *extra])
    return output


def time_check(framework: str, folder: Path, rounds: int) -> None:
    python = environments.interpreter(framework)
    ops = {"good": (compiled(framework, python, folder / "good.so"), 0)}
    if framework != "jax":  # Its interface is C.
        ops["broken"] = (
            compiled(framework, python, folder / "bad.so", "-D_GLIBCXX_USE_CXX11_ABI=0"),
            1,
        )
    if framework == "tensorflow":
        older = environments.interpreter("tensorflow-2.8")
        ops["built for 2.8"] = (compiled(framework, older, folder / "old.so"), 1)
        ops["libtensorflow_cc"] = (next(python.parents[1].rglob("libtensorflow_cc.so.2")), 0)
    for kind, (op, status) in ops.items():
        pairs = [
            (
                measure([BUILDFIX, "check", op, "--python", python], status),
                measure([python, "-c", f"import {framework}"]),
            )
            for _ in range(rounds + 1)
        ][1:]
        ratios = spread([ours.seconds / theirs.seconds for ours, theirs in pairs])
        ours = pairs[-1][0]
        print(
            f"check {framework}, {kind}: {ratios} of the import; "
            f"{ours.seconds:.2f} s, {ours.megabytes:.0f} MB"
        )


def time_explain(folder: Path) -> None:
    costs = []
    for megabytes in (10, 100):
        with (folder / "log").open("w") as log:
            for number in range((megabytes << 20) // len(LOG_LINES)):
                log.write(LOG_LINES.format(n=number % 1000))
            log.write(LOG_END)
        costs.append(measure([BUILDFIX, "explain", folder / "log"], status=1))
        print(f"explain {megabytes} MB: {costs[-1].seconds:.1f} s, {costs[-1].megabytes:.0f} MB")
    time, memory = (large / small for small, large in zip(*costs, strict=True))
    print(f"ten times the log takes {time:.1f} times the time and {memory:.2f} times the memory")


def main(rounds: str = "5") -> None:
    with tempfile.TemporaryDirectory() as folder:
        for framework in SOURCES:
            time_check(framework, Path(folder), int(rounds))
        time_explain(Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
