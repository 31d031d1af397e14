"""What src/frontend/extensions calls to iterate over and to convert the values of users' types."""

from typing import Any

from jitney.core import cgutils, lowering, types
from jitney.core.datamodel import default_manager, models
from jitney.core.errors import TypingError
from jitney.core.imputils import impl_ret_borrowed

_CELL = types.MemInfoPointer(types.byte)


def _code_for(key: str, given: types.Type) -> Any:
    if codegen := lowering.find_lowering(key, [given]):
        return codegen
    raise TypingError(f"cannot iterate, as no lower_builtin of {key!r} accepts {given}")


def _frame_pointers(iterator: types.Type) -> list[str]:
    model = default_manager[iterator]
    members = model.members if isinstance(model, models.StructModel) else {}
    return [name for name, member in members.items() if isinstance(member, types.EphemeralPointer)]


@lowering.intrinsic(prefer_literal=True)
def begin(_: Any, iterable: Any, outlives_frame: Any) -> Any:
    """Gives a tuple of the iterator and the heap cells, if any, that its state has moved to."""
    found = lowering.type_by_name("getiter", iterable) or getattr(iterable, "iterator_type", None)
    if found is None:
        return None
    iterator = getattr(found, "return_type", found)
    moved = _frame_pointers(iterator) if outlives_frame.literal_value else []

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if iterator == iterable and not lowering.find_lowering("getiter", [iterable]):
            value = impl_ret_borrowed(context, builder, iterator, args[0])
        else:
            value = _code_for("getiter", iterable)(context, builder, iterator(iterable), args[:1])
        cells = []
        for name in moved:
            members = context.make_helper(builder, iterator, value)
            state = builder.load(pointer := getattr(members, name))
            cells.append(context.nrt.meminfo_alloc(builder, cgutils.intp_t(context.get_abi_sizeof(state.type))))
            place = builder.bitcast(context.nrt.meminfo_data(builder, cells[-1]), pointer.type)
            builder.store(state, place)
            setattr(members, name, place)
            value = members._getvalue()
        return context.make_tuple(builder, signature.return_type, [value, *cells])

    return types.Tuple([iterator, *[_CELL] * len(moved)])(iterable, types.boolean), codegen


@lowering.intrinsic
def advance(_: Any, state: Any) -> Any:
    """Gives a tuple of whether there was an item, and the item."""
    iterator = state[0]
    step, iternext = types.Tuple([types.boolean, iterator.yield_type]), _code_for("iternext", iterator)

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return iternext(context, builder, step(iterator), [builder.extract_value(args[0], 0)])

    return step(state), codegen


@lowering.intrinsic
def convert(_: Any, source: Any, wanted: Any) -> Any:
    target = wanted.dtype
    if not lowering.casts.find([source, target]):
        return None

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return impl_ret_borrowed(context, builder, target, context.cast(builder, args[0], source, target))

    return target(source, wanted), codegen
