"""Files and programs that a build script expects, and does not find."""

import sys

import pytest
from log_support import codes, pip_says, python_says
from support import run

SUBMODULE, SOURCE = "submodule-missing", "source-not-found"


@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
@pytest.mark.parametrize(
    ("source", "expected"),
    [("third_party/math/a.c", [SUBMODULE, SOURCE]), ("src/a.c", [SOURCE, SUBMODULE])],
)
def test_folder_of_an_absent_source_orders_the_causes(compiler, source, expected, project, tool):
    assert codes(run(tool(compiler), "-c", source, cwd=project.folder).text) == expected


@pytest.mark.parametrize("shell", ["sh", "bash"])
@pytest.mark.parametrize(
    ("command", "code"), [("cd kernels", SOURCE), ("python2.1 setup.py", "python-not-found")]
)
def test_what_a_shell_cannot_find(shell, command, code, project):
    project.write({"make.sh": command})
    log = run(shell, "make.sh", cwd=project.folder).text
    assert codes(log)[0] == code
    assert codes(log + python_says("1 / 0", project.folder)) == []
    caller = f"import subprocess; subprocess.check_call(['{shell}', 'make.sh'])"
    assert codes(python_says(caller, project.folder))[0] == code


@pytest.mark.parametrize(
    ("use", "code"),
    [
        ("find_library(X_LIB absent)\ntarget_link_libraries(a ${X_LIB})", "missing-library"),
        ("find_path(X_DIR absent.h)\ninclude_directories(${X_DIR})", "header-not-found"),
    ],
)
def test_variable_that_cmake_could_not_fill(use, code, project):
    lists = f"cmake_minimum_required(VERSION 3.24)\nproject(a C)\nadd_library(a SHARED a.c)\n{use}"
    project.write({"CMakeLists.txt": lists, "a.c": ""})
    log = run("cmake", "-GNinja", "-B", "b", cwd=project.folder).text
    assert codes(log) == [code], log


def test_program_for_another_processor(project):
    project.write({"trap.c": "int main() { __builtin_trap(); }"})
    run("cc", "trap.c", "-o", "trap", cwd=project.folder).ok()
    log = run("sh", "-c", "./trap; true", cwd=project.folder).text
    assert codes(log)[0] == "unsupported-platform", log


@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
@pytest.mark.parametrize("library", ["./lib/libabsent.so", "lib/libabsent.a"])
def test_library_that_is_linked_by_its_path(compiler, library, project, tool):
    log = run(tool(compiler), "-shared", library, cwd=project.folder).text
    assert codes(log) == codes(log.replace("/usr/bin/ld: ", "")) == ["missing-library"], log


def test_script_that_cmake_cannot_include(project):
    project.write({"CMakeLists.txt": "project(a NONE)\ninclude(absent)"})
    assert codes(run("cmake", "-GNinja", "-B", "b", cwd=project.folder).text)[0] == SOURCE


def test_package_that_a_vendored_script_looks_for(project):
    script = """
        include(FindPackageHandleStandardArgs)
        find_package_handle_standard_args(X DEFAULT_MSG X_DIR)
    """
    lists = "project(a NONE)\nset(CMAKE_MODULE_PATH ${a_SOURCE_DIR}/3rdparty)"
    project.write({"CMakeLists.txt": f"{lists}\nfind_package(X REQUIRED)"})
    project.write({"3rdparty/FindX.cmake": script})
    log = run("cmake", "-GNinja", "-B", "b", cwd=project.folder).text
    assert codes(log) == ["missing-library", "header-not-found", SUBMODULE], log


def test_function_without_its_return_is_not_the_processors_fault(project, tool):
    project.write({"op.cc": "int f() {}\nint main() { return f(); }"})
    log = run("sh", "-c", f"{tool('clang++-19')} op.cc; ./a.out; true", cwd=project.folder).text
    assert "Illegal instruction" in log and codes(log) == []


def test_misspelt_source_in_a_vendored_folder(project):
    project.write({"third_party/math/sum.c": ""})
    log = run("cc", "-c", "third_party/math/sun.c", cwd=project.folder).text
    assert codes(log, project.folder) == [SOURCE]


@pytest.mark.parametrize("command", ["message", "MESSAGE"])
def test_refusal_of_a_cmake_project(command, project):
    lists = f'project(a NONE)\n{command}(FATAL_ERROR "We need OpenBLAS")'
    project.write({"CMakeLists.txt": lists})
    assert (
        codes(run("cmake", "-GNinja", "-B", "b", cwd=project.folder).text)[0] == "missing-library"
    )


def test_pip_in_a_folder_without_a_project(project):
    log = pip_says(".", folder=project.folder)
    assert codes(log) == [SOURCE, SUBMODULE]


@pytest.mark.parametrize("command", ["cd .\r", "set -e\r"])
def test_carriage_return_that_breaks_a_message(command, project):
    (project.folder / "make.sh").write_bytes(f"{command}\n".encode())
    assert codes(run("bash", "make.sh", cwd=project.folder).text) == ["windows-line-endings"]


def test_script_for_a_python_that_is_absent():
    assert codes(run("env", "python2.1", LC_ALL="C").text) == ["python-not-found"]


def test_cmake_in_a_folder_without_a_project(project):
    assert codes(run("cmake", ".", cwd=project.folder).text) == [SOURCE, SUBMODULE]


def test_cmake_without_ninja(project, tool):
    project.write({"CMakeLists.txt": "project(a C)"})
    options = ("-GNinja", "-DCMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH=OFF")
    options += ("-DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF",)
    log = run(tool("cmake"), *options, "-B", "b", cwd=project.folder).text
    assert codes(log)[0] == "ninja-not-found", log


def test_source_in_a_zipped_egg(project):
    project.write({"demo-1.egg": ""})
    assert codes(python_says("open('./demo-1.egg/op.cpp')", project.folder)) == [SOURCE]


def test_folder_that_an_imported_target_could_not_find(project):
    lists = """
        cmake_minimum_required(VERSION 3.24)
        project(a C)
        find_path(MKL_INCLUDE_DIR absent.h)
        add_library(torch INTERFACE IMPORTED)
        set_property(TARGET torch PROPERTY INTERFACE_INCLUDE_DIRECTORIES /${MKL_INCLUDE_DIR})
        add_library(a a.c)
        target_link_libraries(a torch)
    """
    project.write({"CMakeLists.txt": lists, "a.c": ""})
    log = run("cmake", "-GNinja", "-B", "b", cwd=project.folder).text
    assert codes(log)[0] == "header-not-found", log


def test_build_folder_whose_ninja_is_gone(project, tool):
    project.write({"CMakeLists.txt": "cmake_minimum_required(VERSION 3.24)\nproject(op NONE)"})
    ninja = project.folder / "ninja"
    ninja.symlink_to(tool("ninja"))
    configure = (tool("cmake"), "-GNinja", "-B", "build")
    run(*configure, f"-DCMAKE_MAKE_PROGRAM={ninja}", cwd=project.folder).ok()
    ninja.unlink()
    assert codes(run(*configure, cwd=project.folder).text)[0] == "ninja-not-found"


def test_source_folder_that_the_shell_split(project, tool):
    log = run(tool("cmake"), "my", "op", cwd=project.folder).text
    assert codes(log)[0] == "unsupported-path", log


def test_compiler_option_that_ends_a_line_of_windows(project):
    project.write({"op.c": ""})
    (project.folder / "make.sh").write_bytes(b"gcc -c op.c -fPIC\r\n")
    log = run("sh", "make.sh", cwd=project.folder).text
    assert codes(log) == ["windows-line-endings"], log


def test_setup_py_that_imports_what_its_archive_lacks(project):
    project.write({"pip-install-1/demo/setup.py": "import helpers.version"})
    log = run(sys.executable, project.folder / "pip-install-1/demo/setup.py").text
    assert codes(log) == ["module-not-installed", "source-not-found", "build-isolation"]
