"""Handles to globals, functions, arguments, blocks, instructions and operands."""

from __future__ import annotations

import enum
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from jitney._core import llvm_binding as native

if TYPE_CHECKING:
    from .module import ModuleRef

__all__ = ["Linkage", "StorageClass", "ValueKind", "ValueRef", "Visibility"]


class Linkage(enum.IntEnum):
    external = 0
    available_externally = 1
    linkonce_any = 2
    linkonce_odr = 3
    linkonce_odr_autohide = 4
    weak_any = 5
    weak_odr = 6
    appending = 7
    internal = 8
    private = 9
    dllimport = 10
    dllexport = 11
    external_weak = 12
    ghost = 13
    common = 14
    linker_private = 15
    linker_private_weak = 16


class Visibility(enum.IntEnum):
    default = 0
    hidden = 1
    protected = 2


class StorageClass(enum.IntEnum):
    default = 0
    dllimport = 1
    dllexport = 2


class ValueKind(enum.IntEnum):
    argument = 0
    basic_block = 1
    memory_use = 2
    memory_def = 3
    memory_phi = 4
    function = 5
    global_alias = 6
    global_ifunc = 7
    global_variable = 8
    block_address = 9
    constant_expr = 10
    constant_array = 11
    constant_struct = 12
    constant_vector = 13
    undef_value = 14
    constant_aggregate_zero = 15
    constant_data_array = 16
    constant_data_vector = 17
    constant_int = 18
    constant_fp = 19
    constant_pointer_null = 20
    constant_token_none = 21
    metadata_as_value = 22
    inline_asm = 23
    instruction = 24
    poison_value = 25
    constant_target_none = 26
    constant_ptr_auth = 27


_VALUE_KINDS = tuple(ValueKind)


def _number(choices: type[enum.IntEnum], choice: int | str) -> int:
    return (choices[choice] if isinstance(choice, str) else choices(choice)).value


class ValueRef(native.ValueRef):
    """A value in a module, which it keeps alive. Asking the wrong kind of value raises ValueError.

    The members that a walk uses are inherited: `name`, `opcode`, `type`, the iterators, the parents and `is_...`.
    """

    @property
    def module(self) -> ModuleRef:
        return self._resource

    @property
    def value_kind(self) -> ValueKind:
        return _VALUE_KINDS[self._kind]

    @property
    def linkage(self) -> Linkage:
        return Linkage(self._linkage)

    @linkage.setter
    def linkage(self, linkage: int | str) -> None:
        native.set_linkage(self, _number(Linkage, linkage))

    @property
    def visibility(self) -> Visibility:
        return Visibility(self._visibility)

    @visibility.setter
    def visibility(self, visibility: int | str) -> None:
        native.set_visibility(self, _number(Visibility, visibility))

    @property
    def storage_class(self) -> StorageClass:
        return StorageClass(self._storage_class)

    @storage_class.setter
    def storage_class(self, storage_class: int | str) -> None:
        native.set_storage_class(self, _number(StorageClass, storage_class))

    @property
    def attributes(self) -> Iterator[bytes]:
        """The attributes of an argument or a global one by one; those of a function or a call as one item."""
        return iter([] if self.is_operand else native.attributes(self))

    def add_function_attribute(self, attr: str) -> None:
        native.add_function_attribute(self, attr)

    def get_constant_value(self, signed_int: bool = False, round_fp: bool = False) -> Any:
        """An int or a float, or the text of any other constant.

        Without `round_fp`, a number that a float cannot hold exactly raises ValueError.
        """
        return native.constant_value(self, bool(signed_int), bool(round_fp))


native.set_value_class(ValueRef)
