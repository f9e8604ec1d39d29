"""A call that no longer fits the framework, told apart from a mistake in the reader's own code."""

import pytest
from log_support import codes, explained
from support import run

FRAMEWORK = "namespace at { struct Tensor { const int rank; }; struct Type; int sum(int, int); }\n"
CHANGED = ["framework-version-mismatch", "removed-api"]


def compiled(project, source):
    project.write({"op.cc": FRAMEWORK + source})
    return run("g++", "-fsyntax-only", "op.cc", cwd=project.folder).text


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("int n = at::sum(1);", CHANGED),
        ("int n = at::Tensor(1, 2).rank;", CHANGED),
        ("void f(at::Tensor& x) { x.rank = 1; }", CHANGED),
        ("void f(at::Tensor& x) { at::Type& t = x; }", CHANGED),
        ("#include <memory>\nvoid f(at::Tensor x) { std::shared_ptr<at::Tensor> p = x; }", CHANGED),
        ("at::Tensor<int>* x;", CHANGED),
        ("void f(at::Tensor& x) { int& n = x; }", []),
        ("int own(at::Tensor, int); int n = own();", []),
    ],
)
def test_code_for_another_release(source, expected, project):
    log = compiled(project, source)
    assert "error" in log and codes(log) == expected


def test_own_source_gets_only_its_first_error(project):
    log = compiled(project, "int n = at::sum(1);")
    for result in (explained(log, project.folder), explained(log, is_this_machine=True)):
        assert not result.findings and "too few arguments" in result.first_error


def test_a_standard_that_is_too_low_comes_first(project):
    log = compiled(project, "int n = at::sum(1);\nint m = 0;\nvoid f() {}\n")
    later = compiled(project, "#error C++20 is required")
    assert codes(log + later) == ["cxx-standard-too-low"]
