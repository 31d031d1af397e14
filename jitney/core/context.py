"""The `context` that the code generator of an extension gets. There is one for each snippet."""

from collections.abc import Callable, Sequence
from functools import partial
from hashlib import sha256
from types import SimpleNamespace
from typing import Any

import numpy as np

from jitney._core import extensions
from jitney.core import cgutils, lowering, nrt, types
from jitney.core.datamodel import default_manager, models
from jitney.core.datamodel.models import leaf_types
from jitney.core.dispatcher import Dispatcher
from jitney.core.errors import TypingError
from jitney.llvm import binding, ir

_SLOT_BYTES = 8
#: By content. Nothing counts the references to a constant array, so it is never freed.
_constant_arrays: dict[tuple[Any, ...], Any] = {}


class Context:
    enable_nrt = True
    data_model_manager = default_manager
    typing_context = lowering.typing_context
    #: What is appended to its `consts` lives as long as the process.
    environment = SimpleNamespace(consts=[])

    def __init__(self, table: Any) -> None:
        #: The Python objects that the code uses. It gets this list as `table`, so its text holds no address.
        self.objects: list[Any] = []
        self._table = table
        self.may_raise = False

    @property
    def nrt(self) -> nrt.Memory:
        return nrt.Memory(self)

    @property
    def call_conv(self) -> "Context":
        return self

    def object_address(self, builder: Any, value: Any) -> Any:
        self.objects.append(value)
        position = cgutils.intp_t(len(self.objects) - 1)
        return cgutils.call_by_name(builder, "snippet_object", cgutils.voidptr_t, [self._table, position])

    # The compiler passes values in slots, one for each leaf.

    def allocate_slots(self, builder: Any, *held: types.Type) -> Any:
        count = max(1, *(len(leaf_types(each)) for each in held))
        return builder.bitcast(cgutils.alloca_once(builder, ir.ArrayType(cgutils.intp_t, count)), cgutils.voidptr_t)

    def store_leaves(self, builder: Any, ty: types.Type, value: Any, slots: Any) -> list[Any]:
        """The references in the value pass to the slots. Gives those that the slots then own."""
        leaves = default_manager[ty].split(builder, value)
        for k, leaf in enumerate(leaves):
            stored = builder.zext(leaf, cgutils.int8_t) if leaf.type == cgutils.bool_t else leaf
            builder.store(stored, cgutils.pointer_add(builder, slots, k * _SLOT_BYTES, stored.type.as_pointer()))
        return [leaf for rep, leaf in zip(extensions.leaves(ty.native), leaves, strict=True) if rep == "ref"]

    def load_leaves(self, builder: Any, ty: types.Type, slots: Any) -> Any:
        def load(k: int, leaf: Any) -> Any:
            if leaf == cgutils.bool_t:
                return cgutils.as_bool_bit(builder, load(k, cgutils.int8_t))
            return builder.load(cgutils.pointer_add(builder, slots, k * _SLOT_BYTES, leaf.as_pointer()))

        return default_manager[ty].join(builder, (load(k, leaf) for k, leaf in enumerate(leaf_types(ty))))

    # Types

    def get_value_type(self, ty: types.Type) -> Any:
        return default_manager[ty].get_value_type()

    get_argument_type = get_value_type

    def get_data_type(self, ty: types.Type) -> Any:
        return default_manager[ty].get_data_type()

    def get_abi_sizeof(self, ty: Any) -> int:
        return int(ty.get_abi_size(binding.create_target_data("e-i64:64")))

    def get_function_pointer_type(self, typ: Any) -> Any:
        result = typ.sig.return_type
        returned = ir.VoidType() if result == types.void else self.get_value_type(result)
        return ir.FunctionType(returned, [self.get_value_type(each) for each in typ.sig.args]).as_pointer()

    # Constants

    def get_constant(self, ty: types.Type, val: Any) -> Any:
        if isinstance(ty, types.Complex):
            return self.get_value_type(ty)([self.get_constant(ty.underlying_float, x) for x in (val.real, val.imag)])
        if isinstance(ty, types.Float | types.Integer | types.Boolean) and ty != types.float16:
            return self.get_value_type(ty)(float(val) if isinstance(ty, types.Float) else int(val))
        if not leaf_types(ty):
            return self.get_constant_null(ty)
        raise TypingError(f"an extension cannot make a constant of type {ty}")

    def get_constant_generic(self, builder: Any, ty: types.Type, val: Any) -> Any:
        if make := lowering.constants.find([ty]):
            return make(self, builder, ty, val)
        if isinstance(ty, types.Array):
            return self.make_constant_array(builder, ty, val)
        if isinstance(ty, types.BaseTuple):
            items = [self.get_constant_generic(builder, *pair) for pair in zip(ty, val, strict=True)]
            return self.make_tuple(builder, ty, items)
        if isinstance(ty, types.Optional):
            if val is None:
                return self.make_optional_none(builder, ty.type)
            return self.make_optional_value(builder, ty.type, self.get_constant_generic(builder, ty.type, val))
        if isinstance(model := default_manager[ty], models.StringModel):
            return model.constant(builder, val)
        return self.get_constant(ty, val)

    def get_constant_null(self, ty: types.Type) -> Any:
        return self.get_value_type(ty)(None)

    def get_dummy_value(self) -> Any:
        return cgutils.voidptr_t(None)

    def insert_const_string(self, mod: Any, string: str) -> Any:
        text = cgutils.global_constant(mod, "text", cgutils.make_bytearray(string.encode() + b"\0"))
        return text.bitcast(cgutils.voidptr_t)

    def add_dynamic_addr(self, builder: Any, intaddr: int, info: str = "") -> Any:
        return builder.inttoptr(cgutils.intp_t(intaddr), cgutils.voidptr_t)

    def make_constant_array(self, builder: Any, typ: types.Array, ary: Any) -> Any:
        copy = np.array(ary, dtype=str(typ.dtype), order="F" if typ.layout == "F" else "C")
        copy = _constant_arrays.setdefault(
            (copy.dtype, copy.shape, copy.strides, sha256(copy.tobytes()).digest()), copy
        )
        array = self.make_array(typ)(self, builder)
        shape, strides = ([cgutils.intp_t(each) for each in extents] for extents in (copy.shape, copy.strides))
        cgutils.populate_array(
            array, self.add_dynamic_addr(builder, copy.ctypes.data), shape, strides, copy.itemsize, None
        )
        return array._getvalue()

    # Aggregates

    def make_array(self, typ: types.Type) -> Callable[..., Any]:
        return cgutils.create_struct_proxy(typ)

    def make_helper(self, builder: Any, typ: types.Type, value: Any = None, ref: Any = None) -> Any:
        return cgutils.create_struct_proxy(typ)(self, builder, value, ref)

    make_complex = make_helper

    def make_tuple(self, builder: Any, tuple_type: types.Type, values: Sequence[Any]) -> Any:
        return cgutils.pack(builder, self.get_value_type(tuple_type), values)

    def make_optional_none(self, builder: Any, valtype: types.Type) -> Any:
        return self.get_constant_null(types.Optional(valtype))

    def make_optional_value(self, builder: Any, valtype: types.Type, value: Any) -> Any:
        return cgutils.pack_struct(builder, [value, cgutils.true_bit])

    populate_array = staticmethod(cgutils.populate_array)

    def unpack_value(self, builder: Any, ty: types.Type, ptr: Any, align: int | None = None) -> Any:
        return default_manager[ty].load_from_data_pointer(builder, ptr, align)

    def pack_value(self, builder: Any, ty: types.Type, value: Any, ptr: Any, align: int | None = None) -> None:
        builder.store(default_manager[ty].as_data(builder, value), ptr, align=align)

    # Conversions and calls

    def cast(self, builder: Any, val: Any, fromty: types.Type, toty: types.Type) -> Any:
        """The result is borrowed, like `val`."""
        if isinstance(fromty, types.StringLiteral) and toty == types.unicode_type:
            return self.get_constant_generic(builder, toty, fromty.literal_value)
        fromty, toty = types.unliteral(fromty), types.unliteral(toty)
        if fromty == toty:
            return val
        if convert := lowering.casts.find([fromty, toty]):
            return convert(self, builder, fromty, toty, val)
        if _is_real(fromty) and _is_real(toty):
            return _cast_real(builder, val, fromty, toty, self.get_value_type(toty))
        converted = self.compile_internal(builder, lambda value: value, toty(fromty), [val])
        self.nrt.decref(builder, toty, converted)
        return converted

    def compile_internal(self, builder: Any, impl: Any, sig: types.Signature, args: Sequence[Any]) -> Any:
        """Call a Python function, compiled for the signature. Its errors leave the extension."""
        function = Dispatcher(impl, {})
        function._declared = [sig.native]
        callee = extensions.Callee(function, sig.native[1])
        parameters, result = types.Tuple(sig.args), types.from_native(callee.result)
        slots = self.allocate_slots(builder, parameters, result)
        if result == types.pyobject:
            raise TypingError("compile_internal cannot give a pyobject, as nothing would keep it alive")
        given = self.make_tuple(builder, parameters, args)
        self.nrt.incref(builder, parameters, given)
        lent = self.store_leaves(builder, parameters, given, slots)
        succeeded = cgutils.call_by_name(
            builder, "snippet_call", cgutils.int8_t, [self.object_address(builder, callee), slots]
        )
        for reference in lent:
            nrt.release(builder, reference)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, succeeded)):
            self._fail(builder)
        return self.load_leaves(builder, sig.return_type or result, slots)

    def get_function(self, fn: Any, sig: types.Signature) -> Callable[..., Any]:
        """Gives a function of a builder and the arguments."""
        return lambda builder, args: self.compile_internal(builder, lowering.caller_of(fn, len(args)), sig, args)

    def call_function_pointer(self, builder: Any, funcptr: Any, args: Sequence[Any], cconv: Any = None) -> Any:
        return builder.call(funcptr, args, cconv=cconv)

    def get_python_api(self, builder: Any) -> Any:
        from jitney.core.pythonapi import PythonAPI

        return PythonAPI(self, builder)

    # As `call_conv`

    def _fail(self, builder: Any) -> None:
        self.may_raise = True
        builder.ret(cgutils.false_bit)

    def _raise(self, builder: Any, make_exception: Any) -> None:
        cgutils.call_by_name(builder, "snippet_raise", ir.VoidType(), [make_exception])
        self._fail(builder)

    def return_user_exc(self, builder: Any, exc: Any, exc_args: Any = None, loc: Any = None) -> None:
        if not (isinstance(exc, type) and issubclass(exc, BaseException)):
            raise TypeError(f"{exc!r} is not a class of exceptions")
        self._raise(builder, self.object_address(builder, partial(exc, *(exc_args or ()))))

    def return_exc(self, builder: Any) -> None:
        """Pass on the error that a function of CPython has set."""
        self._raise(builder, cgutils.voidptr_t(None))


def _is_real(ty: types.Type) -> bool:
    return isinstance(ty, types.Boolean | types.Integer | types.Float) and ty != types.float16


def _cast_real(builder: Any, value: Any, source: Any, target: Any, llvm_type: Any) -> Any:
    is_signed = getattr(source, "signed", False)
    if isinstance(source, types.Float):
        if isinstance(target, types.Boolean):
            return builder.fcmp_unordered("!=", value, value.type(0))
        if isinstance(target, types.Float):
            return (builder.fpext if source < target else builder.fptrunc)(value, llvm_type)
        return (builder.fptosi if target.signed else builder.fptoui)(value, llvm_type)
    if isinstance(target, types.Boolean):
        return cgutils.as_bool_bit(builder, value)
    if isinstance(target, types.Float):
        return (builder.sitofp if is_signed else builder.uitofp)(value, llvm_type)
    if value.type.width > llvm_type.width:
        return builder.trunc(value, llvm_type)
    return (builder.sext if is_signed else builder.zext)(value, llvm_type)
