"""`jit` and `njit`."""

from __future__ import annotations

from types import FunctionType

from jitney.core import config
from jitney.core.dispatcher import Dispatcher

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def jit(signature_or_function: Any = None, **options: Any) -> Any:
    """Compile a function to machine code.

    Without a signature, it is compiled for each new combination of argument types that it is called with. With a
    signature or a list of them, such as ``"float64(float64[:], int64)"``, arguments are converted to the one that fits
    best, and others are refused.

    Options: `fastmath`, `nogil`, `inline`, `locals`, `error_model` and `boundscheck`.
    """

    def decorate(function: Any, signatures: Any = signature_or_function) -> Any:
        if isinstance(function, Dispatcher):
            raise TypeError(f"{function.py_func.__name__}() is already compiled; decorate its .py_func")
        if not isinstance(function, FunctionType):
            raise TypeError(f"only a Python function can be compiled, not {type(function).__name__!r}")
        if config.DISABLE_JIT:
            return function
        dispatcher = Dispatcher(function, options)
        if signatures is not None:
            dispatcher.declare(signatures if isinstance(signatures, list) else [signatures])
        return dispatcher

    is_signature = isinstance(signature_or_function, str | tuple | list) or hasattr(
        signature_or_function, "return_type"
    )
    if signature_or_function is None or is_signature:
        return decorate
    return decorate(signature_or_function, None)


def njit(signature_or_function: Any = None, **options: Any) -> Any:
    """The same as `jit`."""
    return jit(signature_or_function, **options)
