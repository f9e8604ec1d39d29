"""buildfix, installed outside the checkout, does the main job."""

import shutil
import sys

import pytest
from support import PREAMBLE, REPOSITORY, call, run, site_packages

SHIPPED = (
    "buildfix",
    "bazel_rules",
    "cmake_modules",
    "pyproject.toml",
    "README.md",
    "LICENSE",
    ".gitignore",
)


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_installed(route, env, project, tmp_path):
    clone = tmp_path / "clone"
    clone.mkdir()
    run("cp", "-r", *(REPOSITORY / name for name in SHIPPED), clone).ok()
    if route == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, clone).ok()
        (requirement,) = tmp_path.glob("buildfix-*.whl")
    else:
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
        for command in (["init"], ["add", "."], [*identity, "commit", "-m", "All"]):
            run("git", *command, cwd=clone).ok()
        requirement = f"git+file://{clone}"
    run(sys.executable, "-m", "venv", tmp_path / "venv").ok()
    run(tmp_path / "venv/bin/pip", "install", "--no-compile", requirement).ok()
    shutil.rmtree(clone)

    assert (site_packages(tmp_path / "venv/bin/python") / "buildfix/py.typed").exists()
    lists = PREAMBLE + "add_framework_op(op SOURCES op.cc)"
    project.write({"CMakeLists.txt": lists, "op.cc": 'extern "C" int answer() { return 7; }'})
    outside = {"cwd": project.folder, "PATH": f"{tmp_path}/venv/bin:/usr/bin:/bin"}
    for command in (
        ["buildfix", "build", "--python", env("jax")],
        ["buildfix", "gen", "cmake", "--python", env("jax")],
        ["buildfix", "gen", "bazel"],
        ["test", "-f", "bazel/buildfix/private/link.bzl"],
        ["cmake", "-B", "plain"],
        ["cmake", "--build", "plain"],
    ):
        run("env", *command, **outside).ok()
    assert call(project.folder / "build/op.so") == call(project.folder / "plain/op.so") == 7
