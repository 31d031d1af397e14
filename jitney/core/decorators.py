"""`jit` and `njit`."""

from __future__ import annotations

import sys
from types import FunctionType

from jitney.core import config
from jitney.core.dispatcher import Dispatcher

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, Protocol, TypeAlias, overload

    from jitney.core.dispatcher import P, R
    from jitney.core.types import Signature

    _Signatures: TypeAlias = str | Signature | Sequence[object] | None

    class _Decorator(Protocol):
        def __call__(self, function: Callable[P, R], /) -> Dispatcher[P, R]: ...


if TYPE_CHECKING:

    @overload
    def jit(signature_or_function: Callable[P, R], **options: Any) -> Dispatcher[P, R]: ...
    @overload
    def jit(signature_or_function: _Signatures = None, **options: Any) -> _Decorator: ...


def jit(signature_or_function: Any = None, **options: Any) -> Any:
    """Compile a function to machine code.

    Without a signature, it is compiled for each new combination of argument types that it is called with. With a
    signature or a list of them, such as ``"float64(float64[:], int64)"``, arguments are converted to the one that fits
    best, and others are refused.

    Options: `fastmath`, `nogil`, `inline`, `locals`, `error_model`, `boundscheck`, `parallel`, `cache` and `debug`.
    With `forceobj=True`, the interpreter runs the function.
    """

    def decorate(function: Any, signatures: Any = signature_or_function) -> Any:
        if isinstance(function, Dispatcher):
            raise TypeError(f"{function.py_func.__name__}() is already compiled; decorate its .py_func")
        if not isinstance(function, FunctionType):
            raise TypeError(f"only a Python function can be compiled, not {type(function).__name__!r}")
        if config.DISABLE_JIT:
            return function
        if options.get("forceobj"):
            from jitney.core.object_mode import Interpreted

            if options.get("nopython"):
                raise ValueError("nopython=True and forceobj=True contradict each other")
            dispatcher: Any = Interpreted(function, options)
        else:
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


if TYPE_CHECKING:

    @overload
    def njit(signature_or_function: Callable[P, R], **options: Any) -> Dispatcher[P, R]: ...
    @overload
    def njit(signature_or_function: _Signatures = None, **options: Any) -> _Decorator: ...


def njit(signature_or_function: Any = None, **options: Any) -> Any:
    """The same as `jit`."""
    return jit(signature_or_function, **options)


def jit_module(**options: Any) -> None:
    """Apply `jit` to each function that the calling module has defined so far."""
    namespace = sys._getframe(1).f_globals
    for name, value in list(namespace.items()):
        if isinstance(value, FunctionType) and value.__module__ == namespace["__name__"]:
            namespace[name] = jit(value, **options)
