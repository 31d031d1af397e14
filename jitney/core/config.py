"""Settings from the environment: `JITNEY_NAME`, or else `NUMBA_NAME`."""

import os


def _text(name: str) -> str | None:
    return os.environ.get(f"JITNEY_{name}", os.environ.get(f"NUMBA_{name}")) or None


def _number(name: str) -> int | None:
    text = _text(name)
    try:
        return None if text is None else int(text)
    except ValueError:
        raise ValueError(f"the setting JITNEY_{name} or NUMBA_{name} must be a whole number, not {text!r}") from None


#: Decorators return the plain Python function.
DISABLE_JIT = _number("DISABLE_JIT") or 0
#: 0 or 1 overrides every function's `boundscheck` option.
BOUNDSCHECK = _number("BOUNDSCHECK")
#: Python ints wrap at 64 bits, and `isinstance` takes Python's numbers and NumPy's of the same width for each other.
NUMBA_SCALARS = _number("NUMBA_SCALARS") or 0
#: Every function has `debug=True`.
DEBUGINFO = _number("DEBUGINFO") or 0
#: As `DEBUGINFO`, and the files that perf reads are written too.
ENABLE_PROFILING = _number("ENABLE_PROFILING") or 0
#: LLVM's names for the processor to compile for, and for its features. By default they are this machine's.
CPU_NAME = _text("CPU_NAME")
CPU_FEATURES = _text("CPU_FEATURES")
#: The name or the path of NVIDIA's driver library.
CUDA_DRIVER = _text("CUDA_DRIVER") or "libcuda.so.1"


_USER_CACHE = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
#: Where machine code is kept between runs.
CACHE_DIR = os.path.abspath(_text("CACHE_DIR") or os.path.join(_USER_CACHE, "jitney", "objects"))
#: About how large that may grow; 0 turns it off.
CACHE_MEGABYTES = 256 if (_megabytes := _number("CACHE_MEGABYTES")) is None else max(_megabytes, 0)


def _usable_cores() -> int:
    """Those that this process may run on, and has the time for under its container's quota."""
    cores = len(os.sched_getaffinity(0))
    try:
        with open("/sys/fs/cgroup/cpu.max") as limits:
            quota, period = map(int, limits.read().split())
    except (OSError, ValueError):
        return cores
    return min(cores, -(-quota // period))


#: Libraries choose their code by these.
IS_WIN32 = IS_OSX = IS_32BITS = False
MACHINE_BITS = 64

NUMBA_DEFAULT_NUM_THREADS = _usable_cores()
#: How many threads parallel loops use by default, and the most that `set_num_threads` allows.
NUM_THREADS = NUMBA_NUM_THREADS = max(_number("NUM_THREADS") or NUMBA_DEFAULT_NUM_THREADS, 1)
#: Libraries read and set these. They have no effect, as there is one kind of thread pool.
THREADING_LAYER = _text("THREADING_LAYER") or "default"
THREADING_LAYER_PRIORITY = ["tbb"]

_AT_LAST_READING = {name: _number(name) for name in ("DISABLE_JIT", "BOUNDSCHECK", "DEBUGINFO")}


def reload_config() -> None:
    """Take up changes to the environment, for the settings that decorators read. The others last for the process."""
    for name, before in _AT_LAST_READING.items():
        if (now := _number(name)) != before:
            _AT_LAST_READING[name] = now
            globals()[name] = now if name == "BOUNDSCHECK" else now or 0
