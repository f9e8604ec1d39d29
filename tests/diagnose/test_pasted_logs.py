"""A log gets the same answer after a program or a web page has changed its shape."""

import pytest
from installed_support import library
from log_support import codes, explained, python_says
from support import run

SHAPES = {
    "bytes": lambda log: f"RuntimeError: Error building extension 'op': {log.encode()!r}",
    "one paragraph": lambda log: " ".join(log.split()),
    "labelled": lambda log: "".join(f"stderr: {line}\n" for line in log.splitlines()),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("source", ["#include <absent.h>", "float f() { return FLT_MAX; }"])
def test_compilers_message(shape, source, project):
    project.write({"op.cc": source})
    log = run("g++", "-c", "op.cc", cwd=project.folder, LC_ALL="C.UTF-8").text
    changed, plain = (explained(each).findings[0] for each in (SHAPES[shape](log), log))
    assert (changed.code, changed.message) == (plain.code, plain.message)


@pytest.mark.parametrize("shape", SHAPES)
def test_traceback(shape, project):
    project.write({"site-packages/torch/__init__.py": "import absent"})
    log = python_says("import torch", project.folder / "site-packages")
    assert codes(SHAPES[shape](log)) == ["framework-import-failed"]


@pytest.mark.parametrize("indent", ["", "  "])
def test_long_log_is_not_taken_for_a_paste_of_its_start(indent):
    start = "ModuleNotFoundError: No module named 'demo_cuda'\n"
    noise = f"{indent}note: a.h:1: seen b.h:2: seen c.h:3: seen\n" * 2000
    error = "op.cc:1:1: fatal error: absent.h: No such file or directory\n"
    assert codes(start + noise + error) == ["header-not-found"]


def test_path_of_windows_is_no_line_break():
    path = r"C:\new\torch\a_folder_with_a_long_name\libop.so"
    log = f"OSError: '{path}' is odd"
    assert explained(log).first_error == log


def test_directive_that_is_all_that_is_left_of_its_error(project):
    project.write({"a.c": "#error -- unsupported GNU version!"})
    quoted = run("gcc", "-c", "a.c", cwd=project.folder).text.partition("\n")[2]
    assert codes("Step done\n" * 100 + quoted) == ["host-compiler-unsupported"]


def test_include_that_is_all_that_is_left_of_its_error(project):
    project.write({"a.c": '#include "absent.h"'})
    quoted = run("gcc", "-c", "a.c", cwd=project.folder).text.partition("\n")[2]
    assert explained(quoted).findings[0].message == "the compiler cannot find absent.h."


def test_symbol_whose_underscores_became_italics(project):
    symbol = "_ZN3c104sameERKNS_6DeviceES2_"
    library(project.folder / "op.so", f"extern int {symbol}; int* used = &{symbol};")
    log = python_says("import ctypes; ctypes.CDLL('./op.so')", project.folder)
    assert explained(log.replace(symbol, symbol.strip("_"))) == explained(log)
    assert explained(log.replace(": _Z", "_: Z")) == explained(log)


def test_shell_scripts_complaint_is_no_header(project):
    project.write({"make.sh": "[ == 1 ]"})
    assert codes(run("bash", "make.sh", cwd=project.folder).text) == []


def test_line_that_was_broken_before_its_symbol(project):
    source = "extern int _ZN3c104WarnEi; int* used = &_ZN3c104WarnEi;"
    library(project.folder / "op.so", source)
    log = python_says("import ctypes; ctypes.CDLL('./op.so')", project.folder)
    assert codes(log.replace("symbol: ", "symbol:\n")) == codes(log) != []
