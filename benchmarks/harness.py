"""What the files in kernels/ import. It stands for whichever compiler the process is measuring."""

import importlib
import os

PACKAGE = os.environ.get("BENCHMARK_PACKAGE")
OPTIONS = {"fastmath": True} if os.environ.get("BENCHMARK_FASTMATH") else {}
#: Of the work that the arguments make, against the usual.
SCALE = 1.0

#: By name: the file, a function from a random generator to the arguments, and the compiled function.
KERNELS = {}

compiler = importlib.import_module(PACKAGE) if PACKAGE else None
prange = compiler.prange if compiler else range


def njit(function, **options):
    return compiler.njit(**OPTIONS, **options)(function) if compiler else function


def kernel(make_arguments, **options):
    def register(function):
        assert function.__name__ not in KERNELS, function.__name__
        compiled = njit(function, **options)
        KERNELS[function.__name__] = (function.__module__.rpartition(".")[2], make_arguments, compiled)
        return compiled

    return register


def size(usual, power=1):
    """A size at this run's scale, where the work grows with that power of it."""
    return max(round(usual * SCALE ** (1 / power)), 2)
