"""Each model joins the compiler's leaves into the LLVM value that extensions expect, and splits it again."""

from collections.abc import Iterable, Iterator
from typing import Any

from jitney._core import extensions
from jitney.core import cgutils, types
from jitney.core.errors import TypingError
from jitney.llvm import ir
from jitney.np.numpy_support import as_dtype

_FLOATS = {"f32": ir.FloatType(), "f64": ir.DoubleType()}


def leaf_types(fe_type: types.Type) -> list[Any]:
    return [
        cgutils.voidptr_t if rep in ("ref", "ptr") else _FLOATS.get(rep) or ir.IntType(int(rep[1:]))
        for rep in extensions.leaves(fe_type.native)
    ]


def _unknown_owner(builder: Any) -> Any:
    """It stands for any memory, and need not be counted."""
    return cgutils.call_by_name(builder, "foreign_memory", cgutils.voidptr_t, [])


class DataModel:
    def __init__(self, dmm: Any, fe_type: Any) -> None:
        self._dmm, self.fe_type = dmm, fe_type

    def get_value_type(self) -> Any:
        raise NotImplementedError

    def join(self, builder: Any, leaves: Iterator[Any]) -> Any:
        """Take as many leaves as the type has."""
        raise NotImplementedError

    def split(self, builder: Any, value: Any) -> list[Any]:
        raise NotImplementedError

    def references(self, builder: Any, value: Any) -> list[Any]:
        """The counted objects that the value holds. Any may be null."""
        return []

    def get_data_type(self) -> Any:
        return self.get_value_type()

    def as_data(self, builder: Any, value: Any) -> Any:
        return value

    def from_data(self, builder: Any, value: Any) -> Any:
        return value

    def load_from_data_pointer(self, builder: Any, ptr: Any, align: int | None = None) -> Any:
        return self.from_data(builder, builder.load(ptr, align=align))


class LeafModel(DataModel):
    """The only leaf, a struct of several, or a null pointer for none."""

    def get_value_type(self) -> Any:
        leaves = leaf_types(self.fe_type) or [cgutils.voidptr_t]
        return leaves[0] if len(leaves) == 1 else ir.LiteralStructType(leaves)

    def join(self, builder: Any, leaves: Iterator[Any]) -> Any:
        own = [next(leaves) for _ in leaf_types(self.fe_type)] or [cgutils.voidptr_t(None)]
        return own[0] if len(own) == 1 else cgutils.pack_struct(builder, own)

    def split(self, builder: Any, value: Any) -> list[Any]:
        count = len(leaf_types(self.fe_type))
        return [value] if count == 1 else cgutils.unpack_tuple(builder, value, count)

    def references(self, builder: Any, value: Any) -> list[Any]:
        reps = extensions.leaves(self.fe_type.native)
        return [leaf for rep, leaf in zip(reps, self.split(builder, value), strict=True) if rep == "ref"]


class BooleanModel(LeafModel):
    def get_data_type(self) -> Any:
        return cgutils.int8_t

    def as_data(self, builder: Any, value: Any) -> Any:
        return builder.zext(value, cgutils.int8_t)

    def from_data(self, builder: Any, value: Any) -> Any:
        return cgutils.as_bool_bit(builder, value)


class BytesModel(LeafModel):
    """In memory these have nothing in common with their leaves, so extensions learn only their size."""

    def get_data_type(self) -> Any:
        return ir.ArrayType(cgutils.int8_t, as_dtype(self.fe_type).itemsize)

    def as_data(self, builder: Any, value: Any) -> Any:
        raise TypingError(f"an extension cannot load or store {self.fe_type}")

    from_data = as_data


class PointerModel(DataModel):
    """The address alone."""

    def get_value_type(self) -> Any:
        if isinstance(self.fe_type, types.CPointer):
            return self._dmm[self.fe_type.dtype].get_data_type().as_pointer()
        return cgutils.voidptr_t

    def join(self, builder: Any, leaves: Iterator[Any]) -> Any:
        next(leaves)
        return builder.bitcast(next(leaves), self.get_value_type())

    def split(self, builder: Any, value: Any) -> list[Any]:
        return [_unknown_owner(builder), builder.bitcast(value, cgutils.voidptr_t)]


class StructModel(DataModel):
    """`members` are pairs of a name and a type."""

    def __init__(self, dmm: Any, fe_type: Any, members: Iterable[tuple[str, types.Type]]) -> None:
        super().__init__(dmm, fe_type)
        self.members = dict(members)
        self._models = [dmm[member] for member in self.members.values()]

    @property
    def field_count(self) -> int:
        return len(self.members)

    def get_field_position(self, field: str) -> int:
        if field not in self.members:
            raise KeyError(f"{self.fe_type} has no member {field!r}")
        return list(self.members).index(field)

    def get_member_fe_type(self, field: str) -> types.Type:
        return self.members[field]

    def get(self, builder: Any, value: Any, pos: int | str) -> Any:
        return builder.extract_value(value, self.get_field_position(pos) if isinstance(pos, str) else pos)

    def _aggregate(self, items: list[Any]) -> Any:
        return ir.LiteralStructType(items)

    def _pack(self, builder: Any, items: list[Any]) -> Any:
        return cgutils.pack(builder, self._aggregate([item.type for item in items]), items)

    def _parts(self, builder: Any, value: Any) -> list[tuple[Any, Any]]:
        return list(zip(self._models, cgutils.unpack_tuple(builder, value), strict=True))

    def get_value_type(self) -> Any:
        return self._aggregate([model.get_value_type() for model in self._models])

    def get_data_type(self) -> Any:
        return self._aggregate([model.get_data_type() for model in self._models])

    def as_data(self, builder: Any, value: Any) -> Any:
        return self._pack(builder, [model.as_data(builder, part) for model, part in self._parts(builder, value)])

    def from_data(self, builder: Any, value: Any) -> Any:
        return self._pack(builder, [model.from_data(builder, part) for model, part in self._parts(builder, value)])

    def join(self, builder: Any, leaves: Iterator[Any]) -> Any:
        return self._pack(builder, [model.join(builder, leaves) for model in self._models])

    def split(self, builder: Any, value: Any) -> list[Any]:
        return [leaf for model, part in self._parts(builder, value) for leaf in model.split(builder, part)]

    def references(self, builder: Any, value: Any) -> list[Any]:
        return [each for model, part in self._parts(builder, value) for each in model.references(builder, part)]


class ComplexModel(StructModel):
    def __init__(self, dmm: Any, fe_type: Any) -> None:
        super().__init__(dmm, fe_type, [(name, fe_type.underlying_float) for name in ("real", "imag")])


class TupleModel(StructModel):
    def __init__(self, dmm: Any, fe_type: Any) -> None:
        super().__init__(dmm, fe_type, [(f"f{k}", item) for k, item in enumerate(fe_type)])

    def _aggregate(self, items: list[Any]) -> Any:
        if hasattr(self.fe_type, "dtype"):
            return ir.ArrayType(items[0] if items else self._dmm[self.fe_type.dtype].get_value_type(), len(items))
        return super()._aggregate(items)


class OptionalModel(StructModel):
    def __init__(self, dmm: Any, fe_type: Any) -> None:
        super().__init__(dmm, fe_type, [("data", fe_type.type), ("valid", types.boolean)])

    def join(self, builder: Any, leaves: Iterator[Any]) -> Any:
        valid = next(leaves)
        return self._pack(builder, [self._models[0].join(builder, leaves), valid])

    def split(self, builder: Any, value: Any) -> list[Any]:
        *data, valid = super().split(builder, value)
        return [valid, *(builder.select(valid, leaf, leaf.type(None)) for leaf in data)]

    def references(self, builder: Any, value: Any) -> list[Any]:
        valid = self.get(builder, value, "valid")
        return [builder.select(valid, each, each.type(None)) for each in super().references(builder, value)]


class SliceModel(StructModel):
    """An omitted bound is the furthest one in the direction of the step."""

    def __init__(self, dmm: Any, fe_type: Any) -> None:
        super().__init__(dmm, fe_type, [(name, types.intp) for name in ("start", "stop", "step")])

    def join(self, builder: Any, leaves: Iterator[Any]) -> Any:
        def given_or(part: list[Any], default: Any) -> Any:
            return builder.select(part[0], part[1], default) if len(part) == 2 else part[0] if part else default

        start, stop, step = ([next(leaves) for _ in extensions.leaves(item)] for item in self.fe_type.native.items)
        index, stride = cgutils.intp_t, given_or(step, cgutils.intp_t(1))
        backwards = builder.icmp_signed("<", stride, index(0))
        first = builder.select(backwards, index(-1), index(0))
        last = builder.select(backwards, index(types.intp.minval), index(types.intp.maxval))
        return self._pack(builder, [given_or(start, first), given_or(stop, last), stride])

    def split(self, builder: Any, value: Any) -> list[Any]:
        raise TypingError("an extension cannot make a slice")


class _Field(DataModel):
    """A member that only the LLVM value has."""

    def __init__(self, llvm_type: Any) -> None:
        self._llvm_type = llvm_type

    def get_value_type(self) -> Any:
        return self._llvm_type


class ArrayModel(StructModel):
    """`meminfo` is the compiler's owner, and `parent` is always null."""

    def __init__(self, dmm: Any, fe_type: Any) -> None:
        raw, extents = types.voidptr, types.UniTuple(types.intp, fe_type.ndim)
        members = {"meminfo": raw, "parent": raw, "nitems": types.intp, "itemsize": types.intp, "data": raw}
        super().__init__(dmm, fe_type, [*members.items(), ("shape", extents), ("strides", extents)])
        self._data_pointer = dmm[fe_type.dtype].get_data_type().as_pointer()
        self._models[4] = _Field(self._data_pointer)

    def join(self, builder: Any, leaves: Iterator[Any]) -> Any:
        owner, data = next(leaves), builder.bitcast(next(leaves), self._data_pointer)
        shape, strides = (self._models[5].join(builder, leaves) for _ in range(2))
        size = cgutils.product(builder, cgutils.unpack_tuple(builder, shape))
        item_size = cgutils.intp_t(as_dtype(self.fe_type.dtype).itemsize)
        return self._pack(builder, [owner, cgutils.voidptr_t(None), size, item_size, data, shape, strides])

    def split(self, builder: Any, value: Any) -> list[Any]:
        owner, _, _, _, data, shape, strides = cgutils.unpack_tuple(builder, value)
        owner = builder.select(cgutils.is_null(builder, owner), _unknown_owner(builder), owner)
        extents = cgutils.unpack_tuple(builder, shape) + cgutils.unpack_tuple(builder, strides)
        return [owner, builder.bitcast(data, cgutils.voidptr_t), *extents]

    def references(self, builder: Any, value: Any) -> list[Any]:
        return [self.get(builder, value, "meminfo")]
