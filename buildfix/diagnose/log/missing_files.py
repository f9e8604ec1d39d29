"""Why a header, a folder or a name that a log mentions was not found."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path

from buildfix import frameworks
from buildfix.core.model import Finding
from buildfix.diagnose.log.candidates import candidates, unsure
from buildfix.diagnose.log.local_machine import LocalMachine
from buildfix.diagnose.log.root_message import LoggedMessage
from buildfix.diagnose.log.rules.installed_headers import FRAMEWORK_HEADER
from buildfix.diagnose.log.submodules import (
    OFTEN_VENDORED,
    SUBMODULE,
    VENDORED,
    include_folders,
    looks_vendored,
    proven_submodule,
)
from buildfix.diagnose.symbols.headers import find_declarations
from buildfix.diagnose.symbols.heuristics import framework_of
from buildfix.system.binary.names import Name

FRAMEWORKS_OWN = re.compile(r"third_party/(eigen3|gpus|absl|tensorflow|xla|tsl|nccl|cub)/")
BUNDLED = re.compile("(absl|google|unsupported|third_party)/")
"""The folders of libraries that a framework brings, and that a project may bring too."""
SIGNS_OF_BUILDER = re.compile(
    r"-packages[/\\]|/pip-|setup\.py|error: command |ninja: build stopped"
)
"""A framework's builder always gives the compiler that framework's headers."""
COMPILE_COMMAND = re.compile(r"^\S*(?:\+\+|cc) (?!.*\.\.\.).* -o \S+ -c \S+$", re.M)
"""A whole command, as CMake writes it."""
# Many projects have headers of their own with such names as cuda_utils.h.
CUDA_HEADER = re.compile(
    r"(crt|thrust|cub|nv|cooperative_groups)/.*|cuda/(std/)?\w+"
    r"|(cuda(_(runtime|device_runtime|profiler)(_api)?|_[fb][pf]\d+|_\w+_(interop|types)|[A-Z]\w+)?"
    r"|cuda_(occupancy|pipeline|awbarrier)|cuComplex|nvrtc|mma|cooperative_groups"
    r"|cu(blas|sparse|solver|fft|rand)(?!_util|_helper|_wrapper)\w*"
    r"|device_launch_parameters|(driver|vector|builtin)_types)\.h"
)
STANDARD_HEADER = re.compile(
    r"(?:assert|errno|limits|float|math|std(?:arg|def|int|io|lib)|string|time|features)\.h"
    r"|c(?:assert|math|std(?:def|int|io|lib)|string)|algorithm|array|iostream|limits|memory"
    r"|string|type_traits|utility|vector|bits/c\+\+config\.h"
)
WINDOWS_SDK_HEADER = re.compile(r"(?:io|crtdefs|corecrt|basetsd|windows|winres)\.h")
NEWER_CUDA_HEADERS = {"cuda_fp8.h": "11.8", "cuda_fp4.h": "12.8"}
CCCL_HEADER = re.compile("(thrust|cub|nv|cuda)/")
HEADERS_THAT_TELL = {
    "longintrepr.h": ("python-version-mismatch", "Python 3.11 and later have"),
    "omp.h": ("openmp-unavailable", "the compiler lacks OpenMP, and so has"),
    "c10/cuda/impl/cuda_cmake_macros.h": ("cuda-version-mismatch", "a CPU build of torch has"),
}


def explain_folder(
    root: LoggedMessage, evidence: list[str], machine: LocalMachine
) -> list[Finding]:
    """For a folder in which CMake or pip expected a project."""
    folder = root.parsed.subject
    if proven := proven_submodule(folder, [], evidence, machine):
        return proven
    message = f"{folder} is a submodule that was never fetched."
    return [] if root.parsed.needs_proof else [unsure(*candidates([SUBMODULE], evidence, message))]


def explain_source(
    root: LoggedMessage, evidence: list[str], machine: LocalMachine
) -> list[Finding]:
    """For a source whose path suggests a submodule. One that was fetched has other files."""
    source = root.parsed.subject
    if machine.has_files_in(source.rpartition("/")[0]):
        return candidates(["source-not-found"], evidence, f"the source {source} does not exist.")
    return candidates(root.parsed.codes, evidence, root.parsed.message)


def explain_header(
    root: LoggedMessage, evidence: list[str], machine: LocalMachine
) -> list[Finding]:
    header, folders = root.parsed.subject, include_folders(root.line)
    source = re.match(r"[^\s:(]*/", root.line.text)
    if proven := proven_submodule(
        header, [*folders, source[0] if source else ""], evidence, machine
    ):
        return proven
    if known := _standard_header(root, evidence) or _well_known_header(root, evidence, machine):
        return known
    message = f"the compiler cannot find {header}."
    owners = _frameworks_with(header)
    if not owners and not machine.is_this_machine and looks_vendored(header, folders):
        message = f"{header} is in a submodule that was never fetched."
        return candidates([SUBMODULE, "header-not-found"], evidence, message)
    if not owners:
        fix = "Install the development package that has it, or add its folder with -I or CPATH."
        may_be_vendored = OFTEN_VENDORED.match(header) and not machine.is_this_machine
        codes = ["header-not-found", *[SUBMODULE] * bool(may_be_vendored)]
        return candidates(codes, evidence, message, fix)
    process = next(filter(None, map(machine.process, owners)), None)
    if not (process and process.facts):
        if _is_of_other_release(root, owners, folders):
            owner = owners[0]
            message = f"the code includes {header}, which this release of {owner} does not have."
            fix = "Take a release of the package that fits the installed framework."
            codes = ["framework-version-mismatch", "removed-api", "header-not-found"]
            return candidates(codes, evidence, message, fix)
        codes = ["header-not-found", "removed-api", "framework-version-mismatch"]
        return candidates(codes, evidence, message)
    for folder in process.facts.common.include_dirs:
        if os.path.isfile(Path(folder, header)):
            fix = f"Add -I{folder}; `buildfix flags --cflags` prints every flag."
            return candidates(["header-not-found"], evidence, message, fix)
    return candidates(
        ["removed-api"],
        evidence,
        f"{process} has no {header}.",
        _moved_header_fix(header, process.facts.common.include_dirs),
    )


def _is_of_other_release(
    root: LoggedMessage, owners: Sequence[str], folders: Sequence[str]
) -> bool:
    """Whether the log suggests that the compiler has the framework's headers, but not this one."""
    header = root.parsed.subject
    # A build without the framework's folder would have stopped at one of its main headers.
    is_main = any(re.fullmatch(frameworks.by_name(x).main_headers, header) for x in owners)
    is_included_by_framework = FRAMEWORK_HEADER.search(root.line.text)
    if is_main or is_included_by_framework or BUNDLED.match(header):
        return False
    if folders:
        return any(FRAMEWORK_HEADER.search(f"{each}/") for each in folders)
    # The log shows the whole command, so the compiler was given no include folder at all.
    if COMPILE_COMMAND.search(root.line.before()):
        return False
    return bool(SIGNS_OF_BUILDER.search(root.line.before() + root.line.onwards()))


def _standard_header(root: LoggedMessage, evidence: list[str]) -> list[Finding]:
    """For a header that comes with the compiler, or with only the later CUDA toolkits."""
    header, line = root.parsed.subject, root.line.text
    # nvcc finds its own headers, and another compiler may only lack their folder.
    is_nvcc = re.search(r"\.cuh?[:(]", _with_including_source(root))
    if (release := NEWER_CUDA_HEADERS.get(header)) and is_nvcc:
        message = f"the code needs {header}, which came with CUDA {release}."
        codes = ["cuda-version-mismatch", "cuda-not-found", "header-not-found"]
        return candidates(codes, evidence, message, f"Build with CUDA {release} or later.")
    is_of_sdk = "C1083" in line and WINDOWS_SDK_HEADER.fullmatch(header)
    is_cpp_in_c = "." not in header and re.search(r"\.c[:(]", line)
    if is_cpp_in_c or not (is_of_sdk or STANDARD_HEADER.fullmatch(header)):
        return []
    if "#include_next" in root.line.next_line:
        message = f"the standard library cannot find {header}, since its folders are out of order."
        fix = "Remove /usr/include from -isystem and from CPLUS_INCLUDE_PATH."
        return candidates(["header-not-found", "compiler-not-found"], evidence, message, fix)
    message = f"the compiler's installation lacks {header}."
    fix = (
        "Install its development files: build-essential on Debian, Xcode's tools on macOS, "
        "the Windows SDK on Windows."
    )
    return candidates(["compiler-not-found", "header-not-found"], evidence, message, fix)


def _well_known_header(
    root: LoggedMessage, evidence: list[str], machine: LocalMachine
) -> list[Finding]:
    header = root.parsed.subject
    if Path(header).name in ("Python.h", "pyconfig.h"):
        return candidates(
            ["python-headers-missing", "header-not-found"][: 2 - machine.is_this_machine], evidence
        )
    if header in HEADERS_THAT_TELL:
        code, reason = HEADERS_THAT_TELL[header]
        return candidates([code, "header-not-found"], evidence, f"{reason} no {header}.")
    if header == "nvToolsExt.h":
        message = "the code uses nvToolsExt.h, which recent toolkits have only in nvtx3."
        fix = "Include <nvtx3/nvToolsExt.h>, or add the toolkit's include/nvtx3 to CPATH."
        return candidates(["cuda-version-mismatch", "header-not-found"], evidence, message, fix)
    if header.startswith("cudnn"):
        message = f"the compiler cannot find {header}, which is not part of CUDA's toolkit."
        fix = "Add cuDNN's include folder to CPATH; `buildfix doctor` shows each cuDNN here."
        return candidates(["header-not-found", "cuda-not-found"], evidence, message, fix)
    if re.match(r"(?:.*/gpus/)?cuda/include/", header):
        message = f"the framework's headers look for the toolkit under another name, as {header}."
        fix = "Link that path to the toolkit's include folder, in a folder that -I names."
        return candidates(["header-not-found", "cuda-not-found"], evidence, message, fix)
    if CCCL_HEADER.match(header) and CUDA_HEADER.fullmatch(header):
        message = f"the compiler cannot find {header}, which is in CUDA's CCCL."
        fix = "Install the toolkit's CCCL. Since CUDA 13, add its include/cccl to CPATH as well."
        codes = ["cuda-not-found", "header-not-found"]
        # Only nvcc adds that folder by itself.
        is_host_compiler = re.search(r"\.(?:cc|cpp|cxx):", _with_including_source(root))
        return candidates(codes[::-1] if is_host_compiler else codes, evidence, message, fix)
    if CUDA_HEADER.fullmatch(header):
        # Another machine may have a toolkit, with its include folder left off the command.
        codes = ["cuda-not-found", *["header-not-found"] * (not machine.is_this_machine)]
        return candidates(codes, evidence, f"the compiler cannot find CUDA's {header}.")
    return []


def _with_including_source(root: LoggedMessage) -> str:
    """gcc and clang name the source that includes a header on the line before its error."""
    includer = re.search(r"from \S+\n\Z", root.line.before(300))
    return (includer[0] if includer else "") + root.line.text


def _frameworks_with(header: str) -> list[str]:
    # TensorFlow has a folder third_party, but so do many projects.
    if VENDORED.match(header) and not FRAMEWORKS_OWN.match(header):
        return []
    top = header.partition("/")[0]
    return [each.name for each in frameworks.known().values() if top in each.header_folders]


def explain_name(root: LoggedMessage, evidence: list[str], machine: LocalMachine) -> list[Finding]:
    """For a name in a framework's namespace that the compiler does not know."""
    parsed, name = root.parsed, Name(root.parsed.subject)
    process = machine.process(framework_of(name)) if machine.is_this_machine else None
    called = Name(f"{name.symbol}()")
    if process and process.facts and (found := find_declarations([called], process.facts)):
        evidence = [*evidence, f"{process} mentions it in {found[called].location}"]
        message = f"the source uses {name.symbol}, but does not include its header."
        return candidates(["missing-include", "removed-api"], evidence, message)
    return candidates(parsed.codes, evidence, parsed.message)


def explain_changed_interface(
    root: LoggedMessage, evidence: list[str], machine: LocalMachine
) -> list[Finding]:
    """Published code has compiled before. The reader's own code more likely has a mistake."""
    parsed = root.parsed
    is_deleted = parsed.subject.startswith("/")
    if machine.existing(parsed.subject) or (machine.is_this_machine and not is_deleted):
        return []
    return candidates(parsed.codes, evidence, parsed.message, parsed.fix)


def _moved_header_fix(header: str, folders: Sequence[str]) -> str:
    """The fix, if the framework has a header of this name elsewhere."""
    wanted = Path(header).parts
    found = [
        path.relative_to(each)
        for each in folders
        for path in Path(each).rglob(glob.escape(wanted[-1]))
    ]
    best = max(
        found, key=lambda path: (len(set(path.parts) & set(wanted)), -len(path.parts)), default=None
    )
    return f"Try <{best}> instead." if best else ""
