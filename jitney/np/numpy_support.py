"""Between NumPy's dtypes and Jitney's types."""

from jitney.core.types.native import from_dtype
from jitney.core.types.records import as_dtype

__all__ = ["as_dtype", "from_dtype"]
