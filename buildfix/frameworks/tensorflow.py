"""TensorFlow."""

from __future__ import annotations

import ctypes
import os
import re
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Callable, Sequence

from buildfix.core.cuda_model import Architecture, release
from buildfix.core.model import CudaFacts, Facts, Needs, OpLibrary, Registration
from buildfix.frameworks._base import Framework, Symptom, abi_in_symbols, existing, include_folders

CUDA_HEADERS = "third_party/gpus/cuda/include"

REMOVED = {
    "OK'.*'(tensorflow|tsl|absl)::(lts_\\w+::)?Status": "absl::OkStatus()",
    "(tensorflow|tsl|absl)::(lts_\\w+::)?Status' has no member 'OK": "absl::OkStatus()",
    "error_message'.{0,99}Status|Status.{0,99}'error_message": "Status::message()",
    r"tensorflow/core/util/cuda_(kernel_helper|launch_config|device_functions)\.h": (
        "the header whose name starts with gpu_ instead of cuda_"
    ),
    r"Is[A-Z]\w+'.*'tensorflow::errors": "the function of that name in absl",
    "perftools": "the namespace stream_executor",
    "ValueOrDie": "StatusOr::value()",
    r"third_party/eigen3/[\w/]+": "the same path without third_party/eigen3/",
    r"tensorflow/core/kernels/bounds_check\.h": "tensorflow/core/framework/bounds_check.h",
    r"tensorflow/core/lib/core/blocking_counter\.h": "tensorflow/core/platform/blocking_counter.h",
    "(Get)?CudaLaunchConfig": "GpuLaunchConfig and GetGpuLaunchConfig",
    "CUDA_1D_KERNEL_LOOP": "GPU_1D_KERNEL_LOOP",
    "PersistentTensor|allocate_persistent": "a Tensor and allocate_temp",
    r"tensorflow/stream_executor/[\w/]+\.h": "the header under xla/stream_executor",
}
NO_KERNEL = "registration-dropped gpu-not-visible cuda-not-found"
SYMPTOMS = (
    Symptom(
        "Op type not registered",
        "Op type not registered '(?P<op>[^']+)",
        "registration-dropped",
        "{op} is not registered: its library is not loaded, or the link left its registrar out.",
    ),
    Symptom(
        "No OpKernel was registered",
        r"Op '(?P<op>[^']+)'.*\n?.*Registered devices: \[(?![^]]*\bGPU)[^]]*\],?\s*"
        r"Registered kernels:\s*(?:device='GPU'.*\s*)+(?!\s|.*device=')",
        "gpu-not-visible",
        "{op} has a kernel only for the GPU, and TensorFlow sees none.",
    ),
    Symptom("No OpKernel was registered", "", NO_KERNEL),
    Symptom("No registered '", "' OpKernel for", NO_KERNEL),
    Symptom("in defined operations", r"No op named \w+ in", "registration-dropped"),
    Symptom("Check failed: ref_.load() == 0", "", "ndebug-mismatch"),
    *(
        Symptom(
            text,
            r"custom op(?:: | for name ')(?P<op>\w+)",
            "registration-dropped",
            "{op} is not registered with TensorFlow Lite, which needs a kernel of its own.",
        )
        for text in ("unresolved custom op", "find custom op")
    ),
    Symptom("Could not find device for node", "", "registration-dropped"),
    Symptom("Could not find valid device for node", "", NO_KERNEL),
    Symptom("has no attribute", "module '[0-9a-f]{32,40}' has no", "registration-dropped"),
    Symptom("Op with name", "(?i)already ?_?exists", "duplicate-registration"),
    Symptom("no supported kernel for GPU", "", NO_KERNEL),
    Symptom("File system for ", "already registered", "duplicate-registration"),
    Symptom(
        "File system scheme",
        r"scheme '(?P<scheme>s3a?|hdfs|az|https?|oss)' not implemented",
        "registration-dropped framework-version-mismatch",
        "the plugin for {scheme} is not loaded.",
        "Import tensorflow_io first, in the release that fits this TensorFlow.",
    ),
    Symptom(
        "OkStatus'",
        "error: ",
        "framework-version-mismatch removed-api",
        "the code uses OkStatus, which only some releases of TensorFlow have.",
    ),
    Symptom("platform is already registered", "", "duplicate-registration"),
    Symptom("Registering two gradient", "", "duplicate-registration"),
    Symptom("Multiple OpKernel registrations", "", "duplicate-registration"),
    Symptom(
        "constexpr function return is non-constant",
        r"(?:absl/.*|^error: )constexpr function return",
        "ndebug-mismatch",
        "nvcc cannot compile the assertions in TensorFlow's Abseil headers.",
    ),
)


class TensorFlow(Framework):
    name = "tensorflow"
    aliases = ("tf",)
    requirement = "tensorflow"
    markers = (b"libtensorflow_", b"_ZN10tensorflow")
    own_libraries = "libtensorflow(_framework|_cc)?"
    registrars = (
        "_ZN10tensorflow12OpDefBuilderC",
        "_ZN10tensorflow14kernel_factory17OpKernelRegistrar",
        "TF_RegisterKernelBuilder",
        "TF_RegisterOpDefinition",
    )
    namespaces = r"(tensorflow|tsl|xla|stream_executor|absl|google::protobuf)::|TF_[A-Z]"
    shared_namespace = "tensorflow"
    symbol_causes = {  # noqa: RUF012
        "Mutex::Dtor|DebugFatal|::VerifyUTF8|_assumption_failed": "ndebug-mismatch",
        "::functor::.*(Gpu|ThreadPool)Device": "missing-definition symbol-not-exported",
        # The framework's own functions take an OpKernelContext, and an op's launchers the device.
        r"^tensorflow::\w+\(Eigen::GpuDevice const&, ": (
            "missing-definition framework-version-mismatch"
        ),
        # With an Abseil from before 2022, C++14 was right for the op's own release.
        r"absl::lts_202[2-9]\w+::string_view|std::(__1::)?\w*string_view": (
            "cxx-standard-mismatch framework-version-mismatch cxx11-abi-mismatch"
        ),
        # With such an Abseil, the old ABI was right too: TensorFlow's wheels had it until 2.9.
        r"absl::lts_202[01].*std::string\b": "framework-version-mismatch cxx11-abi-mismatch",
        "^(absl|google)::": "symbol-not-exported framework-version-mismatch cxx11-abi-mismatch",
    }
    header_folders = ("tensorflow", "tsl", "xla", "absl", "google", "unsupported", "third_party")
    main_headers = (
        r"tensorflow/core/framework/(op|op_kernel|tensor|shape_inference|register_types)\.h"
    )
    lighter_includes = {  # noqa: RUF012
        "tensorflow/core/util/gpu_kernel_helper.h": (
            "keep CUDA kernels in a file with no header of TensorFlow"
        ),
    }
    removed = REMOVED
    symptoms = SYMPTOMS
    architectures_variable = "TF_CUDA_COMPUTE_CAPABILITIES"

    distributions = (
        r"tensorflow(-(cpu|gpu|rocm|aarch64|cpu-aws))?|tf-nightly(-\w+)?|intel-tensorflow"
    )
    gpu_module = "tensorflow"
    prefix_library = "lib*/libtensorflow_framework.so.[0-9]"

    def builder_variables(self, architectures: Sequence[Architecture]) -> dict[str, str]:
        names = ",".join(f"{each.number // 10}.{each.number % 10}" for each in architectures)
        return {"TF_CUDA_COMPUTE_CAPABILITIES": names} if names else {}

    def pretend_gpus(self, numbers: Sequence[int]) -> list[tuple[Any, str, Callable[..., Any]]]:
        import tensorflow as tf

        real = tf.config.experimental.list_physical_devices
        names = (f"/physical_device:GPU:{index}" for index in range(len(numbers)))
        gpus = [SimpleNamespace(name=name, device_type="GPU") for name in names]

        def devices(device_type: str | None = None) -> list[Any]:
            return [*real(device_type), *(gpus if device_type in (None, "GPU") else ())]

        owners = [
            each for each in (tf.config, tf.config.experimental) if hasattr(each, real.__name__)
        ]
        return [
            (tf.test, "is_gpu_available", lambda *_, **__: True),
            (tf.test, "gpu_device_name", lambda: "/device:GPU:0"),
            *((each, "list_physical_devices", devices) for each in owners),
        ]

    def prepare_for_setup_py(self, cuda_home: str | None, cuda_version: str | None) -> None:
        import tensorflow as tf

        def has_cuda(*_: object, **__: object) -> bool:
            return bool(cuda_home)

        tf.test.is_built_with_cuda = tf.test.is_built_with_gpu_support = has_cuda
        tf.test.is_gpu_available = has_cuda

    def describe(self) -> Facts:
        import tensorflow as tf

        flags = tf.sysconfig.get_compile_flags()
        include = Path(tf.sysconfig.get_include())
        lib = Path(tf.sysconfig.get_lib())
        stated = re.search(r"-std=\w+\+\+(\d\d)", " ".join(flags))
        standard = int(stated.group(1)) if stated else 14
        libraries = [
            lib / (flag[3:] if flag.startswith("-l:") else f"lib{flag[2:]}.so")
            for flag in tf.sysconfig.get_link_flags()
            if flag.startswith("-l")
        ]
        shared = _unbundled(include, Path(sys.base_prefix))
        return Facts(
            name=self.name,
            version=tf.__version__,
            cxx_standard=standard,
            # From C++17 on, absl::string_view is std::string_view, which mangles differently.
            max_cxx_standard=standard if standard < 17 else None,
            abi_macros={
                name: value or "1"
                for name, _, value in (f[2:].partition("=") for f in flags if f.startswith("-D"))
            },
            common=Needs(
                # The wheels are release builds, and lack what the headers call without NDEBUG.
                macros={"NDEBUG": "1", **_version_macros(include, tf.__version__)},
                include_dirs=[
                    *existing(flag[2:] for flag in flags if flag.startswith("-I")),
                    *shared.include_dirs,
                ],
                libraries=existing([*libraries, lib / "libtensorflow_cc.so.2", *shared.libraries]),
            ),
            module=Needs(include_dirs=existing([include / "external/pybind11/include"])),
            nvcc_options=["--expt-relaxed-constexpr"],
            cuda=_cuda_facts(include, _build_info()) if tf.test.is_built_with_cuda() else None,
            rocm="" if getattr(tf.test, "is_built_with_rocm", bool)() else None,
        )

    def describe_prefix(self, prefix: Path, library: Path) -> Facts:
        include, whole = prefix / "include", library.with_name("libtensorflow_cc.so.2")
        (include / "tensorflow/core/framework/op.h").stat()  # The C API's archive lacks these.
        loaded = ctypes.CDLL(str(whole if whole.exists() else library))
        loaded.TF_Version.restype = ctypes.c_char_p
        version = loaded.TF_Version().decode()
        is_recent, shared = release(version) >= (2, 10), _unbundled(include, prefix)
        cuda = _cuda_facts(include, {})
        return Facts(
            name=self.name,
            version=version,
            cxx_standard=17 if is_recent else 14,
            max_cxx_standard=None if is_recent else 14,
            abi_macros={
                **abi_in_symbols(library),
                **({"EIGEN_MAX_ALIGN_BYTES": "64"} if is_recent else {}),
            },
            common=Needs(
                macros={"NDEBUG": "1", **_version_macros(include, version)},
                include_dirs=include_folders([include]),
                libraries=existing([library, whole, *shared.libraries]),
            ),
            nvcc_options=["--expt-relaxed-constexpr"],
            cuda=cuda if cuda.version else None,
        )

    def respell_architectures(self, text: str) -> str:
        """As in `compute_capabilities` of TensorFlow's cuda_configure.bzl.

        compute_80 is machine code and PTX. So is 8.0, except in a list of only such numbers, where
        just the highest comes with PTX.
        """
        words = re.findall(r"[^\s;,\"']+", text)
        dotted = [word for word in words if re.fullmatch(r"\d+\.\d[af]?", word)]
        if dotted and dotted == words:
            dotted = [max(dotted, key=release)]
        respelt = " ".join(f"{word}+PTX" if word in dotted else word for word in words)
        return re.sub(r"compute_(\w+)", r"sm_\1 compute_\1", respelt)

    def load(self, library: OpLibrary) -> tuple[Any, list[Registration]]:
        import tensorflow as tf

        before = _kernels()
        module = tf.load_op_library(library.path)
        # The module has each wrapper twice: in snake case, and under the op's own name.
        added: dict[str, list[str]] = {
            name: []
            for name, value in vars(module).items()
            if name[0].isupper() and callable(value) and hasattr(value, "_tf_api_names")
        }
        for op, device in sorted({kernel[:2] for kernel in _kernels() - before}):
            added.setdefault(op, []).append(device)
        return module, [Registration(name, devices) for name, devices in sorted(added.items())]


def _unbundled(include: Path, prefix: Path) -> Needs:
    """conda-forge's build takes Abseil and Protobuf from its prefix, and its flags omit them."""
    if (include / "absl").exists() or not (prefix / "conda-meta").is_dir():
        return Needs()
    loaded = os.fsdecode(Path("/proc/self/maps").read_bytes())
    files = existing([prefix / "lib/libprotobuf.so", *sorted(prefix.glob("lib/libabsl_*.so"))])
    return Needs(
        include_dirs=existing([prefix / "include"]),
        libraries=[each for each in files if each in loaded],
    )


def _version_macros(include: Path, version: str) -> dict[str, str]:
    """The macros that newer headers expect from the build."""
    parts = re.match(r"(\d+)\.(\d+)\.(\d+)(.*)", version)
    if not parts or not (include / "tensorflow/core/public/release_version.h").exists():
        return {}
    major, minor, patch, suffix = parts.groups()
    return {
        "TF_MAJOR_VERSION": major,
        "TF_MINOR_VERSION": minor,
        "TF_PATCH_VERSION": patch,
        "TF_VERSION_SUFFIX": f'"{suffix}"' if suffix else "",
    }


def _build_info() -> dict[str, Any]:
    from tensorflow.python.platform import build_info

    return {**vars(build_info), **getattr(build_info, "build_info", {})}


def _cuda_facts(include: Path, info: dict[str, Any]) -> CudaFacts:
    """Depending on the release, the versions are in `info` or in a header."""
    header = include / "third_party/gpus/cuda/cuda_config.h"
    text = header.read_text(encoding="utf-8") if header.exists() else ""
    macros = dict(re.findall(r'#define TF_(\w+) "?([^"\n]*)', text))

    def stated(name: str) -> str:
        values = (info.get(name), info.get(f"{name}_number"), macros.get(name.upper()))
        return str(next(filter(None, values), ""))

    capabilities = re.findall(r"\d+(?:\.\d)?", stated("cuda_compute_capabilities"))
    return CudaFacts(
        version=".".join(stated("cuda_version").split(".")[:2]),
        cudnn_version=stated("cudnn_version"),
        architectures=[each.replace(".", "") for each in capabilities],
        needs=Needs(macros={"GOOGLE_CUDA": "1"}),
        toolkit_headers_as=None if (include / CUDA_HEADERS).exists() else CUDA_HEADERS,
    )


def _kernels() -> set[tuple[str, str, bytes]]:
    from tensorflow.python.framework import kernels

    return {
        (kernel.op, kernel.device_type, kernel.SerializeToString())
        for kernel in kernels.get_all_registered_kernels().kernel
        if not kernel.device_type.startswith("XLA_")
    }


FRAMEWORK = TensorFlow()
