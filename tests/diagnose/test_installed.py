"""`buildfix check --installed`."""

import sys

import pytest
from installed_support import FOR_OTHER_PYTHON, OP, WORKING, install, library, record
from support import buildfix, call, run, site_packages

USES_HELPER = OP + "int helper(void); int answer(void) { return helper(); }"
HELPER = "int helper(void) { return 42; }"


def checked(python, *names):
    result = buildfix("check", "--installed", *names, "--json", BUILDFIX_PYTHON=python)
    assert "Traceback" not in result.text, result.text
    packages = {each["name"]: each for each in result.json["packages"]}
    assert result.status == (not all(each["passed"] for each in packages.values()))
    return packages


def test_each_broken_package_gets_the_command_for_its_origin(env, venv, tmp_path):
    python = venv(env("jax"))
    site, commit = site_packages(python), {"vcs": "git", "commit_id": "abc1"}
    install(python, "sound", {"sound/op.so": WORKING})
    install(python, "plain", {"plain/other.so": "int gone(); int f() { return gone(); }"})
    install(python, "indexed", {"indexed.so": FOR_OTHER_PYTHON}, version="2.1+cu118")
    origin = {"url": "https://host/a b.git", "vcs_info": commit, "subdirectory": "ops"}
    install(python, "cloned", {"cloned/op.so": FOR_OTHER_PYTHON}, origin=origin)
    install(python, "pinned", {"pinned/op.so": FOR_OTHER_PYTHON}, requires=["jax==0.4.1"])
    install(python, "faulty", {"faulty/op.so": USES_HELPER})

    for name in ("path", "mapped", "developed"):
        library(tmp_path / name / f"in_{name}/op.so", FOR_OTHER_PYTHON)
        (tmp_path / name / f"in_{name}/__init__.py").touch()
        library(tmp_path / name / "build/lib/stale.so", USES_HELPER)
    hooks = {
        "path": {"__editable__.path.pth": f"{tmp_path}/path\n"},
        "mapped": {"__editable___m_finder.py": f"MAPPING = {{'m': '{tmp_path}/mapped/in_mapped'}}"},
    }
    for name, files in hooks.items():
        origin = {"url": (tmp_path / name).as_uri(), "dir_info": {"editable": True}}
        install(python, name, files, origin=origin)
    (site / "easy-install.pth").write_text(f"{tmp_path}/developed\n")
    (tmp_path / "developed/setup.py").touch()
    (tmp_path / "developed/developed.egg-info").mkdir()
    (tmp_path / "developed/developed.egg-info/top_level.txt").write_text("in_developed\n")

    packages = checked(python)
    assert {name: each["command"] for name, each in packages.items()} == {
        "sound": None,
        "faulty": None,
        "indexed": "buildfix install indexed==2.1",
        "cloned": "buildfix install 'git+https://host/a b.git@abc1#subdirectory=ops'",
        "pinned": "python -m pip install -U pinned jax==0.10.2",
        **{x: f"buildfix install -e {tmp_path / x}" for x in ("path", "mapped", "developed")},
    }
    assert packages["sound"]["passed"] and packages["faulty"]["code"] == "missing-definition"
    assert packages["path"]["broken"] == [f"{tmp_path}/path/in_path/op.so"]

    result = buildfix("check", "--installed", "Sound", "in_developed", "plain", "--python", python)
    result.fails(f"fix: Run: buildfix install -e {tmp_path}/developed --python {python}", status=1)
    assert result.stdout.splitlines() == [
        "✗ developed  will not work with jax 0.10.2: python-version-mismatch",
        "- plain 1.0 has no compiled op to check",
        "✓ sound 1.0 will load into jax 0.10.2",
    ]


def test_no_false_alarm_for_what_a_package_arranges_itself(env, venv, tmp_path):
    python = venv(env("jax"))
    site = site_packages(python)
    install(python, "global", {"global/op.so": USES_HELPER, "global/libfirst.so": HELPER})
    first = f"import ctypes; ctypes.CDLL('{site}/global/libfirst.so', ctypes.RTLD_GLOBAL)"
    assert call(site / "global/op.so", first=first) == 42

    runtime = library(site / "runtime/libruntime.so", HELPER, "-Wl,-soname,libruntime.so")
    record(python, "runtime", [runtime])
    record(python, "ordered", [library(site / "ordered/op.so", USES_HELPER, runtime)])

    builds = {"each/jax0.4/op.so": FOR_OTHER_PYTHON, "each/jax0.10/op.so": WORKING}
    install(python, "each", builds)
    install(python, "by-path", {"by_path/op.cpython-36m-x86_64-linux-gnu.so": WORKING})

    absent = library(tmp_path / "libcodec.so", HELPER, "-Wl,-soname,libcodec.so")
    plugin = library(site / "plugins/video.so", USES_HELPER, absent)
    for_torch = library(
        site / "plugins/torch.so", "int aoti_torch_f(); int f() { aoti_torch_f(); }"
    )
    (site / "plugins/libscript.so").write_text("INPUT(libscript.so.1)")
    files = [library(site / "plugins/core.so", WORKING), site / "plugins/libscript.so"]
    record(python, "plugins", [plugin, for_torch, *files])

    packages = checked(python)
    assert {name: each["passed"] for name, each in packages.items()} == dict.fromkeys(
        ["by-path", "each", "global", "ordered", "plugins"], True
    )
    assert packages["plugins"]["unused"] == {str(plugin): "libcodec.so", str(for_torch): "torch"}

    # Without the part that made each of them sound, the same files are reported.
    for each in ("global/libfirst.so", "runtime/libruntime.so", "each/jax0.10/op.so"):
        (site / each).unlink()
    (site / "plugins/core.so").unlink()
    assert {name: each["code"] for name, each in checked(python).items()} == {
        "by-path": None,
        "each": "python-version-mismatch",
        "global": "missing-definition",
        "ordered": "library-not-found",
        "plugins": "library-not-found",
    }


def test_op_for_another_torch_is_found_and_nothing_is_run(env, venv, tmp_path):
    python, trace = venv(env("torch")), tmp_path / "ran"
    source = f"""
        int creat(const char*, int), _ZN3c104goneEi(int);
        __attribute__((constructor)) void start(void) {{ creat("{trace}", 0600); }}
        int f(void) {{ return _ZN3c104goneEi(1); }}
    """
    install(python, "old", {"old/__init__.py": f"open('{trace}', 'w')", "old/_C.so": source})
    assert checked(python)["old"]["code"] == "framework-version-mismatch"
    assert not trace.exists()


def test_damaged_files_and_records(env, venv):
    python = venv(env("jax"))
    code = "import sysconfig; print(sysconfig.get_config_var('EXT_SUFFIX'))"
    suffix, site = run(python, "-c", code).stdout.strip(), site_packages(python)
    for name in ("cut", "gone"):
        info = install(python, name, {f"{name}/_C{suffix}": WORKING}, requires=["jax", "jax ???"])
        (info / "direct_url.json").write_text('{"url": 5')
    (site / f"gone/_C{suffix}").unlink()
    (site / f"cut/_C{suffix}").write_bytes((site / f"cut/_C{suffix}").read_bytes()[:999])
    (site / "empty.dist-info").mkdir()
    assert {name: (each["code"], each["command"]) for name, each in checked(python).items()} == {
        "cut": ("unreadable-binary", "buildfix install cut==1.0"),
        "gone": ("extension-not-built", "buildfix install gone==1.0"),
    }


@pytest.mark.parametrize(
    "name",
    [
        *("torch", "torch-cuda", "paddle", "jax", "jax-cuda-plugin", "tensorflow-cuda"),
        *("tensorflow", "tensorflow-2.8", "tensorflow-1.15", "tensorflow-1.14"),
    ],
)
def test_no_false_alarm_on_an_environment_as_installed(name, env):
    result = buildfix("check", "--installed", "--json", "--python", env(name)).ok()
    assert result.json["findings"] == []


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--installed", "clik"], "Did you mean click?"),
        (["--installed", "--load"], "loads nothing"),
        ([], "Name a FILE, or give --installed"),
    ],
)
def test_wrong_usage(arguments, words):
    buildfix("check", *arguments, "--python", sys.executable).fails(words, status=2)


def test_package_that_publishes_no_sources(env, venv):
    python = venv(env("jax"))
    install(python, "tensorflow_text", {"text/op.so": FOR_OTHER_PYTHON}, requires=["jax>=0.1"])
    origin = {"url": "https://host/ao.git", "vcs_info": {"vcs": "git"}}
    install(python, "torchao", {"ao/op.so": FOR_OTHER_PYTHON}, origin=origin)
    assert {name: each["command"] for name, each in checked(python).items()} == {
        "tensorflow_text": "python -m pip install -U tensorflow_text jax==0.10.2",
        "torchao": "buildfix install git+https://host/ao.git",
    }


def test_wheel_for_cuda_beside_a_torch_for_the_cpu(env, venv, tmp_path):
    python = venv(env("torch"))
    for name in ("libcudart.so.1", "libc10_cuda.so"):
        library(tmp_path / name, HELPER)
    flags = (f"-L{tmp_path}", "-Wl,--no-as-needed", "-l:libcudart.so.1", "-lc10_cuda")
    op = library(site_packages(python) / "vision/op.so", "int op;", *flags)
    record(python, "torchvision", [op], requires=["torch==2.5.1"])
    result = buildfix("check", "--installed", "torchvision", "--python", python)
    result.fails("cuda-version-mismatch", "from the index that torch came from", status=1)


def test_package_that_leaves_its_ops_out_on_purpose(env, venv, tmp_path):
    python = venv(env("jax"))
    install(python, "mmcv-lite", {"mmcv/__init__.py": "import mmcv._ext"}, version="2.2.0")
    (tmp_path / "log").write_text(run(python, "-c", "import mmcv").text)
    result = buildfix("explain", tmp_path / "log", BUILDFIX_PYTHON=python)
    result.says("python -m pip uninstall -y mmcv-lite && buildfix install mmcv==2.2.0")
