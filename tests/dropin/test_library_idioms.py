"""What published libraries do with Numba, beyond its manual."""

import functools
import os
import subprocess
import sys

import numpy as np
import pytest

from jitney import TypingError, float64, guvectorize, int64, njit, typed, typeof, vectorize
from jitney.core.registry import CPUDispatcher
from jitney.np.linalg import _LAPACK
from jitney.np.unsafe.ndarray import to_fixed_tuple


def depth(n):
    return -100


@njit("int64(int64)")
def depth(n):  # noqa: F811
    return 0 if n == 0 else 1 + depth(n - 1)


def test_recursion_with_a_signature_calls_the_new_definition():
    assert depth(5) == 5


def test_inner_function_with_a_signature_calls_itself():
    @njit("int64(int64)")
    def factorial(n):
        return 1 if n < 2 else n * factorial(n - 1)

    assert factorial(5) == 120


def test_an_attribute_of_the_same_name_is_no_recursion():
    with pytest.raises(TypingError):

        @njit("float64(float64)")
        def absent(x):
            return x.absent


@pytest.mark.parametrize("target", ["cpu", "parallel"])
def test_gufunc_without_outputs_changes_its_inputs(target):
    @guvectorize(["(f8[:], f8[:], f8)"], "(n), (k), ()", target=target)
    def sort_and_total(row, total, scale):
        row.sort()
        total[:] = row.sum() * scale

    for call in sort_and_total, njit(lambda a, b, c: sort_and_total(a, b, c)):
        rows, totals = np.array([[3.0, 1, 2], [6, 5, 4]]), np.zeros((2, 2))
        call(rows, totals, 2.0)
        assert rows.tolist() == [[1, 2, 3], [4, 5, 6]]
        assert totals.tolist() == [[12, 12], [30, 30]]


def test_overloads_by_argument_types():
    first = njit(lambda a: a[0])
    key = (typeof(np.ones(1)),)
    assert isinstance(first, CPUDispatcher)
    assert first.overloads == {}
    first.compile(key)
    assert first.overloads[key].signature.return_type == float64
    assert first.overloads[key].entry_point(np.ones(1)) == 1


@pytest.mark.parametrize("dtype", "fdFD")
def test_lapack_solves_in_place(dtype):
    pytest.importorskip("scipy")
    a, b = np.array([[2, 1], [0, 4]], dtype, order="F"), np.array([4, 8], dtype)
    gesv = _LAPACK().numba_xgesv(typeof(a).dtype)
    solve = njit(lambda a, b: gesv(0, 2, 1, a.ctypes, 2, np.empty(2, np.int32).ctypes, b.ctypes, 2))
    assert solve(a, b) == 0
    assert b.tolist() == [1, 2]
    assert solve(np.zeros_like(a), b) == 1


def test_modules_are_attributes_without_an_import():
    source = """
import jitney.compat; jitney.compat.install()
import numba
assert numba.np.numpy_support.from_dtype("f8") == numba.float64
assert numba.core.errors.NumbaError and numba.core.registry.CPUDispatcher
assert numba.cuda.list_devices() is numba.cuda.gpus and numba.config.THREADING_LAYER == "default"
assert numba.extending.typeof_impl is numba.core.typing.typeof.typeof_impl
assert not hasattr(numba.core, "absent")
"""
    environment = {name: value for name, value in os.environ.items() if not name.endswith("THREADING_LAYER")}
    subprocess.run([sys.executable, "-c", source], env=environment, check=True)


def test_to_fixed_tuple():
    zeros = njit(lambda shape: np.zeros(to_fixed_tuple(shape, 2)))
    assert zeros(np.array([2, 3])).shape == (2, 3)
    with pytest.raises(IndexError):
        zeros(np.array([2]))


@pytest.mark.parametrize("start", [-1, -3, 1, 2**63 - 1, -(2**63)])
def test_a_uint64_index_never_counts_from_the_end(start):
    @njit
    def fill(a, start):
        for i in range(len(a)):
            a[np.uint64(i) + np.uint64(np.int64(start))] = 1

    a = np.zeros(40)
    with pytest.raises(IndexError):
        fill(a, start)
    assert a.sum() == (39 if start == 1 else 0)


def test_a_dict_keyed_by_the_items_of_a_string_array():
    names = np.array(["a", "bc"])
    positions = typed.Dict.empty(typeof(names).dtype, int64)

    @njit
    def fill(positions, names):
        for k, name in enumerate(names):
            positions[name] = k

    fill(positions, names)
    assert dict(positions) == {"a": 0, "bc": 1}


MODULUS = None


def reduced(a):
    return a % MODULUS


def reduced_into(a, out):
    out[0] = a % MODULUS


@pytest.mark.parametrize(
    "decorate",
    [
        lambda: njit("int64(int64)")(reduced),
        lambda: vectorize(["int64(int64)"])(reduced),
        lambda: guvectorize(["(int64, int64[:])"], "()->()")(reduced_into),
    ],
)
def test_signatures_keep_the_globals_of_their_decoration(decorate, monkeypatch):
    made = []
    for modulus in (7, 10):
        monkeypatch.setitem(globals(), "MODULUS", modulus)
        made.append(decorate())
    monkeypatch.setitem(globals(), "MODULUS", "gone")
    first, second = made
    assert (first(25), second(25)) == (4, 5)
    assert njit(lambda a: (first(a), second(a)))(25) == (4, 5)


def test_signatures_keep_their_closure_until_recompiled():
    factor = 2
    scaled = njit("int64(int64)")(lambda a: a * factor)
    factor = 3
    assert scaled(5) == 10
    scaled.recompile()
    assert scaled(5) == 15


def test_a_wrapper_of_a_function_with_a_signature_is_itself():
    inner = njit("int64(int64)")(lambda a: a + 1)
    assert njit(functools.wraps(inner)(lambda a: inner(a) * 2))(1) == 4


def test_gufunc_without_outputs_only_reads_what_it_does_not_assign_to():
    @guvectorize(["(f8[:], i8[:], f8[:])"], "(n), (n), (k)")
    def group_sums(values, labels, sums):
        for value, label in zip(values, labels):  # noqa: B905
            sums[label] += value

    values, sums = np.broadcast_to([1.0, 2, 4], (2, 3)), np.zeros((2, 2))
    group_sums(values, np.array([0, 1, 0]), sums)
    assert sums.tolist() == [[5, 2], [5, 2]]


@pytest.mark.skipif(not hasattr(np.add, "__dict__"), reason="ufuncs take attributes since NumPy 2.2")
def test_a_loop_can_be_asked_for_by_its_argument_types():
    halved = vectorize(lambda a: a / 2)
    halved._compile_for_argtys((int64,))
    assert halved.types == ["l->d"]
