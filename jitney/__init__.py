"""Jitney: a JIT compiler for numerical Python."""

from jitney.core import config
from jitney.core.decorators import jit, jit_module, njit
from jitney.core.special import literal_unroll, literally, objmode, pndindex, prange

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__version__ = "0.1.0"

_TYPE_NAMES = """
    b1 bool_ boolean byte c8 c16 char complex64 complex128 double f4 f8 float16 float32 float64 i1 i2 i4 i8 int8 int16
    int32 int64 int_ intc intp long_ longlong none optional short size_t ssize_t u1 u2 u4 u8 uchar uint uint8 uint16
    uint32 uint64 uintc uintp ulong ulonglong ushort void
""".split()

#: The names that cost an import, by their module. They load on first use.
_LAZY = {
    "jitney.core.types": [*_TYPE_NAMES, "typeof", "from_dtype", "deferred_type"],
    "jitney.core.ufuncs": ["guvectorize", "vectorize"],
    "jitney.stencils.stencil": ["stencil"],
    "jitney.core.ccallback": ["carray", "cfunc", "farray"],
    "jitney.core.threads": [
        "get_num_threads",
        "get_parallel_chunksize",
        "get_thread_id",
        "parallel_chunksize",
        "set_num_threads",
        "set_parallel_chunksize",
        "threading_layer",
    ],
    "jitney.core.errors": [
        "NumbaDeprecationWarning",
        "NumbaError",
        "NumbaPendingDeprecationWarning",
        "NumbaPerformanceWarning",
        "NumbaTypeSafetyWarning",
        "NumbaWarning",
        "TypingError",
    ],
}
_SUBMODULES = {
    "typed": "jitney.typed",
    "types": "jitney.core.types",
    "errors": "jitney.core.errors",
    "experimental": "jitney.experimental",
    "extending": "jitney.extending",
}

__all__ = [
    "config",
    "jit",
    "jit_module",
    "literal_unroll",
    "literally",
    "njit",
    "objmode",
    "pndindex",
    "prange",
    "types",
]
__all__ += [name for names in _LAZY.values() for name in names]


def __getattr__(name: str) -> "Any":
    from importlib import import_module

    if name in _SUBMODULES:
        globals()[name] = import_module(_SUBMODULES[name])
    for module, names in _LAZY.items():
        if name in names:
            globals()[name] = getattr(import_module(module), name)
    if name not in globals():
        raise AttributeError(f"module 'jitney' has no attribute {name!r}", name=name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
