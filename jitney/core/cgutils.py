"""Helpers for the code generators of extensions."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial, reduce
from typing import Any, NamedTuple

from jitney.llvm import ir

bool_t, int8_t, int32_t, intp_t = map(ir.IntType, (1, 8, 32, 64))
voidptr_t = int8_t.as_pointer()
true_bit, false_bit = bool_t(1), bool_t(0)
true_byte, false_byte = int8_t(1), int8_t(0)


def get_null_value(ltype: Any) -> Any:
    return ltype(None)


def is_null(builder: Any, val: Any) -> Any:
    return builder.icmp_unsigned("==", val, val.type(None))


def is_not_null(builder: Any, val: Any) -> Any:
    return builder.icmp_unsigned("!=", val, val.type(None))


as_bool_bit = is_true = is_not_null
is_false = is_null


def is_neg_int(builder: Any, val: Any) -> Any:
    return builder.icmp_signed("<", val, val.type(0))


def if_likely(builder: Any, pred: Any) -> Any:
    return builder.if_then(pred, likely=True)


def if_unlikely(builder: Any, pred: Any) -> Any:
    return builder.if_then(pred, likely=False)


def ifnot(builder: Any, pred: Any) -> Any:
    return builder.if_then(builder.not_(pred))


@contextmanager
def early_exit_if(builder: Any, stack: ExitStack, cond: Any) -> Iterator[None]:
    """If the condition holds, run the body in place of all that follows until `stack` closes."""
    then, otherwise = stack.enter_context(builder.if_else(cond, likely=False))
    with then:
        yield
    stack.enter_context(otherwise)


def early_exit_if_null(builder: Any, stack: ExitStack, obj: Any) -> Any:
    return early_exit_if(builder, stack, is_null(builder, obj))


def increment_index(builder: Any, val: Any) -> Any:
    return builder.add(val, val.type(1), flags=["nsw"])


def product(builder: Any, factors: Sequence[Any]) -> Any:
    return reduce(builder.mul, factors) if factors else intp_t(1)


def _as_index(value: Any, intp: Any = intp_t) -> Any:
    return intp(value) if isinstance(value, int) else value


class Loop(NamedTuple):
    index: Any
    do_break: Callable[[], Any]


@contextmanager
def for_range(builder: Any, count: Any, start: Any = None, intp: Any = None) -> Iterator[Loop]:
    """Run the body for start <= index < count."""
    count = _as_index(count, intp or intp_t)
    before = builder.block
    test, body, after = (builder.append_basic_block(f"range.{name}") for name in ("test", "body", "after"))
    builder.branch(test)
    builder.position_at_end(test)
    index = builder.phi(count.type)
    index.add_incoming(_as_index(0 if start is None else start, count.type), before)
    builder.cbranch(builder.icmp_signed("<", index, count), body, after)
    builder.position_at_end(body)
    yield Loop(index, lambda: builder.branch(after))
    if not builder.block.is_terminated:
        index.add_incoming(increment_index(builder, index), builder.block)
        builder.branch(test)
    builder.position_at_end(after)


# Memory


def alloca_once(builder: Any, ty: Any, size: Any = None, name: str = "", zfill: bool = False) -> Any:
    """A place in the caller's frame, zeroed on entry to the extension; with `zfill`, also here."""
    entry = ir.IRBuilder()
    entry.position_at_start(builder.function.entry_basic_block)
    slot = entry.alloca(ty, size=_as_index(size), name=name)
    entry.store(ty(None), slot)
    if builder.block is entry.block:
        builder.position_at_end(entry.block)
    if zfill:
        builder.store(ty(None), slot)
    return slot


def alloca_once_value(builder: Any, value: Any, name: str = "", zfill: bool = False) -> Any:
    slot = alloca_once(builder, value.type, name=name)
    builder.store(value, slot)
    return slot


def gep(builder: Any, ptr: Any, *inds: Any, **options: Any) -> Any:
    return builder.gep(ptr, [_as_index(index, int32_t) for index in inds], **options)


gep_inbounds = partial(gep, inbounds=True)


def pointer_add(builder: Any, ptr: Any, offset: Any, return_type: Any = None) -> Any:
    """`offset` is in bytes."""
    return builder.bitcast(builder.gep(builder.bitcast(ptr, voidptr_t), [_as_index(offset)]), return_type or ptr.type)


def get_item_pointer(
    context: Any, builder: Any, aryty: Any, ary: Any, inds: Any, wraparound: bool = False, boundscheck: bool = False
) -> Any:
    shape, strides = unpack_tuple(builder, ary.shape), unpack_tuple(builder, ary.strides)
    return get_item_pointer2(context, builder, ary.data, shape, strides, aryty.layout, inds, wraparound, boundscheck)


def get_item_pointer2(
    context: Any,
    builder: Any,
    data: Any,
    shape: Any,
    strides: Any,
    layout: str,
    inds: Any,
    wraparound: bool = False,
    boundscheck: bool = False,
) -> Any:
    for index, extent, stride in zip(inds, shape, strides, strict=False):
        position = (
            builder.select(is_neg_int(builder, index), builder.add(index, extent), index) if wraparound else index
        )
        if boundscheck:
            with if_unlikely(builder, builder.icmp_unsigned(">=", position, extent)):
                context.call_conv.return_user_exc(builder, IndexError, ("index is out of bounds",))
        data = pointer_add(builder, data, builder.mul(position, stride))
    return data


def raw_memcpy(builder: Any, dst: Any, src: Any, count: Any, itemsize: Any, align: int = 1) -> None:
    addresses = [builder.bitcast(each, voidptr_t) for each in (dst, src)]
    size = builder.mul(count, _as_index(itemsize, count.type))
    call_by_name(builder, f"llvm.memcpy.p0.p0.{size.type}", ir.VoidType(), [*addresses, size, false_bit])


def memcpy(builder: Any, dst: Any, src: Any, count: Any) -> None:
    """`count` is in items of the pointers' type."""
    item_size = builder.ptrtoint(builder.gep(dst.type(None), [intp_t(1)]), count.type)
    raw_memcpy(builder, dst, src, count, item_size)


def memset(builder: Any, ptr: Any, size: Any, value: Any) -> None:
    operands = [builder.bitcast(ptr, voidptr_t), _as_index(value, int8_t), size, false_bit]
    call_by_name(builder, f"llvm.memset.p0.{size.type}", ir.VoidType(), operands)


# Aggregates


def pack(builder: Any, aggregate_type: Any, values: Sequence[Any]) -> Any:
    packed = aggregate_type(None)
    for position, value in enumerate(values):
        packed = builder.insert_value(packed, value, position)
    return packed


def pack_array(builder: Any, values: Sequence[Any], ty: Any = None) -> Any:
    return pack(builder, ir.ArrayType(values[0].type if ty is None else ty, len(values)), values)


def pack_struct(builder: Any, values: Sequence[Any]) -> Any:
    return pack(builder, ir.LiteralStructType([value.type for value in values]), values)


make_anonymous_struct = pack_struct


def unpack_tuple(builder: Any, tup: Any, count: int | None = None) -> list[Any]:
    return [builder.extract_value(tup, k) for k in range(len(tup.type.elements) if count is None else count)]


class _StructProxy:
    """A value in the frame, whose members are read and written as attributes."""

    def __init__(self, fe_type: Any, context: Any, builder: Any, value: Any = None, ref: Any = None) -> None:
        model = context.data_model_manager[fe_type]
        if not hasattr(model, "members"):
            raise TypeError(f"extensions cannot see the members of {fe_type}")
        if ref is None:
            ref = alloca_once(builder, model.get_value_type(), zfill=value is None)
        vars(self).update(_fe_type=fe_type, _datamodel=model, _builder=builder, _ref=ref)
        if value is not None:
            self._setvalue(value)

    def _getpointer(self) -> Any:
        return self._ref

    def _getvalue(self) -> Any:
        return self._builder.load(self._ref)

    def _setvalue(self, value: Any) -> None:
        self._builder.store(value, self._ref)

    def _get_ptr_by_name(self, name: str) -> Any:
        if name not in self._datamodel.members:
            raise AttributeError(f"{self._fe_type} has no member {name!r}")
        return gep_inbounds(self._builder, self._ref, 0, self._datamodel.get_field_position(name))

    def __getattr__(self, name: str) -> Any:
        return self._builder.load(self._get_ptr_by_name(name))

    def __setattr__(self, name: str, value: Any) -> None:
        member = self._get_ptr_by_name(name)
        if isinstance(value.type, ir.PointerType) and isinstance(member.type.pointee, ir.PointerType):
            value = self._builder.bitcast(value, member.type.pointee)
        self._builder.store(value, member)


def create_struct_proxy(fe_type: Any) -> Callable[..., Any]:
    """Gives a function of a context, a builder and perhaps a value."""
    return partial(_StructProxy, fe_type)


def populate_array(
    array: Any, data: Any, shape: Any, strides: Any, itemsize: Any, meminfo: Any, parent: Any = None
) -> Any:
    builder = array._builder
    array.shape, array.strides = (
        pack_array(builder, each, intp_t) if isinstance(each, list | tuple) else each for each in (shape, strides)
    )
    array.nitems = product(builder, unpack_tuple(builder, array.shape))
    array.itemsize = _as_index(itemsize)
    array.data = builder.bitcast(data, array.data.type)
    array.meminfo = voidptr_t(None) if meminfo is None else meminfo
    return array


# Globals


def get_or_insert_function(module: Any, fnty: Any, name: str) -> Any:
    return module.globals[name] if name in module.globals else ir.Function(module, fnty, name)


def add_global_variable(module: Any, ty: Any, name: str, addrspace: int = 0) -> Any:
    return ir.GlobalVariable(module, ty, module.get_unique_name(name), addrspace)


def global_constant(builder_or_module: Any, name: str, value: Any, linkage: str = "internal") -> Any:
    variable = add_global_variable(getattr(builder_or_module, "module", builder_or_module), value.type, name)
    variable.linkage, variable.global_constant, variable.initializer = linkage, True, value
    return variable


def make_bytearray(buf: bytes) -> Any:
    return ir.Constant(ir.ArrayType(int8_t, len(buf)), bytearray(buf))


def call_by_name(builder: Any, name: str, result: Any, args: Sequence[Any]) -> Any:
    """Call a function of C, of CPython or of Jitney's runtime."""
    signature = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(get_or_insert_function(builder.module, signature, name), args)
