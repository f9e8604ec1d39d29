"""Packages that today's tools refuse, and files that did not arrive whole."""

import sys
import zipfile

import pytest
from installed_support import install, library
from log_support import codes, explained, pip_says, python_says
from support import run, site_packages


@pytest.mark.parametrize(
    ("keywords", "limit"),
    [("use_2to3=True, packages=[]", 58), ("", 61), ("extras_require={'a': ['b>=1.*x']}", 67)],
)
def test_what_setuptools_no_longer_accepts(keywords, limit, env, project):
    setup = f"import setuptools; setuptools.setup(name='demo', {keywords})"
    project.write({"setup.py": setup, "one/__init__.py": "", "two/__init__.py": ""})
    log = run(env("torch"), "setup.py", "egg_info", cwd=project.folder).text
    (finding,) = explained(f"Collecting demo==1.0\n{log}").findings
    assert finding.code == "build-tool-missing" and f"setuptools<{limit}" in str(finding.fix)
    assert "buildfix install" not in str(finding.fix)


def test_wheel_that_is_no_archive(project):
    project.write({"op-1.0-py3-none-any.whl": "<html>"})
    log = pip_says("op-1.0-py3-none-any.whl", folder=project.folder)
    assert codes(log) == ["unreadable-binary"]


def test_object_that_the_linker_cannot_read(project):
    (project.folder / "op.o").write_bytes(b"\x7fELF" + bytes(range(200)))
    log = run("cc", "-shared", "op.o", cwd=project.folder).text
    assert codes(log)[0] == "unreadable-binary"


@pytest.mark.parametrize(
    ("module", "expected"),
    [
        ("simple_knn", ["extension-not-built"]),
        ("DCNv3", ["extension-not-built"]),
        ("attnet", ["module-not-installed"]),
    ],
)
def test_module_that_is_named_after_a_kernel(module, expected, project):
    assert codes(python_says(f"import {module}", project.folder))[:1] == expected


@pytest.mark.parametrize(
    ("header", "code"),
    [
        ("longintrepr.h", "python-version-mismatch"),
        ("c10/cuda/impl/cuda_cmake_macros.h", "cuda-version-mismatch"),
    ],
)
def test_header_whose_absence_tells_the_cause(header, code, project):
    project.write({"op.cc": f"#include <{header}>"})
    assert codes(run("g++", "-c", "op.cc", cwd=project.folder).text)[0] == code


def test_symbol_that_is_cut_before_its_namespace(project):
    source = "extern int _ZN4absl6StatusE; int* used = &_ZN4absl6StatusE;"
    op = library(project.folder / "site-packages/op.so", source)
    log = python_says(f"import ctypes; ctypes.CDLL('{op}')", project.folder)
    assert codes(log.partition("absl")[0])[0] == "framework-version-mismatch"


def test_address_of_a_web_page(project):
    project.write({"op.html": "<html>", "op.bin": "1"})
    page, other = ((project.folder / each).as_uri() for each in ("op.html", "op.bin"))
    assert codes(pip_says(page, folder=project.folder)) == ["package-not-found"]
    assert codes(pip_says(other, folder=project.folder)) == []


@pytest.mark.parametrize(("release", "expected"), [("2.2", ["framework-replaced"]), ("2.1", [])])
def test_framework_that_pip_has_replaced(release, expected, venv, tmp_path):
    python, wheel = venv(), tmp_path / f"torch-{release}-py3-none-any.whl"
    install(python, "torch", {"torch/__init__.py": ""}, version="2.1")
    records = {
        "METADATA": f"Metadata-Version: 2.1\nName: torch\nVersion: {release}",
        "WHEEL": "Wheel-Version: 1.0",
        "RECORD": "",
    }
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, text in records.items():
            archive.writestr(f"torch-{release}.dist-info/{name}", text)
    pip = (sys.executable, "-m", "pip", "--python", python, "install", "--no-index")
    findings = explained(run(*pip, "--force-reinstall", wheel).ok().text).findings
    assert [each.code for each in findings if not each.is_error] == expected


def test_package_that_is_installed_without_its_name(env, project, tmp_path):
    project.write({"setup.py": "import setuptools; setuptools.setup()"})
    options = ("--no-index", "--no-build-isolation", "--target", tmp_path / "site")
    log = run(env("torch"), "-m", "pip", "install", *options, project.folder).ok().text
    assert codes(log + python_says("import demo", project.folder)) == ["build-tool-missing"]


def test_setup_py_without_a_command(env, project):
    project.write({"setup.py": "import setuptools; setuptools.setup()"})
    assert codes(run(env("torch"), "setup.py", cwd=project.folder).text) == ["invalid-usage"]


def test_library_that_cannot_be_preloaded(project):
    log = run("true", LD_PRELOAD="libabsent.so").text
    (finding,) = explained(log).findings
    assert finding.code == "library-not-found" and not finding.is_error
    assert codes(log + python_says("1 / 0", project.folder)) == []


def test_library_that_auditwheel_cannot_find(project):
    gone = library(project.folder / "libgone.so", "", "-Wl,-soname,libgone.so")
    op = library(project.folder / "op.so", "", "-Wl,--no-as-needed", gone)
    wheel = project.folder / "op-1-cp311-cp311-linux_x86_64.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.write(op, "op.so")
        archive.writestr("op-1.dist-info/RECORD", "op.so,,")
        archive.writestr("op-1.dist-info/WHEEL", "Wheel-Version: 1.0")
    log = run(sys.executable, "-m", "auditwheel", "repair", wheel, cwd=project.folder).text
    (finding,) = explained(log).findings
    assert finding.code == "library-not-found" and "--exclude libgone.so" in finding.fix


def test_option_that_pip_no_longer_has(project):
    log = pip_says("--install-option=--cuda_ext", ".", folder=project.folder)
    assert codes(log) == ["build-tool-missing"]


def test_usage_of_pip_is_no_request_to_install(project):
    assert codes(pip_says("--no-such-thing", folder=project.folder)) == []


@pytest.mark.parametrize(("module", "is_in_egg"), [("demo._C", True), ("other_cuda", False)])
def test_compiled_module_in_a_zipped_egg(module, is_in_egg, project):
    op = library(project.folder / "site-packages/op.so", "int op;")
    egg = op.with_name("demo-1-py3.egg")
    with zipfile.ZipFile(egg, "w") as archive:
        archive.writestr("demo/__init__.py", f"import {module}")
        archive.write(op, "demo/_C.so")
    log = python_says(f"import sys; sys.path.append('{egg}'); import demo", project.folder)
    first = explained(log, project.folder).findings[0]
    assert (f"{egg} is an archive" in first.message) == is_in_egg
    assert "--installed" not in first.fix


def test_checkout_of_torch_itself(env, project):
    (project.folder / "torch/_C").mkdir(parents=True)
    for each in (site_packages(env("torch")) / "torch").iterdir():
        if each.name.partition(".")[0] not in ("_C", "__pycache__"):
            (project.folder / "torch" / each.name).symlink_to(each)
    log = run(env("torch"), "-c", "import torch", cwd=project.folder).text
    assert codes(log)[0] == "source-tree-shadows-package", log


def test_build_without_a_gpu_whose_traceback_was_cut(env, project):
    project.write({"op.cu": ""})
    build = "from torch.utils.cpp_extension import load; load('op', 'op.cu', build_directory='.')"
    hidden = {"CUDA_VISIBLE_DEVICES": "", "CUDA_HOME": str(project.folder)}
    log = run(env("torch-cuda"), "-c", build, cwd=project.folder, **hidden).text
    start, frame, rest = log.partition("in _jit_compile\n")
    cut = start + frame + rest[rest.index("IndexError") :]
    assert codes(cut) == codes(log) == ["cuda-arch-mismatch", "gpu-not-visible"]


def test_architectures_with_commas(env):
    ask = "from torch.utils.cpp_extension import _get_cuda_arch_flags as flags; flags()"
    log = run(env("torch"), "-c", ask, TORCH_CUDA_ARCH_LIST="8.0,8.6").text
    assert "semicolons" in explained(log).findings[0].fix
    run(env("torch"), "-c", ask, TORCH_CUDA_ARCH_LIST="8.0;8.6").ok()
