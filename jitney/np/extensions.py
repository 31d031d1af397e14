"""Array functions that NumPy lacks."""

from typing import Any

import numpy as np

from jitney import njit


@njit
def cross2d(a: Any, b: Any) -> Any:
    """The cross products of vectors in a plane, which lie along the last axis."""
    left, right = np.asarray(a), np.asarray(b)
    if left.shape[-1] != 2 or right.shape[-1] != 2:
        raise ValueError("cross2d() needs vectors of 2 items")
    return np.asarray(left[..., 0] * right[..., 1] - left[..., 1] * right[..., 0])
