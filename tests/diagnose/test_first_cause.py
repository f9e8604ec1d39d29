"""Errors whose meaning depends on what stands around them, and those from before any compile."""

import socket
import tarfile

import pytest
from installed_support import library
from log_support import codes, explained, pip_says, python_says
from support import buildfix, run


@pytest.mark.parametrize(
    "body", ["import absent", "from torch.a import gone", "import torch._C", "1 / 0"]
)
def test_framework_that_cannot_be_imported(body, project):
    site = project.folder / "site-packages"
    project.write({"site-packages/torch/__init__.py": body, "site-packages/torch/a.py": ""})
    assert codes(python_says("import torch", site)) == ["framework-import-failed"]
    project.write({"site-packages/torch/__init__.py": ""})
    assert "framework-import-failed" not in codes(python_says(f"import torch; {body}", site))


def test_known_cause_within_the_frameworks_import_is_kept(project):
    site = project.folder / "site-packages"
    library(site / "torch/libtorch_cuda.so", "extern int ncclNew; int* used = &ncclNew;")
    load = "import ctypes; ctypes.CDLL(__path__[0] + '/libtorch_cuda.so')"
    project.write({"site-packages/torch/__init__.py": load})
    assert codes(python_says("import torch", site))[0] == "library-version-mismatch"


def test_failed_import_that_only_starts_a_build(project):
    start = "try:\n    from demo import _C\nexcept ImportError:\n    "
    project.write({"demo/__init__.py": start + "import cpp_extension", "cpp_extension.py": "1 / 0"})
    result = explained(python_says("import demo", project.folder))
    assert not result.findings and "ZeroDivisionError" in result.first_error
    project.write({"demo/__init__.py": start + "raise SystemError('see the README')"})
    assert codes(python_says("import demo", project.folder))[0] == "extension-not-built"


@pytest.mark.parametrize("folder", ["src", "site-packages"])
def test_package_lacks_what_its_build_generates(folder, project):
    project.write({f"{folder}/demo/__init__.py": "from .version import number"})
    found = codes(python_says("import demo", project.folder / folder))
    assert found[0] == "extension-not-built"
    assert ("source-tree-shadows-package" in found) == (folder == "src")


def test_compiler_that_failed_comes_before_the_absent_module(project):
    failed = run("cc", "-c", "-xc", "/dev/null", "-fno-such-flag", cwd=project.folder).text
    result = explained(failed + python_says("import demo_cuda", project.folder))
    assert not result.findings and "-fno-such-flag" in result.first_error


@pytest.mark.parametrize(
    ("requirement", "code"),
    [
        ("absent-op==3.0", "package-not-found"),
        ("paddle==0.0.1", "framework-version-mismatch"),
        ("paddle==0.0.1 paddle==0.0.2", "framework-version-mismatch"),
        ("./op-1.0-cp27-cp27m-linux_x86_64.whl", "python-version-mismatch"),
    ],
)
def test_pip_cannot_get_a_package(requirement, code, project):
    project.write({"op-1.0-cp27-cp27m-linux_x86_64.whl": ""})
    log = pip_says(*requirement.split(), folder=project.folder)
    assert codes(log)[:1] == [code], log
    assert code != "package-not-found" or not codes(f"WARNING: Discarding op.tar.gz\n{log}")


@pytest.mark.parametrize("requirement", ["./absent-1.0-py3-none-any.whl", "paddle==0.0.1"])
def test_release_that_is_not_among_the_files(requirement, project):
    project.write({"paddle-9.0-py3-none-any.whl": ""})
    log = pip_says("-f", ".", requirement, folder=project.folder)
    first = explained(log).findings[0]
    assert first.code == "package-not-found" and first.is_error, log


def test_editable_folder_that_is_absent(project):
    log = pip_says("-e", "absent", folder=project.folder)
    assert codes(log) == ["package-not-found", "submodule-missing", "invalid-usage"], log


def test_archive_lacks_a_file_that_its_build_reads(env, project):
    project.write({"demo-1/setup.py": "open(__file__.replace('setup.py', 'version.txt'))"})
    with tarfile.open(project.folder / "demo-1.tar.gz", "w:gz") as archive:
        archive.add(project.folder / "demo-1", "demo-1")
    options = ("wheel", "--no-index", "--no-build-isolation", "./demo-1.tar.gz")
    log = run(env("paddle"), "-m", "pip", *options, cwd=project.folder).text
    assert codes(log)[0] == "source-not-found", log
    assert codes(python_says("open('version.txt')", project.folder)) == []


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("cuda_dir + '/bin'", ["cuda-not-found"]),
        ("os.path.join(CUDA_HOME, 'include')", ["cuda-not-found"]),
        ("{}['CUDA_PATH']", ["cuda-not-found"]),
        ("other + '/bin'", []),
        (
            "subprocess.run(['which', 'c++'], executable='/bin/false', check=True)",
            ["compiler-not-found"],
        ),
    ],
)
def test_setup_py_that_assumes_a_tool(statement, expected, project):
    start = "import os, subprocess\ncuda_dir = CUDA_HOME = other = None\n"
    project.write({"setup.py": start + statement})
    assert codes(python_says("import setup", project.folder)) == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("find_package(Absent REQUIRED)", "missing-library"),
        ("find_package(SWIG 999 REQUIRED)", "build-tool-missing"),
        ("find_package(Absent)\nfind_package(SWIG 999)", None),
        ("find_library(LIB absent REQUIRED)", "missing-library"),
        ("find_path(FOLDER absent.h REQUIRED)", "header-not-found"),
        ("add_library(a absent.c)", "source-not-found"),
    ],
)
def test_what_cmake_cannot_find(command, expected, project):
    lists = f"cmake_minimum_required(VERSION 3.24)\nproject(a C)\n{command}"
    project.write({"CMakeLists.txt": lists})
    log = run("cmake", "-GNinja", "-B", "b", cwd=project.folder).text
    assert codes(log)[:1] == [expected] * bool(expected), log


@pytest.mark.parametrize("compiler", ["g++", "clang++-19"])
@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("int n = C10_NEW_MACRO;", "framework-version-mismatch"),
        ("namespace std {} int n = std::min(1, 2);", "missing-include"),
        ("int n = MY_OWN_MACRO;", None),
        ("int n = PyInt_AsLong(0);", "python-version-mismatch"),
        ('#error "We need CUDA 12.3 or later"\nint f( {', "cuda-version-mismatch"),
        ('#error "Choose a layout"', None),
        ("#include <absent>", "header-not-found"),
    ],
)
def test_source_for_another_environment(compiler, source, expected, project, tool):
    project.write({"op.cc": source})
    log = run(tool(compiler), "-fsyntax-only", "op.cc", cwd=project.folder).text
    assert codes(log)[:1] == [expected] * bool(expected), log


@pytest.mark.parametrize(
    ("symbol", "first", "second"),
    [
        (
            "_ZNK2at10TensorBase8data_ptrIfEEPT_v",
            "framework-version-mismatch",
            "symbol-not-exported",
        ),
        (
            "_ZNK2at10TensorBase8data_ptrIxEEPT_v",
            "symbol-not-exported",
            "framework-version-mismatch",
        ),
    ],
)
def test_only_an_unusual_instance_is_unexported(symbol, first, second, project):
    library(project.folder / "op.so", f"extern int {symbol}; int* used = &{symbol};")
    log = python_says("import ctypes; ctypes.CDLL('./op.so')", project.folder)
    assert codes(log) == [first, second]


@pytest.mark.parametrize("symbol", ["_ZN3c104kindIdEEPKvv", "_ZN3c104kindINS_4HalfEEEPKvv"])
def test_usual_instance_of_any_template_points_to_another_release(symbol, project):
    library(project.folder / "op.so", f"extern int {symbol}; int* used = &{symbol};")
    log = python_says("import ctypes; ctypes.CDLL('./op.so')", project.folder)
    assert codes(log) == ["framework-version-mismatch", "symbol-not-exported", "missing-library"]


def test_op_without_gpu_code_leaves_the_reason_open(project):
    log = python_says(
        "raise RuntimeError('pool was not compiled with CUDA support')", project.folder
    )
    assert codes(log) == ["cuda-not-found", "gpu-not-visible", "gpu-code-missing"]


def test_error_that_follows_from_a_hidden_one_gets_a_hint_and_no_cause(project):
    project.write({"log": run("cc", "-shared", "op.o", cwd=project.folder).text})
    result = buildfix("explain", project.folder / "log").ok()
    result.says("does not recognise", "op.o", "was never compiled")
    hidden = explained(python_says("raise ImportError('Unable to build the ops')", project.folder))
    assert not hidden.findings and "buildfix run" in hidden.hint
    assert explained(python_says("1 / 0", project.folder)).hint is None


def test_traceback_that_markdown_has_changed(project):
    project.write({"site-packages/torch/__init__.py": "import absent"})
    log = python_says("import torch", project.folder / "site-packages")
    assert codes(log.replace("__", "").replace("<module>", "")) == ["framework-import-failed"]


def test_type_of_a_base_class_points_to_the_link(project):
    source = "extern int _ZTIN3c104BaseE; int* used = &_ZTIN3c104BaseE;"
    op = library(project.folder / "site-packages/op.so", source)
    log = python_says(f"import ctypes; ctypes.CDLL('{op}')", project.folder)
    assert codes(log)[0] == "missing-library" and "framework-version-mismatch" in codes(log)


@pytest.mark.parametrize("marks", ["**{}**", "`{}`"])
def test_line_that_was_marked_up(marks, project):
    project.write({"site-packages/torch/__init__.py": "1 / 0"})
    *frames, last = (
        python_says("import torch", project.folder / "site-packages").strip().split("\n")
    )
    assert codes("\n".join([*frames, marks.format(last)])) == ["framework-import-failed"]


def test_lines_that_were_joined_blame_no_program(project):
    log = run("cc", "-c", "a.c", "b.c", cwd=project.folder).text
    assert codes(log.replace("\n", " "))[0] == "source-not-found"


def test_bare_folder_that_is_taken_for_the_package(project):
    project.write({"demo/setup.py": ""})
    log = python_says("from demo import Model", project.folder)
    assert codes(log) == ["source-tree-shadows-package", "extension-not-built"]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("Failed to import DCNv2 module.", ["extension-not-built"]),
        ("resample requires module: demo._demo", ["extension-not-built"]),
        ("Cannot load the C++ backend of demo.", ["extension-not-built"]),
        ("Rebuild demo with CUDA support.", ["gpu-code-missing"]),
        ("Could not import matplotlib.", ["module-not-installed"]),
        ("Could not import librosa.", ["module-not-installed"]),
        ("The audio tools depend on a package that was not found", ["module-not-installed"]),
        ("Please upgrade the plotting package", ["library-version-mismatch"]),
        ("This name has moved to demo.tools", []),
    ],
)
def test_import_that_a_package_words_itself(words, expected, project):
    assert codes(python_says(f"raise ImportError({words!r})", project.folder))[:1] == expected


def test_import_error_that_is_shown_is_not_guessed_at(project):
    code = (
        "try: from os import absent\nexcept ImportError: raise ImportError('Cannot import DCNv2')"
    )
    assert codes(python_says(code, project.folder)) == []


@pytest.mark.parametrize(("files", "expected"), [("*.so", ["extension-not-built"]), ("*.png", [])])
def test_search_that_finds_no_library(files, expected, project):
    project.write({"demo.py": f"import glob\nfirst = glob.glob({files!r})[0]"})
    assert codes(python_says("import demo", project.folder)) == expected


@pytest.mark.parametrize(
    ("package", "name", "expected"),
    [
        ("torch", "libtorch_gone.so", "framework-version-mismatch"),
        ("torch", "libtorchdemo.so", "library-not-found"),
        ("demo", "libtorch_gone.so", "library-not-found"),
    ],
)
def test_library_of_a_framework_that_is_imported_already(package, name, expected, project):
    site = project.folder / "site-packages"
    gone = library(project.folder / name, "", f"-Wl,-soname,{name}")
    library(site / "op.so", "", "-Wl,--no-as-needed", gone)
    project.write({f"site-packages/{package}/_ops.py": "import ctypes; ctypes.CDLL('./op.so')"})
    assert codes(python_says(f"import {package}._ops", site))[0] == expected


def test_folder_that_is_taken_for_the_framework(project):
    project.write({"torch/notes.txt": ""})
    log = python_says("import torch.utils.cpp_extension", project.folder)
    assert codes(log)[0] == "framework-not-found"


def test_module_in_a_folder_of_ops(project):
    site = project.folder / "site-packages"
    project.write({"site-packages/demo/cuda/__init__.py": ""})
    assert "extension-not-built" in codes(python_says("import demo.cuda.paint", site))


@pytest.mark.parametrize(
    ("scope", "name", "parameters", "expected"),
    [
        ("absl::lts_20220623", "string_view", "{}*", "cxx-standard-mismatch"),
        ("absl::lts_20210324", "string_view", "{}*", "framework-version-mismatch"),
        ("std", "string_view", "{}*", "cxx-standard-mismatch"),
        ("Eigen", "GpuDevice", "const {}&, int", "missing-definition"),
    ],
)
def test_types_in_a_symbol_of_tensorflow(scope, name, parameters, expected, project):
    source = f"""
        namespace {scope} {{ struct {name}; }}
        namespace tensorflow {{ void f({parameters.format(scope + "::" + name)}); auto used = &f; }}
    """
    project.write({"op.cc": source})
    run("c++", "-shared", "-fPIC", "op.cc", "-o", "op.so", cwd=project.folder).ok()
    log = python_says("import ctypes; ctypes.CDLL('./op.so')", project.folder)
    assert codes(log)[0] == expected


@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("-L/my disk/lib", "unsupported-path"),
        ("-I/my new disk/include", "unsupported-path"),
        ("-I/include src/absent.c", "source-not-found"),
    ],
)
def test_path_that_a_builder_left_unquoted(compiler, words, expected, project, tool):
    project.write({"op.c": ""})
    command = f"{tool(compiler)} -shared op.c {words} -labsent"
    log = run("sh", "-xc", command, cwd=project.folder).text
    assert codes(log)[0] == expected, log


def test_index_that_does_not_answer(project):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        links = f"http://127.0.0.1:{closed.getsockname()[1]}/"
        log = pip_says("--retries=1", "-f", links, "absent-op", folder=project.folder)
    assert codes(log)[0] == codes(log.partition("ERROR")[0])[0] == "install-failed", log


def test_repository_that_does_not_exist(project):
    log = run("git", "clone", "absent", "copy", cwd=project.folder, LC_ALL="C").text
    assert codes(log) == ["package-not-found"], log


@pytest.mark.parametrize(
    ("symbol", "expected"),
    [
        ("_ZN3c104WarnENSt3__16vectorIiEE", ["cxx11-abi-mismatch"]),
        ("_ZNSt3__14coutE", ["missing-library", "cxx11-abi-mismatch"]),
        ("_ZN4demo4SaveENSt3__16vectorIiEE", ["cxx11-abi-mismatch", "missing-library"]),
        ("inflateEnd", ["missing-library"]),
    ],
)
def test_symbol_that_tells_its_library(symbol, expected, project):
    project.write({"op.c": f"extern int {symbol}; int main() {{ return {symbol}; }}"})
    log = run("cc", "op.c", "-Wl,--no-demangle", cwd=project.folder).text
    assert codes(log)[: len(expected)] == expected, log


def test_default_argument_whose_type_pybind11_does_not_know(env, project):
    source = """
        #include <pybind11/pybind11.h>
        struct Grid {};
        PYBIND11_MODULE(op, m) { m.def("f", [](Grid) {}, pybind11::arg("grid") = Grid()); }
    """
    project.write({"op.cc": source})
    python = env("bindings")
    includes = run(python, "-m", "pybind11", "--includes").ok().stdout.split()
    run("c++", "-shared", "-fPIC", *includes, "op.cc", "-o", "op.so", cwd=project.folder).ok()
    log = run(python, "-c", "import op", cwd=project.folder).text
    assert codes(log) == ["pybind11-abi-mismatch", "library-version-mismatch"], log


def test_build_without_isolation_that_lacks_the_framework(env, project):
    project.write({"setup.py": "import torch"})
    options = ("wheel", "--no-index", "--no-build-isolation", "--use-pep517", ".")
    log = run(env("paddle"), "-m", "pip", *options, cwd=project.folder).text
    first = explained(log).findings[0]
    assert first.code == "framework-not-found" and "buildfix install" not in first.fix, log
