"""C's pointers and functions."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

from jitney._core import foreign
from jitney.core.types.base import Signature, Type
from jitney.core.types.compound import NoneType
from jitney.core.types.scalars import Boolean, Float, Integer

_POINTEES = ("number", "datetime64", "timedelta64", "pointer", "record")


class RawPointer(Type):
    """`void*`."""

    def __init__(self, name: str = "void*") -> None:
        super().__init__(name)

    @property
    def native(self) -> Any:
        return foreign.pointer_type([])


class CPointer(Type):
    def __init__(self, dtype: Type) -> None:
        if not isinstance(dtype, Type) or dtype.native.class_name not in _POINTEES:
            raise TypeError(f"a CPointer points to a number, a record or a pointer, not to {dtype!r}")
        super().__init__(f"{dtype}*")
        self.dtype = dtype

    @property
    def native(self) -> Any:
        return foreign.pointer_type([self.dtype.native])


def _passes_by_value(given: Type | None) -> bool:
    return isinstance(given, Boolean | Integer | Float | RawPointer | CPointer) and given.name != "float16"


def obstacle_to_c(sig: Signature) -> str:
    """Why C has no such function; empty if it has."""
    result = sig.return_type
    for each in sig.args if result is None or isinstance(result, NoneType) else (result, *sig.args):
        if not _passes_by_value(each):
            return f"a C function takes and returns real numbers and pointers, not {each}"
    return ""


class ExternalFunctionPointer(Type):
    """A function with C's calling convention."""

    def __init__(self, sig: Signature) -> None:
        if sig.return_type is None:
            raise TypeError("the signature of a C function needs a result")
        if obstacle := obstacle_to_c(sig):
            raise TypeError(obstacle)
        super().__init__(f"{sig.return_type} (*)({', '.join(map(str, sig.args))})")
        self.sig = sig

    @property
    def native(self) -> Any:
        result, parameters = self.sig.native
        return foreign.function_type([result, *parameters])


class WrapperAddressProtocol(ABC):
    """Derive from this to pass a C function that you know by its address."""

    @abstractmethod
    def __wrapper_address__(self) -> int:
        """The address, which must stay valid as long as this object lives."""

    @abstractmethod
    def signature(self) -> Signature:
        """Such as `float64(float64)`."""
