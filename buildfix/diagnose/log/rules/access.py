"""Messages about a file that a tool could not use, for another reason than its absence."""

from __future__ import annotations

import errno
import os
import re

from buildfix.diagnose.log.reader import LogLine
from buildfix.diagnose.log.rules.rule import ParsedMessage, Rule, guess_rule, rule, symptom_rule
from buildfix.frameworks._base import Symptom

PERMISSION = "Give your user the right to use that file, and to enter each folder above it."
SPACE = "Free some space on that disk, or build on another."
OPEN_FILES = "Raise the limit with `ulimit -n`, or run fewer jobs."
DISK = "Check the disk or the network mount that holds it, and try again."
PATH = "Correct that path, or what it leads to."
# These are glibc's translations, for the languages in which a compiler's errors are recognised.
DENIED = (
    *("Permission denied", "Keine Berechtigung", "Permission non accordée", "Permiso denegado"),
    *("Permesso negato", "Permissão recusada", "Permissão negada", "Åtkomst nekas"),
    *("Toegang geweigerd", "Adgang nægtet", "Lupa evätty", "Erişim engellendi"),
    *("Отказано в доступе", "Відмовлено у доступі"),  # noqa: RUF001
    *("权限不够", "拒絕不符權限的操作", "許可がありません", "허가 거부"),
)
FIXES = {
    **dict.fromkeys((*DENIED, "Operation not permitted"), PERMISSION),
    **dict.fromkeys(("No space left on device", "Disk quota exceeded"), SPACE),
    **dict.fromkeys(("Too many open files", "Too many open files in system"), OPEN_FILES),
    **dict.fromkeys(("Input/output error", "Stale file handle", "Stale NFS file handle"), DISK),
    **dict.fromkeys(("Transport endpoint is not connected", "Remote I/O error"), DISK),
    **dict.fromkeys(("Is a directory", "Not a directory", "File name too long"), PATH),
    "Too many levels of symbolic links": "Mend the symbolic link, which leads back to itself.",
    "Read-only file system": "Build in a folder that can be written.",
}
TOO_LONG = (
    "a path is too long for Windows.",
    "Build in a folder with a short path, and set TMP to such a folder too.",
)
ABSENT = "No such file or directory"
OUT_OF_MEMORY = "Cannot allocate memory"
FAILURE = re.compile(
    r"(?:(?:cannot|could not|unable to|error) (?:open|read|writ|clos|find)\w*|opening)?"
    r"(?: (?:to|source|output|dependency|file))* ?"
    r"""(?:'(?P<quoted>[^']+)'|"(?P<doubled>[^"]+)"|(?P<bare>[^:'"#]+?))"""
    r" ?: +'?(?P<reason>[^:']+)'?"
)


def unusable_file(text: str) -> ParsedMessage | None:
    """`text` is an error without its place and severity, such as `a.h: Permission denied`."""
    if not (match := FAILURE.fullmatch(text.strip())):
        return None
    # A failed static_assert has the same shape, with words in the place of the file.
    if match["bare"] and " " in match["bare"] and not re.search("[./]", match["bare"]):
        return None
    if match["reason"] == OUT_OF_MEMORY:
        return ParsedMessage("plain", ["compiler-out-of-memory"])
    return _unusable(match["quoted"] or match["doubled"] or match["bare"], match["reason"])


def _unusable_library(line: LogLine) -> ParsedMessage | None:
    match = re.search(
        r"(?:^|: |['\"(])([^:'\"(]+): cannot open shared object file: ([\w /-]+)", line.text
    )
    return _unusable(match[1].strip(), match[2].strip()) if match else None


def _not_created(file: str, reason: str) -> ParsedMessage | None:
    """setuptools copies a module into its package's folder, and does not make that folder."""
    if reason.strip() != ABSENT:
        return _unusable(file, reason.strip())
    message = f"{file} cannot be written, since its folder does not exist."
    fix = "Make that folder, and start the build in the folder that has setup.py."
    return ParsedMessage("plain", ["file-access"], message=message, fix=fix)


def _unusable(file: str, reason: str) -> ParsedMessage | None:
    if reason not in FIXES and reason not in _english_reasons():
        return None
    message = f"{file} cannot be used: {reason}."
    return ParsedMessage("plain", ["file-access"], message=message, fix=FIXES.get(reason, ""))


def _english_reasons() -> set[str]:
    return set(map(os.strerror, errno.errorcode)) - {ABSENT}


SYMPTOMS = (
    Symptom(
        "C1083",
        r"C1083: [^:]*: (?:''|\"\"): Invalid argument",
        "file-access",
        "the compiler cannot write its object, most likely since the path is too long for Windows.",
        TOO_LONG[1],
    ),
    Symptom("filename or extension is too long", "", "file-access", *TOO_LONG),
    Symptom("Filename too long", "", "file-access", *TOO_LONG),
    Symptom(
        "[Errno 18] Invalid cross-device",
        "",
        "file-access",
        "the build moves a file to another disk in a way that works only within one.",
        "Set TMPDIR to a folder on the disk of pip's cache, or give pip --no-cache-dir.",
    ),
    Symptom(
        "Could not open output file",
        r"nvcc fatal.* file '?(?P<output>[^']+)",
        "file-access",
        "nvcc cannot write {output}.",
        "Build in a folder that exists, and that your user can write to.",
    ),
)
# A program may go on without the file, and a folder of data has such errors too.
GUESSES = (
    *(
        Symptom("[Errno ", rf"\[Errno \d+\] {reason}", "file-access", fix=fix)
        for reason, fix in FIXES.items()
        if fix != PATH and reason.isascii()
    ),
    Symptom("Permission denied", r"^(?:ninja: )?error: ", "file-access", fix=PERMISSION),
    Symptom(
        ".sh: Permission denied",
        r"(?<!\S)(?P<script>\S+\.sh): Perm",
        "file-access",
        "{script} is not marked as a program.",
        "Start it with bash, or mark it with chmod +x.",
    ),
    *(
        Symptom(text, pattern, "file-access", fix="Close what uses that file.")
        for text, pattern in (
            ("[WinError ", r"WinError (?:5|32)\]"),
            ("Access is denied", "^error: "),
            ("LNK1104", r"\.pyd'"),
        )
    ),
    Symptom(
        "[WinError 1314]",
        "",
        "file-access",
        "Windows does not let your user make a symbolic link.",
        "Turn on Developer Mode, or build as an administrator.",
    ),
    Symptom(
        "/lock'",
        r"No such file.*_extensions/\S+/lock'",
        "file-access",
        "another process has removed the lock of the op's build folder.",
        "Delete that folder, and import the op once in a single process.",
    ),
)

RULES = (
    *map(guess_rule, GUESSES),
    Rule("cannot open shared object", _unusable_library),
    rule("error: could not create", r"create '(?P<file>[^']+)': (?P<reason>.+)", _not_created),
    *(
        rule(start, rf"\b(?:ld|ld\.\w+|mold): (?:\w+: )?(?P<text>{start}.*)", unusable_file)
        for start in ("cannot find", "cannot open")
    ),
    *map(symptom_rule, SYMPTOMS),
)
FULL_DISK = symptom_rule(Symptom("No space left on device", "", "file-access", "the disk is full."))
"""It is tried after the compilers' rules, which also name the file."""
