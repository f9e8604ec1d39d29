"""Telling from its name whether a module is a compiled one."""

from __future__ import annotations

import re
import sys

from buildfix import frameworks
from buildfix.diagnose.log.rules.op_packages import is_op_package

COMPILED_NAME = re.compile(
    r"C|_+C(?:XX|_\w+)?|_+(?:ext|backend|native|kernels?|ops|lib|cpp)\w*|lib\w+_\w+|(?:cython|cpp)_\w+|csrc|fused(?:_\w+)?"
    r"|ext|c_?(?:lib|ext|ops)|gen_\w+_ops?"
    r"|(?i:\w*(?:cuda|_gpu|_cpu|cpp|_cc|_ext|_extension|_kernels?|_plugin|_backends?|_bindings?|_c|_cu|_so)(?:_\w+)?)|\w+Backend"
)
"""What authors call a compiled module."""
COMPILED_TOP_NAME = re.compile(r"_+[A-Za-z]\w+|\w+(?:_ops?|_OPS?|[a-z]Ops?)|(?:[A-Z][a-z]+){3,}")
"""Names that suggest a compiled module only outside any package."""
KERNEL_WORDS = re.compile(
    r"(?i)(?:^|[._])(?:rasteriz\w+|knn|attn|nms|chamfer|dcn(?:v\d)?|roi_?(?:align|pool)\w*"
    r"|deform\w*|pointops\d?|conv1d|upfirdn2d|fused|gemm|layer_?norm|rms_?norm|voxeli[sz]\w+"
    r"|ball_query|iou\d?d?|raymarch\w*|corr(?:elation)?|selective_scan|grouping|subsampling|searchsorted|monotonic_align|nearest_neighbors"
    r"|msda|f[au]rthest_points?|three_(?:nn|interpolate)|(?:gather|group)_points?|nn_distance)(?:$|[._])"
)
"""What ops compute. A module with such a word in its name most often has to be compiled."""
FOLDER_OF_OPS = re.compile(
    r"\.(?:_ext|cuda|csrc|ops|kernels|lib)\.\w+$|^ops\.\w+_ops?$|\._[A-Z]+$"
    r"|\.(?:_ext|build|bindings)\b|\.(?:cuda|lib|[cg]pu)$|(?:^|\.)(?:cpp_\w+|csrc)\.\w"
)
VENDORED_MODULE = re.compile(
    r"(?i)(?:^|\.)(?:(?:thi|3)rd_?party|external|submodules|dependencies)\.\w"
)
OP_NAME = re.compile(r"_(?:fwd|bwd|forward|backward|cuda|gpu)$|^(?:cuda|gpu)_")
"""What authors call a compiled function."""
# These look like compiled modules, but are packages of their own that are not installed.
PLAIN_PACKAGES = {"cuda", "pycuda", "skcuda", "build_ext", "typing_ext"}


def is_compiled(module: str) -> bool:
    top, last = module.partition(".")[0], module.rpartition(".")[2]
    is_other = top in frameworks.known() or PLAIN_PACKAGES.intersection((top, last))
    return bool(COMPILED_NAME.fullmatch(last)) and not is_other


def suggests_op(module: str) -> bool:
    """Whether a name that is not the usual one of a compiled module still hints at one."""
    top, last = module.partition(".")[0], module.rpartition(".")[2]
    if top in frameworks.known() or top in sys.stdlib_module_names or top in PLAIN_PACKAGES:
        return False
    # A compiled part is often named after its package, as `demo._demo`.
    stem = re.sub(r"^lib|_", "", last.lower())
    is_namesake = "." in module and len(stem) > 2 and stem in top.lower().replace("_", "")
    is_namesake = is_namesake or (is_op_package(top) and last.startswith(f"{top}_"))
    # A package's compiled part may also be a module beside it, as `demo_engine`.
    is_beside = "_" in top and any(
        map(is_op_package, (top.partition("_")[0], top.rpartition("_")[0]))
    )
    hints = (KERNEL_WORDS.search(module), FOLDER_OF_OPS.search(module), is_beside)
    return is_namesake or any(hints) or is_compiled(top) or bool(COMPILED_TOP_NAME.fullmatch(top))


def is_op_name(name: str) -> bool:
    """Whether a word in a sentence is the name of an op or of a package of ops."""
    return is_op_package(name) or ("_" in name and bool(KERNEL_WORDS.search(name)))


def is_op_function(name: str) -> bool:
    words = re.sub("(?<=[a-z])(?=[A-Z])", "_", name)
    # Many a plain Python function has one of these names too.
    is_common = re.search(r"(?i)(?:^|[._])(?:attn|corr|correlation|knn|iou|layer_?norm)$", words)
    return bool(KERNEL_WORDS.search(words)) and not is_common


def is_companion(module: str, importer: str) -> bool:
    """Whether it is named after the package that imports it, as `demo_engine` after `demo`."""
    first, _, rest = module.lower().partition("_")
    folders = re.split(r"[/-]", importer.lower().rpartition("-packages/")[2])[:-1]
    is_common = first in frameworks.known() or first in ("pytorch", "python", "lib")
    return bool(rest) and first in folders and not is_common


def is_part_of(package: str, file: str) -> bool:
    """A package that lacks a module of its own most often lacks what its build would make."""
    return f"/{package}/" in f"/{file}"
