"""What differs between the versions of NumPy that Jitney supports. Each answer comes from trying the installed one."""

import numpy as np


def copies_overlapping_indexes() -> bool:
    """Whether `a[i] = x` reads `i` as it was, if it overlaps `a`."""
    a = np.array([1, 2, 1], np.intp)
    a[a] = 0
    return bool(a[2] == 0)


def copies_overlapping_values() -> bool:
    """Whether `a[i] = x` reads `x` as it was, if it overlaps `a`."""
    a = np.array([0, 1])
    a[[1, 0]] = a
    return bool(a[0] == 1)


def gives_real_eigenvalues() -> bool:
    """Whether the imaginary parts of a real matrix's eigenvalues are dropped when all are zero."""
    return np.linalg.eigvals(np.ones((1, 1))).dtype.kind == "f"


def gives_real_condition_numbers() -> bool:
    """Whether that of a complex matrix is real in every norm."""
    return np.asarray(np.linalg.cond(np.ones((1, 1), complex), 1)).dtype.kind == "f"


def refuses_nan_in_bins() -> bool:
    try:
        np.digitize(0.0, [1.0, 2.0, np.nan])
    except ValueError:
        return True
    return False


def bessel_overflows_early() -> bool:
    """Whether `np.i0` overflows where the exponential does, although its result would fit."""
    with np.errstate(all="ignore"):
        return bool(np.isinf(np.i0(710.0)))
