"""What the compilers of an op and of its framework say about a crash."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from buildfix.core.errors import BuildfixError
from buildfix.core.model import Finding
from buildfix.diagnose.log.candidates import candidates
from buildfix.diagnose.log.local_machine import LocalMachine
from buildfix.diagnose.log.missing_modules import INSTALLED
from buildfix.diagnose.log.root_message import LoggedMessage
from buildfix.system.binary.identify import required_framework
from buildfix.system.binary.library import SharedLibrary, shared_library

FIRST_NEW_LAYOUT = 5
"""From this gcc on, std::function passes its arguments in another way, under the same symbols."""
MAX_LIBRARIES = 50
UNSURE = "a crash names no cause, and a bug in the op gives the same message"


def explain_crash(root: LoggedMessage, evidence: list[str], machine: LocalMachine) -> list[Finding]:
    framework, compilers = root.parsed.subject, []
    for op in _ops_near(root, machine):
        if errors := [each for each in machine.check(op.path) if each.is_error]:
            return errors
        process = machine.process(framework or None)
        libraries = map(shared_library, process.framework_libraries[:1] if process else ())
        ours, theirs = _gcc_of(op), max(map(_gcc_of, filter(None, libraries)), default=0)
        if not (ours and theirs):
            continue
        compilers = [f"{op.name} was built by gcc {ours}, and {process} by gcc {theirs}"]
        if (ours < FIRST_NEW_LAYOUT) != (theirs < FIRST_NEW_LAYOUT):
            fix = f"Rebuild {op.name} with gcc {theirs}."
            return candidates(root.parsed.codes[:1], [*evidence, *compilers], fix=fix)
    if root.parsed.needs_proof:
        return []
    return candidates(root.parsed.codes, [*evidence, *compilers, UNSURE])


def _ops_near(root: LoggedMessage, machine: LocalMachine) -> Iterator[SharedLibrary]:
    """The ops that the log names, and those beside the user's files in its traceback."""
    context = root.line.before(4000) + root.line.after(4000)
    named = re.findall(r"(?<![\w./+-])[\w./+-]+\.so\b", context)
    scripts = (each for each in re.findall(r'File "(.*?)"', context) if not INSTALLED.search(each))
    folders = dict.fromkeys(each.parent for each in filter(None, map(machine.existing, scripts)))
    paths = [*filter(None, map(machine.existing, named))]
    paths += (each for folder in folders for each in sorted(folder.glob("*.so")))
    for path in islice(dict.fromkeys(paths), MAX_LIBRARIES):
        with suppress(BuildfixError, OSError):
            library = shared_library(Path(os.path.abspath(path)))
            framework = library and required_framework(library)
            if library and framework and root.parsed.subject in (framework, ""):
                yield library


def _gcc_of(library: SharedLibrary) -> int:
    """The major version, or 0. The C runtime's start files add an older gcc than the code's."""
    with suppress(BuildfixError):
        for section in library.elf.sections_named(".comment"):
            text = library.elf.read(section.offset, section.size)
            if b"clang" not in text:
                return max(map(int, re.findall(rb"GCC: \([^\0)]*\) (\d{1,3})\.", text)), default=0)
    return 0
