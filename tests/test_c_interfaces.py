"""`cfunc`, pointers, and calls of ctypes and cffi functions."""

import ctypes
import ctypes.util
import gc
import math
import sys
import threading

import numpy as np
import pytest
from agreement import agree, live_objects

import jitney
from jitney import carray, cfunc, farray, njit, types
from jitney.extending import get_cython_function_address

DOUBLES = types.CPointer(types.float64)
LIBM, LIBC = ctypes.util.find_library("m"), ctypes.util.find_library("c")


def c_function(library, name, result, *parameters):
    return ctypes.CFUNCTYPE(result, *parameters)((name, ctypes.CDLL(library)))


hypot = c_function(LIBM, "hypot", ctypes.c_double, ctypes.c_double, ctypes.c_double)
memset = c_function(LIBC, "memset", ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int, ctypes.c_size_t)
memcpy = c_function(LIBC, "memcpy", ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)
qsort = c_function(LIBC, "qsort", None, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_size_t, ctypes.c_void_p)


def pointer_to(array):
    return array.ctypes.data_as(ctypes.POINTER(ctypes.c_double))


@pytest.mark.parametrize(
    ("name", "value"),
    [("int8", -5), ("uint8", 250), ("int16", -300), ("int32", -(2**31)), ("uint64", 2**64 - 1), ("float32", 1.5)],
)
def test_numbers_cross_in_both_directions(name, value):
    kind = getattr(types, name)
    second = cfunc(kind(types.boolean, kind, types.float64))(lambda flag, x, _: x if flag else kind(0))
    assert (second.ctypes(True, value, 0.5), second.ctypes(False, value, 0.5)) == (value, 0)
    assert njit(lambda x: second(True, x, 2))(np.dtype(name).type(value)) == value


def test_more_arguments_than_registers():
    signature = "float64(" + ", ".join(["int16, float32"] * 9) + ")"
    names = [f"x{k}" for k in range(18)]
    weighted = cfunc(signature)(eval(f"lambda {', '.join(names)}: {' + '.join(f'{n[1:]} * {n}' for n in names)}"))
    values = tuple(range(-9, 9))
    assert weighted.ctypes(*values) == njit(lambda v: weighted(*v))(values) == weighted(*values)


def test_result_type_is_inferred_and_address_outlives_the_object():
    address = cfunc((types.int32,))(lambda x: x > 2).address
    gc.collect()
    is_large = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_int32)(address)
    assert (is_large(2), is_large(3)) == (False, True)


def test_recursion_and_callees():
    @njit
    def fibonacci(n):
        return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

    assert cfunc("int64(int64)")(lambda n: fibonacci(n)).ctypes(20) == 6765


def test_exception_is_unraisable(monkeypatch):
    @cfunc("float64(int64)")
    def größe(n):
        return np.ones(3)[n]

    seen = []
    monkeypatch.setattr(sys, "unraisablehook", lambda report: seen.append((report.exc_type, report.object)))
    assert größe.ctypes(1) == 1
    before = live_objects()
    thread = threading.Thread(target=größe.ctypes, args=(7,))
    thread.start()
    thread.join()
    assert (größe.ctypes(7), live_objects()) == (0, before)
    assert njit(lambda: größe(7))() == 0
    assert seen == [(IndexError, "größe")] * 3


def test_a_signature_must_fit_the_function():
    with pytest.raises(TypeError, match="one named parameter"):
        cfunc("float64(float64, float64)")(lambda x: 1.0)


@pytest.mark.parametrize(
    ("signature", "argument"), [("float64(float64[:])", np.ones(3)), ("complex128(complex128)", 2 + 1j)]
)
def test_a_signature_that_c_cannot_have_is_for_compiled_callers(signature, argument):
    double, halve = cfunc(signature)(lambda x: np.sum(x) * 2), cfunc(signature)(lambda x: np.sum(x) / 2)
    pick = jitney.njit(lambda f, g, first, x: (f if first else g)(x))
    assert [pick(double, halve, first, argument) for first in (True, False)] == [
        np.sum(argument) * 2,
        np.sum(argument) / 2,
    ]
    for member in ("address", "ctypes"):
        with pytest.raises(TypeError, match="has no address: a C function takes and returns real numbers"):
            getattr(double, member)


def test_errors_in_the_body_are_found_at_once():
    with pytest.raises(jitney.TypingError, match="cannot index void"):
        cfunc("float64(voidptr)")(lambda p: p[0])


@pytest.mark.parametrize(("view", "order"), [(carray, "C"), (farray, "F")])
def test_arrays_over_pointers(view, order):
    @cfunc(types.void(DOUBLES, types.voidptr, types.intc))
    def scale_rows(source, target, n):
        view(target, (2, n), np.float64)[:] = view(source, (2, n)) * np.array([[1.0], [10.0]])

    source = np.arange(6.0)
    for function in (scale_rows, scale_rows.ctypes):
        target = np.zeros(6)
        function(pointer_to(source), target.ctypes.data, 3)
        assert (target.reshape(2, 3, order=order) == source.reshape(2, 3, order=order) * [[1], [10]]).all()


def test_overlapping_views_read_the_old_values():
    @cfunc(types.void(DOUBLES, DOUBLES))
    def shift(source, target):
        carray(target, 4)[:] = carray(source, 4) + 1

    items = np.arange(5.0) * 10
    shift.ctypes(pointer_to(items), pointer_to(items[1:]))
    assert items.tolist() == [0, 1, 11, 21, 31]


def test_pointer_items_and_pointers_to_pointers():
    @cfunc(DOUBLES(types.CPointer(DOUBLES)))
    def second_row(rows):
        rows[1][0] += rows[0][1]
        rows[0] = rows[1]
        return rows[1]

    a, b = np.array([1.0, 2.0]), np.array([5.0])
    rows = (ctypes.POINTER(ctypes.c_double) * 2)(pointer_to(a), pointer_to(b))
    assert (second_row.ctypes(rows)[0], rows[0][0], b[0]) == (7, 7, 7)


def test_null_pointer_and_wrong_dtype():
    total = njit(lambda p, n: carray(p, n).sum())
    null = ctypes.POINTER(ctypes.c_double)()
    assert total(null, 0) == 0
    with pytest.raises(ValueError, match="NULL"):
        total(null, 1)
    with pytest.raises(jitney.TypingError, match="cannot view float64"):
        njit(lambda p: carray(p, 1, np.int8))(null)


def test_ctypes_function_as_global_and_argument():
    agree(lambda x: hypot(x, 4), (3.0,), (3,))
    fmax = c_function(LIBM, "fmax", ctypes.c_double, ctypes.c_double, ctypes.c_double)
    in_python = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double, ctypes.c_double)(lambda x, y: x - y)
    compiled = cfunc("float64(float64, float64)")(lambda x, y: x * y)
    for nogil in (False, True):
        apply = njit(nogil=nogil)(lambda f: f(3.0, 4.0))
        assert [apply(f) for f in (hypot, fmax, in_python, compiled)] == [5, 4, -1, 12]
        assert len(apply.signatures) == 1
    assert njit(lambda f: f)(hypot) is hypot
    assert njit(lambda k: (hypot, fmax)[k](3, 4))(1) == 4


def test_c_writes_are_seen_in_order():
    def f(a):
        doubled = a * 2
        memset(a.ctypes.data + 8, 0, 8)
        return doubled + a

    agree(f, (np.arange(1.0, 4.0),))


def test_address_keeps_a_temporary_alive():
    def f(n):
        source = np.arange(n) + 1
        address = source.ctypes.data
        target = np.zeros(n, np.int64)
        other = np.full(n, -1)
        memcpy(target.ctypes.data, address, 8 * n)
        return target, other

    agree(f, (50,), (500_000,))


def test_callback_from_c_inside_compiled_code():
    @cfunc(types.intc(DOUBLES, DOUBLES))
    def descending(a, b):
        return (a[0] < b[0]) - (a[0] > b[0])

    @njit
    def ordered(a):
        a = a.copy()
        qsort(a.ctypes, len(a), a.itemsize, descending.address)
        return a

    assert ordered(np.array([2.0, 3.0, 1.0])).tolist() == [3, 2, 1]


def test_foreign_functions_that_cannot_be_called():
    with pytest.raises(jitney.TypingError, match="argtypes"):
        njit(lambda f: f(1.0))(ctypes.CDLL(LIBM).cos)
    with pytest.raises(jitney.TypingError, match="NULL"):
        njit(lambda f: f())(ctypes.CFUNCTYPE(None)())
    with pytest.raises(jitney.TypingError, match="takes 2 argument"):
        njit(lambda: hypot(1.0))()
    with pytest.raises(jitney.TypingError, match="cannot pass float64"):
        njit(lambda a: memset(a.ctypes, 0, 1.5))(np.ones(1))


def test_cffi():
    ffi = pytest.importorskip("cffi").FFI()
    ffi.cdef("double modf(double, double*); float fabsf(float); int ilogb(double);")
    libm = ffi.dlopen(LIBM)

    @njit
    def split(x):
        whole = np.empty(1)
        return libm.modf(x, ffi.from_buffer(whole)), whole[0], libm.ilogb(x)

    assert split(0.25) == (0.25, 0, -2)
    assert njit(lambda f, x: f(x))(libm.fabsf, -1.5) == 1.5
    first = cfunc(types.float64(DOUBLES, types.uint8))(lambda p, k: p[k] if p else -1.0)
    items = ffi.new("double[]", [1, 2])
    assert (first.cffi(items, 1), first.cffi(ffi.NULL, 0)) == (2, -1)
    assert njit(lambda p: (first(p, 1), first(ffi.NULL, 0)))(items) == (2, -1)
    with pytest.raises(ValueError, match="contiguous"):
        njit(lambda a: first(ffi.from_buffer(a), 0))(np.ones(4)[::2])


def test_scipy_quad():
    scipy = pytest.importorskip("scipy")
    gaussian = cfunc("float64(float64)")(lambda x: math.exp(-x * x))
    for integrand in (gaussian.ctypes, scipy.LowLevelCallable(gaussian.ctypes)):
        assert scipy.integrate.quad(integrand, -np.inf, np.inf)[0] == pytest.approx(math.sqrt(math.pi))


def test_scipy_generic_filter():
    scipy = pytest.importorskip("scipy")

    @cfunc(types.intc(DOUBLES, types.intp, DOUBLES, types.voidptr))
    def spread(values, count, result, data):
        window = carray(values, count)
        result[0] = window.max() - window.min()
        return 1

    image = np.random.default_rng(0).random((9, 7))
    filtered = scipy.ndimage.generic_filter(image, scipy.LowLevelCallable(spread.ctypes), size=3)
    assert (filtered == scipy.ndimage.generic_filter(image, np.ptp, size=3)).all()


def test_cython_function():
    special = pytest.importorskip("scipy.special")
    address = get_cython_function_address("scipy.special.cython_special", "j0")
    j0 = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double, ctypes.c_int)(address)
    assert njit(lambda x: j0(x, 0))(1.5) == special.j0(1.5)
    with pytest.raises(ValueError, match="exports no C function 'nothing'"):
        get_cython_function_address("scipy.special.cython_special", "nothing")


def test_a_function_of_the_python_api_gets_the_gil_and_may_raise():
    holds_gil = ctypes.PYFUNCTYPE(ctypes.c_int)(("PyGILState_Check", ctypes.pythonapi))
    bad_argument = ctypes.PYFUNCTYPE(ctypes.c_int)(("PyErr_BadArgument", ctypes.pythonapi))
    assert njit(nogil=True)(lambda: holds_gil())() == 1
    agree(lambda: bad_argument(), nogil=True)
    save_thread = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyEval_SaveThread", ctypes.pythonapi))
    with pytest.raises(jitney.TypingError, match="nogil=True"):
        njit(lambda: save_thread())()


def test_a_function_that_is_known_by_its_address():
    class Known(types.WrapperAddressProtocol):
        def __init__(self, address):
            self.address = address

        def __wrapper_address__(self):
            return self.address

        def signature(self):
            return types.float64(types.float64, types.float64)

    known = Known(ctypes.cast(hypot, ctypes.c_void_p).value)
    declared = njit(types.float64(known.signature().as_type()))(lambda f: f(3.0, 4.0))
    assert njit(lambda f: f(3.0, 4.0))(known) == declared(known) == declared(hypot) == math.hypot(3, 4)
    with pytest.raises(ValueError, match="no address"):
        njit(lambda f: f(3.0, 4.0))(Known(0))
