import io
import re
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import Project, buildfix, python_with_buildfix, run

from buildfix.diagnose.log import reader
from buildfix.diagnose.log.explain import explain
from buildfix.diagnose.log.local_machine import LocalMachine

ANONYMOUS = "namespace { int f() { extern int tracer; return tracer; } } int g() { return f(); }"
FAILURES = {
    "missing-definition": (
        "int absent(int); int f() { return absent(1); }",
        "-fPIC",
        "-Wl,-z,defs",
    ),
    "missing-library": ("", "-lnot_installed"),
    "missing-pic": ("int calls; int* f() { return &calls; }", "-fno-pic"),
    "anonymous-namespace-extern": (ANONYMOUS, "-fPIC", "-w"),
}
LANGUAGES = sorted(path.parts[-3] for path in Path("/usr/share/locale").glob("*/LC_MESSAGES/ld.mo"))
LOAD_ERROR = "ImportError: ./op.so: undefined symbol: _ZN3c105ErrorC1ENS_14SourceLocationESs\n"
DECORATIONS = {
    "CRLF": lambda line: f"{line}\r",
    "colour": lambda line: re.sub(r"(\S+)", "\x1b[01;31m\x1b[K\\1\x1b[m\x1b[K", line),
    "GitHub": lambda line: f"build\tRun make\t2026-01-02T03:04:05.6789012Z {line}",
    "Jenkins": lambda line: f"[2026-01-02T03:04:05.678Z] {line}",
    "Docker": lambda line: f"#12 3.456 {line}",
    "BuildKit's summary": lambda line: f"3.456 {line}",
    "Compose": lambda line: f"trainer-1  | {line}",
    "mpirun": lambda line: f"[1,0]<stderr>:{line}",
    "vLLM": lambda line: f"(Worker pid=7) ERROR 01-02 03:04:05 [core.py:9] {line}",
    "MSBuild": lambda line: f"2>{line}",
    "pip": lambda line: f"      {line}",
    "stray bytes": lambda line: f"\udcff\0{line}\udc80",
}


def findings(text):
    log = io.BytesIO(text.encode(errors="surrogateescape"))
    return list(explain(log, LocalMachine()).findings)


def codes(text):
    return [each.code for each in findings(text)]


@pytest.fixture(scope="module")
def failing_link(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("links") / "project")

    def link(code, *options, **variables):
        source, *flags = FAILURES[code]
        name = code + "".join(each for each in options if each == "-g")
        if not (project.folder / f"{name}.o").exists():
            project.write({f"{name}.cc": source})
            run("c++", "-c", f"{name}.cc", *flags, *options, cwd=project.folder).ok()
        command = ("c++", "-shared", f"{name}.o", *flags, *options)
        return run(*command, cwd=project.folder, **variables).text

    return link


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
@pytest.mark.parametrize("code", FAILURES)
def test_each_linker(code, linker, failing_link, tool):
    tool(f"ld.{linker}")
    log = failing_link(code, f"-fuse-ld={linker}")
    assert codes(log)[:1] == [code], log
    for name, decorate in DECORATIONS.items():
        decorated = "".join(f"{decorate(line)}\n" for line in log.splitlines())
        assert findings(decorated) == findings(log), name


@pytest.mark.parametrize("code", FAILURES)
@pytest.mark.slow
def test_each_language_of_the_linker(code, failing_link):
    for options in ((), ("-g",)):
        logs = {
            each: failing_link(code, *options, LANGUAGE=each, LC_ALL="C.UTF-8")
            for each in ["en", *LANGUAGES]
        }
        assert {name: log for name, log in logs.items() if codes(log)[:1] != [code]} == {}


@pytest.mark.parametrize("compiler", ["g++", "clang++-19"])
@pytest.mark.parametrize(
    ("source", "code"),
    [
        ("#include <THC/THC.h>", "removed-api"),
        ("#include <cublas_absent.h>", "cuda-not-found"),
        ("#include <Python.h>", "python-headers-missing"),
        ('#include "mine.h"', "header-not-found"),
        ("void f() { THCudaCheck(0); }", "removed-api"),
        ("#error You need C++17 to compile this\nint broken(;", "cxx-standard-too-low"),
    ],
)
def test_each_compiler(compiler, source, code, tool, project):
    project.write({"op.cc": source})
    log = run(tool(compiler), "-c", "op.cc", "-fdiagnostics-color=always", cwd=project.folder).text
    assert codes(log)[0] == code, log


@pytest.mark.parametrize(
    ("message", "code"),
    [
        (
            "op.cc:1:10: schwerwiegender Fehler: THC/THC.h: Datei oder Verzeichnis nicht gefunden",
            "removed-api",
        ),
        ("op.cc:3:5: 错误：‘AT_CHECK’在此作用域中尚未声明", "removed-api"),  # noqa: RUF001
        (
            "op.cc:1:10: erreur fatale: cuda.h : Aucun fichier ou dossier de ce type",
            "cuda-not-found",
        ),
        (
            "c++: schwerwiegender Fehler: Signal Getötet hat Programm cc1plus beendet",
            "compiler-out-of-memory",
        ),
        (
            "ImportError: libx.so.1: Kann die Datei nicht öffnen: Datei nicht gefunden",
            "library-not-found",
        ),
        ("ImportError: /op.so: undefiniertes Symbol: _ZN3c105ErrorC1ESs", "cxx11-abi-mismatch"),
        ('op.cu(12): error: identifier "THCCeilDiv" is undefined', "removed-api"),
        ("RuntimeError: Ninja is required to load C++ extensions", "ninja-not-found"),
        ("nvlink error   : Undefined reference to '_Z1fv' in 'op.o'", "missing-device-link"),
        (
            "ImportError: x.so: undefined symbol: __nvJitLinkAddData_12_1, "
            "version libnvJitLink.so.12",
            "cuda-version-mismatch",
        ),
        (
            "ImportError: op.so: undefined symbol: _ZN4absl12lts_202308025Mutex4DtorEv",
            "ndebug-mismatch",
        ),
        (
            "ImportError: op.so: cannot enable executable stack as shared object requires",
            "executable-stack",
        ),
        (
            "RuntimeError: CUDA error: no kernel image is available for execution",
            "cuda-arch-mismatch",
        ),
        (
            "ninja: error: '/lib/libdemo.so', needed by 'op.so', missing and no known rule",
            "missing-library",
        ),
        (
            'Could not find a package configuration file provided by "Torch" with any',
            "framework-not-found",
        ),
    ],
)
def test_messages_that_this_machine_cannot_make(message, code):
    assert codes(message)[0] == code


def test_root_cause_and_not_what_follows():
    noise = (
        "W tensorflow/x.cc:64] Could not load dynamic library 'libcudart.so.11.0'; "
        "dlerror: libcudart.so.11.0: cannot open shared object file\n"
    )
    follows = "AttributeError: '_OpNamespace' 'demo' object has no attribute 'ping'\n"
    assert codes(noise + LOAD_ERROR + follows) == codes(LOAD_ERROR) != []
    assert [each.severity for each in findings(noise)] == ["warning", "warning"]
    assert codes("op.cc:3:1: error: expected ';'\n" + LOAD_ERROR) == []


def test_at_most_three_candidates_each_with_a_test():
    found = findings(LOAD_ERROR)
    assert [each.code for each in found] == [
        "cxx11-abi-mismatch",
        "framework-version-mismatch",
        "missing-library",
    ]
    assert all(each.evidence[-1].startswith("to tell: ") for each in found)


def test_archives_in_the_wrong_order(project):
    project.archive("low", "int low() { return 1; }", "-fPIC")
    project.archive("high", "int low(); int high() { return low(); }", "-fPIC")
    project.write({"op.cc": "int high(); int f() { return high(); }"})
    command = "set -x; c++ -shared -fPIC -Wl,-z,defs op.cc -Lprebuilt -llow -lhigh -o op.so"
    project.write({"log": run("bash", "-c", command, cwd=project.folder).text})
    buildfix("explain", project.folder / "log").fails("error[link-order]", "Move -llow after")


def test_log_that_is_not_understood(tmp_path):
    (tmp_path / "log").write_text("Compiling\nop.cc:3:1: error: expected ';' \x1b]0;title\a\n")
    result = buildfix("explain", tmp_path / "log").ok().says("does not recognise", "expected ';'")
    assert "\x1b" not in result.text
    assert run("bash", "-c", "echo fine | buildfix explain --json").ok().json["findings"] == []
    run("bash", "-c", "c++ absent.cc | buildfix explain", cwd=tmp_path).ok().says("2>&1")
    buildfix("explain", tmp_path / "absent").fails("neither a file nor a code", status=2)


def test_own_findings_are_read_back():
    text = "ld: x\n  error[missing-pic]: `a.o` is wrong.\n    | proof\n    fix: Mend it.\n"
    (finding,) = findings(text)
    assert (finding.message, finding.evidence, finding.fix) == (
        "`a.o` is wrong.",
        ["proof"],
        "Mend it.",
    )


@settings(max_examples=40)
@given(st.integers(1, 200), st.integers(0, 300), st.sampled_from(list(DECORATIONS)))
def test_blocks_can_end_anywhere(block, padding, decoration):
    text = "x" * 20_000 + "\n" * padding + f"\n{DECORATIONS[decoration](LOAD_ERROR.strip())}\n"
    expected = findings(LOAD_ERROR)
    assert expected
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reader, "BLOCK", 20_000 + block)
        assert findings(text + "y" * 45_000) == expected


WORDS = [
    "undefined symbol",
    "undefined reference to",
    ": ",
    "'",
    "_ZN3c10",
    "ld: ",
    "-l",
    "(",
    "\n",
]
WORDS += [
    "error",
    "a.c:1:2",
    " R_X86_64_32",
    "cannot open shared object",
    "error[a-b]",
    "{x}",
    "\0",
    "/",
]


@given(st.lists(st.sampled_from(WORDS), max_size=14))
def test_any_log_gets_an_answer(words):
    log = "".join(words)
    assert len(findings(log)) <= 3
    # Most such logs name no cause, so one comes first.
    found = findings(LOAD_ERROR + log)
    assert 1 <= len(found) <= 3 and all(each.message and each.fix for each in found)


@pytest.mark.slow
def test_memory_does_not_grow_with_the_log():
    def peak(megabytes):
        log = io.BytesIO(b"undefined symbol: _Z" + b"x" * (megabytes << 20) + LOAD_ERROR.encode())
        tracemalloc.start()
        found = explain(log, LocalMachine()).findings
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert found and all(len(line) < 5000 for each in found for line in each.evidence)
        return peak

    assert peak(12) < 1.2 * peak(4)


def test_build_explains_a_compile_error_and_keeps_it(env, project):
    project.write({"op.cc": "#include <THC/THC.h>"})
    result = buildfix("build", "op.cc", "--python", env("torch"), cwd=project.folder)
    result.fails(
        "THC/THC.h: No such file", "error[removed-api]", "ATen/cuda/CUDAContext.h", status=1
    )


def test_plain_cmake_explains_a_failed_link_and_keeps_it(env, project):
    project.define("add_framework_op(op SOURCES op.cc LIBRARIES not_installed)")
    project.build(env("jax")).fails("cannot find -lnot_installed", "error[missing-library]")


def test_load_explains_and_keeps_the_loaders_message(env, project):
    source = (
        "#include <c10/core/Device.h>\nc10::Device parse(const char* s) { return c10::Device(s); }"
    )
    project.write({"op.cc": source})
    flags = buildfix("flags", "--python", env("torch")).ok().stdout.split()
    run(
        "c++",
        "-shared",
        "op.cc",
        "-o",
        "op.so",
        *flags,
        "-D_GLIBCXX_USE_CXX11_ABI=0",
        cwd=project.folder,
    ).ok()
    code = "import buildfix, sys; buildfix.load(sys.argv[1])"
    result = python_with_buildfix(env("torch"), "-c", code, project.folder / "op.so")
    result.says("failed to load: ", "undefined symbol: _ZN3c10", "error[cxx11-abi-mismatch]")
