"""What a package raises or prints in words of its own, and messages that were pasted in part."""

import pytest
from log_support import codes, explained, python_says
from support import run


def raised(words, project):
    return python_says(f"raise RuntimeError({words!r})", project.folder)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("The fused kernel is unavailable.", ["extension-not-built"]),
        ("Unable to find our native bindings.", ["extension-not-built"]),
        ("demo was compiled without CUDA.", ["gpu-code-missing"]),
        ("Install torch before this package.", ["framework-not-found"]),
        ("fast_scan is not compiled", ["extension-not-built"]),
        ("demo does not support Windows", ["unsupported-platform"]),
        ("demo was not built with JAX support", ["extension-not-built"]),
        ("demo only runs on Linux", ["unsupported-platform"]),
        ("This op does not support ROCm", ["rocm-unsupported"]),
        ("demo needs Python 3.12 or later", ["python-version-mismatch"]),
        ("demo was built using PyTorch 1.10", ["framework-version-mismatch"]),
        ("Your PyTorch does not support CUDA", ["cuda-version-mismatch"]),
        ("CMake >= 3.30 is required", ["build-tool-missing"]),
        ("We need ninja for this", ["ninja-not-found"]),
        ("Could not locate a working C++ compiler", ["compiler-not-found"]),
        ("OpenBLAS was not found", ["missing-library"]),
        ("This needs NCCL >= 2.30", ["library-version-mismatch"]),
        ("Cannot find cuDNN", ["header-not-found"]),
        ("csrc/cutlass is missing", ["submodule-missing"]),
        ("The native extension is presently required", ["extension-not-built"]),
        ("demo cannot find a symbol of TensorFlow", ["framework-version-mismatch"]),
        ("This needs plots>=2.1", ["library-version-mismatch"]),
        ("Make sure that plots is installed", ["module-not-installed"]),
        ("This requires the plots library", ["module-not-installed"]),
        ("Cannot find the compiled fast pooling library", ["extension-not-built"]),
        ("Cannot import nodes/demo as a plugin", []),
        ("Please upgrade triton", ["library-version-mismatch"]),
        ("A contiguous tensor is required by the CUDA kernel", []),
        ("CUDA kernel launch failed: out of memory", []),
        ("This requires dropout >= 0.0", []),
        ("Unsupported version of the file's format", []),
        ("The hooks are installed twice", []),
        ("Failed to import mesh from a.obj", []),
        ("x must be a CUDA tensor", []),
        ("This requires CUDA tensors", []),
        ("hip joints are not supported", []),
        ("No GPU found. Specify the GPU architectures.", ["cuda-arch-mismatch"]),
        ("demo-cubin version 1.0 does not match demo version 2.0", ["library-version-mismatch"]),
        ("'pool' requires 'torch-scatter'", ["extension-not-built"]),
        ("No kernel fits:\n  it needs compute capability 9.0 or later", ["cuda-arch-mismatch"]),
        ("This kernel requires A100 GPUs", ["cuda-arch-mismatch"]),
        ("GPU support is not enabled", ["gpu-code-missing"]),
        ("ROCM_HOME is not set", ["rocm-unsupported"]),
        ("Requires demo >=2.0 but got 1.0", ["library-version-mismatch"]),
        ("demo supports only Linux", ["unsupported-platform"]),
        ("Update CMake to 3.30+", ["build-tool-missing"]),
        ("demo needs NCCL 2.30 or later", ["library-version-mismatch"]),
        ("This needs cuDNN 9.1 or later", ["cudnn-mismatch"]),
        ("Could not load libnccl.so.2", ["library-not-found"]),
        ("demo requires PyTorch >= 2.0, so please install it", ["framework-not-found"]),
        ("This is a CPU-only build of PyTorch 2.6", ["cuda-version-mismatch"]),
        ("Unsupported SM 70", ["cuda-arch-mismatch"]),
        ("Not implemented for CPU-only builds", ["gpu-code-missing"]),
        ("Run git submodule update --init", ["submodule-missing"]),
        ("DEMO_ROOT must be set", ["invalid-usage"]),
        ("You need a GPU with more memory", []),
        ("Insufficient shared memory on sm_86", []),
        ("You have torch installed, but need 2.1 or newer", ["framework-version-mismatch"]),
        ("No compiled kernel for compute capability 90", ["cuda-arch-mismatch"]),
        ("natten is required here", ["extension-not-built"]),
        ("They use different CUDA versions: demo has CUDA version 0.0", ["gpu-code-missing"]),
        ("Bad input\nWARNING: OpenBLAS was not found", []),
        ("'plot' requires 'matplotlib'", []),
        ("This requires the NCCL backend", []),
        ("Cannot find submodule head in module net", []),
        ("Run pip install deepspeed[autotuning]", ["module-not-installed"]),
        ("Cannot load the extension file rules.bzl", []),
        ("torch.cuda.is_available() returns False", ["gpu-not-visible"]),
        ("Sliding windows are not supported", []),
        ("Key bindings not found", []),
        ("The file extension is not available.", []),
        ("/data/extensions/cat.png is missing", []),
    ],
)
def test_refusal(words, expected, project):
    assert codes(raised(words, project))[:1] == expected


def test_advice_only_adds_a_cause(project):
    log = raised("The extension did not load. Maybe CUDA_HOME was not set.", project)
    assert codes(log)[:2] == ["extension-not-built", "cuda-not-found"]


def test_remark_is_a_warning_and_yields_to_an_error(project):
    remark = python_says("print('Our CUDA ops are not compiled.')", project.folder)
    first = explained(remark).findings[0]
    assert (first.code, first.severity) == ("extension-not-built", "warning")
    assert codes(remark + python_says("import requests", project.folder))[:1] == [first.code]
    assert codes(remark + raised("We need CUDA 12.3 or later", project)) == [
        "cuda-version-mismatch"
    ]


@pytest.mark.parametrize(
    ("words", "expected"),
    [("No CUDA toolkit", []), ("No CUDA toolkit, so this will be slow", ["cuda-not-found"])],
)
def test_remark_about_cuda_counts_only_with_a_consequence(words, expected, project):
    log = "Step done\n" * 100 + python_says(f"print({words!r})", project.folder)
    assert codes(log) == expected


@pytest.mark.parametrize("statement", ["scan_cuda", "import demo._C; demo._C.nms"])
def test_exception_without_its_name(statement, project):
    project.write({"demo/_C.py": ""})
    log = python_says(statement, project.folder)
    assert codes(log.rpartition("Error: ")[2]) == codes(log) != []


def test_compilers_message_without_its_place(project):
    project.write({"a.c": "#include <absent.h>"})
    log = run("cc", "-c", "a.c", cwd=project.folder).text
    fragment = log.partition("error: ")[2].splitlines()[0]
    assert codes(fragment) == ["header-not-found"]
    assert codes("Step done\n" * 100 + fragment) == []


def test_refusal_after_torch_has_found_a_toolkit(project):
    log = raised("CUDA is not available", project)
    assert codes(log) == ["cuda-not-found", "gpu-not-visible"]
    found = "No CUDA runtime is found, using CUDA_HOME='/cuda'\n"
    assert codes(found + log) == ["gpu-not-visible", "cuda-not-found"]


@pytest.mark.parametrize(
    ("file", "first"), [("setup", "cuda-not-found"), ("train", "gpu-not-visible")]
)
def test_only_a_build_needs_the_toolkit(file, first, project):
    project.write({f"{file}.py": "raise RuntimeError('CUDA is not available')"})
    log = python_says(f"import {file}", project.folder).replace(str(project.folder), "")
    assert codes(log)[0] == first


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import tinycudann", "extension-not-built"),
        ("import awq_engine", "extension-not-built"),
        ("import spconv.pytorch", "library-version-mismatch"),
        ("from spconv import SparseModule", "library-version-mismatch"),
        ("import spconv; spconv.SparseModule", "library-version-mismatch"),
        ("import jaxlib.helpers", "removed-api"),
        ("import script", "extension-not-built"),
        ("from plain import Model", None),
    ],
)
def test_package_that_is_known_for_its_ops(code, expected, project):
    project.write({f"{each}/__init__.py": "" for each in ("spconv", "jaxlib", "plain")})
    project.write({"script.py": "selective_scan_fn = None\nselective_scan_fn(1)"})
    assert codes(python_says(code, project.folder))[:1] == [expected] * bool(expected)


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("torch_version >= (2, 1)", "framework-version-mismatch"),
        ("CUDA_HOME is not None", "cuda-not-found"),
        ("os.path.exists('op.so')", "extension-not-built"),
        ("os.path.exists('cat.png')", None),
    ],
)
def test_assertion_without_words(condition, expected, project):
    start = "import os\ntorch_version, CUDA_HOME = (1, 0), None"
    project.write({"setup.py": f"{start}\nassert {condition}"})
    assert codes(python_says("import setup", project.folder))[:1] == [expected] * bool(expected)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import radon", ["module-not-installed", "extension-not-built"]),
        ("import yaml", ["module-not-installed"]),
        ("import winreg", []),
        ("try: 1 / 0\nfinally: import radon", []),
        ("import torch; torch.future", ["framework-version-mismatch", "removed-api"]),
    ],
)
def test_name_that_tells_little(code, expected, project):
    project.write({"torch.py": ""})
    assert codes(python_says(code, project.folder)) == expected


def test_own_words_are_read_after_any_amount_of_noise(project):
    noise = "ERROR:root:the picture was not found\n" * 3000
    assert codes(noise + raised("We need CUDA 12.3 or later", project)) == ["cuda-version-mismatch"]


def test_directive_that_the_compiler_quoted(project):
    project.write({"a.c": "#error C++20 is required"})
    log = run("gcc", "-c", "a.c", cwd=project.folder).text
    assert codes(log.partition("\n")[2]) == codes(log) == ["cxx-standard-too-low"]


@pytest.mark.parametrize(
    ("mode", "expected"), [("FATAL_ERROR", ["cuda-version-mismatch"]), ("WARNING", [])]
)
def test_refusal_of_a_cmake_project(mode, expected, project):
    project.write({"a.cmake": f'message({mode} "{"Sorry. " * 9}We need CUDA 12.3 or later.")'})
    assert codes(run("cmake", "-P", "a.cmake", cwd=project.folder).text) == expected


def test_source_that_a_script_cannot_open(project):
    first = explained(python_says("open('cuda/op.cu')", project.folder)).findings[0]
    assert first.code == "source-not-found" and "Start the program" in first.fix


@pytest.mark.slow
def test_file_that_torch_refuses_is_no_ops_fault(env, project):
    project.write({"weights": "\x93NUMPY"})
    log = run(env("torch"), "-c", "import torch; torch.load('weights')", cwd=project.folder).text
    assert "UnpicklingError" in log and codes(log) == []
