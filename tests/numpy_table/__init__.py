"""The table of NumPy's functions. Each public module here is a topic: a docstring that titles it, and `ROWS`.

tests/test_numpy_table.py, tools/numpy_functions.py and benchmarks/numpy_functions.py all read it.
creation.py shows how to write rows.
"""

import importlib
import pkgutil

from ._inputs import array, axis, computed, fixed, length, scalar
from ._rows import cases, row

__all__ = ["array", "axis", "cases", "computed", "fixed", "length", "row", "scalar", "topics"]


def topics():
    """The topic modules by name."""
    names = sorted(module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_"))
    return {name: importlib.import_module(f"{__name__}.{name}") for name in names}
