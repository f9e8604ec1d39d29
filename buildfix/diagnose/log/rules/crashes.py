"""A program that has crashed, and so names no cause."""

from __future__ import annotations

import re

from buildfix import frameworks
from buildfix.diagnose.log.reader import LogLine
from buildfix.diagnose.log.rules.rule import ParsedMessage, Rule

CRASH = "compiler-abi-mismatch framework-version-mismatch cxx11-abi-mismatch"


def _crash(line: LogLine) -> ParsedMessage | None:
    context = line.before(4000) + line.after(4000)
    named = [name for name in frameworks.known() if re.search(rf"(?i){name}\b", context)]
    # The shell's own line is all that a crash in an op leaves, if the program printed nothing.
    is_from_shell = re.match(r"(?i)segmentation fault(?: \(core dumped\))?$", line.text)
    if not (named or is_from_shell) or re.search(r"internal compiler error|cicc|ptxas", line.text):
        return None
    if not named and re.search("(?i)nvcc", line.before(1000)):
        codes = ["host-compiler-unsupported", "cuda-version-mismatch", "compiler-out-of-memory"]
        return ParsedMessage("plain", codes, message="nvcc has crashed.", is_guess=True)
    # A process that has just raised an exception failed for that reason, and crashed only later.
    if re.search(r"^\w+Error: .*\n?\Z", line.before(500), re.M):
        return None
    return ParsedMessage("crash", CRASH.split(), "".join(named[:1]), is_guess=True)


RULES = tuple(Rule(trigger, _crash) for trigger in ("egmentation fault", "SIGSEGV"))
