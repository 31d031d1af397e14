"""Modules of LLVM IR, parsed from text or bitcode."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from jitney._core import llvm_binding as native

from .context import ContextRef, get_global_context
from .ffi import ObjectRef, observed
from .typeref import TypeRef
from .value import ValueRef

__all__ = ["ModuleRef", "parse_assembly", "parse_bitcode"]


def _found(handle: Any, name: str) -> Any:
    if handle is None:
        raise NameError(name)
    return handle


class ModuleRef(ObjectRef):
    """A parsed module. Closing it closes its values too."""

    #: Whether an execution engine has the module, and so may yet compile it.
    _in_engine = False

    @observed()
    def __str__(self) -> str:
        return self._resource.text()

    @observed()
    def as_bitcode(self) -> bytes:
        return self._resource.bitcode()

    @observed()
    def clone(self) -> ModuleRef:
        return ModuleRef(self._resource.clone())

    @observed()
    def verify(self) -> None:
        """Raise RuntimeError if the module is malformed."""
        self._resource.verify()

    @observed()
    def link_in(self, other: ModuleRef, preserve: bool = False) -> None:
        """Move the contents of `other` into this module and close it; with `preserve`, copy them."""
        destination, source = self._resource, other._resource
        if preserve or other._in_engine:
            source = source.clone()
        try:
            destination.link_in(source)
        finally:
            if not preserve and other is not self:
                other.close()

    def get_function(self, name: str) -> ValueRef:
        """Raises NameError if there is none."""
        return _found(native.find_function(self, name), name)

    def get_global_variable(self, name: str) -> ValueRef:
        """Raises NameError if there is none."""
        return _found(native.find_global_variable(self, name), name)

    def get_struct_type(self, name: str) -> TypeRef:
        """Raises NameError if the module's context has none."""
        return _found(self._resource.find_struct_type(name), name)

    @property
    def functions(self) -> Iterator[ValueRef]:
        return native.functions(self)

    @property
    def global_variables(self) -> Iterator[ValueRef]:
        return native.global_variables(self)

    @property
    def struct_types(self) -> Iterator[TypeRef]:
        """The named structs that the module uses."""
        return iter(self._resource.struct_types())

    @property
    def source_file(self) -> str:
        return self._resource.source_file

    @property
    def name(self) -> str:
        return self._resource.name

    @name.setter
    def name(self, name: str) -> None:
        self._resource.name = name

    @property
    def triple(self) -> str:
        return self._resource.triple

    @triple.setter
    def triple(self, triple: str) -> None:
        self._resource.triple = triple

    @property
    def data_layout(self) -> str:
        return self._resource.data_layout

    @data_layout.setter
    def data_layout(self, layout: object) -> None:
        self._resource.data_layout = str(layout)


def _native_context(context: ContextRef | None) -> Any:
    return (get_global_context() if context is None else context)._resource


@observed()
def parse_assembly(llvmir: str, context: ContextRef | None = None) -> ModuleRef:
    """Parse LLVM IR. Raises RuntimeError with the place of the first mistake."""
    if not isinstance(llvmir, str):
        raise TypeError(f"expected the IR as a str, got {type(llvmir).__name__}")
    return ModuleRef(native.Module.parse_assembly(_native_context(context), llvmir))


@observed()
def parse_bitcode(bitcode: bytes, context: ContextRef | None = None) -> ModuleRef:
    """Parse what `ModuleRef.as_bitcode` gave. Raises RuntimeError if it is not bitcode."""
    return ModuleRef(native.Module.parse_bitcode(_native_context(context), bytes(memoryview(bitcode))))
