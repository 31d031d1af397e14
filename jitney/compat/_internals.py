"""Numba's private helpers that libraries call, in terms of what Jitney has."""

import warnings
from types import SimpleNamespace
from typing import Any

import numpy as np

from jitney import extending
from jitney.core import cgutils, errors, foreign, lowering, types
from jitney.lib._tuples import tabulate

cpu_target = SimpleNamespace(typing_context=lowering.typing_context)


class Rewrite:
    pass


def register_rewrite(kind: str) -> Any:
    def register(rewrite: type) -> type:
        message = f"the rewrite {rewrite.__name__} will not run, as Jitney does not have Numba's IR"
        warnings.warn(message, errors.NumbaWarning, stacklevel=2)
        return rewrite

    return register


_warned: dict[str, dict[Any, Any]] = {}


def warn_about_isinstance(filename: str, line: int) -> None:
    """For the compiler."""
    message = (
        "isinstance() is False here, as in CPython, but True in Numba, which does not tell Python's numbers from "
        "NumPy's; set JITNEY_NUMBA_SCALARS=1 for Numba's answer"
    )
    warnings.warn_explicit(message, errors.NumbaWarning, filename, line, registry=_warned.setdefault(filename, {}))


def get_ufuncs() -> list[np.ufunc]:
    return list(dict.fromkeys(each for each in vars(np).values() if isinstance(each, np.ufunc) and not each.signature))


def get_ufunc_info(ufunc: np.ufunc) -> list[str]:
    """The loops, such as "dd->d". Compiled code has all but those for objects and long doubles."""
    return [loop for loop in ufunc.types if not set(loop) & set("OgG")]


def parse_dtype(dtype: types.Type) -> types.Type | None:
    if isinstance(dtype, types.StringLiteral):
        return types.from_dtype(dtype.literal_value)
    return dtype.dtype if isinstance(dtype, types.DTypeSpec) else None


def make_function_type(cfnptr: Any) -> types.Type:
    if cfnptr.argtypes is None:
        raise TypeError(f"the argtypes of {cfnptr!r} are not set")
    signature = types.Signature(foreign.from_ctypes(cfnptr.restype), map(foreign.from_ctypes, cfnptr.argtypes))
    made = types.ExternalFunctionPointer(signature)
    vars(made)["get_pointer"] = foreign.address_of
    return made


def _empty_nd_impl(context: Any, builder: Any, arrtype: Any, shapes: Any) -> Any:
    dtype, is_fortran = arrtype.dtype, arrtype.layout == "F"

    def allocate(shape: Any) -> Any:
        return np.empty(shape[::-1], dtype).T if is_fortran else np.empty(shape, dtype)

    shape = cgutils.pack_array(builder, shapes, cgutils.intp_t)
    made = context.compile_internal(builder, allocate, arrtype(types.UniTuple(types.intp, len(shapes))), [shape])
    return context.make_helper(builder, arrtype, made)


def load_item(context: Any, builder: Any, arrayty: Any, ptr: Any) -> Any:
    return context.unpack_value(builder, arrayty.dtype, ptr)


def store_item(context: Any, builder: Any, arrayty: Any, val: Any, ptr: Any) -> None:
    context.pack_value(builder, arrayty.dtype, val, ptr)


def _get_inner_prod(dta: types.Type, dtb: types.Type) -> Any:
    return extending.register_jitable(lambda a, b: np.dot(a, b))


@extending.intrinsic
def _as_type_of(_: Any, value: Any, model: Any) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        context.nrt.incref(builder, model, args[0])
        return args[0]

    return model(model, model), codegen


@extending.register_jitable
def tuple_setitem(tup: Any, idx: int, val: Any) -> Any:
    """A copy of a tuple whose items have one type, with one of them replaced."""
    item = _as_type_of(val, tup[idx])
    position = idx + len(tup) if idx < 0 else idx
    return tabulate(len(tup), lambda k: item if k == position else tup[k])


def _count_zeros(operation: str) -> Any:
    def count_zeros(_: Any, word: Any) -> Any:
        def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return getattr(builder, operation)(args[0], cgutils.false_bit)

        return (word(word), codegen) if isinstance(word, types.Integer) else None

    return extending.intrinsic(count_zeros)


leading_zeros, trailing_zeros = _count_zeros("ctlz"), _count_zeros("cttz")
