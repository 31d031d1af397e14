"""LAPACK's solver for libraries that call it in place, on buffers of their own. It comes from SciPy."""

import ctypes
import functools
import importlib
from typing import Any

import numpy as np

from jitney import njit
from jitney.core import errors, types
from jitney.core.ccallback import get_cython_function_address
from jitney.core.overloads import register_jitable

_KINDS = {types.float32: "s", types.float64: "d", types.complex64: "c", types.complex128: "z"}


def get_blas_kind(dtype: Any, func_name: str = "LAPACK") -> str:
    """The letter that starts the names of the routines for this type."""
    if dtype not in _KINDS:
        raise errors.TypingError(f"{func_name} takes floats and complex numbers, not {dtype}")
    return _KINDS[dtype]


def ensure_lapack() -> None:
    """Raises ImportError without SciPy, whose routines a library is about to call."""
    importlib.import_module("scipy.linalg.cython_lapack")


ensure_blas = ensure_lapack


@register_jitable
def _copy_to_fortran_order(a: Any) -> Any:
    return a.T.copy().T


class _LAPACK:
    @staticmethod
    @functools.cache
    def numba_xgesv(dtype: Any) -> Any:
        """A compiled `?gesv` that takes its sizes by value and returns `info`."""
        address = get_cython_function_address("scipy.linalg.cython_lapack", get_blas_kind(dtype) + "gesv")
        gesv = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 8)(address)

        def solve(kind: int, n: int, nrhs: int, a: Any, lda: int, pivots: Any, b: Any, ldb: int) -> Any:
            ints = np.empty(5, np.intc)
            ints[0], ints[1], ints[2], ints[3] = n, nrhs, lda, ldb
            gesv(ints.ctypes, ints[1:].ctypes, a, ints[2:].ctypes, pivots, b, ints[3:].ctypes, ints[4:].ctypes)
            return ints[4]

        return njit(solve)
