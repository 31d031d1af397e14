"""What `jitney info` prints."""

import os
import platform

import numpy as np

import jitney
from jitney import _core
from jitney.core import config


def describe() -> dict[str, str]:
    processor, vector_bytes, llvm, has_vector_math = _core.insight.machine()
    name, _, features = processor.partition(" ")
    settings = sorted(f"{key}={value}" for key, value in os.environ.items() if key.startswith(("JITNEY_", "NUMBA_")))
    return {
        "Jitney": f"{jitney.__version__}, in {os.path.dirname(jitney.__file__)}",
        "Python": f"{platform.python_version()}, {platform.python_compiler()}",
        "NumPy": np.__version__,
        "LLVM": llvm,
        "System": platform.platform(),
        "CPU": f"{name}, with vectors of {8 * vector_bytes} bits",
        "CPU features": " ".join(sorted(each[1:] for each in features.split(",") if each.startswith("+"))),
        "Vector maths": "SLEEF" if has_vector_math else "none",
        "Threads": f"{config.NUM_THREADS}, of {config.NUMBA_DEFAULT_NUM_THREADS} usable cores",
        "Thread pool": _core.threading_layer() or "none, so parallel loops run on one thread",
        "Disk cache": f"{config.CACHE_DIR}, up to {config.CACHE_MEGABYTES} MiB" if config.CACHE_MEGABYTES else "off",
        "Settings": " ".join(settings) or "none",
    }
