"""Runs as a child process starts, because `jitney.compat.install()` put this directory on PYTHONPATH."""

import importlib.util
import os
import sys


def _start() -> None:
    here = os.path.dirname(__file__)
    sys.path[:] = [entry for entry in sys.path if entry != here]

    # Loaded by its path, so that a child that never imports Numba never imports Jitney.
    spec = importlib.util.spec_from_file_location("_jitney_aliases", os.path.join(os.path.dirname(here), "_aliases.py"))
    if spec and spec.loader and sys.version_info >= (3, 10):  # The child may be any Python.
        aliases = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(aliases)
        aliases.add_finder()

    # This module hides any other of its name, so it runs that one.
    this = sys.modules.pop(__name__)
    if importlib.util.find_spec(__name__):
        importlib.import_module(__name__)
    else:
        sys.modules[__name__] = this


_start()
