"""Makes `import numba` and `import llvmlite` give Jitney."""

import os
import sys

from jitney.compat import _aliases

__all__ = ["install"]


def install() -> None:
    """Stand in for Numba and llvmlite, in this process and in the Python processes that it starts.

    Raises RuntimeError, and changes nothing, if the real Numba or llvmlite has been imported.
    """
    for name, (target, _) in _aliases.PACKAGES.items():
        module = sys.modules.get(name)
        if module is not None and module is not sys.modules.get(target):
            raise RuntimeError(
                f"the real {name} is already imported, so Jitney cannot stand in for it; "
                "call jitney.compat.install() earlier, or start the program with `python -m jitney run`"
            )
    _aliases.add_finder()

    startup = os.path.join(os.path.dirname(__file__), "startup")
    inherited = os.environ.get("PYTHONPATH")
    if not inherited:
        os.environ["PYTHONPATH"] = startup
    elif startup not in inherited.split(os.pathsep):
        os.environ["PYTHONPATH"] = startup + os.pathsep + inherited
