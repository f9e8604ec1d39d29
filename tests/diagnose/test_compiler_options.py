"""Options that reach a compiler which does not take them."""

import pytest
from log_support import codes, explained
from support import run


@pytest.mark.parametrize(
    ("option", "fix"),
    [
        ("-fPIC", "-Xcompiler -fPIC"),
        ("-Wall", "-Xcompiler -Wall"),
        ("-Wl,-rpath,/lib", "-Xlinker -rpath,/lib"),
    ],
)
def test_nvcc_gets_an_option_of_the_host_compiler(option, fix, project, pypi_cuda):
    project.write({"op.cu": ""})
    nvcc = (pypi_cuda / "bin/nvcc", "-c", "op.cu")
    (finding,) = explained(run(*nvcc, option, cwd=project.folder).text).findings
    assert finding.code == "invalid-usage" and fix in finding.fix
    run(*nvcc, *fix.split(), cwd=project.folder).ok()


@pytest.mark.parametrize("compiler", ["g++", "clang++-19"])
@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("--expt-relaxed-constexpr", ["invalid-usage"]),
        ("--use_fast_math", ["invalid-usage"]),
        ("--misspelt", []),
    ],
)
def test_host_compiler_gets_an_option_of_nvcc(compiler, option, expected, tool):
    log = run(tool(compiler), option, "-E", "-xc++", "/dev/null").text
    assert "error" in log and codes(log)[:1] == expected


def test_instructions_that_the_compiler_does_not_know_yet():
    log = run("g++", "-mamx-later", "-E", "-xc++", "/dev/null").text
    assert codes(log)[0] == "host-compiler-unsupported"
