"""What packages complain of in their own words, and the causes of each complaint.

A package names a thing that it needs, and complains that it is absent or of the wrong version.
"""

from __future__ import annotations

from typing import NamedTuple

from buildfix import frameworks

TOO_OLD = (
    r"(?:or (?:newer|later|higher|above|greater)|and (?:above|later|up|beyond)|>=|at least|below"
    r"|minimum|outdated|too (?:old|new)|upgrade|\d\+(?!\w))"
)
DIFFERS = r"(?:mismatch|to match|not (?:match|compatible|consistent)|different|incompat|inconsi)"
BUILT_WITH = r"(?:built|builds|compiled) (?:(?:\w+ ){1,3}against|for|with|against|using)"
THEN_A_VERSION = r"(?![\w-]*[a-z])\D{0,25}\d+\.\d"
ABSENT_AFTER = (
    r"(?:(?:not|n't) (?:\w+ )?(?:set|found|exist|located|defined|installed|avail)"
    r"|is (?:missing|none|required|needed)|(?:must|to) be (?:set|installed))"
)
ABSENT_BEFORE = (
    r"(?:(?:not|to|n't) (?:find|found|locate|detect|import)|requires?|needs?|\bno"
    r"|(?:please|first|must) install|depends on)"
)
FAILS_TO_LOAD = (
    r"(?:(?:not|n't) (?:\w+ )?|to be )(?:installed|loaded|found|imported|avail|exist)|unavailable"
    r"|(?:(?:fail(?:ed)?|unable) to|not|n't|error) (?:import|load|find)|load failed"
    r"|is missing(?! dependency declarations)"
    r"|import (?:of .{1,60} )?failed"
)

FRAMEWORK = "(?:py)?(?:{})(?:paddle|lib)?".format("|".join(frameworks.known()))
COMPILER = r"(?:msvc|cl\.exe|gcc|g\+\+|c(?:\+\+)? compiler|visual [cs]\w*)"
TOOL = (
    r"(?:cmake|nanobind|bazel|swig|setuptools|cython(?! comp)|wheel package|pybind11|mpic(?:c|xx))"
)
LIBRARY = (
    r"(?:nccl|(?:open)?blas|(?:open)?mpi|boost|opencv|eigen3?|mkl|lapack"
    r"|lib(?:aio|sndfile|jpeg|png|numa|ibverbs))"
)
OPS_AS_SUBJECT = r"(?:\b|_)(?:extensions?|ops|operators|kernels|backend) (?:\S+ ){0,2}\w{0,5}"
COMPILED_PART = (
    r"(?:\b|_)(?<!file )(?<!building )(?:extensions?|ops|operators|kernels)\b(?! file)"
    r"|python bindings|bindings\W+module|\w_(?:cuda|ext|op)\b|\b_C\b|\.(?:so|dylib)\b"
    r"|shared objects?|(?:\bcpp|\bc\+\+|cuda|native|compiled|custom|fused)[ -]"
    r"(?:backend|ext|compiled|version of|kernel|op\b|operator|binar|binding|module|librar"
    r"|(?:\w+ ){1,3}librar|\w+ module)"
)
OTHER_SYSTEM = r"\b(?:Windows|[Mm]acOS|Darwin)\b"
UNSUPPORTED = r"(?:not |n't |un)(?:\w+ )?support"

UNUSABLE_OP = "extension-not-built framework-version-mismatch cuda-version-mismatch"
NO_CUDA = "cuda-not-found gpu-not-visible"
NO_FRAMEWORK = "framework-not-found build-isolation"
ARCH = "cuda-arch-mismatch"


class Topic(NamedTuple):
    codes: str
    patterns: tuple[str, ...]
    """Each must occur in the text. A group `thing` fills in the message and the fix."""
    message: str = ""
    fix: str = ""


def _absent(thing: str) -> str:
    """A pattern for a complaint that the thing is absent, either before or after its name."""
    before = rf"{ABSENT_BEFORE} (?:[\w'+]+ ){{0,3}}?'?"
    after = rf"'?(?: [\w'.]+){{0,3}}? {ABSENT_AFTER}"
    # A library's "backend" or "frontend" is not that library.
    named = rf"(?<![\w.-])(?P<thing>{thing})(?![\w-]|\.\w| \w+end\b)"
    return f"(?P<complaint_first>{before})?{named}(?(complaint_first)|{after})"


def _other_version(thing: str) -> tuple[str, str]:
    return (
        rf"\b(?P<thing>{thing}){THEN_A_VERSION}",
        f"{TOO_OLD}|{DIFFERS}|{BUILT_WITH}|requir|support|is needed",
    )


# The first topic that fits wins.
TOPICS = (
    Topic(
        "unsupported-platform",
        (f"(?-i:(?P<thing>{OTHER_SYSTEM}))", UNSUPPORTED),
        "the package does not support {thing}.",
    ),
    Topic(
        "unsupported-platform",
        (
            r"only (?:\w+ ){0,3}linux|linux.only|unsupported (?:platform|os\b|operating system)"
            r"|not a supported platform|cpu architecture to be",
        ),
        "the package does not support this system.",
    ),
    Topic(
        "cuda-not-found",
        (
            r"cuda.?home|nvcc|cuda.?(?:toolkit|compiler|path|root|lib64|install)|libcuda(?:rt)?\.so"
            r"|^cuda library",
            rf"{ABSENT_AFTER}|(?:not|to|n't|neither) (?:find|found|locate)|\bno (?:cuda|nvcc)",
        ),
    ),
    Topic(
        NO_FRAMEWORK,
        (
            rf"(?:(?:unable to|failed to|not|n't) (?:import|find)|package needs|first install)"
            rf" {FRAMEWORK}(?![\w.-]*\w| *[<>=(\d])|install {FRAMEWORK} (?:first|before|prior)"
            rf"|(?<![\w.]){FRAMEWORK}'? "
            r"(?:(?:is not|must be|to be) installed|is required to (?:build|install))"
            rf"|requires {FRAMEWORK}\b.{{0,40}}but (?:could ?n.t find|it is not installed)"
            rf"|import {FRAMEWORK} failed|no module named '{FRAMEWORK}'"
            rf"|have {FRAMEWORK} installed\W*(?:$|\d)"
            rf"|requires {FRAMEWORK}\b.{{0,60}}please install it\b",
        ),
    ),
    Topic(
        "rocm-unsupported cuda-not-found",
        (_absent(r"rocm(?:_home|_path| runtime)|hipcc"),),
        "the framework is built for ROCm, and the build finds no ROCm.",
        "For AMD's GPUs, install ROCm. For NVIDIA's, install a CUDA build of the framework.",
    ),
    Topic(
        "rocm-unsupported",
        (r"\b(?:rocm|(?-i:HIP|AMD))\b", f"{UNSUPPORTED}|not compatible", r"^(?!.*(?:\d\.\d|gfx))"),
        "the package does not support ROCm.",
        "Take a release or a fork of the package that does.",
    ),
    Topic("cxx11-abi-mismatch", ("cxx11.?abi", DIFFERS)),
    Topic("compiler-abi-mismatch cxx11-abi-mismatch", (r"c\+\+ abi\b", DIFFERS)),
    Topic(
        "cuda-version-mismatch",
        (
            rf"{FRAMEWORK} (?:\w+ ){{0,3}}(?:not support|be built with|not built with"
            rf"|not linked with support for) cuda|installed cpu.version {FRAMEWORK}"
            rf"|compiled with cuda none|cpu.only build of {FRAMEWORK}",
        ),
        "the installed framework is a CPU build.",
        "Install a CUDA build of the framework.",
    ),
    Topic("cuda-version-mismatch", ("cuda", "version", DIFFERS)),
    Topic(
        "cuda-version-mismatch extension-not-built",
        (r"(?P<thing>\w+_cuda\d{3}\.(?:so|dll))\b", "not found"),
        "the package has a build for each CUDA, but no {thing}.",
        "Take a later release of the package, or a framework for a CUDA that it has.",
    ),
    Topic(
        f"cuda-version-mismatch {ARCH}",
        (r"^\W*cuda \d+\.\d or (?:higher|later|newer|above) is required",),
        "the toolkit is too old for the package, or for this GPU.",
    ),
    Topic(
        f"{ARCH} gpu-not-visible",
        (r"(?:specify|set) .{0,60}(?:gpu|cuda).arch|unknown compute capability\.",),
        "the build found no GPU, and so has no architecture to compile for.",
    ),
    Topic(
        ARCH,
        (
            r"(?:compute|current|with|has) capabilit|\bsm[_ ]?\d\d|(?:cuda|gpu|device) arch"
            r"|\b(?:turing|ampere|hopper|blackwell)\b|(?:requires?|only) .{0,20}\b[ah]100\b"
            r"|unsupported gpu\W*$",
            f"support|no compiled|insufficient gpu arch|unknown|requir|compatible|not avail"
            f"|{BUILT_WITH}|{TOO_OLD}",
        ),
    ),
    Topic(
        "framework-version-mismatch",
        (rf"(?:requires|installed version is) .{{0,30}}build of {FRAMEWORK}{THEN_A_VERSION}",),
    ),
    Topic(
        "cuda-version-mismatch",
        (r"(?:cuda|nvcc)(?:\D{0,25}\d+\.\d| 1\d\b)", f"{TOO_OLD}|only support"),
    ),
    Topic("framework-version-mismatch", _other_version(f"{FRAMEWORK}(?:vision|audio|_xla)?")),
    Topic(
        "framework-version-mismatch",
        (rf"\b{FRAMEWORK}\b", "version|runtime", f"{DIFFERS}|but found|outdated|upgrade"),
    ),
    Topic("framework-version-mismatch", (rf"\b{FRAMEWORK}\b", r"\bsymbols?\b", FAILS_TO_LOAD)),
    Topic("cuda-version-mismatch", _other_version("cuda")),
    Topic(
        "python-version-mismatch",
        _other_version(r"(?<![/\\_-])python(?= |[<>=])"),
        "the package does not run on this Python.",
        "Use a Python that it accepts, or take another release of it.",
    ),
    Topic("compiler-not-found", (rf"{_absent(COMPILER)}(?!\W{{0,4}}\d)",)),
    Topic(
        "host-compiler-unsupported", (r"(?:gcc|g\+\+|msvc|clang)\D{0,25}\d", f"{TOO_OLD}|support")
    ),
    Topic(
        "cudnn-mismatch",
        (r"cudnn\D{0,12}\d", TOO_OLD),
        "the package needs another release of cuDNN.",
    ),
    Topic("ninja-not-found", (_absent("ninja"),)),
    *(
        Topic(
            "build-tool-missing",
            patterns,
            "the build needs {thing}, or another release of it.",
            "Install the {thing} that the message asks for.",
        )
        for patterns in (_other_version(TOOL), (_absent(TOOL),))
    ),
    Topic(
        "submodule-missing header-not-found",
        (_absent(r"(?:\w+/)?(?:cutlass|composable_kernel|glm)|git submodules?"),),
    ),
    Topic("submodule-missing", ("git submodule (?:update|init)",)),
    Topic(
        "library-not-found cuda-not-found cuda-version-mismatch",
        (
            r"(?:not (?:load|locate)|missing dependency:) "
            r"(?:libn?(?:cu|ccl|v)\w+\.so|cu\w+ shared)|\bcu\w+ shared object not found",
        ),
        "the package cannot load one of NVIDIA's libraries.",
    ),
    Topic(
        "header-not-found cuda-not-found cudnn-mismatch",
        (_absent("cudnn"),),
        "the package cannot find cuDNN, which is not part of CUDA's toolkit.",
        "Install cuDNN with its headers; `buildfix doctor` shows each cuDNN here.",
    ),
    Topic(
        "library-version-mismatch",
        (rf"\b(?P<thing>{LIBRARY}) ?(?:>=|[\d.]+ or (?:later|newer))",),
        "the package needs a later release of {thing}.",
        "Install the {thing} that the message asks for.",
    ),
    Topic(
        "missing-library header-not-found",
        (_absent(LIBRARY),),
        "the package needs {thing}, and cannot find it.",
        "Install {thing} with its development files.",
    ),
    Topic("gpu-not-visible", (r"no cuda devices?\b",)),
    # A setup.py that asks the framework for CUDA refuses both without a toolkit and without a GPU.
    Topic(
        NO_CUDA,
        (
            r"\bcuda (?:is )?(?:not |un)avail|\bcuda (?:is required|must be avail)"
            r"|(?:no|(?<!built )(?<!build )(?<!compiled )without|find(?: the)?|requires?) cuda\b"
            r"(?! \d|-| ext| kernel| op| tensor| device)",
        ),
    ),
    Topic(
        "gpu-not-visible gpu-code-missing",
        (
            r"not (?:impl|supp)\w+ (?:on|for) (?:the )?cpu(?!.only)"
            r"|cpu (?:\w+ ){0,2}not (?:supp|impl)",
        ),
    ),
    Topic("gpu-not-visible", (r"cuda\.is_available\(\) .{0,25}false",)),
    Topic(
        f"gpu-not-visible {ARCH}",
        (
            r"\bno (?:gpus?|accelerators?) (?:\S+ )?(?:found|avail|detected)"
            r"|\bno available gpu|need a gpu\W*$",
        ),
    ),
    Topic(
        "extension-not-built",
        (
            rf"{OPS_AS_SUBJECT}(?:not|n't) (?:been )?(?:built|compiled)"
            r"|^\w+_\w+ (?:is|was) not (?:built|compiled)\W*$|(?:compile|build) .{0,40}\bfirst"
            r"|setup\.py (?:build_ext|build develop|develop)|requires? (?:the )?c(?:uda|\+\+) ext"
            r"|(?:cuda|c\+\+|native|compiled) extensions? (?:is|are) (?:\w+ly )?required"
            r"|(?:forgot to|must) compile|op library is not built"
            r"|no shared objects? (?:\w+ ){0,2}found"
            r"|(?:placeholder|empty \S+ meta) (?:wheel|package)",
        ),
    ),
    Topic(
        "extension-not-built gpu-code-missing",
        (
            rf"(?:not|n't|should be|must be) (?:built|compiled) with .{{0,20}}"
            rf"(?:ext|\bops?\b|=1|{FRAMEWORK} support)|set \w+=1 when building",
        ),
    ),
    Topic(
        "gpu-code-missing cuda-not-found gpu-not-visible",
        (
            r"(?:re-?|not |n't )(?:been )?(?:buil[dt]|compile|install).{0,40}with (?:cuda|gpu)"
            r"|(?:buil[dt]|compiled|installed) (?:without (?:cuda|gpu)|with (?:cpu.only|only cpu))"
            r"|(?:cuda|gpu) (?:support|version) (?:is )?not (?:avail|enabled)"
            r"|(?:cuda|gpu) is not enabled|cpu.only build|operator \w+ does not support cuda",
        ),
    ),
    Topic(
        "library-version-mismatch wrapper-version-mismatch",
        (r"package version mismatch|version \(?\d[\w.+]*\)? does not match \S+ version",),
        "two packages that belong together are from different releases.",
        "Install the same release of both.",
    ),
    Topic(
        "library-version-mismatch wrapper-version-mismatch",
        (r"requires (?P<thing>[\w-]+) (?:version )?[<>=]=? ?\d.{0,40} but (?:got|found)",),
        "one package refuses the installed release of {thing}.",
        "Install a release in the range that the message names.",
    ),
    Topic(
        "invalid-usage",
        (
            r"(?-i:(?P<thing>\b[A-Z\d]+(?:_[A-Z\d]+)+))(?: environment variable)? "
            r"(?:must be|is not) (?:set|defined)",
        ),
        "the package needs the variable {thing}.",
        "Set {thing} as the package's README says.",
    ),
    # A package that hides the error of its import says the same whatever that error was.
    Topic(UNUSABLE_OP, (COMPILED_PART, FAILS_TO_LOAD)),
)
