"""JAX, through XLA's foreign function interface."""

from __future__ import annotations

import ctypes
import re
from typing import Any, Callable

from buildfix.files import mapped
from buildfix.frameworks._base import Framework, Ops, existing
from buildfix.model import Facts, Needs, OpLibrary, Registration


class Jax(Framework):
    name = "jax"
    aliases = ("jaxlib", "xla")
    requirement = "jax"
    markers = (b"XLA_FFI_",)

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
        )

    def load(self, library: OpLibrary) -> tuple[Any, list[Registration]]:
        import jax

        # Until its backend starts, JAX only queues a handler, and drops a bad one unseen.
        jax.devices()
        handle = ctypes.CDLL(library.path)

        def register(name: str) -> Callable[..., Any] | None:
            if name not in library.c_functions:
                return None
            jax.ffi.register_ffi_target(name, jax.ffi.pycapsule(handle[name]), platform="cpu")
            return _caller(name)

        names = _handlers(library)
        ops = Ops({name: register(name) for name in names}, register)
        return ops, [Registration(name, ["cpu"]) for name in names]


def _handlers(library: OpLibrary) -> list[str]:
    """The exported functions that hold the lambda of XLA_FFI_DEFINE_HANDLER_SYMBOL.

    Registering a function calls it, so no other may be taken for a handler. A stripped library
    shows none; its handlers are registered when they are first asked for.
    """
    with mapped(library.path) as binary:
        holders = set(re.findall(rb"ZZ\d+(\w+?)EN\w{1,4}UlP17XLA_FFI_CallFrame", binary))
    return [name for name in library.c_functions if name.encode() in holders]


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
