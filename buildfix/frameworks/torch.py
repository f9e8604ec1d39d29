"""PyTorch."""

from __future__ import annotations

import re
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Callable, Mapping, Sequence

from buildfix.core.cuda_model import Architecture, release
from buildfix.core.errors import usage_error
from buildfix.core.model import ABI_MACRO, CudaFacts, Facts, Needs, OpLibrary, Registration
from buildfix.frameworks._base import (
    Framework,
    Ops,
    Symptom,
    bare_extension,
    existing,
    include_folders,
    pybind11_abi_macros,
)
from buildfix.frameworks._libtorch import describe_libtorch

FIRST_STABLE_ABI = (2, 9)
CONFIG_HEADER = "ATen/Config.h"
DISPATCH_KEYS = (
    "CPU",
    "CUDA",
    "Meta",
    "Autograd",
    "CompositeExplicitAutograd",
    "CompositeImplicitAutograd",
)

REMOVED = {
    r"THC/THCAtomics\.cuh": "<ATen/cuda/Atomic.cuh>",
    r"THC?/\w+\.\w+|THC\.h|THC(udaTensor\w*|State)": "<ATen/ATen.h> and <ATen/cuda/CUDAContext.h>",
    r"torch/serialize/tensor\.h": "<torch/extension.h>",
    "THCudaCheck": "C10_CUDA_CHECK, from <c10/cuda/CUDAException.h>",
    "(THC|ATen)CeilDiv": "at::ceil_div, from <ATen/ceil_div.h>",
    "THCuda(Malloc|Free)": "c10::cuda::CUDACachingAllocator::raw_alloc and raw_delete",
    r"TH[A-Z][a-z]+Blas_\w+": "ATen's operators, such as at::addmm",
    r"THC(uda)?_[a-z]+[A-Z]\w*": "the functions of <ATen/cuda/CUDAContext.h>",
    "THCRoundUp": "at::round_up, from <ATen/ceil_div.h>",
    r"c10d/\w+\.hpp": "the same path under torch/csrc/distributed",
    "THCState_getCurrentStream": "at::cuda::getCurrentCUDAStream()",
    "AT_CHECK|THArgCheck|THError": "TORCH_CHECK",
    r"TH(Cuda)?(Float|Double|Half|Byte|Int|Long)Tensor\w*": "at::Tensor",
    "AT_WARN": "TORCH_WARN",
    "AT_INDEX_ERROR": "TORCH_CHECK_INDEX",
    "AT_DISPATCH_ALL_TYPES_AND_HALF": "AT_DISPATCH_ALL_TYPES_AND with at::kHalf",
    r"ATen/CUDAGenerator(Impl)?\.h": "<ATen/cuda/CUDAGeneratorImpl.h>",
    r"ATen/cuda/CUDA(Guard|Stream)\.h": "the header of that name in c10/cuda",
    r"ATen/SparseTensorUtils\.h": "<ATen/native/SparseTensorUtils.h>",
    r"ATen/Type\.h": "at::TensorOptions and at::ScalarType",
    "(struct )?TH(Tensor|Storage|Half)": "at::Tensor and its methods",
    "IntList": "at::IntArrayRef",
    "torch.utils.ffi": "a C++ op, as in `buildfix init`",
}
# A package that cannot load its library often goes on, and fails only at the op's first use.
UNREGISTERED = "registration-dropped framework-version-mismatch extension-not-built"
SYMPTOMS = (
    Symptom(
        "Only a single TORCH_LIBRARY",
        r"register the namespace (?P<space>\w+)",
        "duplicate-registration",
        "the namespace {space} has two TORCH_LIBRARY blocks, or its library is loaded twice.",
        "Keep one block, make the others TORCH_LIBRARY_FRAGMENT, and load one copy of the library.",
    ),
    Symptom("Tried to register ", "multiple (?:times|operators)", "duplicate-registration"),
    Symptom("previously registered kernel", "(?P<harmless>Overriding)", "duplicate-registration"),
    Symptom("already a kernel registered", "", "duplicate-registration"),
    Symptom("Custom class with name", "is already registered", "duplicate-registration"),
    Symptom("Unknown builtin op", "", UNREGISTERED),
    Symptom("Unknown type name '__torch__.torch.classes", "", UNREGISTERED),
    Symptom("Tried to instantiate class", "does not exist", UNREGISTERED),
    Symptom(
        "object has no attribute ", r"object has no.*\n(?:.*\n){0,20}?.*torch\.ops\.", UNREGISTERED
    ),
    *(
        Symptom(
            text,
            "",
            "framework-version-mismatch",
            "the op reads a tensor as another release of torch lays it out.",
        )
        for text in ("Unrecognized tensor type ID", "Undefined backend is not a valid device")
    ),
    Symptom(
        "type object 'BuildExtension' has no attribute 'with_options'",
        "",
        "framework-version-mismatch removed-api",
        "the setup.py was written for the builder of another torch.",
    ),
    Symptom(
        "implementation for device",
        "cuda.* not found",
        "gpu-code-missing cuda-not-found registration-dropped",
    ),
    Symptom("implementation for device", "cpu not found", "gpu-not-visible registration-dropped"),
    Symptom("'_OpNamespace'", "has no attribute", UNREGISTERED),
    Symptom("Mismatch in kernel C++ signatures", "", "framework-version-mismatch"),
    Symptom("No such operator", "", UNREGISTERED),
    Symptom(
        "does not exist",
        r"operator \w+::\w+ does not exist",
        "framework-version-mismatch registration-dropped",
    ),
    Symptom("Couldn't load custom C++ ops", "", "framework-version-mismatch registration-dropped"),
    Symptom(
        "from the 'CPU' backend",
        r"run '(?P<op>[^']+)'.*available for these backends: \[CUDA",
        "gpu-not-visible registration-dropped",
        "{op} has a kernel only for CUDA, and was given tensors on the CPU.",
    ),
    Symptom(
        "No module named 'torch.",
        r"'(?P<module>torch\.(?:utils|nn|autograd|cuda))'$",
        "framework-not-found framework-import-failed",
        "every release has {module}, so this torch is damaged, or is some other folder.",
        "Remove any folder of your own that is called torch, and then reinstall torch.",
    ),
    Symptom("Found no NVIDIA driver", "", "gpu-not-visible"),
    Symptom("No CUDA GPUs are available", "", "gpu-not-visible"),
    Symptom(
        "Could not run '",
        r"run '(?P<package>torchvision|torchaudio|xformers)::\w+' with arguments from the 'CUDA'",
        "gpu-code-missing registration-dropped cuda-not-found",
        "the installed {package} is a CPU build.",
        "Install its build for the CUDA of this torch.",
    ),
    Symptom(
        "Could not run '",
        r"Could not run '(?P<op>[^']+)' with arguments from the '(?P<key>\w+)'",
        "registration-dropped gpu-code-missing cuda-not-found",
        "{op} has no kernel for {key}.",
        "Build and link the source that has its TORCH_LIBRARY_IMPL for {key}.",
    ),
    *(
        Symptom(
            frame,
            r"(?:\n(?:.*\n){0,4}?|PTX' +)IndexError: .*out of range",
            "cuda-arch-mismatch gpu-not-visible",
            "torch's builder found no GPU, and so has no architecture to compile for.",
            "Name the architectures: export TORCH_CUDA_ARCH_LIST='8.0;9.0+PTX'",
        )
        for frame in ("_get_cuda_arch_flags", "arch_list[-1] +=", "in _jit_compile")
    ),
    Symptom(
        "PyTorch has loaded the ",
        "torch/_C. folder",
        "source-tree-shadows-package framework-import-failed",
        "Python took torch from a folder that has no compiled torch for it.",
        "Start Python outside torch's checkout. If you have none, reinstall torch.",
    ),
    Symptom(
        "Legacy autograd function",
        "Error: ",
        "removed-api framework-version-mismatch",
        "the op's autograd function has a form that torch no longer takes.",
        "Make its forward and backward static, and call its apply.",
    ),
    Symptom(
        "cloneable.h:",
        "invalid static_cast",
        "host-compiler-unsupported cuda-version-mismatch",
        "this nvcc turns torch/nn/cloneable.h into code that the host compiler rejects.",
        "In the .cu files, include <torch/types.h> in place of <torch/extension.h>.",
        is_mended_by_install=False,
    ),
    Symptom(
        "extra_postargs['",
        r"\n(?:[~^]+\n)?KeyError: '(?P<compiler>cxx|nvcc)'",
        "invalid-usage framework-version-mismatch",
        "the setup.py's extra_compile_args has no key '{compiler}', which this torch needs.",
        "Add '{compiler}': [] to it.",
    ),
    Symptom(
        "no match for ",
        r"operator(?:[-+*/%]|[<>]=?|[=!]=)' \(operand types are '(?:const )?at::Tensor' and "
        r"'(?:const )?at::Tensor'",
        "missing-include",
        "the source uses a tensor's operators, but does not include their header.",
        "Add #include <ATen/TensorOperators.h> to it.",
        is_mended_by_install=False,
    ),
    Symptom("Ninja is required", "", "ninja-not-found"),
    Symptom(
        "Unknown CUDA arch",
        r"arch \([^)]*,",
        "cuda-arch-mismatch",
        "TORCH_CUDA_ARCH_LIST has commas, which torch does not take.",
        "Separate the architectures with semicolons: export TORCH_CUDA_ARCH_LIST='8.0;8.6'",
        is_mended_by_install=False,
    ),
    Symptom("Unknown CUDA arch", "", "cuda-arch-mismatch"),
    Symptom("compatible with the current PyTorch", "CUDA capability", "cuda-arch-mismatch"),
    Symptom(
        "The detected CUDA version",
        r"CUDA version \((?P<toolkit>[\d.]+)\) (?:mismatches|(?P<harmless>has a minor))",
        "cuda-version-mismatch",
        "the toolkit is CUDA {toolkit}, but torch was built with another version.",
        is_mended_by_install=True,
    ),
    Symptom(
        "different CUDA",
        r"(?P<package>\w+) has CUDA version 0\.0",
        "gpu-code-missing cuda-not-found",
        "{package} was built without its CUDA code.",
        "Build it again where `buildfix doctor` finds a CUDA toolkit.",
    ),
    Symptom("different CUDA", "compiled with different CUDA", "cuda-version-mismatch"),
    Symptom("version used to compile Pytorch", "", "cuda-version-mismatch"),
    *(
        Symptom(
            text,
            "",
            "cuda-version-mismatch",
            "this torch is a CPU build.",
            "Install a CUDA build of torch.",
        )
        for text in ("Torch not compiled with CUDA", "'torch._C' has no attribute '_cuda_setDevice")
    ),
    Symptom(
        "torch.version.cuda",
        r"torch\.version\.cuda(?:\)|\.split).*\n(?:(?!\w*Error).*\n){0,8}?"
        r"(?:TypeError: expected string or bytes|AttributeError: 'NoneType' .* 'split')",
        "cuda-version-mismatch",
        "the build asks for torch's CUDA version, but this torch was built without CUDA.",
        "Install a CUDA build of torch.",
    ),
    Symptom("CUDA_HOME environment variable is not set", "", "cuda-not-found"),
    Symptom(
        'file provided by "Caffe2"',
        "",
        "framework-not-found framework-version-mismatch",
        "CMake does not find Caffe2Config.cmake, which comes with torch.",
        "Add the folder that torch.utils.cmake_prefix_path names to CMAKE_PREFIX_PATH.",
    ),
    Symptom("Caffe2 uses CUDA but", "", "cuda-not-found"),
    Symptom("required version by CUDA", "", "host-compiler-unsupported"),
    Symptom(
        "DeprecatedTypeProperties",
        "(?:cannot|no \\w+) conver.*ScalarType",
        "removed-api",
        "Tensor::type() no longer converts to a scalar type.",
        "Use scalar_type() instead.",
        is_restored=True,
    ),
)


class Torch(Framework):
    name = "torch"
    resolves_links = True
    aliases = ("pytorch",)
    requirement = "torch"
    markers = (
        b"libtorch",
        b"libc10",
        b"aoti_torch_",
        b"_ZN5torch",
        b"_ZN3c10",
        b"_ZN2at",
        b"_ZNK2at",
    )
    registrars = ("_ZN5torch7LibraryC", "aoti_torch_library_init", "_ZN3c1017RegisterOperators")
    unique_registrar = r"_ZL\d+(?:STABLE_)?TORCH_LIBRARY_static_init_(\w+)"
    namespaces = (
        r"(at|c10|c10d|caffe2|torch)::|aoti_torch_|TH[A-Z]|pybind11::detail::type_caster<at::"
    )
    symbol_causes = {  # noqa: RUF012
        "pybind11::|THP": "missing-library framework-version-mismatch",
        r"TensorBase::\w*data_ptr<": "symbol-not-exported",
        "SmallVectorBase<|TypeMeta::_typeMetaData": "framework-version-mismatch missing-library",
    }
    header_folders = ("ATen", "c10", "caffe2", "torch")
    main_headers = r"torch/(extension|torch|script|all|types|library|python)\.h|ATen/ATen\.h"
    trims_headers = True
    lighter_includes = {  # noqa: RUF012
        **dict.fromkeys(
            ("torch/extension.h", "torch/torch.h", "torch/all.h", "torch/script.h"),
            "<ATen/ATen.h> and <torch/library.h> take less than a third of the time",
        ),
        "ATen/ATen.h": "include <ATen/core/Tensor.h>, and <ATen/ops/NAME.h> for each function",
    }
    removed = REMOVED
    symptoms = SYMPTOMS
    toolkit_without_gpu = "No CUDA runtime is found, using CUDA_HOME="
    own_libraries = r"libtorch(_(cpu|cuda\w*|hip|python|global_deps))?|libc10(_cuda|_hip)?"
    former_libraries = (
        *("libtorch_cuda_cu.so", "libtorch_cuda_cpp.so", "libtorch.so.1"),
        *("libcaffe2.so", "libcaffe2_gpu.so", "libATen.so", "libATen.so.1"),
    )
    architectures_variable = "TORCH_CUDA_ARCH_LIST"
    stable_abi_cuda_macros = {"USE_CUDA": "1"}  # noqa: RUF012

    distributions = "torch"
    gpu_module = "torch"
    prefix_library = "lib*/libtorch_cpu.so"
    inline_headers = {  # noqa: RUF012
        ".cpp": ("torch/extension.h",),
        ".cu": ("torch/types.h", "cuda.h", "cuda_runtime.h"),
    }

    def builder_variables(self, architectures: Sequence[Architecture]) -> dict[str, str]:
        names = (
            re.sub(r"(\d[af]?)$", r".\1", each.name) + "+PTX" * each.ptx for each in architectures
        )
        # The builder would put ccache before the stand-in, and hold CXX against nvcc's limits.
        variables = {"TORCH_NO_COMPILER_WRAPPER": "1", "TORCH_DONT_CHECK_COMPILER_ABI": "1"}
        return (
            {**variables, "TORCH_CUDA_ARCH_LIST": ";".join(names)} if architectures else variables
        )

    def adopt_cuda_home(self, folder: str) -> None:
        if "torch.utils.cpp_extension" in sys.modules:
            vars(sys.modules["torch.utils.cpp_extension"])["CUDA_HOME"] = folder

    def pretend_gpus(self, numbers: Sequence[int]) -> list[tuple[Any, str, Callable[..., Any]]]:
        import torch

        def capability(device: object = None) -> tuple[int, int]:
            return divmod(numbers[device if isinstance(device, int) else 0], 10)

        def name(device: object = None) -> str:
            return "sm_{}{}".format(*capability(device))

        def properties(device: object = None) -> SimpleNamespace:
            major, minor = capability(device)
            return SimpleNamespace(major=major, minor=minor, name=name(device))

        answers: dict[str, Callable[..., Any]] = {
            "is_available": lambda: True,
            "device_count": lambda: len(numbers),
            "current_device": lambda: 0,
            "get_device_capability": capability,
            "get_device_name": name,
            "get_device_properties": properties,
            "get_arch_list": lambda: [f"sm_{each}" for each in numbers],
        }
        return [(torch.cuda, function, answer) for function, answer in answers.items()]

    def prepare_for_setup_py(self, cuda_home: str | None, cuda_version: str | None) -> None:
        import torch
        from torch.utils import cpp_extension

        torch.version.cuda, torch.version.hip = cuda_version, None
        torch.backends.cuda.is_built = torch.cuda.is_available = lambda: bool(cuda_home)
        torch.cuda.device_count = lambda: 0
        vars(cpp_extension).update(
            CUDA_HOME=cuda_home,
            ROCM_HOME=None,
            IS_HIP_EXTENSION=False,
            CppExtension=partial(bare_extension, False),
            CUDAExtension=partial(bare_extension, True),
            _get_cuda_arch_flags=lambda *_: [],
        )

    def describe(self) -> Facts:
        import torch

        # torch.utils.cpp_extension is read, since it offers no function that gives the standard.
        root = Path(torch.__file__).parent
        builder = (root / "utils/cpp_extension.py").read_text(encoding="utf-8")
        includes = _include_dirs(root)
        configs = existing(Path(folder, CONFIG_HEADER) for folder in includes)
        if not configs:
            raise FileNotFoundError(f"torch has no {CONFIG_HEADER} in {', '.join(includes)}")
        config = Path(configs[0]).read_text(encoding="utf-8")
        return Facts(
            name=self.name,
            version=str(torch.__version__),
            cxx_standard=builders_standard(builder),
            abi_macros={ABI_MACRO: str(int(torch.compiled_with_cxx11_abi()))},
            common=Needs(
                include_dirs=include_folders(includes),
                libraries=existing(root / f"lib/lib{n}.so" for n in ("torch", "torch_cpu", "c10")),
            ),
            module=Needs(
                macros={"TORCH_API_INCLUDE_EXTENSION_H": "1", **pybind11_abi_macros(torch._C)},
                libraries=existing([root / "lib/libtorch_python.so"]),
            ),
            name_macro="TORCH_EXTENSION_NAME",
            uses_openmp="AT_PARALLEL_OPENMP 1" in config,
            nvcc_options=[
                "--expt-relaxed-constexpr",
                *dict.fromkeys(re.findall(r"-D__CUDA_NO_\w+", builder)),
            ],
            cuda=_cuda_facts(root) if torch.version.cuda else None,
            rocm=getattr(torch.version, "rocm", None) or getattr(torch.version, "hip", None),
        )

    def describe_prefix(self, prefix: Path, library: Path) -> Facts:
        return describe_libtorch(prefix, library.parent)

    def stable_abi_targets(self, facts: Facts) -> Sequence[str]:
        releases = ((major, minor) for major in range(10) for minor in range(100))
        usable = (each for each in releases if FIRST_STABLE_ABI <= each <= release(facts.version))
        return [f"{major}.{minor}{patch}" for major, minor in usable for patch in ("", ".0")]

    def stable_abi_macros(self, target: str, facts: Facts) -> Mapping[str, str]:
        if not re.fullmatch(r"[1-9]\.[1-9]?\d(\.0)?", target):
            raise usage_error(
                f"'{target}' is not a release with a stable ABI.", "Give a release, such as 2.10."
            )
        wanted = release(target)
        if wanted < FIRST_STABLE_ABI:
            raise usage_error(
                f"torch {target} has no stable ABI; the first is 2.9.", "Target 2.9 or later."
            )
        if wanted > release(facts.version):
            raise usage_error(
                f"the stable ABI {target} is newer than the installed {facts}.",
                f"Target an older release, or install torch {target} or later.",
            )
        return {"TORCH_TARGET_VERSION": f"0x{wanted[0] << 56 | wanted[1] << 48:016x}"}

    def load(self, library: OpLibrary) -> tuple[Any, list[Registration]]:
        import torch

        before = _kernels()
        torch.ops.load_library(library.path)
        added: dict[str, list[str]] = {}
        for name, key in sorted(_kernels() - before):
            added.setdefault(name, []).extend([key] if key else [])

        owners: dict[str, set[str]] = {}
        for name in added:
            namespace, op = name.partition(".")[0].split("::")
            owners.setdefault(op, set()).add(namespace)
        ops = {space: getattr(torch.ops, space) for spaces in owners.values() for space in spaces}
        for op, spaces in owners.items():
            if len(spaces) == 1:
                ops[op] = getattr(getattr(torch.ops, min(spaces)), op, None)

        def find(op: str) -> Any:
            """Find an op that is already registered, because another library loaded this one."""
            spaces = {
                name.partition("::")[0]
                for name in torch._C._dispatch_get_all_op_names()
                if name.partition(".")[0].endswith(f"::{op}") and not name.startswith("aten::")
            }
            return getattr(getattr(torch.ops, min(spaces)), op) if len(spaces) == 1 else None

        return Ops(ops, find), [Registration(name, keys) for name, keys in added.items()]


def builders_standard(source: str) -> int:
    """The default C++ standard in torch's cpp_extension.py, whose examples name other standards."""
    default = re.search(r"""cpp_flag_prefix \+ ['"]c\+\+(\d\d)""", source)
    stated = re.findall(r"""['"]-std=c\+\+(\d\d)['"]""", source)
    return int(default[1]) if default else max(map(int, stated), default=17)


def _include_dirs(root: Path) -> list[str]:
    """torch's builder is slow to import and needs setuptools, so a wheel's layout is not asked."""
    if (root / "include" / CONFIG_HEADER).exists():
        return existing([root / "include", root / "include/torch/csrc/api/include"])
    from torch.utils import cpp_extension

    return list(dict.fromkeys(existing(cpp_extension.include_paths())))


def _cuda_facts(root: Path) -> CudaFacts:
    import torch

    cudnn = torch._C._cudnn.getCompileVersion() if hasattr(torch._C, "_cudnn") else ()
    return CudaFacts(
        version=torch.version.cuda,
        cudnn_version=".".join(map(str, cudnn[:2])),
        architectures=re.findall(r"sm_(\d+)", torch._C._cuda_getArchFlags() or ""),
        needs=Needs(libraries=existing(root / f"lib/lib{n}_cuda.so" for n in ("torch", "c10"))),
    )


def _kernels() -> set[tuple[str, str]]:
    """`(op, "")` for every op, and `(op, key)` for each dispatch key that it has a kernel for."""
    import torch

    found = {(name, "") for name in torch._C._dispatch_get_all_op_names()}
    for key in DISPATCH_KEYS:
        found |= {(n, key) for n in torch._C._dispatch_get_registrations_for_dispatch_key(key)}
    return found


FRAMEWORK = Torch()
