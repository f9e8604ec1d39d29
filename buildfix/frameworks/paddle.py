"""PaddlePaddle."""

from __future__ import annotations

import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Callable, Sequence

from buildfix.core.cuda_model import Architecture
from buildfix.core.model import CudaFacts, Facts, Needs, OpLibrary, Registration
from buildfix.frameworks._base import (
    Framework,
    Ops,
    Symptom,
    abi_in_symbols,
    bare_extension,
    existing,
    pybind11_abi_macros,
)

REMOVED = {
    r"paddle/fluid/(framework/op_registry|framework/operator|platform/enforce)\.h": (
        "<paddle/extension.h> and PD_BUILD_OP"
    ),
    r"ext_all\.h": "<paddle/extension.h>",
    "PlaceType": "paddle::CPUPlace() and paddle::GPUPlace()",
}
SYMPTOMS = (
    Symptom("OpMetaInfoMap", "Can't find", "registration-dropped"),
    Symptom("registered", r"Operator \S+ (?:is not|has not been) reg", "registration-dropped"),
    Symptom(
        "registered", r"Operator \S+ (?:has been reg|is registered more)", "duplicate-registration"
    ),
    Symptom(
        "third-party dynamic library",
        r"library \((?P<name>[^)]+)\) that Paddle(?!.*(?:undefined symbol|' not found))",
        "library-not-found cuda-version-mismatch",
        "Paddle cannot load {name}.",
    ),
    Symptom(
        "is not registered",
        r"kernel (?:with key .* of kernel )?'?(?P<op>\w+)'? is not",
        "registration-dropped gpu-code-missing",
        "{op} has no kernel for this device and type.",
    ),
    Symptom("illegal RegisterFlag", "has been defined", "duplicate-registration"),
    Symptom("Paddle is compiled with CUDNN", "", "cudnn-mismatch"),
)


class Paddle(Framework):
    name = "paddle"
    aliases = ("paddlepaddle",)
    requirement = "paddlepaddle setuptools"
    markers = (b"libpaddle", b"libphi", b"_ZN6paddle")
    own_libraries = r"libpaddle(_inference\w*)?|libphi(_core|_gpu)?"
    registrars = ("_ZN6paddle17OpMetaInfoBuilderC", "_ZN3phi15CustomKernelMap")
    namespaces = "(paddle|phi|pir|egr)::|common::(enforce|DDim|errors)"
    shared_namespace = "paddle"
    header_folders = ("paddle",)
    main_headers = r"paddle/extension\.h"
    removed = REMOVED
    symptoms = SYMPTOMS
    architectures_variable = "PADDLE_CUDA_ARCH_LIST"

    distributions = r"paddlepaddle(-\w+)?"
    gpu_module = "paddle"

    def builder_variables(self, architectures: Sequence[Architecture]) -> dict[str, str]:
        names = ";".join(f"{each.number // 10}.{each.number % 10}" for each in architectures)
        return {"PADDLE_CUDA_ARCH_LIST": names} if names else {}

    def adopt_cuda_home(self, folder: str) -> None:
        if "paddle.utils.cpp_extension.cpp_extension" in sys.modules:
            vars(sys.modules["paddle.utils.cpp_extension.cpp_extension"])["CUDA_HOME"] = folder

    def pretend_gpus(self, numbers: Sequence[int]) -> list[tuple[Any, str, Callable[..., Any]]]:
        from paddle.device import cuda

        major, minor = divmod(numbers[0], 10)
        return [
            (cuda, "device_count", lambda: 1),
            (cuda, "get_device_capability", lambda *_: (major, minor)),
            (cuda, "get_device_properties", lambda *_: SimpleNamespace(major=major, minor=minor)),
        ]

    def prepare_for_setup_py(self, cuda_home: str | None, cuda_version: str | None) -> None:
        import paddle
        import setuptools
        from paddle.utils import cpp_extension

        def extension(uses_cuda: bool, sources: list[str], *rest: Any, **keywords: Any) -> Any:
            return bare_extension(uses_cuda, keywords.pop("name", ""), sources, *rest, **keywords)

        def setup(**keywords: Any) -> None:
            given = keywords.get("ext_modules", [])
            keywords["ext_modules"] = given if isinstance(given, list) else [given]
            for each in keywords["ext_modules"]:
                vars(each).update(name=keywords["name"], has_python_stub=True)
            setuptools.setup(**keywords)

        for owner in (paddle, paddle.device, paddle.base, paddle.base.core):
            owner.is_compiled_with_cuda = lambda: bool(cuda_home)
        paddle.version.cuda = lambda: str(cuda_version or False)
        for module in (cpp_extension, cpp_extension.cpp_extension):
            vars(module).update(
                CUDA_HOME=cuda_home,
                CppExtension=partial(extension, False),
                CUDAExtension=partial(extension, True),
                setup=setup,
                _get_cuda_arch_flags=lambda *_: [],
            )

    def describe(self) -> Facts:
        import paddle
        from paddle.utils.cpp_extension.extension_utils import find_paddle_includes

        core = paddle.base.core.libpaddle
        lib = Path(paddle.sysconfig.get_lib())
        # A ROCm build says that it is compiled with CUDA too.
        is_rocm = paddle.is_compiled_with_rocm()
        return Facts(
            name=self.name,
            version=paddle.__version__,
            cxx_standard=17,
            abi_macros=abi_in_symbols(core.__file__),  # Paddle does not state its ABI.
            common=Needs(
                macros={"PADDLE_WITH_CUSTOM_KERNEL": "1"},
                include_dirs=existing(find_paddle_includes()),
                libraries=existing(
                    [core.__file__, *(lib / f"lib{n}.so" for n in ("phi", "phi_core", "common"))]
                ),
            ),
            module=Needs(macros=pybind11_abi_macros(core)),
            plain=Needs(macros={"PADDLE_NO_PYTHON": "1"}),
            name_macro="PADDLE_EXTENSION_NAME",
            nvcc_options=["--expt-relaxed-constexpr", "-DNVCC", "-DEIGEN_USE_GPU"],
            cuda=_cuda_facts(lib) if paddle.is_compiled_with_cuda() and not is_rocm else None,
            rocm=str(getattr(paddle.version, "hip_version", None) or "") if is_rocm else None,
        )

    def load(self, library: OpLibrary) -> tuple[Any, list[Registration]]:
        from paddle.base.framework import OpProtoHolder
        from paddle.utils.cpp_extension import extension_utils

        before = set(OpProtoHolder.instance().op_proto_map)
        names = sorted(
            set(extension_utils.load_op_meta_info_and_register_op(library.path)) - before
        )
        # These are the wrappers that Paddle's own builder writes into a stub file.
        wrappers: dict[str, Any] = {"__name__": Path(library.path).stem}
        for name in names:
            exec(extension_utils._custom_api_content(name), wrappers)
        return Ops({name: wrappers[name] for name in names}), [Registration(n) for n in names]


def _cuda_facts(lib: Path) -> CudaFacts:
    from paddle import version

    return CudaFacts(
        version=version.cuda_version,
        cudnn_version=".".join(version.cudnn_version.split(".")[:2]),
        architectures=[str(each) for each in getattr(version, "compiled_cuda_archs", ())],
        needs=Needs(macros={"PADDLE_WITH_CUDA": "1"}, libraries=existing([lib / "libphi_gpu.so"])),
    )


FRAMEWORK = Paddle()
