"""Messages of nvcc's driver, the CUDA runtime, cuDNN, and of CMake's search for them."""

from __future__ import annotations

from buildfix.diagnose.log.rules.rule import guess_rule, symptom_rule
from buildfix.frameworks._base import Symptom

ARCH, VERSION, NO_TOOLKIT = "cuda-arch-mismatch", "cuda-version-mismatch", "cuda-not-found"
NO_GPU, HOST = "gpu-not-visible", "host-compiler-unsupported"
OLD_DRIVER = (
    "the NVIDIA driver is older than the CUDA that runs on it.",
    "Upgrade the driver, or use an older CUDA.",
)
OLD_GPU = (
    "one of the target GPU architectures is too old for this code.",
    "Leave the oldest architectures out, or guard the code with __CUDA_ARCH__.",
)
KEEP_ONE_TOOLKIT = (
    "Leave only one toolkit on PATH, CPATH and CUDA_HOME; `buildfix doctor` lists them."
)
NO_CODE = "the library has no code for this GPU."
NUMBERED_ERROR = r"(?i)cuda[\w ]{0,20}(?:error|failed)\W+(?:with error )?(?:code\W+)?"
ERROR_NUMBERS = {"8|48|98|209": f"{ARCH} {VERSION}", "35|222|803|804": VERSION, "38|100": NO_GPU}
"""The values of cudaError_t, from before and after CUDA 10.1 renumbered them."""

SYMPTOMS = (
    Symptom(
        "Unsupported gpu architecture",
        r"architecture '?(?P<name>[^']*)",
        ARCH,
        "this nvcc does not know {name}.",
        "Remove it from the architectures, or use a toolkit whose `nvcc --list-gpu-arch` lists it.",
    ),
    Symptom("is not defined for option 'gpu-", "", ARCH),
    Symptom("no kernel image is available", "", ARCH, NO_CODE),
    Symptom("invalid device function", "", f"{ARCH} {VERSION}", NO_CODE),
    Symptom("CUDA_ERROR_NO_BINARY_FOR_GPU", "", ARCH, NO_CODE),
    Symptom("cudaErrorNoKernelImageForDevice", "(?:: |=)cudaError", ARCH, NO_CODE),
    Symptom("cudaErrorInvalidDeviceFunction", "(?:: |=)cudaError", f"{ARCH} {VERSION}", NO_CODE),
    Symptom("device kernel image is invalid", "", f"{VERSION} {ARCH}", *OLD_DRIVER),
    Symptom("PTX JIT compilation failed", "", f"{VERSION} {ARCH}", *OLD_DRIVER),
    Symptom("CUDA_ERROR_INVALID_", "_(?:SOURCE|IMAGE|PTX)", f"{VERSION} {ARCH}", *OLD_DRIVER),
    Symptom(
        "find __cudaPushCallConfiguration",
        "",
        f"{VERSION} {NO_TOOLKIT}",
        "nvcc got the headers of an older toolkit.",
        KEEP_ONE_TOOLKIT,
    ),
    Symptom("forward compatibility was attempted", "", VERSION, *OLD_DRIVER),
    Symptom("requires PTX ISA", "", VERSION, "this toolkit is too old for the code."),
    # Without the overload for bfloat16, the compiler tries the one for half.
    Symptom('from "__nv_bfloat16" to "__half"', "error", f"{ARCH} {VERSION}", *OLD_GPU),
    Symptom(
        "to be true, but got false", r"Expected [^,]*\bis_sm\d", ARCH, "the op refuses this GPU."
    ),
    Symptom("failed to open libnvrtc", "", f"library-not-found {VERSION}"),
    Symptom("No CUDA toolset found", "", NO_TOOLKIT),
    Symptom("requires .target sm_", "", ARCH),
    *(
        Symptom(
            text,
            pattern,
            f"removed-api {ARCH} {VERSION}",
            "the code uses warp functions without _sync, which sm_70 and later do not have.",
            "Use __shfl_sync and its kin, or take a later release of the package.",
        )
        for text, pattern in (
            ("without '.sync' is not supported", ""),
            ('identifier "__', r'"__(?:shfl(?:_up|_down|_xor)?|ballot|any|all)" is undefined'),
        )
    ),
    Symptom("not supported on .target", "", ARCH),
    Symptom(
        "namespace name",
        r"must be a.*\n.*\b(?:nvcuda\b|wmma::)",
        f"{ARCH} missing-include",
        *OLD_GPU,
    ),
    Symptom("generate-code", r"nvcc fatal.*(?:Unknown arch|=compute_', missing code)", ARCH),
    Symptom("not supported in the installed CUDA driver", "", VERSION, *OLD_DRIVER),
    Symptom("no kernel found to launch", "", ARCH, NO_CODE),
    Symptom("Arch conditional MMA instruction", "", ARCH, NO_CODE),
    Symptom(", but was built for sm", "", ARCH, NO_CODE),
    Symptom("invalid value for --gpu-architecture", "", ARCH),
    Symptom("only supported for sm_", "", ARCH, *OLD_GPU),
    Symptom(
        '"atomicAdd" matches',
        r"\n.*types are: \((?P<type>(?:__)?(?:half2?|double|nv_bfloat162?)) \*, "
        r"(?:const )?(?P=type)\)",
        ARCH,
        "one of the target GPU architectures has no atomicAdd for {type}.",
        OLD_GPU[1],
    ),
    Symptom(
        'identifier "__',
        r'"__(?:dp[24]a|h(?:add|sub|mul|fma|div|max|min|neg)2?'
        r'|nanosleep|reduce_\w+_sync)" is undefined',
        ARCH,
        *OLD_GPU,
    ),
    Symptom("CUDA_ARCHITECTURES", "is empty|must be (?:non-empty|valid)|but no GPU", ARCH),
    Symptom("unsupported toolchain", "PTX", VERSION, *OLD_DRIVER),
    Symptom("CUDA_ERROR_UNSUPPORTED_PTX_VERSION", "", VERSION, *OLD_DRIVER),
    Symptom("driver version is insufficient", "", VERSION, *OLD_DRIVER),
    Symptom("driver on your system is too old", "", VERSION, *OLD_DRIVER),
    Symptom("Unsupported .version", "", VERSION),
    Symptom("toolkit headers are incompatible", "", VERSION),
    Symptom("FindCUDA says CUDA version is", "", VERSION),
    Symptom("but the CUDA headers say", "", VERSION),
    Symptom("display driver / cuda driver", "", VERSION),
    Symptom("newer than toolkit", "", VERSION),
    Symptom("version of CUB in your include path", "", VERSION),
    Symptom("__CUDACC_VER__ is no longer", "", VERSION, "the code is for a CUDA before 9."),
    Symptom(
        "Unknown option ",
        r"option '?-*(?:generate-dependencies-with-compile|compress-mode|extended-lambda"
        r"|static-global-template-stub|allow-unsupported-compiler|forward-unknown|diag-suppress"
        r"|split-compile|list-gpu)"
        r"|nvcc fatal.*option '-*threads'",
        VERSION,
        "this nvcc is too old to know one of the build's options.",
    ),
    Symptom(
        "texture is not a template",
        "",
        f"removed-api {VERSION}",
        "the code uses texture references, which CUDA 12 no longer has.",
        "Use texture objects, or build with CUDA 11.",
    ),
    Symptom(
        '"atomicAdd(double',
        "already been defined",
        ARCH,
        "the code defines an atomicAdd for double, which sm_60 and later have themselves.",
        "Guard that definition with #if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 600.",
    ),
    Symptom("_STATUS_ARCH_MISMATCH", "", ARCH),
    Symptom("Could NOT find CUD", "", NO_TOOLKIT),
    Symptom("CUDA_TOOLKIT_ROOT_DIR", "(?P<harmless>not found or specified)|Specify", NO_TOOLKIT),
    Symptom("find CUDA library root", "", NO_TOOLKIT),
    Symptom("Failed to find nvToolsExt", "", NO_TOOLKIT),
    Symptom("Could not find any ", r"any (?:lib)?cu\w+\.(?:h|so)", NO_TOOLKIT),
    Symptom(
        "set to NOTFOUND",
        r"NOTFOUND.*\n.*\n(?P<variable>CUD\w+)",
        NO_TOOLKIT,
        "CMake found no {variable} in the toolkit.",
    ),
    Symptom("libdevice", "libdevice (?:not found|library not specified)", NO_TOOLKIT),
    Symptom(
        "ot compiled with ",
        "^(?=.*Error).*[Nn]ot compiled with (?:GPU|CUDA) support",
        f"{NO_TOOLKIT} {NO_GPU} gpu-code-missing",
        "the op was built without its CUDA code.",
        "Build it again where `buildfix doctor` finds a CUDA toolkit.",
    ),
    Symptom("no CUDA-capable device", r"Error: ", NO_GPU),
    Symptom("Loaded runtime CuDNN library", "", "cudnn-mismatch"),
    Symptom("cuDNN version ", "version (?:incompatibility|mismatch)", "cudnn-mismatch"),
    Symptom("DNN library initialization failed", "", f"cudnn-mismatch {VERSION}"),
    Symptom("CUDNN_STATUS", "VERSION_MISMATCH|SUBLIBRARY_LOADING_FAILED", "cudnn-mismatch"),
)

GUESSES = (
    Symptom("The CUDA compiler identification is unknown", "", f"{NO_TOOLKIT} {HOST}"),
    Symptom("[Errno 2", r"directory: '\S*(?:/cuda[\d.-]*/version\.\w+|/bin/nvcc)'", NO_TOOLKIT),
    Symptom(
        '"atomicAdd" matches', r"matches the argument list\n?\Z", f"{ARCH} {VERSION}", *OLD_GPU
    ),
    Symptom("CUDA unknown error", "", NO_GPU, "CUDA does not start on this machine."),
    Symptom("failed on 1st step", "cudaErrorInvalidDevice", f"{ARCH} {VERSION}", NO_CODE),
    Symptom("CUDA Setup failed", "", f"library-not-found {VERSION} extension-not-built"),
    Symptom("named symbol not found", "", f"{ARCH} {VERSION}", NO_CODE),
    # Thrust and CUB ask a kernel for its block size, and get none if it has no code for this GPU.
    Symptom("failed: invalid configuration argument", "", f"{ARCH} {VERSION}", NO_CODE),
    *(
        Symptom(text, rf"{NUMBERED_ERROR}(?:{numbers})\b", codes)
        for text in ("CUDA", "cuda", "Cuda")
        for numbers, codes in ERROR_NUMBERS.items()
    ),
    *(
        Symptom(
            text,
            r"^(?!.*(?:memory|resources))",
            f"{ARCH} {VERSION}",
            "a kernel did not start, and the op hid why.",
        )
        for text in ("CUDA call failed (", "kernel launch failed", "CUDA Error encountered")
    ),
    Symptom("ptxas ", r"error +: (?:Illegal|Unknown|Unexpected instruction)", f"{VERSION} {ARCH}"),
    Symptom("uses too much shared data", "", ARCH, *OLD_GPU[:1], "Leave the oldest ones out."),
    Symptom("died with status 0xC0000", r"'cudafe\+\+'", f"{HOST} {VERSION}"),
    Symptom("CUDA compiler identification source", "", f"{HOST} {NO_TOOLKIT} {ARCH}"),
    Symptom("Check for working CUDA compiler", " - broken", f"{HOST} {NO_TOOLKIT} {ARCH}"),
    # A setup.py that finds no nvcc goes on without the version that it would have asked for.
    Symptom("NameError: ", r"name '(?:bare_metal|nvcc|cuda)_version' is not", NO_TOOLKIT),
)

RULES = (*map(symptom_rule, SYMPTOMS), *map(guess_rule, GUESSES))
