"""JAX, through XLA's foreign function interface."""

from __future__ import annotations

import ctypes
import pkgutil
import re
from pathlib import Path
from typing import Any, Callable

from buildfix.core.files import mapped
from buildfix.core.model import CudaFacts, Facts, Needs, OpLibrary, Registration, Stamp
from buildfix.frameworks._base import Framework, Ops, Symptom, existing

CUDA_SUFFIX = re.compile(r"(?<=.)(_?(Cuda|CUDA|Gpu|GPU)|_cuda|_gpu)$")
# The lambda in XLA_FFI_DEFINE_HANDLER_SYMBOL has its function's name. gcc spells it with Ul.
HANDLER_LAMBDA = re.compile(rb"ZZ\d+(\w+?)EN\w{1,4}(?:Ul|\$_\d+clE)P17XLA_FFI_CallFrame")
REMOVED = {
    "register_custom_call_target": "jax.ffi.register_ffi_target",
    r"jax\.extend.*'ffi": "jax.ffi",
    r"hlo_helpers|mlir'.*'custom_call": "jax.ffi.ffi_call",
}
UNREGISTERED = (
    "no handler is registered as {target} for this platform.",
    "Load the library with buildfix.load, or call jax.ffi.register_ffi_target for that platform. "
    "For CUDA, check that the library was built with its CUDA sources.",
)
SYMPTOMS = (
    Symptom(
        "No registered implementation for",
        r"call to (?P<target>\S+)",
        "registration-dropped",
        *UNREGISTERED,
    ),
    Symptom(
        "No FFI handler registered",
        r"registered for (?P<target>\S+)",
        "registration-dropped",
        *UNREGISTERED,
    ),
    Symptom(
        "Unable to resolve runtime symbol",
        r"symbol: '(?P<target>[^']+)",
        "registration-dropped",
        *UNREGISTERED,
    ),
    Symptom(
        "CustomCallWithLayout(): incompatible",
        "",
        "removed-api framework-version-mismatch",
        "the op describes its call in a way that this release of JAX does not take.",
    ),
    Symptom(
        "rule for primitive",
        r"translation rule for primitive '(?P<name>\w+)' not found for platform (?P<platform>\w+)",
        "registration-dropped gpu-code-missing",
        "{name} has no lowering for {platform}.",
        "Build its package with the code for {platform}, or register a lowering for it.",
    ),
    Symptom("removed in JAX v", "Error: ", "removed-api"),
    Symptom("AttributeError: jax", r"Error: jax[\w.]+ (?:is|was) deprecated", "removed-api"),
    Symptom(
        "register_custom_call_target(): incompatible",
        "",
        "removed-api framework-version-mismatch",
        "the op registers its handler in a way that this release of JAX does not take.",
    ),
    Symptom("incompatible with jax version", "jaxlib version", "framework-import-failed"),
    Symptom("Duplicate FFI handler", "", "duplicate-registration"),
    Symptom("FFI handler", "(?i)API version", "framework-version-mismatch"),
    Symptom("from execution context", "Failed to get", "framework-version-mismatch"),
    Symptom("Unexpected XLA_FFI_", "size", "framework-version-mismatch"),
)


class Jax(Framework):
    name = "jax"
    aliases = ("jaxlib", "xla")
    requirement = "jax"
    markers = (b"XLA_FFI_",)
    is_header_only = True
    handler_constant = b"XLA_FFI_CallFrame\0"
    namespaces = "xla::ffi::"
    header_folders = ("xla",)
    main_headers = r"xla/ffi/api/\w+\.h"
    removed = REMOVED
    symptoms = SYMPTOMS
    python_packages = ("jaxlib",)

    def oldest_release(self, stamp: Stamp) -> str | None:
        return stamp.version

    def handlers_in(self, file: str | Path) -> set[str]:
        if not Path(file).stat().st_size:
            return set()
        with mapped(file) as binary:
            if binary.find(b"P17XLA_FFI_CallFrame") < 0:
                return set()
            return {name.decode() for name in HANDLER_LAMBDA.findall(binary)}

    distributions = r"jax|jaxlib|jax-(cuda|rocm)\d*-(plugin|pjrt)"

    def describe(self) -> Facts:
        import jax

        # The interface is C, so JAX sets no C++ ABI and has nothing to link.
        return Facts(
            name=self.name,
            version=jax.__version__,
            cxx_standard=17,
            common=Needs(include_dirs=existing([jax.ffi.include_dir()])),
            # Handlers are found by symbol, and their macro sets no visibility.
            options=["-fvisibility=default"],
            nvcc_options=["--expt-relaxed-constexpr"],
            cuda=_cuda_facts(),
            rocm="" if _has_rocm_plugin() and not _cuda_facts() else None,
        )

    def load(self, library: OpLibrary) -> tuple[Any, list[Registration]]:
        import jax

        # Until its backend starts, JAX only queues handlers, and silently drops an invalid one.
        jax.devices()
        handle = ctypes.CDLL(library.path)
        platforms: dict[str, list[str]] = {}

        def register(target: str) -> Callable[..., Any] | None:
            """Register `Name` for the CPU and `NameCuda` for CUDA, both as `Name`."""
            for symbol in candidates:
                if CUDA_SUFFIX.sub("", symbol) == target:
                    platform = "cpu" if symbol == target else "CUDA"
                    capsule = jax.ffi.pycapsule(handle[symbol])
                    jax.ffi.register_ffi_target(library.prefix + target, capsule, platform)
                    platforms.setdefault(target, []).append(platform)
            return _caller(library.prefix + target) if target in platforms else None

        listed, on_request = self._handlers(library)
        handlers = [symbol for symbol in listed if hasattr(handle, symbol)]
        candidates = dict.fromkeys([*handlers, *(s for s in on_request if hasattr(handle, s))])
        targets = dict.fromkeys(CUDA_SUFFIX.sub("", symbol) for symbol in handlers)
        ops = Ops({target: register(target) for target in targets}, register)
        return ops, [Registration(target, found) for target, found in platforms.items()]

    def _handlers(self, library: OpLibrary) -> tuple[list[str], list[str]]:
        """The handlers of the op and of its helpers, and the functions that may be handlers.

        Registering a function calls it, so no other function may be mistaken for a handler. A
        stripped file does not show which they are, so its handlers are registered on first use.
        """
        listed: list[str] = []
        on_request: list[str] = []
        for file, functions in {library.path: library.c_functions, **library.helpers}.items():
            known = self.handlers_in(file).intersection(functions)
            listed += sorted(known)
            on_request += () if known else functions
        return listed, on_request


def _cuda_facts() -> CudaFacts | None:
    """JAX's CUDA support is a plugin, which does not list its GPU architectures."""
    from jax._src.lib import cuda_versions

    if cuda_versions is None:
        return None
    cuda, cudnn = cuda_versions.cuda_runtime_build_version(), cuda_versions.cudnn_build_version()
    return CudaFacts(
        f"{cuda // 1000}.{cuda % 1000 // 10}", f"{cudnn // 10000}.{cudnn % 10000 // 100}"
    )


def _has_rocm_plugin() -> bool:
    return any(re.fullmatch(r"jax_rocm\d*_plugin", each.name) for each in pkgutil.iter_modules())


def _caller(target: str) -> Callable[..., Any]:
    import jax

    def call(*operands: Any, results: Any = None, **attributes: Any) -> Any:
        """Call the handler. `results` gives shapes and types; by default the first operand's."""
        if results is None:
            results = jax.ShapeDtypeStruct(operands[0].shape, operands[0].dtype)
        return jax.ffi.ffi_call(target, results, vmap_method="sequential")(*operands, **attributes)

    call.__name__ = call.__qualname__ = target
    return call


FRAMEWORK = Jax()
