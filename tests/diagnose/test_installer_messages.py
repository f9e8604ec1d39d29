"""The failures that someone who installs another's package meets, and the fix that they get."""

import shlex
import sys
import tarfile

import pytest
from installed_support import FOR_OTHER_PYTHON, install, library
from log_support import codes, explained, python_says
from support import buildfix, run, site_packages

from buildfix.diagnose.log.explain import explain_lines
from buildfix.diagnose.log.local_machine import LocalMachine
from buildfix.diagnose.packages.reinstall import release_spec, url_spec

TOO_LOW = "op.cc:1:2: error: #error C++20 is required\n"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import demo._ext", ["extension-not-built"]),
        ("from demo import nms_cuda", ["extension-not-built"]),
        ("import _raycast", ["extension-not-built"]),
        ("import _winapi", []),
        ("import demo.helpers", []),
        ("from demo import helper", []),
        ("import requests", ["module-not-installed"]),
        ("import ctypes; ctypes.CDLL('./demo/op.so')", ["extension-not-built"]),
        ("scan_cuda.forward()", ["extension-not-built", "framework-version-mismatch"]),
        ("scan.forward()", []),
        ("import demo._C; demo._C.nms", ["wrapper-version-mismatch", "extension-not-built"]),
        ("import demo; demo.nms", []),
        ("import pkg_resources", ["build-tool-missing"]),
        ("import numpy", ["module-not-installed"]),
    ],
)
def test_failed_import(code, expected, project):
    project.write({"demo/__init__.py": "", "demo/_C.py": ""})
    log = python_says(code, project.folder)
    found = codes(log, project.folder)
    assert "Error" in log and found[: len(expected) or None] == expected, log


def test_the_files_tell_why_a_module_is_absent(project, tmp_path):
    project.write({"demo/__init__.py": "from demo import fast"})
    log, site = python_says("import demo", project.folder), tmp_path / "site-packages"
    machine = {"site_packages": [str(site)], "module_suffix": ".cpython-311-x86_64-linux-gnu.so"}
    assert codes(log, project.folder, **machine) == []
    (site / "demo").mkdir(parents=True)
    (site / "demo/fast.abi3.so").touch()
    assert codes(log, project.folder, **machine) == ["source-tree-shadows-package"]
    (project.folder / "demo/fast.cpython-36m-x86_64-linux-gnu.so").touch()
    assert codes(log, project.folder, **machine) == ["python-version-mismatch"]


@pytest.mark.parametrize("compiler", ["g++", "clang++-19"])
@pytest.mark.parametrize(
    ("source", "code", "words"),
    [
        ("uint32_t n;", "missing-include", "<cstdint>"),
        ("namespace thrust {} auto p = thrust::device;", "missing-include", "execution_policy.h"),
        ("namespace at {} int n = at::gone();", "removed-api", "likeliest: the code uses at::gone"),
        ("int n = CUBLAS_COMPUTE_64F;", "cuda-version-mismatch", "likeliest"),
    ],
)
def test_undeclared_name(compiler, source, code, words, project, tool):
    project.write({"op.cc": source})
    log = run(tool(compiler), "-fsyntax-only", "op.cc", cwd=project.folder).text
    first = explained(log).findings[0]
    assert first.code == code and words in first.message, log


def test_only_an_empty_submodule_is_blamed(project):
    modules = '[submodule "a"]\n\tpath = libs/math\n'
    project.write({"op.c": "#include <vec.h>", ".gitmodules": modules})
    log = run("bash", "-xc", "cc -c op.c -Ilibs/math/include", cwd=project.folder).text
    (finding,) = explained(log, project.folder).findings
    assert finding.code == "submodule-missing" and "git clone --recursive" in finding.fix
    assert codes(log.replace("libs/math", "other"), project.folder) == ["header-not-found"]
    project.write({"libs/math/README": ""})
    assert codes(log, project.folder) == ["header-not-found"]


def test_submodule_that_cmake_misses(project):
    (project.folder / "third_party/math").mkdir(parents=True)
    project.write({"CMakeLists.txt": "project(a NONE)\nadd_subdirectory(third_party/math)"})
    log = run("cmake", "-GNinja", "-B", "b", cwd=project.folder).text
    assert codes(log) == ["submodule-missing"], log


def test_first_compiler_error_decides_in_a_long_log(project):
    project.write({"src/op.c": "int f( {"})
    probe = run("/bin/sh", "-c", "git describe", PATH=project.folder)
    compiled = run("bash", "-xc", "cc -std=c11 -c src/op.c", cwd=project.folder).text
    before = "torch.__version__ = 2.1.0+cu118\n" + probe.text + "copying a.py\n" * 20_000
    result = explained(before + compiled + python_says("import demo_cuda", project.folder))
    assert "not found" in probe.text and result.findings == []
    assert result.first_error.startswith("src/op.c:1:") and result.first_error_file == "src/op.c"
    assert result.versions["torch"] == "2.1.0+cu118"


def test_unknown_exception_is_shown_with_its_file(project):
    project.write({"setup.py": "print('gcc version 9.4.0')\n{}['cxx']"})
    harmless = "The detected CUDA version (12.2) has a minor version mismatch\n"
    project.write({"log": harmless + run(sys.executable, project.folder / "setup.py").text})
    result = buildfix("explain", project.folder / "log").ok()
    result.says("does not recognise", "setup.py:2:", "KeyError: 'cxx'", "CUDA 12.2, gcc 9.4.0")
    assert "mismatch" not in result.text


def test_a_crash_is_only_a_guess():
    log = "import tensorflow\nSegmentation fault (core dumped)"
    first = explained(log).findings[0]
    assert first.message.startswith("likeliest") and "names no cause" in first.evidence[1]
    assert codes(log + "\n" + TOO_LOW) == ["cxx-standard-too-low"]
    assert codes("Segmentation fault") == codes(log)
    assert codes("make: *** [a.o] Segmentation fault") == []
    assert list(explain_lines([log], LocalMachine())) == []


def test_compilers_in_the_binaries_decide_a_crash(env, project):
    python, source = env("tensorflow-1.15"), 'asm(".ident \\"GCC: (GNU) 4.8.5\\"");'
    framework = site_packages(python) / "tensorflow_core/libtensorflow_framework.so.1"
    flags = ("-fno-ident", "-nostdlib", "-Wl,--no-as-needed", framework)
    library(project.folder / "op.so", source, *flags)
    project.write({"log": "tensorflow loads ./op.so\nSegmentation fault"})
    result = buildfix("explain", project.folder / "log", "--python", python)
    result.fails("error[compiler-abi-mismatch]: the op's", "by gcc 4, and", "with gcc 7.")


@pytest.mark.parametrize(
    ("symbol", "expected", "abi"),
    [
        ("_ZN3c104WarnERKSs", ["cxx11-abi-mismatch", "framework-version-mismatch"], "=0"),
        (
            "_ZN3c104WarnEiNSt7__cxx1112basic_s",
            ["cxx11-abi-mismatch", "framework-version-mismatch"],
            "=1",
        ),
        ("_ZNK5torch4Node4nameEv", ["cxx11-abi-mismatch", "framework-version-mismatch"], None),
        ("_ZN3c104WarnEi", ["framework-version-mismatch", "missing-library"], None),
        ("cublasCreate_v2", ["missing-library", "cuda-version-mismatch"], None),
    ],
)
def test_mangling_orders_the_candidates(symbol, expected, abi):
    log = f"ImportError: /env/site-packages/fast.abi3.so: undefined symbol: {symbol}"
    first = explained(log).findings[0]
    assert codes(log)[:2] == expected and first.message.startswith("likeliest")
    assert [each[-2:] for each in first.evidence if "mangling shows" in each] == [abi] * bool(abi)
    assert "the file belongs to the installed module fast" in first.evidence
    assert "buildfix install" not in first.fix


def test_installed_package_gets_its_own_command(env, venv, tmp_path):
    python = venv(env("jax"))
    files = {"fast/__init__.py": "import fast._C", "fast/_C.so": FOR_OTHER_PYTHON}
    install(python, "fast-ops", files, version="1.2+cu118")
    (tmp_path / "log").write_text(run(python, "-c", "import fast").text)
    result = buildfix("explain", tmp_path / "log", BUILDFIX_PYTHON=python)
    result.fails("the package is fast-ops 1.2+cu118", "fix: Run: buildfix install fast-ops==1.2\n")

    own = library(tmp_path / "mine.so", FOR_OTHER_PYTHON)
    (tmp_path / "log").write_text(run(python, "-c", "import mine", cwd=own.parent).text)
    result = buildfix("explain", tmp_path / "log", BUILDFIX_PYTHON=python)
    assert "buildfix install" not in result.fails("error[python-version-mismatch]").text


def test_pips_own_log_names_the_package(env, project):
    setup = "import setuptools as s; s.setup(name='demo', version='0.3', ext_modules=[{}])"
    source = "#error C++20 is required"
    project.write({"demo-0.3/setup.py": setup.format("s.Extension('a', ['a.c'])")})
    project.write({"demo-0.3/a.c": source})
    with tarfile.open(project.folder / "demo-0.3.tar.gz", "w:gz") as archive:
        archive.add(project.folder / "demo-0.3", "demo-0.3")
    pip = (
        env("paddle"),
        "-m",
        "pip",
        "wheel",
        "--no-build-isolation",
        "--no-index",
        "--use-pep517",
    )
    log = run(*pip, "./demo-0.3.tar.gz", cwd=project.folder).text
    (finding,) = explained(log).findings
    assert finding.fix.endswith("run: buildfix install ./demo-0.3.tar.gz"), log


BUILDING = "Building wheel for my-op (setup.py): started\n"


@pytest.mark.parametrize(
    ("log", "spec"),
    [
        (
            f"Collecting my-op\nDownloading my_op-1.5.tar.gz\nCollecting six\n{BUILDING}",
            "my-op==1.5",
        ),
        (f"Collecting my-op==2.0\nCollecting six\n{BUILDING}", "my-op==2.0"),
        (f"Collecting my-op\n{'copying a.py' * 9000}\n{BUILDING}", "my-op"),
        (f"Collecting git+https://me:key@host/a.git@v1\n{BUILDING}", "git+https://host/a.git@v1"),
        (f"Collecting git+https://host/$(id);a\n{BUILDING}", "git+https://host/$(id);a"),
        (f"Collecting git+file:/src/a\n{BUILDING}", "git+file:///src/a"),
        (f"Collecting git+ssh://****@host/a.git\n{BUILDING}", "git+ssh://git@host/a.git"),
        ("Obtaining file:///src/my%20op\n", "-e|/src/my op"),
    ],
    ids=range(8),
)
def test_what_pip_was_building_stays_text(log, spec):
    command = explained(log + TOO_LOW).findings[0].fix.partition("un: ")[2]
    assert shlex.split(command) == ["buildfix", "install", *spec.split("|")]
    assert command == shlex.join(shlex.split(command))


def test_install_is_advised_only_where_it_helps():
    pip = f"Collecting my-op==2.0\n{BUILDING}"
    (finding,) = explained(pip + "a.c:1:1: fatal error: cblas.h: No such file\n").findings
    assert "the package is my-op==2.0" in finding.evidence and "buildfix install" not in finding.fix
    assert "buildfix install" not in explained(TOO_LOW).findings[0].fix
    assert "buildfix install" not in explain_lines([pip, TOO_LOW], LocalMachine())[0].fix


@pytest.mark.parametrize(
    ("command", "is_mended"),
    [
        ("cc -shared -lcudart_absent", True),
        ("cc -shared -labsent", False),
        ("cc -std=c89 -c loop.c", False),
        ("cc -std=c++99 -c loop.c", True),
        (f"{sys.executable} -S setup.py", True),
    ],
)
def test_install_is_advised_for_only_some_faults_of_one_code(command, is_mended, project):
    project.write({"loop.c": "void f() { for (int i;;); }", "setup.py": "import setuptools"})
    log = "Collecting my-op==2.0\n" + run(*command.split(), cwd=project.folder).text
    assert ("buildfix install my-op==2.0" in explained(log).findings[0].fix) == is_mended, log


def test_no_name_from_a_log_becomes_an_option():
    assert release_spec("--index-url=x") == release_spec("a;b") == url_spec("-rhttp://a") == []
    assert release_spec("a", "1; id") == ["a"]


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ("Set CUDA_HOME: the toolkit was not found", "cuda-not-found"),
        ("We need CUDA 11.8 or newer", "cuda-version-mismatch"),
        ("This GPU's compute capability is not supported", "cuda-arch-mismatch"),
        ("Install torch 2.4 or later", "framework-version-mismatch"),
        ("The fast_kernels could not be imported", "extension-not-built"),
        ("Pooling is not implemented for the CPU", "gpu-not-visible"),
        ("CUDA out of memory", None),
        ("The file extension is wrong", None),
    ],
)
def test_refusal_in_a_packages_own_words(words, code):
    log = f"RuntimeError: {words}\n"
    assert codes(log)[:1] == [code] * bool(code)
    assert all(each.message.startswith(("likeliest", "or")) for each in explained(log).findings)
    assert codes(log + TOO_LOW) == ["cxx-standard-too-low"]


def test_checkout_hides_an_op_that_is_loaded_by_its_path(project, tmp_path):
    project.write({"demo/__init__.py": "import ctypes; ctypes.CDLL(__path__[0] + '/ops/pool.so')"})
    log, site = python_says("import demo", project.folder), tmp_path / "site-packages"
    assert codes(log) == ["extension-not-built", "source-tree-shadows-package"]
    library(site / "demo/ops/pool.so", "")
    assert codes(log, site_packages=[str(site)]) == ["source-tree-shadows-package"]


def test_absent_source_and_broken_compiler(project):
    assert codes(run("cc", "-c", "absent.c", cwd=project.folder).text)[0] == "source-not-found"
    project.write({"CMakeLists.txt": "project(a C)"})
    log = run("cmake", "-GNinja", "-B", "b", cwd=project.folder, CC="false").text
    assert codes(log) == ["compiler-not-found"], log


@pytest.mark.parametrize(
    ("torch", "python", "expected"),
    [
        ("2.3.1+cu121", "3.11.2", ["framework-version-mismatch"]),
        ("2.5.0+cpu", "3.11.2", ["cuda-version-mismatch"]),
        ("2.5.0+cu121", "3.9.1", ["python-version-mismatch"]),
        ("2.5.1+cu121", "3.11.9", []),
    ],
)
def test_versions_that_a_package_lists_are_compared(torch, python, expected):
    log = f"""WARNING: the op was built for:
        PyTorch 2.5.0+cu121 with CUDA 1201 (you have {torch})
        Python  3.11.2 (you have {python})"""
    assert codes(log) == expected


@pytest.mark.parametrize(
    ("source", "is_restored"),
    [
        ("void f() { AT_CHECK(1); }", True),
        ("#include <THC/THC.h>", True),
        ("namespace thrust {} void f() { thrust::sort(); }", True),
        ("uint32_t x;", True),
        ("#include <THC/THCTensorMath.h>", False),
        ("namespace thrust {} void f() { thrust::inclusive_scan(); }", False),
    ],
)
def test_install_is_advised_only_for_what_it_restores(project, source, is_restored):
    project.write({"op.cc": source})
    log = "Collecting my-op==2.0\n" + run("c++", "-c", "op.cc", cwd=project.folder).text
    finding = explained(log).findings[0]
    assert finding.code in ("removed-api", "missing-include")
    assert ("buildfix install my-op==2.0" in finding.fix) == is_restored


def test_absent_module_that_is_named_after_its_package(project):
    site = project.folder / "site-packages"
    project.write({"site-packages/demo/__init__.py": "import demo_extensions"})
    assert codes(python_says("import demo", site))[0] == "extension-not-built"
    assert codes(python_says("import other_extensions", site))[0] == "module-not-installed"


def test_empty_folder_with_the_frameworks_name(project):
    project.write({"torch/leftover": ""})
    assert "framework-not-found" in codes(python_says("import torch.utils", project.folder))


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import demo; demo.pool_forward", "wrapper-version-mismatch"),
        ("import demo; demo.misspelt", None),
        ("from demo import libpool", "extension-not-built"),
        ("import importlib.util as u; u.find_spec('_pool').origin", "extension-not-built"),
        ("import ctypes; ctypes.CDLL('ops/pool.so')", "library-not-found"),
        ("import ctypes; ctypes.CDLL('libpool.so')", "extension-not-built"),
    ],
)
def test_cause_that_only_a_name_suggests(project, code, expected):
    project.write({"demo/__init__.py": ""})
    found = codes(python_says(code, project.folder))
    assert expected in found if expected else not found


def test_crash_after_an_exception_is_not_the_cause(project):
    log = python_says("raise RuntimeError('a torch op failed')", project.folder)
    assert codes(f"{log.rstrip()}\nSegmentation fault (core dumped)\n") == []


def test_header_under_third_party(project):
    project.write({"a.c": '#include "third_party/math/vec.h"'})
    log = run("cc", "-c", "a.c", cwd=project.folder).text
    assert codes(log) == ["submodule-missing", "header-not-found"]
    assert "submodule-missing" not in codes(log.replace("math/", "gpus/"))


def test_module_whose_folder_is_absent(env, project):
    setup = "import setuptools as s; s.setup(ext_modules=[s.Extension('absent.a', ['a.c'])])"
    project.write({"setup.py": setup, "a.c": ""})
    log = run(env("paddle"), "setup.py", "build_ext", "--inplace", cwd=project.folder).text
    (finding,) = explained(log).findings
    assert finding.code == "file-access" and "folder does not exist" in finding.message, log


def test_library_that_cannot_be_mapped(project):
    library(project.folder / "op.so", "char room[1ul << 30];")
    limit = "import ctypes, resource as r; r.setrlimit(r.RLIMIT_AS, (1 << 28, 1 << 28))"
    log = python_says(f"{limit}; ctypes.CDLL('./op.so')", project.folder)
    assert codes(log) == ["file-access"], log


def test_optional_framework_is_not_blamed(project):
    lists = "cmake_minimum_required(VERSION 3.24)\nproject(a NONE)\nfind_package(Torch)"
    project.write({"CMakeLists.txt": lists})
    log = run("cmake", "-GNinja", "-B", "b", cwd=project.folder).text
    result = explained(log + python_says("1 / 0", project.folder))
    assert '"Torch"' in log and not result.findings and "ZeroDivision" in result.first_error


def test_only_a_classs_constant_can_lack_its_definition():
    log = "OSError:./op.so: undefined symbol: _ZN10tensorflow{}E"
    assert "constexpr-odr-use" not in codes(log.format("10DEVICE_CPU"))
    assert codes(log.format("6Tensor8kMaxRank"))[0] == "constexpr-odr-use"


@pytest.mark.parametrize(
    ("header", "code"),
    [
        *((each, "cuda-not-found") for each in ("cuda_bf16.h", "cublasLt.h", "cuda/std/array")),
        *((each, "header-not-found") for each in ("cuda_utils.h", "cuda/vision.h")),
    ],
)
def test_a_projects_own_header_is_not_cudas(header, code, project):
    project.write({"a.c": f'#include "{header}"'})
    found = codes(run("cc", "-nostdinc", "-c", "a.c", cwd=project.folder).text)
    assert found == list(dict.fromkeys([code, "header-not-found"]))


def test_the_path_that_exists_decides_among_several(project):
    source = "extern int _ZTVN10tensorflow4GoneE; int* used = &_ZTVN10tensorflow4GoneE;"
    library(project.folder / "site-packages/op.so", source)
    code = """
import ctypes, os
errors = []
for path in ("build/op.so", "site-packages/op.so"):
    try: ctypes.CDLL(os.path.abspath(path))
    except OSError as error: errors.append(str(error))
raise RuntimeError(errors)
"""
    log = python_says(code, project.folder)
    assert codes(log)[0] == "framework-version-mismatch", log


@pytest.mark.parametrize(
    ("folder", "code"),
    [("site-packages", "framework-version-mismatch"), ("src", "missing-library")],
)
def test_an_installed_op_has_linked_the_frameworks_libraries(folder, code):
    log = f"ImportError: /a/{folder}/op.so: undefined symbol: THPVariableClass"
    assert codes(log)[0] == code


def test_op_that_is_called_driver_is_mended_by_a_rebuild(project):
    path = project.folder / "site-packages/demo/driver.so"
    log = python_says(f"import ctypes; ctypes.CDLL('{path}')", project.folder)
    assert "buildfix check --installed demo" in explained(log).findings[0].fix
