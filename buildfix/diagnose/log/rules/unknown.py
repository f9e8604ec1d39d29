"""Errors whose cause no rule knows. The first of them is where its reader should start."""

from __future__ import annotations

import re

from buildfix.diagnose.log.reader import LogLine
from buildfix.diagnose.log.rules.rule import ParsedMessage, Rule

ERROR = re.compile(
    r"[\w.]*(?:Error|Exception): |(?:\S+: )?(?:fatal )?(?:error|ERROR): |CMake Error"
    r"|\S*make\S*: \*\*\*|(?:nvcc|ptxas) .*(?:fatal|error) +:"
    r"|cl : Command line error|LINK : fatal error|\S*\bld: cannot find"
    r"|\d+ errors? detected in the compilation"
)
# pip, setuptools, Ninja and make say only that something under them failed.
WRAPPER = re.compile(
    r"subprocess-exited-with-error|(?:ommand|ld) .*(?:failed with|returned|errored out)"
    r"|Error (?:compiling objects|building extension)|Failed (?:building|to build)|\] Error \d"
    r"|metadata-generation-failed|legacy-install-failure|Could not build wheels"
)
# These errors get a hint and no cause. Some only follow from an error that the log does not show.
HINTS = {
    r"(?i)cuda tensor|is_cuda\(\) to be true": (
        "The op was given tensors on the CPU. Move them to the GPU; if the framework sees none, "
        "`buildfix doctor` says why."
    ),
    "multiple rules generate": (
        "Two sources have the same name but for their suffix, and so the same object. Rename one."
    ),
    r"\.o(?:bj)?'?: No such file|cannot open input file '.*\.obj'": (
        "That object was never compiled. If you changed the builder's `ninja -v` to "
        "`ninja --version`, undo that: it hides the compiler's error."
    ),
    r"(?i)(?:can ?not|could not|failed to|unable to) (?:compile|build) .{0,40}"
    r"(?:librar|extension|kernel|\bops?\b)": (
        "The program hid the error of its build. Start it with `buildfix run --` to see that."
    ),
}


def _unknown(line: LogLine) -> ParsedMessage | None:
    if not ERROR.match(line.text):
        return None
    frames = re.findall(r'^File "(.*?)", line (\d+)', line.before(1000), re.M)
    place = ":".join(frames[-1]) if frames and re.match(r"[\w.]*[A-Z]\w+: ", line.text) else ""
    hint = next((hint for each, hint in HINTS.items() if re.search(each, line.text)), "")
    kind = "wrapper" if WRAPPER.search(line.text) else "unknown"
    return ParsedMessage(kind, file=place, fix=hint)


RULES = tuple(
    Rule(trigger, _unknown)
    for trigger in (
        *("rror: ", "Exception: ", "ERROR: ", "CMake Error", ": ***"),
        *(
            "nvcc fatal",
            "fatal   :",
            "error   :",
            "Command line error",
            "LINK : ",
            "ld: cannot find",
            "detected in the compilation",
        ),
    )
)
