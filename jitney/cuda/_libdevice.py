"""Finds libdevice, NVIDIA's library of mathematical functions in LLVM's bitcode."""

import os
import sys
from collections.abc import Iterator


def _folders() -> Iterator[str]:
    """Those that may hold `nvvm`, the user's choice first."""
    yield from filter(None, map(os.environ.get, ("CUDA_HOME", "CUDA_PATH")))
    for entry in sys.path:
        # Those of the packages nvidia-nvvm and nvidia-cuda-nvcc-cu12.
        yield from (os.path.join(entry, "nvidia", package) for package in ("cu13", "cuda_nvcc"))
    yield from (sys.prefix, "/usr/local/cuda", "/opt/cuda", "/usr/lib/cuda")


def find() -> bytes:
    """Its path; empty if there is none."""
    paths = (os.path.join(folder, "nvvm", "libdevice", "libdevice.10.bc") for folder in _folders())
    return os.fsencode(next(filter(os.path.isfile, paths), ""))
