import os
import shutil

from support import call, run, site_packages

FILES = {
    "op.cc": """
        #include <c10/util/Exception.h>
        #include <c10/core/DeviceType.h>
        #include <c10/util/ArrayRef.h>
        int helper();
        extern "C" int answer() {
          TORCH_CHECK(c10::isValidDeviceType(c10::kCPU));
          int values[] = {helper()};
          return c10::ArrayRef<int>(values).slice(helper() - 42).at(0);
        }
    """,
    "helper.cc": "int helper() { return 42; }",
}
REST = "target_link_libraries(op PRIVATE helper)\ninstall(TARGETS op helper DESTINATION .)\n"
HELPER = "add_library(helper SHARED helper.cc)\n"


def test_installed_op_loads_and_holds_no_path_of_this_machine(env, project, tmp_path):
    python, installed = env("torch"), tmp_path / "installed"
    project.define(f"{HELPER}add_framework_op(op SOURCES op.cc)\n{REST}", FILES).build(python).ok()
    assert call(project.out / "op.so", python=python) == 42

    run("cmake", "--install", project.out, "--prefix", installed).ok()
    shutil.rmtree(project.out)
    assert call(installed / "op.so", python=python, first="import torch") == 42
    for path in (tmp_path, python.parent.parent):
        assert os.fsencode(path) not in (installed / "op.so").read_bytes()

    torch = site_packages(python) / "torch"
    project.control(f"""{HELPER}
        add_library(op SHARED op.cc)
        target_include_directories(op PRIVATE {torch}/include)
        target_link_libraries(op PRIVATE {torch}/lib/libc10.so)
        {REST}
    """).build(None, "-DCMAKE_CXX_STANDARD=20").ok()
    run("cmake", "--install", project.out, "--prefix", installed).ok()
    assert os.fsencode(tmp_path) in (installed / "libop.so").read_bytes()
    run(python, "-c", f"import ctypes; ctypes.CDLL('{installed}/libop.so')").says("cannot open")


def test_library_that_only_the_linker_finds_is_an_error(env, project):
    project.write(FILES)
    run("c++", "-shared", "helper.cc", "-o", "libvendor.so", cwd=project.folder).ok()
    files = {"op.cc": 'int helper(); extern "C" int answer() { return helper(); }'}
    project.define(f"add_framework_op(op SOURCES op.cc LIBRARIES -L{project.folder} vendor)", files)
    project.configure(env("jax")).ok()
    project.compile(LD_LIBRARY_PATH=project.folder).fails("library-not-found", "its full path")

    project.define(
        f"add_framework_op(op SOURCES op.cc LIBRARIES {project.folder}/libvendor.so)", files
    )
    project.compile().ok()
    assert call(project.out / "op.so") == 42
