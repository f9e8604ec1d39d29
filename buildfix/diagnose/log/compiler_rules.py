"""Messages of gcc, clang and nvcc."""

from __future__ import annotations

import re

from buildfix import frameworks
from buildfix.diagnose.log.clue import Clue, Rule, rule, symptom_rule
from buildfix.diagnose.log.reader import Place
from buildfix.frameworks._base import Symptom

ERROR = (
    r"(?i:error|fehler|erreur|errore|erro|fel|fout|fejl|virhe|hata|ошибка|помилка|错误"
    r"|錯誤|エラー|오류)"
)
DIAGNOSTIC = re.compile(
    r"(?<!\S)(?P<source>[^\s:(]+)(?::\d+(?::\d+)?"
    rf"|\(\d+\)): [^:]{{0,30}}?{ERROR}[^:]{{0,30}}: +(?P<text>.*)"
)
HEADER = re.compile(
    r"(?P<gcc>[\w./+-]+(?:\.\w+)?) ?: (?!.*')|'(?P<clang>\S+)' file not found"
    r"|cannot open source file \"(?P<nvcc>\S+)\""
)
NEWER_NAMES = (
    r"optional|nullopt|string_view|variant|monostate|byte|any|in_place\w*|apply|void_t|invoke\w*"
    r"|\w+_[vt]|(con|dis)junction|negation|bool_constant|make_unique|\w*_sequence\w*|span|ranges|filesystem"
)
NEWER_NAME = re.compile(rf"""['"](std::)?({NEWER_NAMES})['"]""")
ASKS_FOR_STANDARD = re.compile(
    r"#error.*(C\+\+ ?(11|14|17|20)\b|C\+\+ 2011)|(only available"
    r"|requires at least).*-std=|is a C\+\+\d\d extension"
)
TOO_LOW = "cxx-standard-too-low"


def removed_api(text: str, quote: str = "") -> Clue | None:
    for framework in frameworks.known().values():
        for pattern, replacement in framework.removed.items():
            if match := re.search(rf"{quote}(?<![\w/])(?:{pattern})(?![\w/])", text):
                name = re.search(r"[\w/.]+", match[0])
                message = (
                    f"the code uses {name and name[0]}, "
                    f"which this release of {framework.name} no longer has."
                )
                return Clue(
                    "plain", ["removed-api"], message=message, fix=f"Use {replacement} instead."
                )
    return None


def _diagnostic(place: Place) -> Clue | None:
    if not (match := DIAGNOSTIC.search(place.line)):
        return None
    text = match["text"]
    if (header := HEADER.match(text)) and re.search(r"[./]", name := header[header.lastgroup or 0]):
        return removed_api(name) or Clue("header", subject=name)
    # clang shows the directive only in the line that it quotes.
    directive = "#error " * ("#error" in "".join(place.after(300).splitlines()[:2]))
    if ASKS_FOR_STANDARD.search(directive + text) or (header and NEWER_NAME.fullmatch(f"'{name}'")):
        return Clue("plain", [TOO_LOW])
    if "std" in text and NEWER_NAME.search(text):
        has_note = re.search(r"C\+\+\d\d", place.after(600))
        if has_note or "/include/" in match["source"]:
            return Clue("plain", [TOO_LOW])
    return removed_api(text, quote="['\"]") or Clue("compile")


MEMORY, HOST = "compiler-out-of-memory", "host-compiler-unsupported"
SYMPTOMS = (
    Symptom("Killed", r"Killed signal|: Killed\b|\d +Killed\b|^Killed$", MEMORY),
    Symptom(
        "cc1plus",
        rf"^\S*(\+\+|cc)\S*: [^:]*{ERROR}[^:]*: (?!.*(exec|Segm|Interrupt|Terminated"
        r"|'))\S.*cc1plus",
        MEMORY,
    ),
    Symptom("cc1plus: ", r"cc1plus: [^:]*\d{4,}[^:]* \d{4,}", MEMORY),
    Symptom("virtual memory exhausted", "", MEMORY),
    Symptom(
        "out of memory", "(?:LLVM ERROR|error|ptxas.*): out of memory|memory allocating", MEMORY
    ),
    Symptom("signal 9", "(?:terminated with|died due to) signal 9", MEMORY),
    Symptom("(Killed)", "", MEMORY),
    Symptom("unrecognized command", r"option \W-std=(?:c|gnu)\+\+", TOO_LOW),
    Symptom("alue 'c++", r"(?:invalid value|Value) 'c\+\+\w\w'", TOO_LOW),
    Symptom("unsupported GNU version", "", HOST),
    Symptom("unsupported clang version", "", HOST),
    Symptom("parameter packs not expanded", "std_function", HOST),
    Symptom('"_Float', "is undefined", HOST),
    Symptom(
        "used but never defined",
        r"(?:anonymous|unnamed)[})].*used but never defined",
        "anonymous-namespace-extern",
    ),
)

RULES = (
    *map(symptom_rule, SYMPTOMS),
    Rule(re.compile(r":\d+: "), _diagnostic),
    Rule(re.compile(r"\(\d+\): "), _diagnostic),
    *(
        rule(error, rf"{error}(?P<text>.*)", removed_api)
        for error in ("AttributeError: ", "ImportError: ", "ModuleNotFoundError: ")
    ),
)
