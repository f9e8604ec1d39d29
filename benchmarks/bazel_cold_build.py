"""A cold Bazel build of the TensorFlow example, against a hand-written cc_binary.

Usage: python benchmarks/bazel_cold_build.py [ROUNDS] [BAZEL_VERSION] [ENVIRONMENT]

Each build has an empty output base and starts its own server. TensorFlow's facts are cached. The
peer gets the same flags, and names the folder of headers, which is its quickest form.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measuring import REPOSITORY, spread

# isort: split
import environments
import offline_bazel

EXAMPLE = REPOSITORY / "example_projects/tensorflow_rms_norm"
PEER = """\
load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")

cc_library(name = "tensorflow", srcs = {libraries}, hdrs = {folders}, includes = {folders})

cc_binary(
    name = "rms_norm.so",
    srcs = ["rms_norm.cc"],
    copts = {copts},
    linkshared = True,
    deps = [":tensorflow"],
)
"""


def buildfix(*arguments: object) -> bytes:
    command = [sys.executable, "-m", "buildfix", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True).stdout


def write_peer(folder: Path, python: Path) -> None:
    flags = json.loads(buildfix("flags", "--json", "--python", python))
    includes = [flag[8:] for flag in flags["cflags"] if flag.startswith("-isystem")]
    for index, include in enumerate(includes):
        (folder / f"include{index}").symlink_to(include)
    library_folder = Path(next(flag[2:] for flag in flags["libs"] if flag.startswith("-L")))
    libraries = [flag[3:] for flag in flags["libs"] if flag.startswith("-l:")]
    for name in libraries:
        (folder / name).symlink_to(library_folder / name)
    copts = [flag for flag in flags["cflags"] if not flag.startswith(("-isystem", "-fmacro"))]
    folders = [f"include{index}" for index in range(len(includes))]
    copts.append("-Wno-deprecated-declarations")
    (folder / "BUILD.bazel").write_text(
        PEER.format(libraries=libraries, folders=folders, copts=copts)
    )


def cold_build(bazel: Path, folder: Path, target: str) -> float:
    start = time.perf_counter()
    command = [bazel, "build", "--sandbox_add_mount_pair=/tmp", target]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    subprocess.run([bazel, "clean", "--expunge"], cwd=folder, capture_output=True)
    if result.returncode:
        sys.exit(result.stderr)
    return seconds


def main(rounds: str = "3", version: str = "7.7.1", environment: str = "tensorflow") -> None:
    bazel, python = offline_bazel.program(version), environments.interpreter(environment)
    with tempfile.TemporaryDirectory() as scratch:
        ours, peer = Path(scratch, "ours"), Path(scratch, "peer")
        for folder in (ours, peer):
            shutil.copytree(EXAMPLE, folder)
            (folder / "WORKSPACE").touch()
        if version >= "7":
            (peer / "MODULE.bazel").write_text('bazel_dep(name = "rules_cc", version = "0.1.1")')
            (ours / "MODULE.bazel").touch()
        buildfix("gen", "bazel", ours, "--python", python)
        write_peer(peer, python)

        ratios = []
        for _ in range(int(rounds)):
            mine, theirs = (
                cold_build(bazel, ours, ":rms_norm"),
                cold_build(bazel, peer, ":rms_norm.so"),
            )
            ratios.append(mine / theirs)
            print(f"framework_op {mine:.1f} s, cc_binary {theirs:.1f} s")
    print(f"ratio {spread(ratios)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
