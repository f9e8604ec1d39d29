"""Messages of shells, make, setuptools and CMake that say a program cannot be started."""

from __future__ import annotations

import re

from buildfix.diagnose.log.reader import LogLine
from buildfix.diagnose.log.rules.rule import ParsedMessage, Rule, guess_rule, rule, symptom_rule
from buildfix.diagnose.log.tracebacks import NO_TRACEBACK_FOLLOWS
from buildfix.frameworks._base import Symptom

PROGRAMS = {
    r"nvcc|cicc|ptxas|cudafe\+\+|fatbinary|nvlink": "cuda-not-found",
    r"(?:\w+-){0,4}(?:[cg]\+\+|g?cc|clang(?:\+\+)?)(?:-\d+)?|cc1plus|cc1|cl": "compiler-not-found",
    "ninja": "ninja-not-found",
    "cmake|g?make|git|swig|bazel|patchelf|pkg-config|which": "build-tool-missing",
}
PROGRAM = rf"(?<![\w.+-])(?:{'|'.join(PROGRAMS)})(?![\w/+-]|\.(?!exe\b)\w)"
NOT_A_COMMAND = (
    *("is not recognized as", "不是内部或外部命令", "未找到命令", "Befehl nicht gefunden"),
    *("commande introuvable", "no se encontró la orden", "команда не найдена"),
    "コマンドが見つかりません",
    *("n'est pas reconnu", "no se reconoce como", "não é reconhecido", "non è riconosciuto"),
    *("ist entweder falsch", "не является внутренней", "不是內部或外部命令"),
    *("は、内部コマンド", "은(는) 내부 또는"),
)
"""What Windows' shells and bash say, in their most used languages."""
NAMED_FIRST = (
    rf"({PROGRAM})(?:\.exe)?['\"]?:? *(?:failed: |[Cc]ommand |was )?"
    rf"(?:not found|No such file|{'|'.join(NOT_A_COMMAND)})"
)
NAMED_LAST = (
    r"(?:(?:No such file or directory|command not found)(?=:)|[Ff]ailed to find"
    r"|(?:[Cc]ould |[Cc]an)not find|CreateProcess\(NULL,"
    rf"|cannot execute|trying to exec|Cannot find compiler|\['(?:which|where)',):? '?"
    rf"(?:\S*/|(?<=')[^']*/)?({PROGRAM})"
)
USE_MSVC = (
    "Install Visual Studio's C++ build tools, and build in their x64 Native Tools Command Prompt."
)
FILE_COMMAND = re.compile("(?:cp|mv|rm|ls|ln|cat|sed|chmod|find): ")
"""These miss a file or a folder, which can have the name of a program."""
TRIGGERS = (
    *("not found", "No such file", "to find", "not find", "cannot execute", "trying to exec"),
    *("Command '['wh", "CreateProcess(", *NOT_A_COMMAND),
)


def _missing_program(line: str) -> ParsedMessage | None:
    if FILE_COMMAND.match(line):
        return None
    if not (match := re.search(NAMED_FIRST, line) or re.search(NAMED_LAST, line)):
        return None
    code = next(code for names, code in PROGRAMS.items() if re.fullmatch(names, match[1]))
    # Many builds ask for such a tool, and go on without it.
    is_optional = code in ("ninja-not-found", "build-tool-missing")
    message = f"the build cannot find {match[1]}."
    fix = f"Install {match[1]}, and put it on PATH." if code == "build-tool-missing" else ""
    fix = USE_MSVC if match[1] == "cl" else fix
    return ParsedMessage(
        "plain",
        [code],
        message=message,
        fix=fix,
        is_guess=is_optional,
        is_harmless="Falling back" in line,
    )


def _broken_compiler(program: str, library: str) -> ParsedMessage:
    message = f"{program} cannot start, since the loader does not find its {library}."
    fix = (
        "Load the module or environment that this compiler belongs to, or choose another with CXX."
    )
    return ParsedMessage("plain", ["compiler-not-found"], message=message, fix=fix)


def _unknown_compiler_version(line: LogLine) -> ParsedMessage | None:
    if not (match := re.search(r"for (\S+): \[(?:WinError|Errno) 2\]", line.text)):
        return None
    message = f"the build cannot find {match[1]}."
    if match[1] == "cl" and "error: [WinError 2]" in line.after(1000):
        # Windows does not say which program the next error is about, and it may be nvcc.
        codes = ["compiler-not-found", "cuda-not-found"]
        return ParsedMessage("plain", codes, message=message, fix=USE_MSVC, is_root=True)
    # setuptools finds Microsoft's compiler by itself, so for that this is only a warning.
    if match[1] == "cl":
        return ParsedMessage("plain", ["compiler-not-found"], message=message, fix=USE_MSVC)
    return ParsedMessage("plain", ["compiler-not-found"], message=message, is_root=True)


def _no_cmake_compiler(language: str) -> ParsedMessage:
    return ParsedMessage(
        "plain", ["cuda-not-found" if language == "CUDA" else "compiler-not-found"]
    )


def _list_as_cuda_home(path: str) -> ParsedMessage:
    message = f"CUDA_HOME holds a list of folders, so the build looks for {path}."
    fix = "Set CUDA_HOME to the toolkit's folder alone, with no colon."
    return ParsedMessage("plain", ["cuda-not-found"], message=message, fix=fix)


SYMPTOMS = (
    Symptom(
        "/bin/bin/nvcc",
        "",
        "cuda-not-found",
        "CUDA_HOME names the toolkit's bin folder.",
        "Set CUDA_HOME to the folder above it.",
    ),
    Symptom(
        "CreateProcess",
        r"CreateProcess(?: failed)?: (?!Access|The param)",
        "compiler-not-found cuda-not-found",
        "Ninja cannot start a compiler, and Windows does not say which.",
        USE_MSVC,
    ),
    *(
        Symptom(text, pattern, "compiler-not-found", "Microsoft's compiler is absent.", USE_MSVC)
        for text, pattern in (
            ("Microsoft Visual C++ ", "is required"),
            ("Unable to find vcvarsall", ""),
            ("any instance of Visual Studio", ""),
            ("'nmake' '-?'", ""),
        )
    ),
    Symptom(
        "No suitable Python runtime",
        "",
        "python-not-found",
        "Windows' launcher was asked for a Python that is not installed.",
        "Install that Python; `py --list` shows the installed ones.",
    ),
    Symptom(
        "DISTUTILS_USE_SDK is not set",
        "",
        "compiler-not-found",
        "setuptools would set up Microsoft's compiler a second time.",
        "Run: set DISTUTILS_USE_SDK=1",
    ),
    Symptom(
        "cannot find crt",
        r"crt\w*\.o",
        "compiler-not-found",
        "the compiler's installation lacks the C library's start files.",
        "Install the C library's development files, such as Debian's libc6-dev.",
    ),
    *(
        Symptom(text, pattern, "windows-line-endings")
        for text, pattern in (
            ("\\r': ", r"\\r': (?:command not found|No such file)"),
            ("^M: bad interpreter", ""),
            # dash prints the carriage return itself, which breaks its line in two.
            (": not found", r"^: not found"),
            (": No such file", r"^: No such file"),
            (": invalid option", r"^: invalid option"),
            ("' is not defined for option", "^' is not"),
            # A terminal goes back at the carriage return, and prints the closing quote first.
            ("'nvalid command", ""),
            ("unrecognized command", r"option '-[\w=+-]+$"),
        )
    ),
)
GUESSES = (
    Symptom(
        "could not get a working generator",
        "",
        "compiler-not-found ninja-not-found",
        "scikit-build found no compiler and build tool that work together.",
    ),
    Symptom(
        "Could not find files for the given pattern",
        "",
        "compiler-not-found cuda-not-found",
        "the build looked for a compiler, and Windows does not say which.",
        USE_MSVC,
    ),
    *(
        Symptom(
            text,
            pattern + NO_TRACEBACK_FOLLOWS,
            "python-not-found",
            "the build script starts {python}, which is not on PATH.",
            "Activate the environment, or put its Python's name into the script.",
        )
        for text, pattern in (
            ("not found", r"(?:sh|\d): (?P<python>python[\d.]*): (?:command )?not found"),
            (": No such file", r"env: '?(?P<python>python[\d.]*)'?: No such file"),
        )
    ),
)

RULES = (
    rule(
        "/bin/nvcc",
        r"(?:command '|directory: '|execute '|sh: (?:\d+: )?|\d\] )"
        r"(?P<path>[^\s']*:/[^\s':]*bin/nvcc)",
        _list_as_cuda_home,
    ),
    *map(symptom_rule, SYMPTOMS),
    *map(guess_rule, GUESSES),
    # The search for a program ends with this error if a folder on PATH cannot be entered.
    rule(
        "nvcc'",
        r"Permission denied: 'nvcc'|nvcc', .*exit status 127",
        lambda: ParsedMessage("plain", ["cuda-not-found"], message="the build cannot start nvcc."),
    ),
    rule(
        "error while loading shared",
        r"\b(?P<program>cc1plus|cc1|as|ld): error while loading [^:]*: (?P<library>[^:]+)",
        _broken_compiler,
    ),
    Rule("compiler version for", _unknown_compiler_version),
    *(rule(trigger, "(?P<line>.*)", _missing_program) for trigger in TRIGGERS),
    *(
        rule(trigger, rf"CMAKE_(?P<language>C|CXX|CUDA){pattern}", _no_cmake_compiler)
        for trigger, pattern in (
            ("_COMPILER could be found", "_"),
            ("_COMPILER not set", "_"),
            ("_COMPILER:", r"_COMPILER:\n(?:.*\n){1,3}is not a full path"),
        )
    ),
    rule(
        "compiler set in environment variable",
        r"variable (?P<language>CUDA|)",
        _no_cmake_compiler,
    ),
)
