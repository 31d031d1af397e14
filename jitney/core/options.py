"""The options of `jit`, checked and put as the compiler reads them."""

from __future__ import annotations

from jitney.core import config

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

#: The bits are those of ir::Flags.
_FAST_MATH = {
    name: 1 << bit for bit, name in enumerate(("nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"), 8)
}
_FAST_MATH["fast"] = sum(_FAST_MATH.values())
_INLINING = {None: 0, "always": 1, "never": 2}
_KNOWN = {
    "boundscheck",
    "cache",
    "debug",
    "error_model",
    "fastmath",
    "forceinline",
    "inline",
    "locals",
    "nogil",
    "parallel",
}
#: These choose between ways that Numba has of doing the same thing.
_WITHOUT_EFFECT = {
    "forceobj",
    "looplift",
    "no_cfunc_wrapper",
    "no_cpython_wrapper",
    "no_rewrites",
    "nopython",
    "_nrt",
}


def _fast_math(given: Any) -> int:
    if isinstance(given, dict):
        given = [name for name, wanted in given.items() if wanted]
    elif not isinstance(given, set | frozenset | list | tuple):
        given = ["fast"] if given else []
    if unknown := set(given) - set(_FAST_MATH):
        raise ValueError(f"unknown fastmath flags {sorted(unknown)}; the flags are {', '.join(_FAST_MATH)}")
    bits = 0
    for name in given:
        bits |= _FAST_MATH[name]
    return bits


class Options:
    def __init__(self, given: Mapping[str, Any]) -> None:
        if unknown := set(given) - _KNOWN - _WITHOUT_EFFECT:
            raise TypeError(f"unknown jit options {sorted(unknown)}; the options are {', '.join(sorted(_KNOWN))}")
        error_model = given.get("error_model", "python")
        if error_model not in ("python", "numpy"):
            raise ValueError(f"error_model must be 'python' or 'numpy', not {error_model!r}")
        inline = "always" if given.get("forceinline") else given.get("inline")
        if not callable(inline) and inline not in _INLINING:
            raise ValueError(f"inline must be 'always' or 'never', not {inline!r}")
        boundscheck = given.get("boundscheck") if config.BOUNDSCHECK is None else config.BOUNDSCHECK

        self.fast_math = _fast_math(given.get("fastmath"))
        self.numpy_errors = error_model == "numpy"
        self.check_bounds = boundscheck is None or bool(boundscheck)
        self.parallel = bool(given.get("parallel"))
        self.debug = bool(given.get("debug") or config.DEBUGINFO or config.ENABLE_PROFILING)
        self.nogil = bool(given.get("nogil"))
        self.cache = bool(given.get("cache", True))
        self.inlining = _INLINING.get(inline, 0)
        self.locals = {}
        if given.get("locals"):
            from jitney.core.signatures import as_type

            self.locals = {name: as_type(declared).native for name, declared in given["locals"].items()}
