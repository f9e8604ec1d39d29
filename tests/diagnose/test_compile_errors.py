"""Compile errors whose cause shows in their header, or in the name that they lack."""

import pytest
from log_support import codes, explained
from support import run

HOST = "host-compiler-unsupported"
STANDARD_IGNORED = "nvcc warning : The -std=c++20 flag is not supported with the configured host"
FRAMEWORK_HEADER = "site-packages/torch/include/c10/util.h"


@pytest.fixture(params=["g++", "clang++-19"])
def compiled(request, project, tool):
    def compile_source(source):
        project.write({"op.cc": source})
        folder = project.folder / "site-packages/torch/include"
        command = (tool(request.param), "-fsyntax-only", f"-I{folder}", "op.cc")
        log = run(*command, cwd=project.folder).text
        assert "error" in log
        return log

    return compile_source


def test_any_error_in_a_frameworks_header_points_to_the_compiler(compiled, project):
    project.write({FRAMEWORK_HEADER: "struct A { int n; int n; };"})
    log = compiled("#include <c10/util.h>")
    assert codes(log) == [HOST, "cxx-standard-too-low", "framework-version-mismatch"]
    assert "buildfix install" not in explained(f"Collecting my-op==2.0\n{log}").findings[0].fix


@pytest.mark.parametrize(
    ("header", "use"),
    [
        ("template <class T> int size(T x) { return x.size; }", "int n = size(1);"),
        ("#define TWICE(x) int x; int x;", "TWICE(n)"),
    ],
)
def test_framework_header_that_the_op_misuses(header, use, compiled, project):
    project.write({FRAMEWORK_HEADER: header})
    assert codes(compiled(f"#include <c10/util.h>\n{use}")) == []


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("namespace at { struct Tensor; } int f(at::Tensor& x) { return x.n; }", "missing-include"),
        ("namespace own { struct Grid; } int f(own::Grid& x) { return x.n; }", None),
        ("int n = CUDNN_CONVOLUTION_FWD_PREFER_FASTEST;", "cudnn-mismatch"),
        ("cudnnHandle_t handle;", "missing-include"),
        ("void f() { CUDNN_CHECK(0); }", None),
        ("void f() { CUDA_SAFE_CALL(0); }", None),
        ("namespace boost {} int n = boost::gone;", "library-version-mismatch"),
        ("namespace cutlass {} int n = cutlass::gone;", "library-version-mismatch"),
        ("namespace own {} int n = own::gone;", None),
        ("#include <chrono>\nauto t = std::chrono::fast_clock;", None),
    ],
)
def test_name_that_is_not_defined(source, expected, compiled):
    assert codes(compiled(source))[:1] == [expected] * bool(expected)


def test_keyword_of_a_later_standard(project):
    project.write({"op.cc": "template <class T> concept Any = true;"})
    log = run("g++", "-std=c++17", "-fsyntax-only", "op.cc", cwd=project.folder).text
    assert codes(log)[0] == "cxx-standard-too-low"


@pytest.mark.parametrize(
    ("method", "expected"), [("data_ptr", ["framework-version-mismatch"]), ("size", [])]
)
def test_method_that_is_a_template_only_in_a_later_release(method, expected, project):
    source = f"struct T {{ void* {method}(); }};\nvoid f(T x) {{ x.{method}<float>(); }}"
    project.write({"op.cc": source})
    assert codes(run("g++", "-fsyntax-only", "op.cc", cwd=project.folder).text) == expected


def test_toolkit_header_under_the_name_that_tensorflow_gives_it(compiled):
    log = compiled('#include "cuda/include/cuda.h"')
    assert codes(log) == ["header-not-found", "cuda-not-found"]
    assert "Link that path" in explained(log).findings[0].fix


def test_message_about_a_header_that_was_cut(project):
    project.write({"op.c": "#include <absent.h>"})
    log = run("cc", "-c", "op.c", cwd=project.folder).text
    assert codes(log.partition(" No such")[0]) == ["header-not-found"]
    assert codes(log.partition("fatal ")[2]) == ["header-not-found"]


def test_object_that_cannot_be_written_is_no_header(project):
    project.write({"op.c": ""})
    log = run("cc", "-c", "op.c", "-o", "absent/op.o", cwd=project.folder).text
    assert "No such file" in log and "header-not-found" not in codes(log)


@pytest.mark.parametrize(
    "source",
    [
        "void f() { CHECK_EQ(1, 1); }",
        "void f() { THAssert(1); }",
        "void f() { AT_PRIVATE_CASE_TYPE(1); }",
        "int n = ScalarConvert<int, int>::to(1);",
        "struct Op { int mutex; int count GUARDED_BY(mutex); };",
        "struct Op { int mutex; void step() EXCLUSIVE_LOCKS_REQUIRED(mutex) {} };",
    ],
)
def test_name_that_install_restores(source, compiled):
    first = explained(f"Collecting my-op==2.0\n{compiled(source)}").findings[0]
    assert first.code == "removed-api" and "buildfix install my-op==2.0" in str(first.fix)


def test_a_projects_own_annotation_is_not_a_removed_one(compiled):
    assert codes(compiled("struct Op { int mutex; int count LOCKED_BY(mutex); };")) == []


@pytest.mark.parametrize(
    "source",
    [
        "void f() {\n#include <c10/util.h>",
        "#include <functional>\nnamespace op {\n#include <c10/util.h>\n}",
        '#include <functional>\nextern "C" {\n#include <c10/util.h>\n}',
        "#include <functional>\n#define N 256\n#include <c10/util.h>",
    ],
)
def test_mistake_before_the_include_is_not_the_compilers(source, compiled, project):
    header = """
        namespace c10 { template <int N> struct Size {}; struct Id; }
        namespace std { template <> struct hash<c10::Id> {}; }
    """
    project.write({FRAMEWORK_HEADER: header})
    assert codes(compiled(source)) == []


@pytest.mark.slow
def test_semicolon_that_is_lost_before_a_standard_header(project, pypi_cuda):
    project.write({"op.cu": "struct Sizes { int n; }\n#include <algorithm>"})
    log = run(pypi_cuda / "bin/nvcc", "-c", "op.cu", cwd=project.folder).text
    assert "/include/c++/" in log and codes(log) == []


@pytest.mark.parametrize(
    "use",
    [
        "void f(T x) { g(x.data_ptr<float>(), ); }",
        "void f(T x) { g(x.data_ptr<float>(), int n); }",
        "template <class U> void f(U x) { x.data_ptr<float>(); }",
    ],
)
def test_mistake_beside_a_method_that_is_a_template(use, compiled):
    start = "struct T { template <class> void* data_ptr(); }; void g(void*, int);\n"
    assert codes(compiled(start + use)) == []


def test_name_that_only_another_framework_has_removed(compiled):
    command = "c++ -I/env/site-packages/jaxlib/include -c op.cc\n"
    assert codes(command + compiled("void f() { CHECK_EQ(1, 1); }")) == []


@pytest.mark.parametrize(
    ("header", "option", "expected"),
    [
        ("torch/extension.h", "-Isite-packages/torch/include", "header-not-found"),
        ("ATen/Rare.h", "-Isite-packages/torch/include", "framework-version-mismatch"),
        ("ATen/Rare.h", "-Ipytorch_demo/include", "header-not-found"),
        ("ATen/Rare.h", "", "header-not-found"),
        ("absl/rare.h", "-Isite-packages/tensorflow/include", "header-not-found"),
    ],
)
def test_frameworks_header_that_another_machine_lacks(header, option, expected, project):
    project.write({"op.cc": f"#include <{header}>"})
    log = run("sh", "-xc", f"g++ {option} -c op.cc", cwd=project.folder).text
    assert codes(log)[0] == expected, log


@pytest.mark.parametrize(
    ("source", "header"),
    [
        ("namespace at::cuda {} auto s = at::cuda::getCurrentCUDAStream();", "CUDAContext.h"),
        ("namespace at::cuda {} at::cuda::OptionalCUDAGuard guard;", "CUDAGuard.h"),
        ("double x = M_LOG2E;", "<cmath>"),
        ("namespace std::chrono {} auto t = std::chrono::system_clock;", "<chrono>"),
    ],
)
def test_name_whose_header_is_known(source, header, compiled):
    (finding,) = explained(compiled(source)).findings
    assert finding.code == "missing-include" and header in finding.fix


def test_header_of_libtorch_is_the_frameworks_too(project):
    project.write({"libtorch/include/a.h": "struct A { int n; int n; };"})
    project.write({"op.cc": "#include <a.h>"})
    log = run("g++", "-fsyntax-only", "-Ilibtorch/include", "op.cc", cwd=project.folder).text
    assert codes(log)[0] == HOST


@pytest.mark.parametrize(
    ("source", "header", "expected"),
    [
        ("op.cu", "cuda_fp4.h", "cuda-version-mismatch"),
        ("op.cc", "cuda_fp4.h", "cuda-not-found"),
        ("op.cu", "cuda/std/utility", "cuda-not-found"),
        ("op.cc", "cuda/std/utility", "header-not-found"),
    ],
)
def test_source_tells_which_compiler_lacks_a_cuda_header(source, header, expected, project):
    project.write({source: '#include "types.h"', "types.h": f"#include <{header}>"})
    log = run("g++", "-nostdinc", "-I.", "-E", "-xc++", source, cwd=project.folder).text
    assert codes(log)[0] == expected, log


def test_compiler_that_the_framework_calls_too_old(compiled):
    log = compiled('#error "This is a too old version of GCC."')
    assert codes(log) == [HOST, "cxx-standard-too-low"]


def test_template_that_the_frameworks_own_header_instantiates(project):
    header = "template <class T> int size(T x) { return x.size; }\nint n = size(1);"
    project.write({"site-packages/torch/include/pybind11/cast.h": header})
    project.write({"op.cc": "#include <pybind11/cast.h>"})
    command = ("g++", "-fsyntax-only", "-Isite-packages/torch/include", "op.cc")
    assert codes(run(*command, cwd=project.folder).text)[0] == HOST


def test_command_that_has_no_folder_of_headers(project, tool):
    lists = "cmake_minimum_required(VERSION 3.24)\nproject(op CXX)\nadd_library(op op.cc)"
    project.write({"CMakeLists.txt": lists, "op.cc": "#include <ATen/core/Tensor.h>"})
    run(tool("cmake"), "-GNinja", "-B", "build", cwd=project.folder).ok()
    log = run(tool("cmake"), "--build", "build", cwd=project.folder).text
    assert codes(log)[0] == "header-not-found", log


@pytest.mark.parametrize(
    ("source", "advice", "flags"),
    [
        ("uint32_t n;", "<stdint.h>", ["-include", "stdint.h"]),
        ('#include "op.h"', "<stdint.h>", ["-include", "stdint.h"]),
        ("void f() { bool b; }", "<stdbool.h>", ["-include", "stdbool.h"]),
        ("#include <math.h>\ndouble d = M_PI;", "_DEFAULT_SOURCE", ["-D_DEFAULT_SOURCE"]),
    ],
)
def test_advice_for_a_source_in_c(source, advice, flags, project):
    project.write({"op.c": source, "op.h": "uint32_t n;"})
    command = ("gcc", "-std=c99", "-fsyntax-only", "op.c")
    assert advice in explained(run(*command, cwd=project.folder).text).findings[0].fix
    run(*command, *flags, cwd=project.folder).ok()


@pytest.mark.parametrize("source", ["#include <absent_standard>", "consteval int f();"])
def test_error_after_nvcc_has_dropped_the_standard(source, compiled):
    assert codes(f"{STANDARD_IGNORED}\n{compiled(source)}") == [HOST, "cxx-standard-too-low"]


def test_operator_of_tensors_without_its_header(project):
    project.write({"op.cc": "namespace at { struct Tensor {}; }\nvoid f(at::Tensor x) { x - x; }"})
    log = run("g++", "-fsyntax-only", "op.cc", cwd=project.folder).text
    assert "<ATen/TensorOperators.h>" in explained(log).findings[0].fix


def test_header_that_asks_for_a_newer_microsoft_compiler(compiled):
    assert codes(compiled("#error demo needs MSVC 2019 or newer")) == [HOST]


@pytest.mark.parametrize("macro", ["N 4", "small char"])
def test_macro_that_breaks_a_frameworks_header_under_nvcc(macro, conda, project):
    header = "template <int N> struct A { A(bool small, int n) {} };"
    project.write({FRAMEWORK_HEADER: header, "op.cu": f"#define {macro}\n#include <c10/util.h>"})
    folder = project.folder / "site-packages/torch/include"
    nvcc = conda("cuda-12.9") / "bin/nvcc"
    log = run(nvcc, "-c", f"-I{folder}", "op.cu", cwd=project.folder).text
    assert "util.h(1): error" in log and codes(log) == [], log


@pytest.mark.parametrize("source", ["#include <Absent/Dense>", "int n = ;"])
def test_error_that_the_dropped_standard_does_not_explain(source, compiled):
    log = compiled(source)
    assert codes(f"{STANDARD_IGNORED}\n{log}") == codes(log)


def test_output_that_gold_cannot_write_is_no_header(project):
    project.write({"op.c": ""})
    log = run("cc", "-shared", "-fuse-ld=gold", "op.c", "-o", "absent/op.so", cwd=project.folder)
    assert "absent/op.so" in log.text and codes(log.text) == []
