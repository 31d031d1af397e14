"""From the compiler's types, and from values, to the public types."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jitney import _core
from jitney.core.errors import TypingError, UnsupportedDtypeError
from jitney.core.types import classes, compound, containers, foreign, records, written_out
from jitney.core.types.arrays import Array, Bytes, MemoryView, PyArray
from jitney.core.types.base import Opaque, Signature, Type
from jitney.core.types.extension import MemInfoPointer
from jitney.core.types.random import NumPyRandomBitGeneratorType, NumPyRandomGeneratorType
from jitney.core.types.scalars import Boolean, BooleanLiteral, Complex, Float, Integer, IntegerLiteral
from jitney.core.types.times import NPDatetime, NPTimedelta

_NUMBER_CLASSES: dict[str, type[Type]] = {"b": Boolean, "i": Integer, "u": Integer, "f": Float, "c": Complex}


def _container(native: Any) -> Type:
    parts = [containers.Undefined() if part.class_name == "never" else from_native(part) for part in native.items]
    return containers.wrap(native, parts)


def _constant(native: Any) -> Type:
    if isinstance(native.object, np.dtype) and native.object.kind == "O":
        return compound.DTypeSpec(classes.PyObject())
    return (compound.Dispatcher if isinstance(native.object, _core.Dispatcher) else Opaque)(native)


#: By the name that the type's methods have in the compiler's library.
WRAPPERS: dict[str, Callable[[Any], Type]] = {
    "number": lambda native: _NUMBER_CLASSES[str(native)[0]](str(native)),
    "datetime64": NPDatetime.from_native,
    "timedelta64": NPTimedelta.from_native,
    "NoneType": lambda native: compound.NoneType(),
    "never": lambda native: compound.NoneType(),
    "ndarray": lambda native: Array(from_native(native.items[0]), native.rank, native.layout, not native.is_writable),
    "memoryview": lambda native: MemoryView.around(from_native(native.items[0])),
    "array.array": lambda native: PyArray.around(from_native(native.items[0])),
    "tuple": lambda native: compound.BaseTuple.from_types(map(from_native, native.items), native.object),
    "optional": lambda native: compound.Optional(from_native(native.items[0])),
    "dtype": lambda native: compound.DTypeSpec(from_native(native.items[0])),
    "str": lambda native: compound.StringLiteral(native.text) if str(native) == "str" else compound.UnicodeType(),
    "bytes": lambda native: Bytes(Integer("uint8")),
    "literal": lambda native: _literal(native.object),
    **dict.fromkeys(("list", "dict", "set", "frozenset"), _container),
    "written list": lambda native: written_out.list_type(*map(from_native, native.items)),
    "written dict": lambda native: written_out.dict_type(*map(from_native, native.items)),
    "written integer": lambda native: written_out.integer_type(from_native(native.items[0]), native.parameter),
    "instance": classes.instance_type,
    "function pointer": lambda native: classes.FunctionType(
        from_native(native.items[0])(*map(from_native, native.items[1:]))
    ),
    "extension": lambda native: native.object,
    "meminfo": lambda native: MemInfoPointer(Integer("uint8")),
    "generator": classes.Generator,
    "pyobject": lambda native: classes.PyObject(),
    "record": lambda native: records.Record.from_dtype(native.object),
    "fixed string": lambda native: (records.UnicodeCharSeq if native.text == "U" else records.CharSeq)(
        native.parameter
    ),
    "pointer": lambda native: foreign.CPointer(from_native(native.items[0])) if native.items else foreign.RawPointer(),
    "C function": lambda native: foreign.ExternalFunctionPointer(
        Signature(from_native(native.items[0]), map(from_native, native.items[1:]))
    ),
    "range": compound.RangeType,
    "slice": compound.SliceType,
    "Generator": lambda native: NumPyRandomGeneratorType(),
    "BitGenerator": lambda native: NumPyRandomBitGeneratorType(),
    "enum": lambda native: (compound.IntEnumMember if issubclass(native.object, int) else compound.EnumMember)(native),
    "constant": _constant,
}


def from_native(native: Any) -> Type:
    return WRAPPERS.get(native.class_name, Opaque)(native)


def _literal(value: Any) -> Type:
    if isinstance(value, tuple):
        return compound.BaseTuple.from_types(map(_literal, value), type(value))
    if isinstance(value, str):
        return compound.StringLiteral(value)
    if isinstance(value, bool | np.bool_):
        return BooleanLiteral(bool(value))
    return IntegerLiteral(int(value)) if isinstance(value, int | np.integer) else typeof(value)


def maybe_literal(value: Any) -> Type | None:
    return _literal(value) if isinstance(value, int | str | np.integer | np.bool_) else None


def literal(value: Any) -> Type:
    """The type that has only this int, bool or str as its value."""
    if (found := maybe_literal(value)) is None:
        raise TypingError(f"a literal type is for an int, a bool or a str, not for {type(value).__name__!r}")
    return found


def typeof(value: object) -> Type:
    """The type that this value has as an argument. Raises ValueError if compiled code cannot take it."""
    return from_native(_core.type_of(value))


def from_dtype(dtype: Any) -> Type:
    """The type of the items that a NumPy dtype describes."""
    sample = np.empty(0, dtype)
    try:
        item = from_native(_core.type_of(sample).items[0])
    except ValueError:
        raise UnsupportedDtypeError(f"compiled code has no type for the dtype {sample.dtype}") from None
    return records.NestedArray(item, sample.shape[1:]) if sample.ndim > 1 else item


def subscript(item: Any, index: Any) -> Any:
    """For the compiler, which does not tell a type from a dtype: `float64[:]`, or the dtype of a field."""
    is_axes = all(isinstance(each, slice) for each in (index if isinstance(index, tuple) else (index,)))
    return (from_dtype(item) if is_axes and not isinstance(item, Type) else item)[index]
