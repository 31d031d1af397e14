"""Counted memory and the members of strings, as intrinsics see them."""

import ctypes

import numpy as np
import pytest

from jitney import njit, typeof, types
from jitney.core import cgutils
from jitney.core.imputils import impl_ret_borrowed
from jitney.extending import intrinsic

TEXTS = ["", "plain", "café", "λόγος", "a🐍"]


def allocator(allocate):
    @intrinsic
    def sevens(_, size):
        def codegen(context, builder, sig, args):
            meminfo = allocate(context, builder, args[0])
            data = context.nrt.meminfo_data(builder, meminfo)
            cgutils.memset(builder, data, args[0], 7)
            array = context.make_helper(builder, sig.return_type)
            return context.populate_array(array, data, args, [cgutils.intp_t(1)], 1, meminfo)._getvalue()

        return types.uint8[::1](types.intp), codegen

    return njit(lambda size: sevens(size))


@pytest.mark.parametrize("alignment", [8, 4096])
def test_an_array_in_counted_memory(alignment, no_leaks):
    sevens = allocator(lambda context, builder, size: context.nrt.meminfo_alloc_aligned(builder, size, alignment))
    with no_leaks():
        made = sevens(5)
        assert (made.tolist(), made.ctypes.data % alignment) == ([7] * 5, 0)
        del made
        with pytest.raises(MemoryError):
            sevens(2**62)


def test_a_destructor_runs_once(no_leaks):
    sizes = []
    callback = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_void_p)(
        lambda data, size, _: sizes.append(size)
    )
    address = ctypes.cast(callback, ctypes.c_void_p).value
    sevens = allocator(
        lambda c, builder, size: c.nrt.meminfo_alloc_dtor(builder, size, c.add_dynamic_addr(builder, address))
    )
    with no_leaks():
        made = sevens(3)
        assert sizes == []
        del made
    assert sizes == [3]


@intrinsic
def describe(_, text):
    def codegen(context, builder, sig, args):
        string = context.make_helper(builder, text, args[0])
        return context.make_tuple(builder, sig.return_type, [string.length, string.kind, string.is_ascii])

    return types.Tuple([types.intp, types.int32, types.uint32])(text), codegen


@intrinsic
def drop_last(_, text):
    def codegen(context, builder, sig, args):
        string = context.make_helper(builder, text, args[0])
        name = "length" if text == types.unicode_type else "nitems"
        setattr(string, name, builder.sub(getattr(string, name), cgutils.intp_t(1)))
        return impl_ret_borrowed(context, builder, text, string._getvalue())

    return text(text), codegen


@intrinsic
def same(_, value):
    return value(value), lambda context, builder, sig, args: impl_ret_borrowed(context, builder, value, args[0])


def test_the_members_of_a_str():
    f = njit(lambda text: describe(text))
    assert list(map(f, TEXTS)) == [(0, 1, 1), (5, 1, 1), (4, 1, 0), (5, 2, 0), (2, 4, 0)]


@pytest.mark.parametrize("text", [*TEXTS[1:], b"bytes"])
def test_a_changed_string_is_an_ordinary_one(text, no_leaks):
    f = njit(lambda text: (drop_last(text), drop_last(text) == text[:-1], same(text), same(text if not text else None)))
    f(text)
    with no_leaks():
        assert f(text) == (text[:-1], True, text, None)


@pytest.mark.parametrize("text", TEXTS)
def test_a_constant_str_can_be_lent(text, no_leaks):
    @intrinsic
    def twice(_):
        def codegen(context, builder, sig, args):
            constant = context.get_constant_generic(builder, typeof(text), text)
            return context.compile_internal(builder, lambda s: s + s, typeof(text)(typeof(text)), [constant])

        return types.unicode_type(), codegen

    f = njit(lambda: twice())
    f()
    with no_leaks():
        assert f() == text * 2


def test_memcpy_counts_items():
    @intrinsic
    def copy_two(_, target, source):
        def codegen(context, builder, sig, args):
            pointers = [context.make_helper(builder, target, each).data for each in args]
            cgutils.memcpy(builder, *pointers, cgutils.intp_t(2))

        return types.void(target, source), codegen

    target = np.zeros(3)
    njit(lambda a, b: copy_two(a, b))(target, np.full(3, 0.1))
    assert target.tolist() == [0.1, 0.1, 0]
