"""Why pip and uv refuse a requirement before any build."""

import sys
import zipfile
from platform import machine

import pytest
from log_support import codes, explained, pip_says
from support import run


def wheel(folder, name, tag="py3-none-any", fields="", version=1):
    path = folder / f"{name}-{version}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as archive:
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{fields}"
        archive.writestr(f"{name}-{version}.dist-info/METADATA", metadata)
    return path


def uv_says(*arguments, folder, width):
    uv = (sys.executable, "-m", "uv", "pip", "install", "--offline", "--no-cache", "--dry-run")
    options = ("--python", sys.executable, "--no-index", "--find-links", folder)
    return run(*uv, *options, *arguments, COLUMNS=width).text


@pytest.mark.parametrize("width", ["40", "300"])
@pytest.mark.parametrize(
    ("requirements", "expected"),
    [
        ("demo>=2", "package-not-found"),
        ("demo==2", "package-not-found"),
        ("demo==1 demo==2", "install-failed"),
        ("for_windows", "unsupported-platform"),
        ("for_later", "python-version-mismatch"),
    ],
)
def test_requirement_that_uv_cannot_meet(requirements, expected, width, project):
    wheel(project.folder, "demo")
    wheel(project.folder, "for_windows", "py3-none-win_amd64")
    wheel(project.folder, "for_later", fields="Requires-Python: >=4\n")
    log = uv_says(*requirements.split(), folder=project.folder, width=width)
    assert codes(log)[0] == expected, log


def test_wheel_for_another_system(project):
    path = wheel(project.folder, "demo", "py3-none-win_amd64")
    assert codes(uv_says(path, folder=project.folder, width="80"))[0] == "unsupported-platform"
    assert codes(pip_says(path, folder=project.folder)) == ["unsupported-platform"]


@pytest.mark.parametrize("width", ["40", "100", "300"])
@pytest.mark.parametrize("is_by_name", [False, True])
@pytest.mark.parametrize(
    ("platform", "expected"),
    [
        (f"manylinux_2_99_{machine()}", "runtime-too-old"),
        ("manylinux_2_99_s390x", "unsupported-platform"),
        (f"musllinux_1_2_{machine()}", "unsupported-platform"),
    ],
)
def test_wheel_for_another_linux(platform, expected, is_by_name, width, project):
    path = wheel(project.folder, "demo", f"py3-none-{platform}")
    log = uv_says("demo" if is_by_name else path, folder=project.folder, width=width)
    assert codes(log)[0] == expected, log


@pytest.mark.parametrize("width", ["40", "80", "300"])
def test_wheel_for_another_python_under_uv(width, project):
    path = wheel(project.folder, "demo", "cp27-cp27m-win32")
    log = uv_says(path, folder=project.folder, width=width)
    assert codes(log)[0] == "python-version-mismatch", log


def test_package_with_wheels_only_for_other_pythons(project):
    wheel(project.folder, "demo", f"cp38-cp38-linux_{machine()}")
    first = explained(uv_says("demo", folder=project.folder, width="80")).findings[0]
    assert first.code == "python-version-mismatch" and first.fix.startswith("Use a Python")


def test_newest_release_decides_why_no_wheel_fits(project):
    wheel(project.folder, "demo", f"cp38-cp38-linux_{machine()}")
    wheel(project.folder, "demo", "py3-none-win_amd64", version=2)
    log = uv_says("demo", folder=project.folder, width="80")
    assert codes(log)[0] == "unsupported-platform", log


def test_build_under_uv_that_lacks_a_tool(project):
    project.write({"demo/setup.py": "import skbuild"})
    log = uv_says(
        "--no-build-isolation", project.folder / "demo", folder=project.folder, width="80"
    )
    assert "Run: uv pip install " in explained(log).findings[0].fix, log
