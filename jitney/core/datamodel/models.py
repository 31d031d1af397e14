"""Each model joins the compiler's leaves into the LLVM value that extensions expect, and splits it again."""

from collections.abc import Iterable, Iterator
from typing import Any

from jitney._core import extensions
from jitney.core import cgutils, types
from jitney.core.errors import TypingError
from jitney.llvm import ir
from jitney.np.numpy_support import as_dtype

_FLOATS = {"f32": ir.FloatType(), "f64": ir.DoubleType()}
_NUMBERS = {"i1": types.boolean, "float": types.float32, "double": types.float64} | {
    f"i{each.bitwidth}": each for each in types.signed_domain
}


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

    @property
    def native(self) -> Any:
        """The compiler's type that has these leaves."""
        return self.fe_type.native

    def get_value_type(self) -> Any:
        raise NotImplementedError

    def join(self, builder: Any, leaves: Iterator[Any]) -> Any:
        """Take as many leaves as the type has."""
        raise NotImplementedError

    def split(self, builder: Any, value: Any) -> list[Any]:
        """The references in the value pass to the leaves."""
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


class ItemBytesModel(LeafModel):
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


class ObjectModel(DataModel):
    """A borrowed `PyObject*`."""

    def get_value_type(self) -> Any:
        return cgutils.voidptr_t

    def join(self, builder: Any, leaves: Iterator[Any]) -> Any:
        return cgutils.call_by_name(builder, "snippet_held", cgutils.voidptr_t, [next(leaves)])

    def split(self, builder: Any, value: Any) -> list[Any]:
        return [cgutils.call_by_name(builder, "snippet_hold", cgutils.voidptr_t, [value])]


class PrimitiveModel(DataModel):
    """One integer, float or pointer of LLVM's, which nothing counts."""

    def __init__(self, dmm: Any, fe_type: Any, be_type: Any) -> None:
        super().__init__(dmm, fe_type)
        self.be_type, self._is_pointer = be_type, isinstance(be_type, ir.PointerType)

    @property
    def native(self) -> Any:
        number = types.uintp if self._is_pointer else _NUMBERS.get(str(self.be_type))
        if number is None:
            raise TypeError(f"a PrimitiveModel holds an integer, a float or a pointer, not {self.be_type}")
        return number.native

    def native_parts(self) -> list[Any]:
        return [self.native]

    def get_value_type(self) -> Any:
        return self.be_type

    def join(self, builder: Any, leaves: Iterator[Any]) -> Any:
        return builder.inttoptr(next(leaves), self.be_type) if self._is_pointer else next(leaves)

    def split(self, builder: Any, value: Any) -> list[Any]:
        return [builder.ptrtoint(value, cgutils.intp_t) if self._is_pointer else value]


class OpaqueModel(PrimitiveModel):
    def __init__(self, dmm: Any, fe_type: Any) -> None:
        super().__init__(dmm, fe_type, cgutils.voidptr_t)


class CompositeModel(DataModel):
    """`members` are pairs of a name and a type."""

    def __init__(self, dmm: Any, fe_type: Any, members: Iterable[tuple[str, types.Type]]) -> None:
        super().__init__(dmm, fe_type)
        self.members = dict(members)
        self._models = [self._model_of(member) for member in self.members.values()]

    def _model_of(self, member: types.Type) -> Any:
        return self._dmm[member]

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


class StructModel(CompositeModel):
    """For a type of the user's. Its pointers and Python objects are bare addresses, which keep nothing alive."""

    @staticmethod
    def holds_address_alone(member: types.Type) -> bool:
        return isinstance(member, types.CPointer | types.RawPointer | types.PyObject)

    def _model_of(self, member: types.Type) -> Any:
        model = self._dmm[member]
        return PrimitiveModel(self._dmm, member, model.get_value_type()) if self.holds_address_alone(member) else model

    def native_parts(self) -> list[Any]:
        return [model.native for model in self._models]


#: What `register_model` accepts.
USER_MODELS = (StructModel, PrimitiveModel)


class ComplexModel(CompositeModel):
    def __init__(self, dmm: Any, fe_type: Any) -> None:
        super().__init__(dmm, fe_type, [(name, fe_type.underlying_float) for name in ("real", "imag")])


class TupleModel(CompositeModel):
    def __init__(self, dmm: Any, fe_type: Any) -> None:
        super().__init__(dmm, fe_type, [(f"f{k}", item) for k, item in enumerate(fe_type)])

    def _aggregate(self, items: list[Any]) -> Any:
        if hasattr(self.fe_type, "dtype"):
            return ir.ArrayType(items[0] if items else self._dmm[self.fe_type.dtype].get_value_type(), len(items))
        return super()._aggregate(items)


class OptionalModel(CompositeModel):
    def __init__(self, dmm: Any, fe_type: Any) -> None:
        super().__init__(dmm, fe_type, [("data", fe_type.type), ("valid", types.boolean)])

    def join(self, builder: Any, leaves: Iterator[Any]) -> Any:
        valid = next(leaves)
        return self._pack(builder, [self._models[0].join(builder, leaves), valid])

    def split(self, builder: Any, value: Any) -> list[Any]:
        data, valid = cgutils.unpack_tuple(builder, value)
        return [valid, *self._models[0].split(builder, builder.select(valid, data, data.type(None)))]

    def references(self, builder: Any, value: Any) -> list[Any]:
        valid = self.get(builder, value, "valid")
        return [builder.select(valid, each, each.type(None)) for each in super().references(builder, value)]


class SliceModel(CompositeModel):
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


class ArrayModel(CompositeModel):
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


class _CharactersModel(CompositeModel):
    """The compiler has one reference to a runtime::String. `origin`, which follows the members that extensions know,
    remembers it, so that a value that comes back unchanged is not copied.
    """

    #: A runtime::String up to `is_ascii`: the count, the destructor, the context, the data, the size, and so on.
    _HEADER = ir.LiteralStructType([cgutils.voidptr_t] * 4 + [cgutils.intp_t] * 3 + [cgutils.int8_t] * 2)

    def _read(self, builder: Any, string: Any) -> list[Any]:
        """The data, size, width and `is_ascii`. Zeros for the null that an absent optional holds."""
        empty = cgutils.global_constant(builder, "no_string", self._HEADER(None))
        header = builder.select(cgutils.is_null(builder, string), empty, builder.bitcast(string, empty.type))
        return [builder.load(cgutils.gep_inbounds(builder, header, 0, k)) for k in (3, 4, 7, 8)]

    def _rebuild(self, builder: Any, value: Any, size: Any, width: Any, is_bytes: bool) -> list[Any]:
        parts = [self.get(builder, value, name) for name in ("origin", "meminfo", "data")]
        operands = [*parts, size, width, cgutils.intp_t(int(is_bytes))]
        return [cgutils.call_by_name(builder, "string_from_parts", cgutils.voidptr_t, operands)]

    def references(self, builder: Any, value: Any) -> list[Any]:
        return [self.get(builder, value, "meminfo")]


class StringModel(_CharactersModel):
    """`hash` is always -1, for unknown, and `parent` null."""

    def __init__(self, dmm: Any, fe_type: Any) -> None:
        raw, size = types.voidptr, types.intp
        members = {"data": raw, "length": size, "kind": types.int32, "is_ascii": types.uint32, "hash": size}
        super().__init__(dmm, fe_type, [*members.items(), ("meminfo", raw), ("parent", raw), ("origin", raw)])

    def _make(self, builder: Any, described: list[Any], string: Any) -> Any:
        return self._pack(builder, [*described, cgutils.intp_t(-1), string, cgutils.voidptr_t(None), string])

    def constant(self, builder: Any, text: str) -> Any:
        highest = ord(max(text, default=" "))
        width = 1 if highest < 0x100 else 2 if highest < 0x10000 else 4
        content = b"".join(ord(each).to_bytes(width, "little") for each in text + "\0")
        data = cgutils.global_constant(builder, "text", cgutils.make_bytearray(content))
        data.align = width
        described = [cgutils.intp_t(len(text)), cgutils.int32_t(width), cgutils.int32_t(int(text.isascii()))]
        return self._make(builder, [data.bitcast(cgutils.voidptr_t), *described], cgutils.voidptr_t(None))

    def join(self, builder: Any, leaves: Iterator[Any]) -> Any:
        data, size, *flags = self._read(builder, string := next(leaves))
        return self._make(builder, [data, size, *(builder.zext(each, cgutils.int32_t) for each in flags)], string)

    def split(self, builder: Any, value: Any) -> list[Any]:
        width = builder.zext(self.get(builder, value, "kind"), cgutils.intp_t)
        return self._rebuild(builder, value, self.get(builder, value, "length"), width, False)


class BytesModel(_CharactersModel):
    """As an array of one dimension."""

    def __init__(self, dmm: Any, fe_type: Any) -> None:
        members = ArrayModel(dmm, types.uint8[::1]).members
        super().__init__(dmm, fe_type, [*members.items(), ("origin", types.voidptr)])

    def join(self, builder: Any, leaves: Iterator[Any]) -> Any:
        data, size, _, _ = self._read(builder, string := next(leaves))
        one = cgutils.intp_t(1)
        extents = [cgutils.pack_array(builder, [each]) for each in (size, one)]
        return self._pack(builder, [string, cgutils.voidptr_t(None), size, one, data, *extents, string])

    def split(self, builder: Any, value: Any) -> list[Any]:
        return self._rebuild(builder, value, self.get(builder, value, "nitems"), cgutils.intp_t(1), True)
