"""Why the compiler does not know a name."""

from __future__ import annotations

import re

from buildfix import frameworks
from buildfix.diagnose.log.reader import LogLine
from buildfix.diagnose.log.rules.removed_names import restored_name
from buildfix.diagnose.log.rules.rule import ParsedMessage

INCLUDE = "missing-include"
# Each header once came along with others, and no longer does.
HEADERS = {
    "cstdint": r"(std::)?(u?int(_fast|_least)?(8|16|32|64|ptr|max)_t|U?INT\d+_MAX)",
    "cfloat": r"(FLT|DBL)_(MAX|MIN|EPSILON)",
    "climits": r"(U?INT|U?LL?ONG|CHAR)_(MAX|MIN|BIT)",
    "limits": "std::numeric_limits",
    "stdexcept": r"std::(\w+_error|invalid_argument|out_of_range)",
    "algorithm": r"std::(\w*sort|find(_if)?|(all|any|none)_of|m(ax|in)_element|copy(_n|_if)?"
    r"|transform|fill(_n)?|reverse|remove(_if)?|unique|for_each|(lower|upper)_bound|count(_if)?"
    r"|min|max)",
    "numeric": "std::(accumulate|iota|partial_sum)",
    "memory": "std::(shared_ptr|unique_ptr|make_shared)",
    "functional": "std::(function|bind)",
    "iostream": "std::(cout|cerr|endl)",
    "cstring": "(std::)?(mem(cpy|set|cmp)|str(len|cmp|cpy))",
    "cstdio": "(std::)?(f?printf|stderr)",
    "cassert": "assert",
    "thread": "std::(this_thread|this_thread::sleep_for)",
    "cstddef": "(std::)?(size_t|ptrdiff_t)",
    "cstdlib": "(std::)?(malloc|getenv|atoi)|std::(free|exit|abort|rand)",
    "cmath": "(std::)?(sqrt|fabs|isnan|isinf)|std::(pow|exp|log|floor|ceil|sin|cos)"
    r"|M_(PI(_[24])?|LOG2E|LN2|SQRT2|SQRT1_2)",
    "sstream": "std::(basic_)?[io]?stringstream",
    "fstream": "std::(basic_)?[io]?fstream",
    "iomanip": "std::set(w|precision|fill)",
    "random": r"std::(mt19937(_64)?|random_device|\w+_distribution)",
    **{name: f"std::{name}" for name in ("array", "vector", "string", "mutex", "unordered_map")},
    **{name: f"std::{name}" for name in ("map", "set", "unordered_set", "list", "deque", "queue")},
    **{name: f"std::{name}" for name in ("tuple", "atomic", "bitset", "complex")},
    "chrono": r"std::chrono(::(steady|system|high_resolution)_clock)?",
    "ATen/cuda/CUDAContext.h": "at::cuda::getCurrent(CUDAStream|DeviceProperties|CUDABlasHandle)",
    "c10/cuda/CUDAGuard.h": "(at|c10)::cuda::(Optional)?CUDAGuard",
    "thrust/execution_policy.h": "thrust::(device|host|seq)",
    "thrust/sort.h": r"thrust::(stable_)?sort(_by_key)?",
    "thrust/unique.h": r"thrust::unique\w*",
    "thrust/remove.h": r"thrust::remove\w*",
    "thrust/reduce.h": "thrust::reduce(_by_key)?",
    "thrust/scan.h": r"thrust::(in|ex)clusive_scan\w*",
    "thrust/extrema.h": "thrust::(min|max|minmax)_element",
    "thrust/count.h": "thrust::count(_if)?",
    "thrust/copy.h": "thrust::copy(_if|_n)?",
    "thrust/tuple.h": "thrust::(tuple|make_tuple|get)",
    "thrust/pair.h": "thrust::(pair|make_pair)",
    "thrust/iterator/zip_iterator.h": "thrust::(make_)?zip_iterator",
    "thrust/iterator/counting_iterator.h": "thrust::(make_)?counting_iterator",
    **{
        f"thrust/{name}.h": f"thrust::{name}"
        for name in ("sequence", "gather", "transform", "fill", "for_each", "distance")
    },
    **{f"thrust/{name}.h": f"thrust::{name}" for name in ("device_vector", "host_vector")},
}
NAME, SCOPE = r"'(?P<name>[\w:]+)'", r"'(?:const |class |struct )*(?P<scope>[\w:]+)'"
MESSAGES = [
    re.compile(each)
    for each in (
        rf"{NAME}:? (?:is not a member of|in namespace) {SCOPE}",
        rf"{SCOPE}(?: \{{aka [^}}]*\}})? has no member (?:named )?{NAME}",
        rf"{NAME}: +不是{SCOPE}的成员",
        rf"no (?:member|type|template) named {NAME} in (?:namespace )?{SCOPE}",
        rf"{NAME} (?:was not declared|has not been declared|does not name a type|undeclared)",
        rf"(?:identifier|unknown type name|no template named|the global scope has no) {NAME}",
        r"(?:incomplete type|undefined template|variable) '(?P<name>std::\w+)(?=[< '])"
        r"(?!.*(?:declared|but not used))",
        rf"^{NAME}: +(?:undeclared identifier|identifier not found|未声明的标识符|找不到标识符)",
    )
]
INCOMPLETE = re.compile(r"incomplete (?:class )?type '(?:const |class |struct )*(\w+(?:::\w+)+)'")
CUDA_NAME = re.compile(
    r"(cuda|cu|cublas|cusparse|cusolver|cufft|curand|CU)[A-Z]\w+|CU[a-z]\w+|CU[A-Z]*_[A-Z]\w+"
    r"|(__)?nv_\w+|__(u?short_as_)?(half|bfloat16|float2|shfl|ballot|ldg)\w*|(cub|thrust|nvcuda)::\w+"
    r"|cooperative_groups::\w+|cudaDeviceProp::\w+"
)
PROJECTS_OWN_MACRO = re.compile(r"_(?:CHECK|CALL|KERNEL_LOOP|NUM_THREADS)(?:_|$)")
IN_EVERY_CUDNN = re.compile(r"cudnn(?:Create|(?:Handle|Status|DataType|TensorDescriptor)_t)")
FOR_NEWER_GPUS = re.compile(
    r"__(?:bfloat16\w+|float2+bfloat16\w*)|atomicAdd_(?:block|system)"
    r"|cooperative_groups::(?:labeled|binary)_partition"
)
"""Some toolkits declare these only if the target architecture has them."""
SUGGESTED_HEADER = re.compile(r"note: '(?:std::)?\w+' is defined in header '<(\w+(?:\.h)?)>'")
INCLUDED_BY_C = re.compile(r"from \S+\.c:\d+:\n(?:.*In function.*\n)?\Z")
LIBRARY_NAMES = {
    "Python": r"_?Py(?!Array|UFunc|DataType|Init)[A-Z_]|_(?:ts|frame|typeobject)::",
    "NumPy": r"_?PyArray_Descr::|NPY_[A-Z]",
    "OpenCV": r"CV_(?:LOAD_IMAGE|BGR|RGB|GRAY|CAP_|INTER_|WINDOW_|AA$|FILLED)|cv::",
    "Eigen": "Eigen::",
    "NCCL": "nccl[A-Z]",
    "Boost": "boost::",
    "CGAL": "CGAL::",
    "CUTLASS": "(?:cutlass|cute)::",
    "TensorRT": "nvinfer1::",
}


def undeclared_name(text: str, source: str, line: LogLine) -> ParsedMessage | None:
    """`text` is a compiler's error, and `source` the file that it is about."""
    # gcc gives a type's name as the source has it, and then its real one.
    text = re.sub(r"'[^']* \{aka ([^}]*)\}'", r"'\1'", text.replace('"', "'"))
    # An older nvcc leaves the type's name to the line that it quotes.
    if text.startswith("incomplete type is") and (quoted := re.search(r"std::\w+", line.next_line)):
        text = f"incomplete type '{quoted[0]}'"
    if not (match := next(filter(None, (each.search(text) for each in MESSAGES)), None)):
        return _undefined_class(text, source)
    scope = match.groupdict().get("scope")
    name = f"{scope}::{match['name']}" if scope else match["name"]
    header = next((each for each, names in HEADERS.items() if re.fullmatch(names, name)), None)
    if not header and (suggested := SUGGESTED_HEADER.search(line.after(600).partition("error")[0])):
        header = suggested[1]
    # The system's own headers lack no include, so something else has broken them.
    if header and not re.search(r"^/usr/include/|/include/c\+\+/", source):
        return _missing_include(header, name, source, line)
    return _of_cuda(name) or _of_library(name) or restored_name(name, line) or _of_framework(name)


def _missing_include(header: str, name: str, source: str, line: LogLine) -> ParsedMessage:
    is_c = source.endswith(".c") or bool(INCLUDED_BY_C.search(line.before(400)))
    header = re.sub(r"^c(\w+)$", r"\1.h", header) if is_c else header
    cause, fix = f"does not include <{header}>", f"Add #include <{header}> to it."
    if name.startswith("M_"):
        cause += ", or its flags hide that constant"
        fix += " If it has that, define _DEFAULT_SOURCE, or _USE_MATH_DEFINES on Windows."
    message = f"{source or 'the source'} uses {name}, but {cause}."
    # `buildfix install` adds any standard header of C++, but only some of the others.
    is_mended = None if "/" in header else not is_c
    return ParsedMessage(
        "plain", [INCLUDE], name, message=message, fix=fix, is_mended_by_install=is_mended
    )


def _undefined_class(text: str, source: str) -> ParsedMessage | None:
    """A class that is declared still exists, so only the header that defines it is left out."""
    match = INCOMPLETE.search(text)
    if not (match and any(re.match(x.namespaces, match[1]) for x in frameworks.known().values())):
        return None
    message = f"{source or 'the source'} uses {match[1]}, but does not include its header."
    codes = [INCLUDE, "removed-api", "framework-version-mismatch"]
    return ParsedMessage("plain", codes, message=message)


def _of_cuda(name: str) -> ParsedMessage | None:
    if PROJECTS_OWN_MACRO.search(name):
        return None
    if IN_EVERY_CUDNN.fullmatch(name):
        message = f"the source uses {name}, but does not include <cudnn.h>."
        return ParsedMessage("plain", [INCLUDE], message=message, is_mended_by_install=False)
    if re.match("cudnn[A-Z]|CUDNN_", name):
        message = f"the code was written for another cuDNN than this one, which has no {name}."
        return ParsedMessage("plain", ["cudnn-mismatch", INCLUDE], message=message)
    if FOR_NEWER_GPUS.fullmatch(name):
        message = f"one of the target GPU architectures is too old to have {name}."
        codes = ["cuda-arch-mismatch", INCLUDE, "cuda-version-mismatch"]
        return ParsedMessage("plain", codes, message=message)
    if not CUDA_NAME.fullmatch(name):
        return None
    message = f"the code was written for another CUDA than this toolkit, which has no {name}."
    fix = "Build with the CUDA that the code was written for, or take a release for this one."
    codes = ["cuda-version-mismatch", "cuda-arch-mismatch", INCLUDE]
    return ParsedMessage("plain", codes, message=message, fix=fix)


def _of_library(name: str) -> ParsedMessage | None:
    if name.startswith("google::protobuf::"):
        message = f"the code uses {name}, which this release of protobuf does not have."
        fix = "Generate the .pb files with the protoc that fits these headers."
        codes = ["library-version-mismatch", "framework-version-mismatch"]
        return ParsedMessage("plain", codes, message=message, fix=fix)
    owners = (owner for owner, names in LIBRARY_NAMES.items() if re.match(names, name))
    if not (owner := next(owners, None)):
        return None
    message = f"the code uses {name}, which this {owner} does not have."
    fix = f"Build with the {owner} that the code was written for, or take a release for this one."
    if owner == "Python":
        codes = ["python-version-mismatch", "removed-api"]
    else:
        codes = ["library-version-mismatch", INCLUDE]
    return ParsedMessage("plain", codes, message=message, fix=fix)


def _of_framework(name: str) -> ParsedMessage | None:
    for framework in frameworks.known().values():
        # A framework's macros start with its namespace, in capitals.
        prefix = re.fullmatch(r"([A-Z][A-Z\d]+)_[A-Z\d_]+", name)
        if prefix and re.match(framework.namespaces, f"{prefix[1].lower()}::"):
            codes = ["framework-version-mismatch", "removed-api", INCLUDE]
            message = f"the code uses {name}, which this release of {framework.name} does not have."
            return ParsedMessage("plain", codes, message=message)
        if "::" in name and re.match(framework.namespaces, name):
            codes = ["removed-api", "framework-version-mismatch", INCLUDE]
            message = f"the code uses {name}, which this release of {framework.name} does not have."
            return ParsedMessage("name", codes, name, message=message)
    return None
