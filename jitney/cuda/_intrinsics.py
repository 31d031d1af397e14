"""The names that have a meaning only in kernels. src/frontend/cuda gives them that meaning."""

from types import SimpleNamespace
from typing import Any


class Intrinsic:
    def __init__(self, name: str) -> None:
        self.__name__ = f"cuda.{name}"
        self._name = name

    @property
    def _in_kernels(self) -> str:
        """The compiler's name for it."""
        return self._name

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise RuntimeError(f"{self.__name__}() can be called only in a kernel")

    def __repr__(self) -> str:
        return f"<{self.__name__}, which has a meaning only in kernels>"


def _group(name: str, members: str) -> Any:
    return SimpleNamespace(**{member: Intrinsic(f"{name}.{member}") for member in members.split()})


threadIdx = _group("threadIdx", "x y z")
blockIdx = _group("blockIdx", "x y z")
blockDim = _group("blockDim", "x y z")
gridDim = _group("gridDim", "x y z")
shared = _group("shared", "array")
local = _group("local", "array")
const = _group("const", "array_like")
atomic = _group("atomic", "add and_ cas compare_and_swap dec exch inc max min nanmax nanmin or_ sub xor")
warpsize = 32


def __getattr__(name: str) -> Any:
    """All the others are alike, and the package lists them."""
    if name.startswith("__"):
        raise AttributeError(name)
    return globals().setdefault(name, Intrinsic(name))
