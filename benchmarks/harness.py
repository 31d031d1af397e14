"""What the files in kernels/ import. It stands for whichever compiler the process is measuring."""

import importlib
import os

PACKAGE = os.environ.get("BENCHMARK_PACKAGE")
OPTIONS = {"fastmath": True} if os.environ.get("BENCHMARK_FASTMATH") else {}

#: By name: the file, a function from a random generator to the arguments, and the compiled function.
KERNELS = {}

compiler = importlib.import_module(PACKAGE) if PACKAGE else None
prange = compiler.prange if compiler else range


def njit(function, **options):
    return compiler.njit(**OPTIONS, **options)(function) if compiler else function


def kernel(make_arguments, **options):
    def register(function):
        compiled = njit(function, **options)
        KERNELS[function.__name__] = (function.__module__.rpartition(".")[2], make_arguments, compiled)
        return compiled

    return register
