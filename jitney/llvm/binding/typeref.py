"""Handles to types."""

from __future__ import annotations

import enum
from typing import Any

from jitney._core import llvm_binding as native
from jitney.llvm.ir import types as ir_types

__all__ = ["TypeKind", "TypeRef"]


class TypeKind(enum.IntEnum):
    void = 0
    half = 1
    float = 2
    double = 3
    x86_fp80 = 4
    fp128 = 5
    ppc_fp128 = 6
    label = 7
    integer = 8
    function = 9
    struct = 10
    array = 11
    pointer = 12
    vector = 13
    metadata = 14
    x86_mmx = 15
    token = 16
    scalable_vector = 17
    bfloat = 18
    x86_amx = 19
    target_ext = 20


_TYPE_KINDS = tuple(TypeKind)

_TypeKindToIRType = {
    TypeKind.void: ir_types.VoidType,
    TypeKind.half: ir_types.HalfType,
    TypeKind.float: ir_types.FloatType,
    TypeKind.double: ir_types.DoubleType,
    TypeKind.integer: ir_types.IntType,
    TypeKind.function: ir_types.FunctionType,
    TypeKind.pointer: ir_types.PointerType,
    TypeKind.array: ir_types.ArrayType,
    TypeKind.vector: ir_types.VectorType,
    TypeKind.struct: ir_types.LiteralStructType,
}


class TypeRef(native.TypeRef):
    """A type, which keeps its context alive. Asking the wrong kind of type raises ValueError."""

    @property
    def type_kind(self) -> TypeKind:
        return _TYPE_KINDS[self._kind]

    @property
    def is_struct(self) -> bool:
        return self._kind == TypeKind.struct

    @property
    def is_pointer(self) -> bool:
        return self._kind == TypeKind.pointer

    @property
    def is_array(self) -> bool:
        return self._kind == TypeKind.array

    @property
    def is_vector(self) -> bool:
        return self._kind in (TypeKind.vector, TypeKind.scalable_vector)

    @property
    def is_function(self) -> bool:
        return self._kind == TypeKind.function

    def get_function_return(self) -> TypeRef:
        return self._signature()[0]

    def get_function_parameters(self) -> tuple[TypeRef, ...]:
        return self._signature()[1:]

    def _signature(self) -> tuple[TypeRef, ...]:
        if not self.is_function:
            raise ValueError(f"Type {self} is not a function")
        return tuple(self.elements)

    def as_ir(self, ir_ctx: Any) -> Any:
        """The same type in `jitney.llvm.ir`. Raises TypeError if it has no such type."""
        ir_class = _TypeKindToIRType.get(self.type_kind)
        if ir_class is None:
            raise TypeError(f"jitney.llvm.ir has no type for {self}")
        return ir_class.from_llvm(self, ir_ctx)


native.set_type_class(TypeRef)
