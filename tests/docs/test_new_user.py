"""A home that cannot be written, commands that are interrupted, and two at once."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import ANSWER, buildfix, call, run, script, site_packages, torch_registration

pytestmark = pytest.mark.slow

# Not even root can write here.
NO_HOME = {"HOME": "/dev/null", "XDG_CACHE_HOME": "", "BUILDFIX_CACHE_DIR": ""}


def test_every_command_works_without_a_home(env, project, tmp_path):
    project.write({"op.cc": ANSWER, "log": "undefined symbol: _ZN3c105ErrorC1ESs"})
    here = {"cwd": project.folder, "BUILDFIX_PYTHON": env("jax"), "TMPDIR": tmp_path, **NO_HOME}
    commands = ("build op.cc", "check build/op.so", "expand op.cc", "init new", "cache --clear")
    text = "".join(buildfix(*command.split(), **here).ok().text for command in commands)
    assert "ccache: error" not in text and text.count("Importing jax") == 1
    assert call(project.folder / "build/op.so") == 42


def test_cache_without_a_home_is_never_one_that_others_could_fill(tmp_path):
    def chosen():
        return buildfix("cache", "--json", TMPDIR=tmp_path, **NO_HOME).ok().json["folder"]

    private = tmp_path / f"buildfix-cache-{os.geteuid()}"
    assert chosen() == str(private)
    private.chmod(0o777)
    assert chosen() == "/dev/null/.cache/buildfix"
    private.chmod(0o700)
    private.symlink_to(private.rename(tmp_path / "elsewhere"))
    assert chosen() == "/dev/null/.cache/buildfix"


def test_jit_works_without_a_cache_and_leaves_nothing(env, with_buildfix, project, tmp_path):
    project.write({"op.cc": torch_registration("homeless")})
    (tmp_path / "tmp").mkdir()
    code = "import buildfix; print(buildfix.jit('op.cc').ping)"
    here = {"cwd": project.folder, "TMPDIR": tmp_path / "tmp", "BUILDFIX_CACHE_DIR": "/dev/null/x"}
    run(with_buildfix(env("torch")), "-c", code, **here).ok().says("homeless.ping")
    assert list((tmp_path / "tmp").glob("buildfix*")) == []


def eventually(condition):
    """What CMake started is told to stop, and may end a moment after buildfix."""
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def interrupt(arguments, mark, **options):
    """Press Ctrl-C once a process has written its number to `mark`."""
    command = [sys.executable, "-m", "buildfix", *map(str, arguments)]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, start_new_session=True, **streams, **options) as process:
        while not mark.exists() and process.poll() is None:
            time.sleep(0.05)
        # bash drops an interrupt that arrives while its `mv` is ending, and would then sleep on.
        name = ("ps", "-o", "comm=", "-p", mark.read_text().strip())
        assert eventually(lambda: run(*name).stdout.strip() == "sleep")
        os.killpg(process.pid, signal.SIGINT)
        output = process.communicate()[0]
    assert process.returncode == 128 + signal.SIGINT and "Traceback" not in output, output
    state = ("ps", "-o", "stat=", "-p", mark.read_text().strip())
    assert eventually(lambda: run(*state).stdout[:1] in ("", "Z"))


@pytest.mark.parametrize(
    "command", ["build op.cc", "flags", "doctor", "init new", "expand op.cc --framework torch"]
)
def test_interrupt_while_the_framework_is_imported(command, venv, project, tmp_path):
    python, mark = venv(), tmp_path / "pid"
    script(tmp_path / "slow", f"echo $$ > {mark}.new; mv {mark}.new {mark}; exec sleep 600")
    (site_packages(python) / "torch").mkdir()
    hang = f"import os; os.execv('{tmp_path}/slow', ['slow'])"
    (site_packages(python) / "torch/__init__.py").write_text(hang)
    project.write({"op.cc": ANSWER})
    (tmp_path / "tmp").mkdir()
    variables = {**os.environ, "TMPDIR": str(tmp_path / "tmp")}
    interrupt([*command.split(), "--python", python], mark, cwd=project.folder, env=variables)
    assert {path.name for path in project.folder.iterdir()} <= {"op.cc", "build"}
    assert eventually(lambda: not any((tmp_path / "tmp").iterdir()))


@pytest.mark.parametrize("step", ["CMakeCXXCompilerId", "-c /*op.cc", "-o op.so"])
def test_build_goes_on_after_an_interrupt(step, env, project, tmp_path):
    mark = tmp_path / "pid"
    compiler = script(
        tmp_path / "c++",
        f"""
        if [[ "$*" == *{step.replace(" ", "?")}* && ! -e {mark} ]]; then
          echo $$ > {mark}.new; mv {mark}.new {mark}; exec sleep 600
        fi
        exec c++ "$@"
        """,
    )
    project.define("add_framework_op(op SOURCES op.cc)")
    arguments = ["build", project.folder, "--python", env("jax")]
    variables = {"CXX": str(compiler), "BUILDFIX_ACCELERATE": "0"}
    interrupt(arguments, mark, env={**os.environ, **variables})
    buildfix(*arguments, **variables).ok()
    assert call(project.folder / "build/op.so") == 42


@pytest.mark.parametrize("command", ["gen cmake", "gen bazel", "init new --framework jax --bazel"])
def test_two_at_once_write_what_one_does(command, tmp_path):
    def files(name, count):
        folder = tmp_path / name
        folder.mkdir()
        with ThreadPoolExecutor() as pool:
            results = list(pool.map(lambda _: buildfix(*command.split(), cwd=folder), range(count)))
        assert any(each.status == 0 for each in results)
        assert not any("Traceback" in each.text for each in results)
        return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}

    assert files("together", 3) == files("alone", 1) != {}
