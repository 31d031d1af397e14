"""Between NumPy's dtypes and Jitney's types."""

import numpy as np

from jitney.core.types.native import from_dtype
from jitney.core.types.records import as_dtype

__all__ = ["as_dtype", "from_dtype", "numpy_version"]

numpy_version = tuple(map(int, np.__version__.split(".")[:2]))
