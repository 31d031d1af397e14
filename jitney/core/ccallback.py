"""`cfunc`, and the other public ways to and from C."""

from __future__ import annotations

import ctypes
import functools
import importlib
import math
from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any, NoReturn

import numpy as np

from jitney import _core
from jitney.core import config, foreign, types
from jitney.core.dispatcher import Dispatcher
from jitney.core.signatures import as_signature
from jitney.core.types.foreign import obstacle_to_c

#: Under `DISABLE_JIT`, what keeps the addresses valid.
_callbacks: list[Any] = []


class CFunc:
    """A compiled function that C code can call. Calling it from Python runs the undecorated function."""

    def __init__(self, function: FunctionType, signature: Any, options: Mapping[str, Any]) -> None:
        functools.update_wrapper(self, function)
        self.py_func = function
        self._recipe = "cfunc", (signature,), dict(options), function
        declared = as_signature(signature)
        if config.DISABLE_JIT:
            self._type = types.ExternalFunctionPointer(
                types.Signature(declared.return_type or types.void, declared.args)
            )
            return
        dispatcher = Dispatcher(function, options)
        dispatcher._declared = [declared.native]
        dispatcher._freeze()
        self._entry = _core.foreign.CEntry(dispatcher, declared.native[1])
        result = declared.return_type or types.from_native(self._entry.result)
        self._type = types.ExternalFunctionPointer(types.Signature(result, declared.args))

    def __repr__(self) -> str:
        return f"<C callback {self.py_func.__qualname__}>"

    def __reduce__(self) -> Any:
        from jitney.core.pickling import reduce_remade

        return reduce_remade(self, self)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.py_func(*args, **kwargs)

    @functools.cached_property
    def address(self) -> int:
        """It stays valid until the process ends."""
        if config.DISABLE_JIT:
            _callbacks.append(self._prototype()(self.py_func))
            return ctypes.cast(_callbacks[-1], ctypes.c_void_p).value or 0
        return int(self._entry.address())

    # Programs that were written for Numba read these.
    _wrapper_address = property(lambda self: self.address)
    _pyfunc = property(lambda self: self.py_func)
    _sig = property(lambda self: self._type.sig)

    def _prototype(self) -> Any:
        signature = self._type.sig
        return ctypes.CFUNCTYPE(*map(foreign.to_ctypes, (signature.return_type, *signature.args)))

    @functools.cached_property
    def ctypes(self) -> Any:
        return self._prototype()(self.address)

    @functools.cached_property
    def cffi(self) -> Any:
        signature = self._type.sig
        name = f"{foreign.to_cffi(signature.return_type)}(*)({', '.join(map(foreign.to_cffi, signature.args))})"
        return importlib.import_module("cffi").FFI().cast(name, self.address)

    def inspect_llvm(self) -> str:
        return str(self._entry.llvm())


class CompiledCallback(Dispatcher):
    """A `cfunc` with types that C does not have, such as arrays. Compiled code can call it, but it has no address."""

    _pyfunc = property(lambda self: self.py_func)
    _sig = property(lambda self: self.nopython_signatures[0])

    @property
    def address(self) -> NoReturn:
        raise TypeError(f"{self.__name__}() has no address: {obstacle_to_c(self._sig)}")

    ctypes = cffi = address


def cfunc(sig: Any, **options: Any) -> Callable[[Any], CFunc]:
    """Compile a function with C's calling convention, for one signature of real numbers and pointers.

    With other types, only compiled code and Python can call it.

    An exception in it is reported through `sys.unraisablehook`, and it then returns zero. The options are `jit`'s.
    """

    def decorate(function: Any) -> Any:
        if not isinstance(function, FunctionType):
            raise TypeError(f"only a Python function can be compiled, not {type(function).__name__!r}")
        declared = as_signature(sig)
        if len(declared.args) != function.__code__.co_argcount or function.__code__.co_flags & 0xC:
            raise TypeError(f"{function.__name__}() must have one named parameter for each type of its signature")
        if not obstacle_to_c(declared):
            return CFunc(function, sig, options)
        if config.DISABLE_JIT:
            return function
        callback = CompiledCallback(function, options)
        callback.declare([declared])
        return callback

    return decorate


def _view(pointer: Any, shape: Any, dtype: Any, order: Any) -> Any:
    if isinstance(pointer, ctypes._Pointer):
        own = np.dtype(pointer._type_)
        if dtype is not None and np.dtype(dtype) != own:
            raise TypeError(f"cannot view {own}* as an array of {np.dtype(dtype)}")
        dtype = own
    elif not isinstance(pointer, int | ctypes.c_void_p):
        raise TypeError(f"expected a ctypes pointer or an address, not {type(pointer).__name__!r}")
    elif dtype is None:
        raise TypeError("an array needs a dtype to view void*")
    size = math.prod(np.broadcast_shapes(shape)) * np.dtype(dtype).itemsize
    if not pointer and size:
        raise ValueError("NULL pointer access")
    memory: Any = (ctypes.c_char * size).from_address(foreign.address_of(pointer))
    memory.source = pointer
    return np.ndarray(shape, dtype, memory, order=order)


def carray(ptr: Any, shape: Any, dtype: Any = None) -> Any:
    """An array in C order over the memory at a pointer. `void*` needs a `dtype`."""
    return _view(ptr, shape, dtype, "C")


def farray(ptr: Any, shape: Any, dtype: Any = None) -> Any:
    """As `carray`, in Fortran order."""
    return _view(ptr, shape, dtype, "F")


def get_cython_function_address(module_name: str, function_name: str) -> int:
    """The address of a function that a Cython module exports to other Cython modules."""
    capsule = getattr(importlib.import_module(module_name), "__pyx_capi__", {}).get(function_name)
    if capsule is None:
        raise ValueError(f"{module_name} exports no C function {function_name!r}")
    name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    return int(pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, name(capsule)))
