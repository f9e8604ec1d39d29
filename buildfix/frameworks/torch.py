"""PyTorch."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, Mapping, Sequence

from buildfix.cuda_model import release
from buildfix.errors import usage_error
from buildfix.frameworks._base import Framework, Ops, existing, pybind11_abi_macros
from buildfix.model import ABI_MACRO, CudaFacts, Facts, Needs, OpLibrary, Registration

FIRST_STABLE_ABI = (2, 9)
DISPATCH_KEYS = (
    "CPU",
    "CUDA",
    "Meta",
    "Autograd",
    "CompositeExplicitAutograd",
    "CompositeImplicitAutograd",
)


class Torch(Framework):
    name = "torch"
    aliases = ("pytorch",)
    requirement = "torch"
    markers = (b"libtorch", b"libc10", b"aoti_torch_", b"_ZN5torch")
    registrars = ("_ZN5torch7LibraryC", "aoti_torch_library_init", "_ZN3c1017RegisterOperators")
    architectures_variable = "TORCH_CUDA_ARCH_LIST"

    def describe(self) -> Facts:
        import torch

        # torch.utils.cpp_extension is read, not imported: it needs setuptools, which an
        # environment may lack, and it offers no function that gives the standard.
        root = Path(torch.__file__).parent
        builder = (root / "utils/cpp_extension.py").read_text(encoding="utf-8")
        standards = re.findall(r"""['"]-std=c\+\+(\d\d)['"]""", builder)
        config = (root / "include/ATen/Config.h").read_text(encoding="utf-8")
        return Facts(
            name=self.name,
            version=str(torch.__version__),
            cxx_standard=max(map(int, standards), default=17),
            abi_macros={ABI_MACRO: str(int(torch.compiled_with_cxx11_abi()))},
            common=Needs(
                include_dirs=existing([root / "include", root / "include/torch/csrc/api/include"]),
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
        )

    def stable_abi_targets(self, facts: Facts) -> Sequence[str]:
        releases = ((major, minor) for major in range(10) for minor in range(100))
        usable = (each for each in releases if FIRST_STABLE_ABI <= each <= release(facts.version))
        return [f"{major}.{minor}{patch}" for major, minor in usable for patch in ("", ".0")]

    def stable_abi_macros(self, target: str, facts: Facts) -> Mapping[str, str]:
        if not re.fullmatch(r"[1-9]\.[1-9]?\d(\.0)?", target):
            raise usage_error(f"STABLE_ABI cannot be '{target}'.", "Give a release, such as 2.10.")
        wanted = release(target)
        if wanted < FIRST_STABLE_ABI:
            raise usage_error(
                f"torch {target} has no stable ABI; the first is 2.9.", "Target 2.9 or later."
            )
        if wanted > release(facts.version):
            raise usage_error(
                f"STABLE_ABI {target} is newer than the installed {facts}.",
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
            """Serves a library that was loaded before, as the dependency of another."""
            spaces = {
                name.partition("::")[0]
                for name in torch._C._dispatch_get_all_op_names()
                if name.partition(".")[0].endswith(f"::{op}") and not name.startswith("aten::")
            }
            return getattr(getattr(torch.ops, min(spaces)), op) if len(spaces) == 1 else None

        return Ops(ops, find), [Registration(name, keys) for name, keys in added.items()]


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
    """Every op with no key, and again with each key for which it has a kernel."""
    import torch

    found = {(name, "") for name in torch._C._dispatch_get_all_op_names()}
    for key in DISPATCH_KEYS:
        found |= {(n, key) for n in torch._C._dispatch_get_registrations_for_dispatch_key(key)}
    return found


FRAMEWORK = Torch()
