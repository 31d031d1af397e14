"""The types of ctypes and cffi as Jitney's, and back."""

import ctypes
import functools
import importlib
import operator
import sys
from types import BuiltinFunctionType
from typing import Any

import numpy as np

from jitney import _core
from jitney.core import types


def _number(dtype: Any) -> types.Type:
    dtype = np.dtype(dtype)
    if not dtype.isnative or dtype.char not in "?bBhHiIlLqQpPfdFD":
        raise TypeError(f"compiled code has no type for C's {dtype}")
    return types.from_dtype(dtype)


def from_ctypes(ctype: Any) -> types.Type:
    if ctype is None:
        return types.void
    if hasattr(ctype, "_dtype_"):
        return types.CPointer(_number(ctype._dtype_)) if ctype._dtype_ is not None else types.voidptr
    code = getattr(ctype, "_type_", None)
    if code == "P":
        return types.voidptr
    if isinstance(code, str) and code in "?bBhHiIlLqQfd":
        return _number(ctype)
    if isinstance(ctype, type) and issubclass(ctype, ctypes._Pointer):
        try:
            return types.CPointer(from_ctypes(code))
        except TypeError:
            return types.voidptr
    raise TypeError(f"compiled code has no type for {getattr(ctype, '__name__', ctype)}")


def to_ctypes(given: types.Type | None) -> Any:
    if isinstance(given, types.CPointer):
        return ctypes.POINTER(to_ctypes(given.dtype) or ctypes.c_byte)
    if isinstance(given, types.Boolean | types.Integer | types.Float) and given.name != "float16":
        return np.ctypeslib.as_ctypes_type(given.name)
    return ctypes.c_void_p if given == types.voidptr else None


@functools.cache
def _ffi() -> Any:
    return importlib.import_module("_cffi_backend").FFI()


def _from_cffi(ctype: Any) -> types.Type:
    if ctype.kind == "void":
        return types.void
    if ctype.kind in ("pointer", "array"):
        try:
            return types.CPointer(_from_cffi(ctype.item))
        except TypeError:
            return types.voidptr
    if ctype.cname in ("_Bool", "float", "double"):
        return _number({"_Bool": "?", "float": "f", "double": "d"}[ctype.cname])
    if ctype.kind == "enum" or (ctype.kind == "primitive" and not any(w in ctype.cname for w in ("float", "double"))):
        return _number(f"{'i' if int(_ffi().cast(ctype, -1)) < 0 else 'u'}{_ffi().sizeof(ctype)}")
    raise TypeError(f"compiled code has no type for C's {ctype.cname}")


def to_cffi(given: types.Type | None) -> str:
    """The name of the type in C."""
    if isinstance(given, types.CPointer):
        return to_cffi(given.dtype) + "*"
    if isinstance(given, types.Integer):
        return f"{given}_t"
    return {"bool": "_Bool", "float32": "float", "float64": "double", "void*": "void*"}.get(str(given), "void")


@functools.cache
def _ctypes_function(result: Any, parameters: tuple[Any, ...], needs_gil: bool) -> Any:
    plain = types.ExternalFunctionPointer(types.Signature(from_ctypes(result), map(from_ctypes, parameters))).native
    return _core.foreign.with_gil(plain) if needs_gil else plain


@functools.cache
def _gil_functions() -> set[int]:
    names = "PyEval_AcquireThread PyEval_ReleaseThread PyEval_RestoreThread PyEval_SaveThread PyThreadState_Swap"
    return {address_of(ctypes.pythonapi[name]) for name in f"{names} PyGILState_Ensure PyGILState_Release".split()}


@functools.cache
def _cffi_value(ctype: Any) -> Any:
    if ctype.kind in ("pointer", "array"):
        return _from_cffi(ctype).native
    if ctype.kind != "function" or ctype.ellipsis:
        raise TypeError(f"compiled code has no type for C's {ctype.cname}")
    return types.ExternalFunctionPointer(types.Signature(_from_cffi(ctype.result), map(_from_cffi, ctype.args))).native


def _as_cdata(value: Any) -> Any:
    """A function of a compiled cffi module is a builtin one, whose `__self__` is the library."""
    return _ffi().addressof(value.__self__, value.__name__) if isinstance(value, BuiltinFunctionType) else value


def _native_type(value: Any) -> Any:
    if isinstance(value, ctypes._CFuncPtr):  # type: ignore[attr-defined]
        if value.argtypes is None:
            raise TypeError("its argtypes are not set")
        if bool(value.errcheck):
            raise TypeError("it needs the interpreter, as it has an errcheck")
        if not value:
            raise TypeError("it is NULL")
        needs_gil = bool(value._flags_ & ctypes._FUNCFLAG_PYTHONAPI)  # type: ignore[attr-defined]
        if needs_gil and address_of(value) in _gil_functions():
            raise TypeError("it takes or releases the GIL, which compiled code does by the option nogil=True")
        return _ctypes_function(value.restype, tuple(value.argtypes), needs_gil)
    if isinstance(value, ctypes._Pointer | ctypes.c_void_p):
        return from_ctypes(type(value)).native
    if isinstance(getattr(value, "_type", None), types.ExternalFunctionPointer):
        return value._type.native
    if isinstance(value, types.WrapperAddressProtocol):
        return types.ExternalFunctionPointer(value.signature()).native
    if "_cffi_backend" in sys.modules:
        if isinstance(value, type(_ffi()) | importlib.import_module("cffi").FFI):
            return _core.foreign.ffi_type()
        if isinstance(cdata := _as_cdata(value), _ffi().CData):
            if _ffi().typeof(cdata).kind == "function" and not cdata:
                raise TypeError("it is NULL")
            return _cffi_value(_ffi().typeof(cdata))
    return None


# What follows is called by the compiler.


def native_type(value: Any) -> Any:
    """None for a value that is not C's, and the reason for one that cannot be used."""
    try:
        return _native_type(value)
    except TypeError as error:
        return f"{getattr(value, '__name__', None) or type(value).__name__} from C: {error}"


def address_of(value: Any) -> int:
    if isinstance(value, int):
        return value
    if isinstance(value, ctypes._CFuncPtr | ctypes._Pointer | ctypes.c_void_p):  # type: ignore[attr-defined]
        return ctypes.c_void_p.from_buffer(value).value or 0
    if type(value).__name__ == "CFunc":
        return int(value.address)
    if isinstance(value, types.WrapperAddressProtocol):
        if (address := operator.index(value.__wrapper_address__())) <= 0:
            raise ValueError(f"{type(value).__name__}.__wrapper_address__() gave {address}, which is no address")
        return address
    return int(_ffi().cast("uintptr_t", _as_cdata(value)))
