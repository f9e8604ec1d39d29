"""A compiled module that is known only by its name, or by the place that imports it."""

import pytest
from log_support import codes, explained, python_says

NOT_BUILT, WRAPPER = ["extension-not-built"], ["wrapper-version-mismatch"]


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("import demo._demo", NOT_BUILT),
        ("import demo.ops.paint", NOT_BUILT),
        ("import other.build.paint", NOT_BUILT),
        ("import ball_query", NOT_BUILT),
        ("import _PAINT", NOT_BUILT),
        ("import demo._PAINT", NOT_BUILT),
        ("import ops.paint_op", NOT_BUILT),
        ("import ops.paint", ["module-not-installed"]),
        ("import demo.external.pool", ["submodule-missing"]),
        ("import paint_backends", NOT_BUILT),
        ("import ball_game", ["module-not-installed"]),
        ("import other.paint", ["module-not-installed"]),
        ("from demo import gemm", NOT_BUILT),
        ("from demo import game", []),
    ],
)
def test_name_that_hints_at_an_op(statement, expected, project):
    project.write({"demo/__init__.py": "", "demo/ops/a.py": "", "demo/external/a.py": ""})
    project.write({"main.py": statement})
    assert codes(python_says("import main", project.folder))[:1] == expected


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("import demo_engine", NOT_BUILT),
        ("from . import fast", NOT_BUILT),
        ("import engine", ["module-not-installed"]),
    ],
)
def test_module_that_belongs_to_its_importer(statement, expected, project):
    project.write({"site-packages/demo/__init__.py": statement})
    assert codes(python_says("import demo", project.folder / "site-packages"))[:1] == expected


def test_folder_of_sources_that_is_taken_for_the_module(project):
    project.write({"scan_cuda/scan.cu": ""})
    log = python_says("import scan_cuda; scan_cuda.forward", project.folder)
    assert codes(log)[:2] == ["extension-not-built", "source-tree-shadows-package"]
    assert explained(log).findings[1].message.startswith("or: Python took")
    assert codes(python_says("import scan_cuda; scan_cuda.scan", project.folder))[:1] == WRAPPER


@pytest.mark.parametrize("arguments", ["1", "smooth=True"])
@pytest.mark.parametrize(("function", "expected"), [("RasterizeSettings", WRAPPER), ("corr", [])])
def test_fork_of_an_op_with_other_arguments(function, arguments, expected, project):
    project.write({"main.py": f"def {function}(): pass\n{function}({arguments})"})
    assert codes(python_says("import main", project.folder)) == expected


def test_function_for_the_gpu_that_the_module_lacks(project):
    project.write({"demo/_C.py": ""})
    log = python_says("import demo._C; demo._C.scan_cuda", project.folder)
    assert codes(log)[:2] == ["gpu-code-missing", "wrapper-version-mismatch"]


def test_fork_of_an_op_with_other_results(project):
    project.write({"main.py": "def rasterize(): return 1, 2\nimage, radii, depth = rasterize()"})
    assert codes(python_says("import main", project.folder)) == WRAPPER


def test_empty_folder_for_built_modules(project):
    project.write({"demo/_ext/.gitkeep": ""})
    assert codes(python_says("from demo._ext import paint", project.folder))[:1] == NOT_BUILT


@pytest.mark.parametrize(
    "statement", ["import other.gone", "from other import Gone", "import other; other.gone"]
)
def test_installed_package_that_lacks_what_another_uses(statement, project):
    project.write({"site-packages/other/__init__.py": "", "site-packages/demo.py": statement})
    log = python_says("import demo", project.folder / "site-packages")
    assert codes(log)[0] == "library-version-mismatch"


@pytest.mark.parametrize(
    "statement", ["import other.gone", "from other import Gone", "import other; other.gone"]
)
def test_own_package_that_lacks_a_name_gets_no_guess(statement, project):
    project.write({"other/__init__.py": "", "demo.py": statement})
    assert codes(python_says("import demo", project.folder), project.folder) == []


def test_own_package_under_src(project):
    project.write({"src/demo/tools.py": ""})
    assert codes(python_says("import demo.tols", project.folder / "src"), project.folder) == []


def test_typo_that_an_installed_package_reports_itself(project):
    refusal = "raise AttributeError(f'module other has no attribute {name}')"
    project.write({"site-packages/other/__init__.py": f"def __getattr__(name): {refusal}"})
    assert codes(python_says("import other; other.zerso", project.folder / "site-packages")) == []


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("_C", NOT_BUILT),
        ("fast_attn_func", NOT_BUILT),
        ("loss_fn", []),
        ("attn_mask", []),
        ("grad_cuda", []),
    ],
)
def test_assertion_that_an_op_was_imported(name, expected, project):
    project.write({"main.py": f"{name} = None\nassert {name} is not None"})
    assert codes(python_says("import main", project.folder))[:1] == expected


@pytest.mark.parametrize(("module", "expected"), [("demo._C", WRAPPER), ("demo.tools", [])])
def test_class_of_a_compiled_module_that_lacks_a_name(module, expected, project):
    log = python_says(f"type('{module}.Grid', (), {{}})().size", project.folder)
    assert codes(log)[:1] == expected


@pytest.mark.parametrize(
    ("importer", "expected"), [("demo", WRAPPER), ("other", ["library-version-mismatch"])]
)
def test_only_its_own_package_wraps_a_compiled_module(importer, expected, project):
    project.write({"demo/_C.py": "", f"{importer}/use.py": "from demo._C import scan"})
    assert codes(python_says(f"import {importer}.use", project.folder))[:1] == expected


@pytest.mark.parametrize(
    ("name", "expected"), [("fused_scan", ["library-version-mismatch"]), ("_C", NOT_BUILT)]
)
def test_name_that_a_known_package_of_ops_lacks(name, expected, project):
    project.write({"site-packages/mmcv/__init__.py": ""})
    log = python_says(f"from mmcv import {name}", project.folder / "site-packages")
    assert codes(log)[:1] == expected


def test_attribute_of_an_op_that_is_none(project):
    project.write({"main.py": "_C = None\nhas_scan = 'scan' in _C.__dict__"})
    assert codes(python_says("import main", project.folder))[:1] == NOT_BUILT


@pytest.mark.parametrize("use", ["grad_cpu.grad_fn", "attn_mask.size(0)"])
def test_tensor_that_is_none(use, project):
    project.write({"main.py": f"grad_cpu = attn_mask = None\n{use}"})
    assert codes(python_says("import main", project.folder)) == []


def test_file_that_hides_a_package(project):
    project.write({"demo.py": ""})
    log = python_says("import demo.ops", project.folder)
    assert codes(log) == ["source-tree-shadows-package", "module-not-installed"]
    assert codes(python_says("import math.sqrt", project.folder)) == []


def test_import_error_that_a_test_runner_passes_on(project):
    project.write({"demo/__init__.py": "import demo.points_cpu"})
    log = python_says("import unittest; unittest.main(None, argv=['', 'demo'])", project.folder)
    assert "Failed to import test module" in log and codes(log)[:1] == NOT_BUILT


@pytest.mark.parametrize(
    ("package", "expected"),
    [
        ("mamba_ssm", ["extension-not-built", "module-not-installed"]),
        ("deepspeed", ["module-not-installed", "extension-not-built"]),
    ],
)
def test_absent_package_of_ops_may_need_no_build(package, expected, project):
    assert codes(python_says(f"import {package}", project.folder)) == expected


def test_package_that_pip_installs_without_a_build(project):
    first = explained(python_says("import deepspeed", project.folder)).findings[0]
    assert first.fix == "Run: python -m pip install deepspeed"


@pytest.mark.parametrize("name", ["C", "cpu", "gpu"])
def test_short_name_of_a_compiled_part(name, project):
    project.write({"demo/__init__.py": f"from demo import {name}"})
    log = python_says("import demo", project.folder)
    assert codes(log)[:2] == ["extension-not-built", "source-tree-shadows-package"]
