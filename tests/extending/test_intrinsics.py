import ctypes
import operator

import numpy as np
import pytest

from jitney import njit, prange, types
from jitney.core import cgutils
from jitney.core.errors import TypingError
from jitney.core.imputils import impl_ret_borrowed
from jitney.extending import intrinsic
from jitney.llvm import binding, ir


def called(result, codegen, *args):
    """Run the code generator as an intrinsic of these arguments."""
    operation = intrinsic(lambda typingctx, *given: (result(*given), codegen))
    return njit(lambda *given: operation(*given))(*args)


@intrinsic
def bit_count(typingctx, word):
    if isinstance(word, types.Integer):
        return types.int64(types.uint64), lambda context, builder, sig, args: builder.ctpop(args[0])


@intrinsic
def same(typingctx, value):
    return value(value), lambda context, builder, sig, args: impl_ret_borrowed(context, builder, value, args[0])


@intrinsic
def item(typingctx, array, row, column):
    def codegen(context, builder, sig, args):
        view = context.make_array(array)(context, builder, args[0])
        address = cgutils.get_item_pointer(context, builder, array, view, args[1:], wraparound=True, boundscheck=True)
        return context.unpack_value(builder, array.dtype, address)

    return array.dtype(array, types.intp, types.intp), codegen


def test_code_is_spliced_into_each_place():
    f = njit(lambda x: bit_count(x) + bit_count(np.uint8(x)))
    assert f(0x1FF) == 17
    assert "snippet" not in f.inspect_llvm(f.signatures[0])


def test_refusals():
    with pytest.raises(TypingError, match="bit_count"):
        njit(lambda: bit_count(1.5))()
    with pytest.raises(NotImplementedError, match="compiled code"):
        bit_count(1)


@pytest.mark.parametrize(
    "value",
    [True, np.float32(1.5), 2 - 1j, None, (), (1, 2), (1.5, (True, 3)), "tëxt", [1, 2], range(1, 9, 2)],
    ids=repr,
)
def test_values_make_the_round_trip(value, no_leaks):
    f = njit(lambda x: same(x))
    assert f(value) == value
    with no_leaks():
        f(value)


def test_optionals_and_new_arrays_make_the_round_trip(no_leaks):
    f = njit(lambda n: same(np.arange(n) * 2 if n else None))
    assert f(0) is None
    with no_leaks():
        assert f(3).tolist() == [0, 2, 4]


def test_a_small_array_outlives_the_function():
    @njit
    def f(x):
        small = np.zeros(3)
        small[1] = x
        return same(small)

    first, second = f(1.0), f(2.0)
    assert (first.tolist(), second.tolist()) == ([0, 1, 0], [0, 2, 0])


@pytest.mark.parametrize("dtype", [bool, np.int16, np.complex64])
@pytest.mark.parametrize("view", [lambda a: a, lambda a: a.T, lambda a: a[::-1, ::2]])
def test_array_items(dtype, view):
    a = view(np.arange(12).reshape(3, 4).astype(dtype))
    f = njit(lambda a, i: item(a, column=-1, row=i))
    assert f(a, 1) == a[1, -1]
    with pytest.raises(IndexError):
        f(a, 7)


def test_writes_are_seen_in_order():
    @intrinsic
    def fill(typingctx, array, value):
        def codegen(context, builder, sig, args):
            view = context.make_helper(builder, array, args[0])
            with cgutils.for_range(builder, view.nitems) as loop:
                builder.store(args[1], builder.gep(view.data, [loop.index]))

        return types.void(array, array.dtype), codegen

    @njit
    def f():
        a = np.ones(4)
        before, doubled = a[2], a * 2
        fill(a, 5)
        return before, doubled.sum(), a[2]

    assert f() == (1, 8, 5)


def test_a_stack_buffer_outlives_the_intrinsic():
    @intrinsic
    def address_of(typingctx, value):
        return types.CPointer(value)(value), lambda c, builder, sig, args: cgutils.alloca_once_value(builder, args[0])

    @njit
    def f(x):
        p, q = address_of(x), address_of(x + 1)
        p[0] += 10
        return p[0], q[0]

    assert f(1.0) == (11, 2)


def test_parallel_loops():
    @njit(parallel=True)
    def f(a):
        total = 0
        for i in prange(len(a)):
            total += bit_count(item(a, i, 0))
        return total

    assert f(np.arange(2**15).reshape(-1, 1)) == 15 * 2**14


def test_literals_defaults_and_star_arguments():
    @intrinsic
    def scaled(typingctx, factor, shift=1):
        if isinstance(factor, types.IntegerLiteral):
            return types.int64(factor, types.int64), lambda c, b, sig, args: b.shl(
                args[1].type(factor.literal_value), args[1]
            )

    @intrinsic
    def last(typingctx, first, *rest):
        return rest[-1](first, types.Tuple(rest)), lambda c, b, sig, args: cgutils.unpack_tuple(b, args[1])[-1]

    assert njit(lambda n: (scaled(3), scaled(3, n), last(1, 2, 3.5)))(4) == (6, 48, 3.5)


@pytest.mark.parametrize("target", [types.boolean, types.int8, types.uint64, types.float32, types.complex128])
@pytest.mark.parametrize("value", [True, np.uint8(100), 7, 2.5])
def test_casts(value, target):
    assert called(target, lambda c, b, sig, args: c.cast(b, args[0], sig.args[0], target), value) == target(value)


def test_calls_to_compiled_code():
    def ramp(context, builder, sig, args):
        return context.compile_internal(builder, lambda n: np.arange(12 // n), sig, args)

    def add(context, builder, sig, args):
        assert context.typing_context.resolve_function_type(operator.add, sig.args, {}) == sig
        return context.get_function(operator.add, sig)(builder, args)

    assert called(types.int64[::1], ramp, 4).tolist() == [0, 1, 2]
    with pytest.raises(ZeroDivisionError):
        called(types.int64[::1], ramp, 0)
    assert called(types.float64, add, 1, 2.5) == 3.5


def test_exceptions_can_be_caught():
    @intrinsic
    def fail(typingctx):
        return types.void(), lambda c, builder, sig, args: c.call_conv.return_user_exc(builder, KeyError, ("gone",))

    @njit
    def f():
        try:
            fail()
        except KeyError:
            return 1
        return 0

    assert f() == 1
    with pytest.raises(KeyError, match="gone"):
        njit(lambda: fail())()


def test_slices_and_sizes():
    def bounds(context, builder, sig, args):
        assert context.get_abi_sizeof(context.get_data_type(types.Tuple([types.boolean, types.int64]))) == 16
        return context.make_tuple(builder, sig.return_type, cgutils.unpack_tuple(builder, args[0]))

    assert called(types.UniTuple(types.intp, 3), bounds, slice(None, 5)) == (0, 5, 1)


def test_added_symbols():
    triple = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)(lambda x: 3 * x)
    binding.add_symbol("test_triple", ctypes.cast(triple, ctypes.c_void_p).value)
    assert (
        called(types.int64, lambda c, b, sig, args: cgutils.call_by_name(b, "test_triple", args[0].type, args), 4) == 12
    )


@pytest.mark.parametrize(
    ("codegen", "message"),
    [
        (lambda c, b, sig, args: ir.DoubleType()(1), "must make i64"),
        (lambda c, b, sig, args: None, "must make i64"),
        (lambda c, b, sig, args: (b.append_basic_block(), args[0])[1], "invalid LLVM IR"),
        (lambda c, b, sig, args: cgutils.call_by_name(b, "no_such_symbol", args[0].type, args), "no_such_symbol"),
        (lambda c, b, sig, args: cgutils.call_by_name(b, "llvm.nonsense", args[0].type, args), "invalid LLVM IR"),
        (lambda c, b, sig, args: b.asm(ir.FunctionType(args[0].type, []), "nonsense", "=r", [], True), "invalid LLVM"),
        (
            lambda c, b, sig, args: cgutils.call_by_name(b, "llvm.nvvm.read.ptx.sreg.clock64", args[0].type, []),
            "invalid",
        ),
        (lambda c, b, sig, args: 1 // 0, "ZeroDivisionError"),
    ],
)
def test_bad_code_is_an_error(codegen, message):
    with pytest.raises(TypingError, match=message):
        called(types.int64, codegen, 1)


@pytest.mark.parametrize("dtype", ["f2", "S5", "U3", "i1,f8", "M8[s]"])
def test_data_types_have_the_size_of_an_item(dtype):
    def size(context, builder, sig, args):
        return context.get_constant(types.intp, context.get_abi_sizeof(context.get_data_type(sig.args[0].dtype)))

    assert called(types.intp, size, np.zeros(1, dtype)) == np.dtype(dtype).itemsize


def test_functions_of_two_intrinsics_may_share_a_name():
    def adding(amount):
        def codegen(context, builder, sig, args):
            helper = ir.Function(builder.module, ir.FunctionType(args[0].type, [args[0].type]), "helper")
            inner = ir.IRBuilder(helper.append_basic_block())
            total = cgutils.alloca_once_value(inner, inner.add(helper.args[0], args[0].type(amount)))
            inner.ret(inner.load(total))
            return builder.call(helper, args)

        return intrinsic(lambda typingctx, x: (x(x), codegen))

    add_one, add_ten = adding(1), adding(10)
    assert njit(lambda x: add_one(add_ten(x)))(100) == 111
