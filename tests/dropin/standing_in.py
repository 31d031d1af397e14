"""Cases that need `jitney.compat`, which lasts for the life of a process. test_standing_in.py runs them in one."""

import importlib.util

import numba
import numpy as np
import pytest
from numba import njit, types
from numba.cpython import unicode
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros
from numba.cpython.unsafe.tuple import tuple_setitem

from jitney.compat import _paths


@pytest.mark.parametrize("path", _paths.PATHS)
def test_each_mapped_name_exists(path):
    module = importlib.import_module(f"numba.{path}")
    for source, names in _paths.PATHS[path].items():
        supplier = importlib.import_module(f"jitney.{source}")
        supplied = [name for name in vars(supplier) if name[0] != "_" and name not in vars(module)]
        for name in supplied if names == "*" else names.split():
            assert getattr(module, name.partition("=")[0]) is getattr(supplier, name.rpartition("=")[2])
    with pytest.raises(AttributeError, match=f"'numba.{path}' has no attribute 'absent': Jitney does not provide it"):
        _ = module.absent


def test_mapped_modules_are_attributes():
    assert numba.types.common.SimpleIteratorType is types.SimpleIteratorType
    assert numba.core.typing.npydecl.parse_dtype(numba.typeof(np.dtype("f4"))) == types.float32
    assert importlib.util.find_spec("numba.cpython.absent") is None


def test_range_takes_whole_floats():
    f = njit(lambda a, b: list(range(a, b, -1)))
    assert f(3.0, np.float32(0)) == [3, 2, 1]
    with pytest.raises(TypeError, match="only if it is a whole number"):
        f(2.5, 0)
    with pytest.raises(ValueError, match="NaN"):
        f(np.nan, 0)


@pytest.mark.parametrize("text", ["", "plain", "λ🐍"])
def test_building_a_str(text):
    def reverse(text):
        made = unicode._empty_string(unicode.PY_UNICODE_4BYTE_KIND, len(text))
        for k in range(len(text)):
            unicode._set_code_point(made, k, unicode._get_code_point(text, len(text) - 1 - k))
        return made

    declared = njit("unicode_type(unicode_type)")(reverse)
    assert njit(reverse)(text) == text[::-1]
    assert njit(lambda a, b: declared(a) == b)(text, text[::-1])


def test_unsafe_helpers():
    replace = njit(lambda k: tuple_setitem((1.5, 2.5), k, 7))
    assert (replace(0), replace(-1)) == ((7, 2.5), (1.5, 7))
    with pytest.raises(IndexError):
        replace(2)
    assert njit(lambda x: (leading_zeros(x), trailing_zeros(x)))(np.uint16(12)) == (12, 2)


@pytest.mark.parametrize("layout", "CF")
def test_an_intrinsic_allocates_an_array(layout):
    @numba.extending.intrinsic
    def empty(_, rows, columns):
        def codegen(context, builder, sig, args):
            return numba.np.arrayobj._empty_nd_impl(context, builder, sig.return_type, args)._getvalue()

        return types.Array(types.int16, 2, layout)(rows, columns), codegen

    made, expected = njit(lambda: empty(2, 3))(), np.empty((2, 3), np.int16, layout)
    assert (made.shape, made.strides, made.dtype) == (expected.shape, expected.strides, expected.dtype)


def test_linear_algebra_helpers():
    inner = numba.np.arraymath._get_inner_prod(types.float64, types.int64)
    assert njit(lambda a, b: inner(a, b))(np.ones(3), np.arange(3)) == 3
    given = np.asfortranarray(np.arange(6).reshape(2, 3))
    copy = njit(lambda a: numba.np.linalg._copy_to_fortran_order(a))(given)
    assert copy.flags.f_contiguous and copy.tolist() == given.tolist() and not np.shares_memory(copy, given)


def test_a_rewrite_is_not_dropped_in_silence():
    with pytest.warns(numba.NumbaWarning, match="the rewrite Rewrite will not run"):
        numba.core.rewrites.register_rewrite("after-inference")(numba.core.rewrites.Rewrite)


@pytest.mark.parametrize("dtype", ["i1", "i8", "u4"])
def test_nan_is_no_integer(dtype):
    @njit
    def mark(a):
        a[:2] = np.nan

    with pytest.raises(ValueError, match="NaN"):
        mark(np.ones(3, dtype))


@pytest.mark.parametrize(("text", "expected"), [("", (1, 1)), ("é", (1, 0)), ("aλ", (2, 0)), ("🐍", (4, 0))])
def test_the_width_of_a_str(text, expected):
    assert njit(lambda text: (text._kind, text._is_ascii))(text) == expected


def test_the_classes_that_make_ufuncs():
    from numba.np.ufunc import GUVectorize, Vectorize
    from numba.np.ufunc.dufunc import DUFunc

    def double(x, out):
        out[:] = 2 * x

    elementwise, generalized = Vectorize(lambda x: 2 * x), GUVectorize(double, "(n)->(n)")
    elementwise.add("f4(f4)")
    generalized.add("(f4[:], f4[:])")
    made = [elementwise.build_ufunc(), generalized.build_ufunc(), DUFunc(lambda x: 2 * x)]
    assert [each(np.ones(2, "i2")).tolist() for each in made] == [[2, 2]] * 3
    assert [isinstance(each, DUFunc) for each in (*made, np.add)] == [True, False, True, False]


@pytest.mark.parametrize("kind", [np.random.PCG64, np.random.MT19937])
def test_raw_draws(kind):
    from numba.np.random.generator_core import next_double, next_uint32, next_uint64

    @njit
    def draw(rng, bits):
        own = rng.bit_generator
        return next_uint32(own), next_uint64(own), rng.random(), next_double(bits), next_uint32(bits), own

    got, want = (np.random.Generator(kind(7)) for _ in range(2))
    *numbers, own = draw(got, got.bit_generator)
    assert numbers == list(draw.py_func(want, want.bit_generator)[:-1]) and own is got.bit_generator
    assert njit(lambda: np.random.default_rng(3).bit_generator)().state == np.random.PCG64(3).state


def test_isinstance_warns_where_numba_would_answer_otherwise():
    with pytest.warns(numba.NumbaWarning, match="JITNEY_NUMBA_SCALARS") as seen:
        assert not njit(lambda a: isinstance(a[0], bool))(np.ones(1, bool))
        assert njit(lambda a: isinstance(a[0], (bool, np.bool_)))(np.ones(1, bool))
        assert not njit(lambda a: isinstance(a[0], int))(np.ones(1, np.int32))
    assert [each.filename for each in seen] == [__file__]
