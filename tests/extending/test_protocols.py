"""Iteration, methods, conversions and the models other than StructModel, on a view of a buffer that Python owns."""

import operator
import sys

import numpy as np
import pytest

from jitney import extending, njit, types
from jitney.core import cgutils, imputils
from jitney.core.errors import TypingError
from jitney.core.typing import templates
from jitney.llvm import ir


class Row:
    def __init__(self, *items):
        self.items = np.array(items, np.int64)
        self.address, self.count = self.items.ctypes.data, len(items)


class RowType(types.IterableType, types.Sized):
    pass


class CursorType(types.SimpleIteratorType):
    pass


row_type, cursor_type = RowType("row"), CursorType("cursor", types.int64)
extending.typeof_impl.register(Row)(lambda value, c: row_type)


@extending.register_model(RowType)
class RowModel(extending.models.StructModel):
    def __init__(self, dmm, fe_type):
        members = [("data", types.CPointer(types.int64)), ("count", types.intp), ("source", types.pyobject)]
        super().__init__(dmm, fe_type, members)


@extending.register_model(CursorType)
class CursorModel(extending.models.StructModel):
    def __init__(self, dmm, fe_type):
        super().__init__(dmm, fe_type, [("row", row_type), ("position", types.EphemeralPointer(types.intp))])


for member in ("data", "count", "source"):
    extending.make_attribute_wrapper(RowType, member, member)


@extending.unbox(RowType)
def _(typ, obj, c):
    row = c.context.make_helper(c.builder, typ)
    address, count = (c.pyapi.object_getattr_string(obj, name) for name in ("address", "count"))
    row.data, row.count, row.source = c.pyapi.long_as_voidptr(address), c.pyapi.number_as_ssize_t(count), obj
    c.pyapi.decref(address)
    c.pyapi.decref(count)
    return extending.NativeValue(row._getvalue())


@extending.box(RowType)
def _(typ, value, c):
    source = c.context.make_helper(c.builder, typ, value).source
    c.pyapi.incref(source)
    return c.box(types.pyobject, source)


@templates.infer
class GetIter(templates.AbstractTemplate):
    key = "getiter"

    def generic(self, args, kws):
        return cursor_type(row_type) if args == (row_type,) else None


@extending.lower_builtin("getiter", RowType)
def _(context, builder, sig, args):
    return cgutils.pack_struct(builder, [args[0], cgutils.alloca_once_value(builder, cgutils.intp_t(0))])


@extending.lower_builtin("iternext", CursorType)
@imputils.iternext_impl(imputils.RefType.UNTRACKED)
def _(context, builder, sig, args, result):
    cursor = context.make_helper(builder, cursor_type, args[0])
    row, position = context.make_helper(builder, row_type, cursor.row), builder.load(cursor.position)
    result.set_valid(builder.icmp_signed("<", position, row.count))
    with builder.if_then(result.is_valid()):
        result.yield_(builder.load(builder.gep(row.data, [position])))
        builder.store(cgutils.increment_index(builder, position), cursor.position)


@extending.overload(len)
def _(row):
    return (lambda row: row.count) if row == row_type else None


@extending.infer_getattr
class RowAttributes(templates.AttributeTemplate):
    key = RowType

    @templates.bound_function("row.scaled_count")
    def resolve_scaled_count(self, row, args, kws):
        return types.intp(types.intp)

    def generic_resolve(self, row, name):
        return types.int64 if name[0] == "_" and name[1:].isdigit() else None


@extending.lower_builtin("row.scaled_count", RowType, types.Integer)
def _(context, builder, sig, args):
    return builder.mul(builder.extract_value(args[0], 1), args[1])


@extending.lower_getattr_generic(RowType)
def _(context, builder, typ, value, name):
    return builder.load(cgutils.gep(builder, builder.extract_value(value, 0), int(name[1:])))


def test_iteration(no_leaks):
    f = njit(lambda row: ([(a, b) for a in row for b in row if a < b], sum(row), list(enumerate(row))))
    f(Row())
    with no_leaks():
        assert f(Row(3, 1, 2)) == ([(1, 3), (1, 2), (2, 3)], 6, [(0, 3), (1, 1), (2, 2)])
        assert f(Row()) == ([], 0, [])


def test_an_iterator_survives_the_steps_of_a_generator(no_leaks):
    @njit
    def doubled(row):
        for item in row:
            yield 2 * item

    rows = Row(1, 2, 3), Row(10, 20, 30)
    list(doubled(rows[0]))
    with no_leaks():
        assert list(zip(*map(doubled, rows), strict=True)) == [(2, 20), (4, 40), (6, 60)]


def test_truth_follows_the_registered_len():
    f = njit(lambda row: 1 if row else 0)
    assert (f(Row()), f(Row(0))) == (0, 1)


def test_methods_and_generic_attributes():
    assert njit(lambda row: (row.scaled_count(10), row._1, row.data[2]))(Row(5, 6, 7)) == (30, 6, 7)
    with pytest.raises(TypingError, match="row has no attribute 'absent'"):
        njit(lambda row: row.absent)(Row())


def test_a_python_object_as_a_member(no_leaks):
    f, row = njit(lambda row: (row, row.source)), Row(1)
    f(row)
    count = sys.getrefcount(row)
    with no_leaks():
        assert f(row) == (row, row)
    assert sys.getrefcount(row) == count


def test_an_overload_for_a_users_type_comes_before_the_library():
    @extending.overload(np.asarray)
    def _(row):
        return (lambda row: np.array(list(row))) if row == row_type else None

    assert njit(lambda row: np.asarray(row) + np.asarray((1, 1)))(Row(4, 5)).tolist() == [5, 6]


def test_a_pattern_tells_slices_with_a_step_from_others():
    extending.type_callable(operator.getitem)(lambda _: lambda row, index: types.intp if row == row_type else None)
    for pattern, member in (types.slice2_type, 0), (types.slice3_type, 2):
        extending.lower_builtin(operator.getitem, RowType, pattern)(
            lambda context, builder, sig, args, member=member: builder.extract_value(args[1], member)
        )
    assert njit(lambda row: (row[4:], row[::7]))(Row()) == (4, 7)


def test_a_declared_type_uses_lower_cast():
    extending.lower_cast(RowType, types.int32)(lambda c, builder, a, b, row: c.get_constant(b, 32))
    assert njit(types.int32(row_type))(lambda row: row)(Row()) == 32


class HalfType(types.Type):
    pass


@extending.register_model(HalfType)
class HalfModel(extending.models.PrimitiveModel):
    def __init__(self, dmm, fe_type):
        super().__init__(dmm, fe_type, ir.IntType(16))


@pytest.mark.parametrize("typ", [types.Opaque("handle"), HalfType("half")])
def test_models_of_one_scalar(typ):
    @extending.intrinsic
    def wrap(_, number):
        def codegen(context, builder, sig, args):
            made = context.get_value_type(typ)
            return (builder.inttoptr if isinstance(made, ir.PointerType) else builder.trunc)(args[0], made)

        return typ(types.intp), codegen

    @extending.intrinsic
    def unwrap(_, value):
        def codegen(context, builder, sig, args):
            return (builder.ptrtoint if isinstance(args[0].type, ir.PointerType) else builder.zext)(
                args[0], ir.IntType(64)
            )

        return types.intp(typ), codegen

    assert njit(lambda n: [unwrap(each) for each in [wrap(k) for k in range(n)]])(3) == [0, 1, 2]


def test_a_member_comes_before_a_method_of_its_name():
    extending.overload_method(RowType, "count")(lambda row: lambda row: -1)
    assert njit(lambda row: row.count + 1)(Row(7)) == 2
