"""Messages of a compiler that has run out of memory, or was killed for that."""

from __future__ import annotations

from buildfix.diagnose.log.rules.compilers import ERROR, MEMORY
from buildfix.diagnose.log.rules.rule import symptom_rule
from buildfix.frameworks._base import Symptom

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
        "out of memory",
        r"(?:LLVM ERROR|(?:fatal|atastrophic) error|ptxas.*): out of memory|memory allocating",
        MEMORY,
    ),
    Symptom("signal 9", "(?:terminated with|died due to) signal 9", MEMORY),
    Symptom("(Killed)", "", MEMORY),
    Symptom("Signals.SIGKILL", r"'(?:ninja|cmake|make)'.*died with", MEMORY),
    Symptom("exit code: -9", "", MEMORY),
    Symptom("out of heap space", "", MEMORY),
    Symptom("Cannot allocate memory", r"(?:posix_spawn|fork): Cannot|\[Errno 12\]", MEMORY),
    Symptom("fork: Resource temporarily", "", MEMORY, "the system lets no more compilers start."),
    Symptom("FAILED: [code=137]", "", MEMORY),
    Symptom(" 137", r"command .* failed with exit (?:code|status) 137\b", MEMORY),
)

RULES = tuple(map(symptom_rule, SYMPTOMS))
