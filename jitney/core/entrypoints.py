"""Packages register their extensions through the `numba_extensions` entry point."""

import functools
import sys
from typing import Any


@functools.cache
def _waiting() -> list[Any]:
    from importlib.metadata import entry_points

    return list(entry_points(group="numba_extensions", name="init"))


def load_extensions() -> bool:
    """Run those of the packages that have been imported, and say whether there were any.

    The compiler calls this when it is about to refuse something, so other programs never pay for the search.
    """
    # They register with whatever `numba` is.
    if sys.modules.get("numba") is not sys.modules["jitney"]:
        return False
    ready = [entry for entry in _waiting() if entry.module.partition(".")[0] in sys.modules]
    for entry in ready:
        if entry in _waiting():
            _waiting().remove(entry)
            entry.load()()
    return bool(ready)
