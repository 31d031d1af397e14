"""What programs that were written for Numba do with its public interface."""

import cmath
import enum
import math
import operator

import numpy as np
import pytest
from agreement import agree

import jitney
from jitney import errors, njit, types
from jitney.experimental import jitclass
from jitney.extending import SentryLiteralArgs, overload
from jitney.np.numpy_support import as_dtype
from jitney.typed import List


def test_a_negative_int_is_no_unsigned_argument():
    first = njit("u8(u8, u1[:], u4)")(lambda x, a, y: x)
    items = np.zeros(1, np.uint8)
    assert first(2**64 - 1, items, 0) == first(np.int64(-1), items, 0) == 2**64 - 1
    for x, y in ((-1, 0), (0, -1)):
        with pytest.raises(OverflowError, match="-1 out of bounds"):
            first(x, items, y)


def test_a_typed_list_keeps_its_size_during_a_loop():
    @njit
    def grow(items):
        for item in items:
            if item < 3:
                items.append(item + 1)
        return len(items)

    assert grow([1]) == grow.py_func([1]) == 3
    for function in (grow, grow.py_func):
        assert function(List([3, 4])) == 2
        with pytest.raises(RuntimeError, match="changed size"):
            function(List([1]))


def test_every_name_for_a_refusal_catches_it():
    for name in ("LoweringError", "UnsupportedError", "UnsupportedBytecodeError"):
        with pytest.raises(getattr(errors, name)):
            njit(lambda: locals())()
    with pytest.raises(errors.NumbaNotImplementedError, match="object"):
        jitney.from_dtype(object)


def test_array_types_are_made_in_compiled_code():
    made = njit(lambda: List.empty_list(types.float32[:, ::1]))()
    assert jitney.typeof(made) == types.ListType(types.float32[:, ::1])


def test_an_overload_sees_a_written_out_dict_as_a_dict():
    def total(table):
        return sum(table.values())

    @overload(total)
    def choose(table):
        return (lambda table: sum(table.values())) if isinstance(table, types.DictType) else None

    agree(lambda x: total({"a": x, "b": 2}), (1,))


def test_literals():
    same = njit(lambda x: jitney.literally(x))
    assert same(slice(1, None)) == slice(1, None) and same(slice(2, None)) == slice(2, None) and same(3) == 3
    assert same.signatures[-1] == (types.literal(3),)
    with pytest.raises(jitney.TypingError, match="float"):
        types.literal(0.5)


def test_an_interpreted_function_lists_its_signatures():
    length = jitney.jit((types.Dummy("list"),), forceobj=True)(lambda x: len(x))
    length.disable_compile()
    assert length([object()]) == 1
    assert length.overloads[length.signatures[0]].objectmode and not length.nopython_signatures


def test_conversions_fall_back_on_float_and_index():
    @jitclass
    class Three:
        def __index__(self):
            return 3

    @jitclass
    class Half:
        def __float__(self):
            return 0.5

    convert = njit(lambda three, half: (int(three), float(three), complex(three), complex(half)))
    assert repr(convert(Three(), Half())) == repr(convert.py_func(Three(), Half()))


def test_the_chunk_size_for_a_block():
    def sizes(n):
        with jitney.parallel_chunksize(n):
            inside = jitney.get_parallel_chunksize()
        return inside, jitney.get_parallel_chunksize()

    agree(sizes, (8,), (-1,))


def test_titles_and_recarrays():
    points = np.ones(2, [(("across", "x"), "f8"), ("y", "f8")])

    def shift(points):
        points[0]["across"] += 1
        return points["across"]

    agree(shift, (points,))
    assert jitney.from_dtype(points.dtype).is_title("across")
    last = njit(lambda points: points[-1])
    assert last(points.view(np.recarray)).y == 1 and type(last(points)) is np.void


def test_a_record_passes_for_its_first_fields():
    short, long, other = (np.ones(1, fields)[0] for fields in ("f8,f8", "f8,f8,i4", "f8,i8,i4"))
    total = njit((jitney.typeof(short),))(lambda record: record["f0"] + record["f1"])
    assert total(short) == total(long) == 2
    with pytest.raises(TypeError, match="No matching"):
        total(other)


@pytest.mark.parametrize(
    ("function", "args"),
    [
        (lambda a, k: a.sum(axis=k), (np.ones((2, 2)), -5)),
        (lambda a, k: a.sum(axis=k), (np.ones((2, 2)), (0, -2))),
        (lambda a, q: np.percentile(a, q), (np.ones(2), 101)),
        (lambda a, q: np.quantile(a, q), (np.ones(2), 1.5)),
        (lambda a: a.view(np.int64), (np.ones(3, np.int32),)),
        (lambda a: a.view(np.int64), (np.ones((), np.int32),)),
    ],
)
def test_errors_read_as_numpys(function, args):
    with pytest.raises(ValueError) as wanted:
        function(*args)
    with pytest.raises(type(wanted.value)) as got:
        njit(function)(*args)
    assert str(got.value) == str(wanted.value)


def test_unusual_operands():
    nan = math.nan
    bins = ([nan, nan, 8.0, 3.0, 1.0], [1.0, 1.0, 3.0, nan], [nan, 1.5, 2.3, nan], [2.0, 2.0, 1.0])
    agree(lambda x, bins: np.digitize(x, bins), *((np.array([0, 2, 9, nan]), np.array(each)) for each in bins))
    agree(lambda a: np.nonzero(a), (np.array(["a", "", "0"]),))
    agree(lambda a: a.dtype.type(a), (np.array(3, "m8[h]"),), (np.array("abc"),))
    agree(lambda x: np.eye(2, dtype=x), (np.complex64(1),))
    agree(lambda x: x.__hash__(), (-1,), (2.5,), ((1, 2),))
    agree(lambda phi: cmath.rect(0.0, phi), (math.inf,), (nan,))


def test_an_overload_that_asks_for_a_literal_is_asked_again():
    def repeated(text, times):
        return text * times

    @overload(repeated)
    def choose(text, times):
        if not isinstance(times, types.IntegerLiteral):
            return lambda text, times: jitney.literally(times)
        SentryLiteralArgs(["text"]).for_function(choose).bind(text, times)
        result = text.literal_value * times.literal_value
        return lambda text, times: result

    agree(lambda: repeated("a", 3))
    agree(lambda text, n: repeated(text, n), ("ab", 2), ("ab", 3), ("c", 2))


def test_an_overload_sees_the_items_that_are_written_out():
    seen = []

    def look(container):
        pass

    @overload(look)
    def choose(container):
        seen.append(container)
        return lambda container: None

    njit(lambda x: (look([1, 2]), look([1, x]), look({"a": "b"}), look([True, "b", x]), look({"a": 1, "b": ["c"]})))(0)
    constant, varying, named, mixed, nested = seen
    assert (constant.initial_value, varying.initial_value, named.initial_value) == ([1, 2], None, {"a": "b"})
    assert constant == varying == types.List(types.int64)
    assert mixed == types.LiteralList([types.literal(True), types.literal("b"), types.int64])
    assert nested.literal_value[types.literal("b")].initial_value == ["c"]


def test_an_empty_array_comes_back_as_itself():
    empty = np.empty((0, 3))
    assert njit(lambda a: a)(empty) is empty


def test_operations_under_their_other_names():
    agree(lambda t: len(jitney.literal_unroll(t)), ((1, "a", 0.5),))
    agree(lambda items, k: operator.delitem(items, k), ([1, 2], 0), ([1], 1), ({1: 2}, 1))


def test_an_overload_has_its_caller_compiled_for_a_value():
    def scaled(x, factor):
        return x * factor

    @overload(scaled)
    def choose(x, factor):
        SentryLiteralArgs(["factor"]).for_function(choose).bind(x, factor)
        known = factor.literal_value
        return lambda x, factor: x * known

    agree(lambda x, n: scaled(x, n), (0.5, 2), (0.5, 3))
    agree(lambda x, n: scaled(factor=n, x=x), (0.5, 2), (0.5, 3))


def test_an_array_that_is_passed_twice_is_itself():
    same = njit(lambda a, b: a is b)
    a = np.zeros((2, 3))
    for other in (a, a[:], a.copy(), a.T, None):
        assert same(a, other) == same.py_func(a, other)


def test_fastmath_may_cancel_a_term_and_recompile_reads_the_options():
    f = njit(lambda x, y: (x - y) + y)
    assert f(0.5, 1e30) == 0
    for flags, expected in (({"reassoc"}, 0), ({"reassoc", "nsz"}, 0.5)):
        f.targetoptions["fastmath"] = flags
        f.recompile()
        assert f(0.5, 1e30) == expected


@pytest.mark.parametrize(
    ("value", "bases"),
    [
        (1, "Hashable"),
        ("a", "Hashable IterableType"),
        ((1, 2), "Hashable Sized ConstSized IterableType Container Sequence"),
        ((1, "a"), "Hashable Sized ConstSized"),
        ([1], "Sized IterableType Container Sequence MutableSequence"),
        ({1}, "Sized IterableType Container"),
        (np.ones(1), "IterableType"),
        (njit(lambda: 1), "Callable"),
    ],
)
def test_abstract_types(value, bases):
    names = "Callable Hashable Sized ConstSized IterableType Container Sequence MutableSequence".split()
    assert {name for name in names if isinstance(jitney.typeof(value), getattr(types, name))} == set(bases.split())


def test_a_function_that_is_always_inlined_takes_other_types_than_its_signatures():
    always, plain = (njit("i8(i8)", inline=inline)(lambda x: x + x) for inline in ("always", "never"))
    assert njit(lambda: (always("ab"), always(np.int8(2))))() == ("abab", 4)
    with pytest.raises(errors.TypingError, match="no signature"):
        njit(lambda: plain("ab"))()
    with pytest.raises(TypeError, match="No matching definition"):
        always("ab")


def test_the_object_dtype_can_be_passed_along():
    assert njit(lambda dtype, x: x)(np.dtype(object), 3) == 3
    with pytest.raises(errors.TypingError):
        njit(lambda dtype: np.empty(3, dtype))(np.dtype(object))


@pytest.mark.parametrize(
    ("function", "call"),
    [
        (lambda a: np.diff(a, "x"), "numpy.diff(array(float64, 1d, C), str)"),
        (lambda a: a.reshape(1.5), "array(float64, 1d, C).reshape(float64)"),
    ],
)
def test_a_refusal_from_inside_the_library_names_the_call(function, call):
    with pytest.raises(errors.TypingError) as raised:
        njit(function)(np.ones(3))
    assert str(raised.value).splitlines()[1] == f"  in the call {call}"


def test_a_refusal_in_a_callback_is_not_blamed_on_the_library():
    with pytest.raises(errors.TypingError) as raised:
        njit(lambda a: sorted(a, key=lambda x: x - "a"))(np.ones(3))
    assert "in the call" not in str(raised.value)


def test_a_long_int_passes_for_a_float():
    real, mixed = njit("c16(f8, c16)")(lambda x, z: x + z), njit(["f8(f8)", "i8(i8)"])(lambda x: x)
    assert real(10**30, -(10**40)) == 1e30 - 1e40
    for call in (lambda: real(10**400, 0), lambda: mixed(10**30)):
        with pytest.raises(OverflowError):
            call()


@pytest.mark.parametrize("value", [np.timedelta64(5, "s"), np.datetime64(5, "D"), np.array(5.5), np.array([5])])
def test_a_scalar_class_gives_a_scalar_where_numpy_does(value):
    agree(lambda x: np.int64(x), (value,))


@pytest.mark.parametrize("raised", [TypeError, ValueError])
def test_what_an_overload_raises_can_be_caught_by_its_class(raised):
    def picky(x):
        pass

    @overload(picky)
    def _(x):
        raise raised("not this")

    with pytest.raises(raised, match="not this") as caught:
        njit(lambda: picky(1))()
    assert isinstance(caught.value, errors.TypingError)


def test_an_overload_sees_the_object_dtype():
    def size(dtype):
        pass

    @overload(size)
    def _(dtype):
        itemsize = as_dtype(dtype.dtype).itemsize
        return lambda dtype: itemsize

    assert njit(lambda a, b: (size(a), size(b)))(np.dtype(object), np.dtype("i2")) == (8, 2)
    assert as_dtype(types.int16[:]) == np.int16


def test_a_ufunc_may_give_an_int_enum():
    sign = enum.IntEnum("Sign", {"minus": -1, "plus": 1})
    assert jitney.vectorize(lambda x: sign.minus if x < 0 else sign.plus)(np.array([-2.0, 3.0])).tolist() == [-1, 1]


def test_a_typed_list_tells_its_item_type():
    assert njit(lambda items: np.zeros(1, items._dtype))(List([np.int16(1)])).dtype == np.int16
