"""Code that meets another system, compiler, Python or library than it was written for."""

import socket
import sys

import pytest
from installed_support import library
from log_support import codes, explained, python_says
from support import run

PLATFORM, TOO_LOW = "unsupported-platform", "cxx-standard-too-low"
OTHER_PYTHON = "python-version-mismatch"
# Only Windows, macOS or ROCm print these.
WRITTEN_OUT = {
    PLATFORM: [
        "a.cpp(1): fatal error C1083: Cannot open include file: 'sys/mman.h': No such file",
        "cl : Command line error D8021 : invalid numeric argument '/Wextra'",
        "a.cpp(1): error C2131: expression did not evaluate to a constant",
        'C:\\demo\\a.cu(1): error: identifier "uint" is undefined',
        "ModuleNotFoundError: No module named 'fcntl'",
        "AttributeError: module 'os' has no attribute 'geteuid'",
        "flags.split().remove('-Wstrict-prototypes')\nAttributeError: 'NoneType' object has no",
        "NotFoundError: C:\\demo\\op.so not found",
        "error: Don't know how to compile op.cu to op.obj",
        "ld: unknown option: --no-as-needed",
        "ld: library not found for -lrt",
        "nvcc fatal   : 32 bit compilation is only supported for an earlier compiler",
    ],
    "compiler-not-found": [
        "'cl' is not recognized as an internal or external command,",
        "ninja: fatal: CreateProcess: The system cannot find the file specified.",
        "a.h(1): fatal error C1083: Cannot open include file: 'corecrt.h': No such file",
        "error: the VC environment is activated but DISTUTILS_USE_SDK is not set.",
        "CMake Error at a:1 (project):\n  could not find any instance of Visual Studio.",
        "xcrun: error: invalid active developer path",
    ],
    "cuda-not-found": [
        "process_begin: CreateProcess(NULL, nvcc -c a.cu, ...) failed.",
        "'nvcc' 不是内部或外部命令",
    ],
    "missing-library": ["LINK : fatal error LNK1104: cannot open file 'demo.lib'"],
    "file-access": [
        "OSError: [WinError 1314] A required privilege is not held by the client",
        "PermissionError: [WinError 32] The file is in use: 'op.pyd'",
    ],
    "framework-version-mismatch": [
        "Windows fatal exception: code 0xc0000139",
        "ImportError: dlopen(op.so, 2): Symbol not found: __ZN3c104cuda9SetDeviceEi",
    ],
    "python-version-mismatch": ["python38.dll conflicts with this version of Python."],
    "duplicate-definition": ['a.obj : error LNK2005: "int n" already defined in b.obj'],
    "extension-not-built": ["OSError: dlopen(/demo/op.so, 0x0006): tried: 'op.so' (no such file)"],
    "host-compiler-unsupported": [
        'C:\\VC\\MSVC\\14.40\\include\\xutility(1): error: expected a "("'
    ],
    "rocm-unsupported": ["op.hip:1:1: error: invalid input constraint 'l' in asm"],
}


@pytest.mark.parametrize(
    ("code", "message"), [(code, each) for code, texts in WRITTEN_OUT.items() for each in texts]
)
def test_message_of_another_system(code, message):
    assert codes(message)[:1] == [code]


def test_fix_for_windows_names_its_compiler():
    assert "Visual Studio" in explained(WRITTEN_OUT["compiler-not-found"][0]).findings[0].fix


@pytest.mark.parametrize(
    ("source", "options", "expected"),
    [
        ("#include <windows.h>", "", PLATFORM),
        ("#include <immintrin.h>", "-nostdinc -I.", PLATFORM),
        ("#include <vector>", "-nostdinc -I.", "compiler-not-found"),
        ("#include <stdio.h>", "-nostdinc -I.", "compiler-not-found"),
        ("#include <unistd.h>", "-nostdinc -I.", "header-not-found"),
        ("#include <cuda_fp8.h>", "", "cuda-not-found"),
        ('#include "io.h"', "", "header-not-found"),
        ("#include <cstdlib>", "-isystem /usr/include", "header-not-found"),
        ("int n = log + CV_FOLDS;", "", None),
        ("struct PyThreadState; int n PyThreadState* state;", "", None),
        ("#include <hip/hip_runtime.h>", "", "header-not-found"),
        ("uint n;", "", None),
        ("int n = CV_LOAD_IMAGE_COLOR;", "", "library-version-mismatch"),
        ("namespace Eigen {} int n = Eigen::all;", "", "library-version-mismatch"),
        ("#include <iosfwd>\nvoid f() { std::ifstream file(0); }", "", "missing-include"),
        ("#include <iosfwd>\nstd::set<int> numbers;", "", "missing-include"),
        ("#include <memory>\nauto n = std::make_unique<int>();", "-std=c++11", TOO_LOW),
        ("int* none = nullptr;", "-std=c++98", TOO_LOW),
        ('static_assert(false, "unsupported tile size for sm80");', "", None),
        ("struct PyFrameObject; int f(PyFrameObject* p) { return p->n; }", "", OTHER_PYTHON),
        ("double turn = M_PI;", "", "missing-include"),
    ],
)
@pytest.mark.parametrize("compiler", ["g++", "clang++-19"])
def test_source(compiler, source, options, expected, project, tool):
    project.write({"op.cc": source})
    log = run(tool(compiler), "-fsyntax-only", *options.split(), "op.cc", cwd=project.folder).text
    assert codes(log)[:1] == [expected] * bool(expected), log


def test_cuda_that_a_build_for_rocm_lacks(project):
    project.write({"op.c": "#include <cuda_fp16.h>"})
    log = run("sh", "-xc", "cc -D__HIP_PLATFORM_AMD__=1 -c op.c", cwd=project.folder).text
    assert codes(log) == ["rocm-unsupported", "cuda-not-found"]


def test_header_that_gcc_suggests(project):
    project.write({"op.cc": "namespace std {} std::multimap<int, int> pairs;"})
    first = explained(run("g++", "-c", "op.cc", cwd=project.folder).text).findings[0]
    assert first.fix == "Add #include <map> to it."


def test_option_for_another_processor(tool):
    options = ("--target=aarch64-linux-gnu", "-mavx2", "-fsyntax-only", "-xc", "/dev/null")
    log = run(tool("clang-19"), *options).text
    assert codes(log) == [PLATFORM], log


def test_assembler_that_lacks_an_instruction(project):
    project.write({"op.c": 'asm("vpfuture r");', "op.s": "vpfuture r\n"})
    log = run("gcc", "-c", "op.c", cwd=project.folder).text
    assert codes(log) == ["build-tool-missing"], log
    assert codes(run("gcc", "-c", "op.s", cwd=project.folder).text) == []


PARTITION = """
    #include <cooperative_groups.h>
    namespace cg = cooperative_groups;
    __global__ void k() { cg::labeled_partition(cg::coalesced_threads(), 1); }
"""


@pytest.mark.parametrize(
    ("source", "architecture", "expected"),
    [
        ("#include <mma.h>\nusing namespace nvcuda;", 61, "cuda-arch-mismatch"),
        (PARTITION, 61, "cuda-arch-mismatch"),
        ("__global__ void k(int* p) { *p = __shfl(*p, 1); }", 75, "removed-api"),
        ("int f(cudaDeviceProp p) { return p.goneRate; }", 75, "cuda-version-mismatch"),
        ("int n = 1 #pragma unroll", 75, None),
        ("int n = 1\n#include <wchar.h>", 75, None),
        ("#include <vector>\nstd::vector<int&> numbers;", 75, None),
        ("struct T {}; auto f(T t) { return t.data_ptr<float>(); }", 75, None),
        ('__global__ void k() { asm("future.op;"); }', 75, "cuda-version-mismatch"),
    ],
)
def test_cuda_source(source, architecture, expected, project, conda):
    project.write({"op.cu": source})
    nvcc = conda("cuda-12.9") / "bin/nvcc"
    log = run(nvcc, "-cubin", "op.cu", f"-arch=sm_{architecture}", cwd=project.folder).text
    assert codes(log)[:1] == [expected] * bool(expected), log


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("from collections import Mapping", "python-version-mismatch"),
        ("import inspect; inspect.future", None),
        ("import fractions; fractions.gcd", OTHER_PYTHON),
        ("import signal; signal.SIGTREM", None),
        ("import numpy; numpy.zeroes", None),
        ("import numpy; numpy.float", "library-version-mismatch"),
        ("print 'a'", OTHER_PYTHON),
        ("import json; json.future", None),
        ("open('/dev/full', 'wb', 0).write(b'1')", "file-access"),
        ("open('.')", None),
    ],
)
def test_python_code(code, expected, project):
    project.write({"numpy.py": ""})
    assert codes(python_says(code, project.folder))[:1] == [expected] * bool(expected)


@pytest.mark.parametrize(
    ("symbol", "first"),
    [
        *(
            (each, "missing-library")
            for each in ("cblas_sgemm", "GOMP_future", "_ZN2cv4blurEv", "cuInit")
        ),
        ("_ZTVN10__cxxabiv117__class_type_infoE", "missing-library"),
        ("launch_blur", "missing-definition"),
        ("_Z7io_readi", "missing-definition"),
    ],
)
def test_symbol_that_tells_its_library(symbol, first, project):
    library(project.folder / "op.so", f"extern int {symbol}; int* used = &{symbol};")
    assert codes(python_says("import ctypes; ctypes.CDLL('./op.so')", project.folder))[0] == first


@pytest.mark.parametrize(("folder", "expected"), [("site-packages", [OTHER_PYTHON]), ("src", [])])
def test_syntax_error_is_pythons_fault_only_in_a_published_package(folder, expected, project):
    project.write({f"{folder}/demo.py": "future x:\n    pass"})
    assert codes(python_says("import demo", project.folder / folder)) == expected


def test_library_that_the_framework_itself_lacks(project):
    load = "import ctypes; ctypes.CDLL(__path__[0] + '/lib/libtorch_global_deps.so')"
    project.write({"site-packages/torch/__init__.py": load})
    log = python_says("import torch", project.folder / "site-packages")
    assert codes(log)[0] == "framework-import-failed"


@pytest.mark.parametrize("shell", ["bash", "dash"])
def test_script_with_the_line_endings_of_windows(shell, project, tool):
    (project.folder / "make.sh").write_bytes(b"true\r\n\r\n/absent/nvcc -c op.cu\r\n")
    log = run(tool(shell), "make.sh", cwd=project.folder).text
    assert codes(log) == ["windows-line-endings"], log


def test_script_that_is_not_a_program(project):
    project.write({"make.sh": ""})
    assert codes(run("bash", "-c", "./make.sh", cwd=project.folder).text) == ["file-access"]


@pytest.mark.parametrize("command", [f"{sys.executable} setup.py", "bash make.sh", "make"])
def test_build_that_is_started_in_another_folder(command, project):
    project.write({"README": ""})
    log = run(*command.split(), cwd=project.folder, LC_ALL="C").text
    assert codes(log)[0] == "source-not-found", log


def test_download_of_a_build(project):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{closed.getsockname()[1]}/op.whl"
        code = f"import urllib.request as r; r.urlopen('{address}')"
        log = run(sys.executable, "-c", code, no_proxy="*").text
    assert codes(log) == ["install-failed"], log


@pytest.mark.parametrize(
    ("option", "variables", "expected"),
    [
        ("-DCMAKE_C_COMPILER=absent-cc", {}, "compiler-not-found"),
        ("-GNinja", {"CC": "absent-cc"}, "compiler-not-found"),
        ("-GVisual Studio 99", {}, "build-tool-missing"),
    ],
)
def test_cmake_that_cannot_start(option, variables, expected, project):
    project.write({"CMakeLists.txt": "cmake_minimum_required(VERSION 3.24)\nproject(a C)"})
    log = run("cmake", option, "-B", "b", cwd=project.folder, **variables).text
    assert codes(log) == [expected], log


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("ninja_required_version = 99.0", "build-tool-missing"),
        ("build a.o: /b", "unsupported-path"),
    ],
)
def test_ninja_that_refuses_its_file(line, expected, project):
    project.write({"build.ninja": f"{line}\n"})
    assert codes(run("ninja", cwd=project.folder).text) == [expected]
