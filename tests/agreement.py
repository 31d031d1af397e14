"""Compare a compiled function with the same function under CPython and NumPy."""

import copy
import math
import warnings

import numpy as np

import jitney
from jitney import _core


def assert_same(got, want, ulps=0):
    """The same value and type. Compiled code returns NumPy's scalars as Python's."""
    if isinstance(want, np.ndarray):
        assert isinstance(got, np.ndarray), f"{got!r} is not an array"
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        if ulps and want.dtype.kind in "fc":
            np.testing.assert_allclose(got, want, rtol=ulps * np.finfo(want.dtype).eps)
        else:
            np.testing.assert_array_equal(got, want)
    elif isinstance(want, tuple | list):
        assert type(got) is type(want) and len(got) == len(want), f"{got!r} != {want!r}"
        for got_item, want_item in zip(got, want, strict=True):
            assert_same(got_item, want_item, ulps)
    elif isinstance(want, np.datetime64 | np.timedelta64):
        assert repr(got) == repr(want)
    elif isinstance(want, np.random.Generator):
        np.testing.assert_equal(got.bit_generator.state, want.bit_generator.state)
    elif isinstance(want, dict):
        assert_same(list(got.items()), list(want.items()), ulps)
    elif isinstance(want, float | complex | np.inexact):
        eps = np.finfo(type(want)).eps
        want = want.item() if isinstance(want, np.generic) else want
        assert type(got) is type(want), f"{got!r} != {want!r}"
        scale = abs(complex(*(part if math.isfinite(part) else 0 for part in (want.real / 2, want.imag / 2))))
        for a, b in ((got.real, want.real), (got.imag, want.imag)):
            assert repr(a) == repr(b) or (ulps and abs(a - b) <= 2 * ulps * float(eps) * scale), f"{got!r} != {want!r}"
    else:
        want = want.item() if isinstance(want, np.integer | np.bool_ | np.character) else want
        assert type(got) is type(want) and got == want, f"{got!r} != {want!r}"


def clone(value):
    """A deep copy in which arrays keep their strides and stay read-only if they were."""
    if type(value) is tuple:
        return tuple(map(clone, value))
    if type(value) is not np.ndarray:
        return copy.deepcopy(value)
    base = value.base
    if isinstance(base, np.ndarray) and (base.flags.c_contiguous or base.flags.f_contiguous) and value.size:
        offset = value.ctypes.data - base.ctypes.data
        twin = np.ndarray(value.shape, value.dtype, base.ravel("K").copy(), offset, value.strides)
    else:
        twin = value.copy("K")
    twin.flags.writeable = value.flags.writeable
    return twin


def observe(function, args):
    """The result, the arguments afterwards, and the exception."""
    args = clone(args)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return function(*args), args, None
    except (jitney.TypingError, jitney.errors.InternalError):
        raise
    except Exception as error:
        return None, args, error.with_traceback(None)


def live_objects():
    made, freed = _core.allocation_counts()
    return made - freed


def agree(function, *calls, ulps=0, **options):
    """Each call is a tuple of arguments. Results, changed arguments and exception classes must agree, with no leak."""
    compiled = function if hasattr(function, "py_func") else jitney.njit(**options)(function)
    for args in calls or [()]:
        want, want_args, want_error = observe(compiled.py_func, args)
        got, got_args, error = observe(compiled, args)
        try:
            if want_error or error:
                expected = type(want_error)
                if expected.__module__.startswith("numpy"):
                    expected = tuple(
                        each for each in expected.__mro__ if issubclass(each, Exception) and each is not Exception
                    )
                assert isinstance(error, expected), f"wanted {want_error or want!r}, got {error or got!r}"
            assert_same(got, want, ulps)
            for got_arg, want_arg in zip(got_args, want_args, strict=True):
                if not isinstance(want_arg, np.number | np.bool_):
                    assert_same(got_arg, want_arg, ulps)
        except AssertionError as difference:
            raise AssertionError(f"{compiled.__name__}{args!r}: {difference}") from None
        before = live_objects()
        observe(compiled, args)
        assert live_objects() <= before, f"{compiled.__name__}{args!r} leaks"
    return compiled


def define(source, **names):
    """The function `f` of a source text, or a lambda."""
    namespace = {"np": np, "math": math, **names}
    if source.startswith("lambda"):
        return eval(source, namespace)
    exec(source, namespace)
    return namespace["f"]
