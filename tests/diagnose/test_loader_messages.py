"""The loader's messages, as packages pass them on and as terminals break them."""

import textwrap

import pytest
from installed_support import library
from log_support import codes, explained, python_says
from support import run

SYMBOL = "_ZN3c105ErrorC1ENS_14SourceLocationENSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"


@pytest.mark.parametrize("width", [20, 45, 80])
def test_symbol_that_a_terminal_broke(width, project):
    library(project.folder / "op.so", f"extern int {SYMBOL}; int* used = &{SYMBOL};")
    log = python_says("import ctypes; ctypes.CDLL('./op.so')", project.folder)
    broken = log.replace(SYMBOL, textwrap.fill(SYMBOL, width))
    whole, found = explained(log).findings[0], explained(broken).findings[0]
    assert (found.code, found.message) == (whole.code, whole.message)
    assert "c10::Error::Error(c10::SourceLocation, std::__cxx11::string)" in str(found.evidence)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("libdemo_torch2.9.so", "framework-version-mismatch"), ("libdemo2.9.so", "library-not-found")],
)
def test_package_with_a_build_for_each_release(name, expected, project):
    log = python_says(f"import ctypes; ctypes.CDLL({name!r})", project.folder)
    assert codes(log)[0] == expected


def test_library_that_only_torch_1_had(project):
    log = python_says("import ctypes; ctypes.CDLL('libtorch_cuda_cu.so')", project.folder)
    assert codes(log)[0] == "framework-version-mismatch"


def test_function_that_had_a_system_library_of_its_own(project):
    library(project.folder / "op.so", "extern int aio_absent; int* used = &aio_absent;")
    log = python_says("import ctypes; ctypes.CDLL('./op.so')", project.folder)
    assert codes(log) == ["missing-library", "runtime-too-old"]


def test_library_that_the_framework_brought_along(project):
    path = project.folder / "site-packages/torch/lib/libmath.so"
    library(path, "extern int blas_new; int* used = &blas_new;")
    log = python_says(f"import ctypes; ctypes.CDLL('{path}')", project.folder)
    assert codes(log)[0] == "library-version-mismatch"


@pytest.mark.parametrize(
    ("file", "symbol", "expected"),
    [
        ("op.so", "_ZN10tensorflow10TypeStringEi", "cxx11-abi-mismatch"),
        ("op.so", "_ZN10tensorflow4Note12empty_stringEv", "cxx11-abi-mismatch"),
        ("op.so", "_ZN10tensorflow7strings6StrCatEi", "cxx11-abi-mismatch"),
        ("op.so", "_ZN10tensorflow1fEN4absl12lts_202103243StrEPSs", "framework-version-mismatch"),
        ("op.so", "_ZN3c108toStringEi", "framework-version-mismatch"),
        ("op.cpython-311-x86_64-linux-gnu.so", "_ZTIN3c104BaseE", "framework-version-mismatch"),
    ],
)
def test_what_an_installed_ops_symbol_tells(file, symbol, expected, project):
    source = f"extern int {symbol}; int* used = &{symbol};"
    op = library(project.folder / "site-packages" / file, source)
    assert codes(python_says(f"import ctypes; ctypes.CDLL('{op}')", project.folder))[0] == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("libtorch_cpu.so", "missing-library"),
        ("libown.so", "missing-definition"),
        ("libtorch_own.so", "missing-definition"),
    ],
)
def test_symbol_that_a_linked_library_needs(name, expected, project):
    path = library(project.folder / name, "int vdLn(void); int f(void) { return vdLn(); }")
    project.write({"main.c": "int f(void); int main() { return f(); }"})
    assert codes(run("cc", "main.c", path, cwd=project.folder).text)[0] == expected


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
def test_archive_that_does_not_exist(linker, project, tool):
    tool(f"ld.{linker}")
    log = run("cc", f"-fuse-ld={linker}", "-Wl,build/libdemo.a", cwd=project.folder).text
    assert codes(log) == ["missing-library"], log


def test_symbol_with_a_version_that_another_copy_lacks(project):
    project.write(
        {
            "map": "DEMO_1 { global: *; };",
            "dep.c": "int f, g;",
            "op.c": "extern int f; int* p = &f;",
        }
    )
    build = ("cc", "-shared", "-fPIC", "-o")
    dependency = (*build, "libdep.so", "dep.c", "-Wl,--version-script=map")
    run(*dependency, cwd=project.folder).ok()
    run(*build, "op.so", "op.c", "./libdep.so", cwd=project.folder).ok()
    project.write({"dep.c": "int g;"})
    run(*dependency, cwd=project.folder).ok()
    log = python_says("import ctypes; ctypes.CDLL('./op.so')", project.folder)
    assert codes(log) == ["library-shadowed", "library-version-mismatch"], log
