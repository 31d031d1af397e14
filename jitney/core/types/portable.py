"""The compiler's types in a form that pickles, and that keeps Python's numbers apart from NumPy's."""

import pickle
from typing import Any

from jitney import _core
from jitney.core.types import compound, containers
from jitney.core.types.base import Opaque, Type
from jitney.core.types.native import from_native

_EXAMPLES = {"range": range(0), "bytes": b"", "bytearray": bytearray(), "NoneType": None}


class TypeOf(Type):
    """The type that a value has."""

    def __init__(self, example: Any) -> None:
        super().__init__(f"typeof({example!r})")
        self.example = example

    @property
    def native(self) -> Any:
        return _core.type_of(self.example)


def example_of(native: Any) -> Any:
    """A value of a number's type, or of one that shows as an `Opaque`."""
    match native.class_name:
        case "number":
            zero = from_native(native).numpy_dtype.type()  # type: ignore[attr-defined]
            return zero.item() if native.is_python else zero
        case "slice":
            return slice(*map(example_of, native.items))
        case "enum":
            return next(iter(native.object))
        case "constant":
            return native.object
        case name if name in _EXAMPLES:
            return _EXAMPLES[name]
    raise pickle.PicklingError(f"the type {native} cannot be pickled")


def portable_type(native: Any) -> Type:
    """As `from_native`, but its `.native` is exactly this one."""
    match native.class_name:
        case "never":
            return containers.Undefined()
        case "tuple":
            return compound.BaseTuple.from_types(map(portable_type, native.items), native.object)
        case "optional":
            return compound.Optional(portable_type(native.items[0]))
        case "list" | "dict" | "set" | "frozenset":
            return containers.wrap(native, list(map(portable_type, native.items)))
        case "number" if native.is_python:
            return TypeOf(example_of(native))
    shown = from_native(native)
    return TypeOf(example_of(native)) if isinstance(shown, Opaque) else shown
