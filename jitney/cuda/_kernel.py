"""`cuda.jit`, and what it returns. Launching that is C++; this is what can be asked of it."""

from __future__ import annotations

import functools
import re
from types import FunctionType

from jitney import _core
from jitney.core.dispatcher import Dispatcher
from jitney.cuda._devices import get_current_device, is_available
from jitney.cuda._driver import native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

#: The oldest that CUDA 13 assembles for.
DEFAULT_CAPABILITY = (7, 5)
_OPTIONS = {"boundscheck", "cache", "error_model", "fastmath", "locals"}
#: Every function is inlined and optimised, and every error is reported.
_WITHOUT_EFFECT = {"debug", "forceinline", "inline", "lineinfo", "opt"}
_STARRED = 0x04


def _capability(cc: tuple[int, int] | None) -> int:
    major, minor = cc or (get_current_device().compute_capability if is_available() else DEFAULT_CAPABILITY)
    return 10 * major + minor


def _limits(max_registers: int | None, launch_bounds: Any) -> tuple[int, ...]:
    bounds = launch_bounds if isinstance(launch_bounds, tuple) else (launch_bounds,)
    limits = tuple(each or 0 for each in (max_registers, *bounds, None)[:3])
    if len(bounds) not in (1, 2) or not all(isinstance(each, int) and 0 <= each < 2**16 for each in limits):
        raise ValueError("max_registers is a count, and launch_bounds one or two: threads, and blocks on a processor")
    return limits


class Kernel(native.Launcher):
    """A function for the GPU that compiles itself for the types of its arguments."""

    def __init__(
        self,
        py_func: FunctionType,
        device: bool = False,
        max_registers: int | None = None,
        launch_bounds: Any = None,
        **options: Any,
    ) -> None:
        if unknown := set(options) - _OPTIONS - _WITHOUT_EFFECT:
            known = ", ".join(sorted({*_OPTIONS, "device", "launch_bounds", "max_registers"}))
            raise TypeError(f"unknown cuda.jit options {sorted(unknown)}; the options are {known}")
        code = py_func.__code__
        self._arity = -1 if code.co_flags & _STARRED or code.co_kwonlyargcount else code.co_argcount
        super().__init__(self._arity)
        functools.update_wrapper(self, py_func, updated=())
        self.py_func, self.is_device = py_func, bool(device)
        self.targetoptions = {
            "device": device,
            "max_registers": max_registers,
            "launch_bounds": launch_bounds,
            **options,
        }
        self._limits = _limits(max_registers, launch_bounds)
        name = re.sub(r"\W", "_", py_func.__name__, flags=re.ASCII)
        self._symbol = name if device else f"jitney_{name}"
        self._dispatcher = Dispatcher(py_func, {name: options[name] for name in _OPTIONS & set(options)})

    @property
    def _in_kernels(self) -> Dispatcher:
        """What the compiler reads."""
        return self._dispatcher

    def declare(self, signatures: list[Any]) -> None:
        """Convert arguments to the signature that fits best, and accept no others."""
        from jitney.core.signatures import as_signature

        self._dispatcher._declared = [as_signature(signature).native for signature in signatures]

    def __repr__(self) -> str:
        return f"<CUDA {'device function' if self.is_device else 'kernel'} {self.py_func.__qualname__}>"

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self.is_device:
            raise TypeError(f"{self.py_func.__name__}() is a device function, so only a kernel can call it")
        raise ValueError(f"a kernel needs the shape of its launch: {self.py_func.__name__}[blocks, threads](...)")

    def __reduce__(self) -> Any:
        from jitney.core.pickling import is_importable

        return self.__qualname__ if is_importable(self) else (_rebuild, (self._dispatcher, self.targetoptions))

    def compile(self, sig: Any) -> Kernel:
        """Find the errors that it has for a signature. That needs no GPU."""
        self._compiled_for(sig)
        return self

    def specialize(self, *args: Any) -> Kernel:
        """The kernel itself: it finds the code for its arguments as fast as a specialised one would."""
        return self

    @property
    def signatures(self) -> list[tuple[Any, ...]]:
        return list(self._by_signature())

    def _by_signature(self) -> dict[tuple[Any, ...], Any]:
        from jitney.core.types import from_native

        return {tuple(map(from_native, each.parameters)): each for each in self._compiled()}

    def _compiled_for(self, signature: Any) -> Any:
        from jitney.core.signatures import as_signature

        wanted = as_signature(signature)
        # A Python int and an int64 look alike in a signature, so prefer what was really compiled.
        return self._by_signature().get(wanted.args) or self._compile(wanted.native[1])

    def _inspect(self, show: Callable[[Any], Any], signature: Any) -> Any:
        if signature is None:
            return {args: show(compiled) for args, compiled in self._by_signature().items()}
        return show(self._compiled_for(signature))

    def inspect_asm(self, signature: Any = None) -> Any:
        """The PTX for one signature, or a dict of it for all."""
        return self._inspect(lambda compiled: compiled.ptx(_capability(None)), signature)

    def inspect_llvm(self, signature: Any = None) -> Any:
        """LLVM's optimised IR for one signature, or a dict of it for all."""
        return self._inspect(lambda compiled: compiled.llvm(_capability(None)), signature)

    def _resource(self, name: str, signature: Any) -> Any:
        return self._inspect(lambda compiled: compiled.resources()[name], signature)

    def get_regs_per_thread(self, signature: Any = None) -> Any:
        return self._resource("registers", signature)

    def get_shared_mem_per_block(self, signature: Any = None) -> Any:
        return self._resource("shared", signature)

    def get_local_mem_per_thread(self, signature: Any = None) -> Any:
        return self._resource("local", signature)

    def get_const_mem_size(self, signature: Any = None) -> Any:
        return self._resource("constant", signature)

    def get_max_threads_per_block(self, signature: Any = None) -> Any:
        return self._resource("threads", signature)


def _rebuild(dispatcher: Dispatcher, options: dict[str, Any]) -> Kernel:
    kernel = Kernel(dispatcher.py_func, **options)
    kernel._dispatcher = dispatcher
    return kernel


def plain_function(function: Any) -> FunctionType:
    plain = function.py_func if isinstance(function, Kernel | _core.Dispatcher) else function
    if not isinstance(plain, FunctionType):
        raise TypeError(f"only a Python function can be compiled, not {type(function).__name__!r}")
    return plain


def jit(func_or_sig: Any = None, device: bool = False, **options: Any) -> Any:
    """Make a kernel of a function, or with `device=True`, a function for kernels to call.

    It is compiled at its first launch with each combination of argument types. With a signature or a list of them,
    arguments are converted to the one that fits best. Options: `fastmath`, `boundscheck`, `error_model`, `locals` and
    `cache`, as for `jitney.jit`; `max_registers` and `launch_bounds`.
    """

    def decorate(function: Any, signatures: Any = func_or_sig) -> Kernel:
        kernel = Kernel(plain_function(function), device, **options)
        if signatures is not None:
            kernel.declare(signatures if isinstance(signatures, list) else [signatures])
        return kernel

    is_signature = isinstance(func_or_sig, str | tuple | list) or hasattr(func_or_sig, "return_type")
    return decorate if func_or_sig is None or is_signature else decorate(func_or_sig, None)


def compile_ptx(
    pyfunc: Any,
    sig: Any,
    *,
    device: bool = False,
    cc: tuple[int, int] | None = None,
    abi: str = "c",
    abi_info: dict[str, str] | None = None,
    **options: Any,
) -> tuple[str, Any]:
    """The PTX of a kernel or of a device function with C's convention, and the type of its result. It needs no GPU."""
    from jitney.core.types import from_native

    if device and abi != "c":
        raise ValueError(f"a device function has C's convention, so abi must be 'c', not {abi!r}")
    inherited = pyfunc.targetoptions if isinstance(pyfunc, Kernel) else {}
    kernel = jit(sig, **{**inherited, **options, "device": device})(pyfunc)
    kernel._symbol = (abi_info or {}).get("abi_name", kernel._symbol)
    if not re.fullmatch(r"[A-Za-z]\w*|_\w+", kernel._symbol, re.ASCII):
        raise ValueError(
            f"PTX does not allow the name {kernel._symbol!r}; give another as abi_info={{'abi_name': ...}}"
        )
    compiled = kernel._compiled_for(sig)
    return compiled.ptx(_capability(cc or DEFAULT_CAPABILITY)), from_native(compiled.result)


def compile_ptx_for_current_device(pyfunc: Any, sig: Any, **options: Any) -> tuple[str, Any]:
    return compile_ptx(pyfunc, sig, cc=get_current_device().compute_capability, **options)
