"""Numba's other ways to make a ufunc, on top of `vectorize` and `guvectorize`."""

from typing import Any

from jitney._core import ufuncs
from jitney.core.ufuncs import guvectorize, vectorize


class Vectorize:
    """Collects signatures, and then makes the ufunc."""

    def __init__(self, func: Any, **options: Any) -> None:
        self._function, self._options = func, options
        self._signatures: list[Any] = []

    def add(self, sig: Any) -> None:
        self._signatures.append(sig)

    def build_ufunc(self) -> Any:
        return vectorize(self._signatures, **self._options)(self._function)


class GUVectorize(Vectorize):
    def __new__(cls, func: Any, signature: str, is_dynamic: bool = False, **options: Any) -> Any:
        return guvectorize(signature, **options)(func) if is_dynamic else super().__new__(cls)

    def __init__(self, func: Any, signature: str, is_dynamic: bool = False, **options: Any) -> None:
        super().__init__(func, **options)
        self._layout = signature

    def build_ufunc(self) -> Any:
        return guvectorize(self._signatures, self._layout, **self._options)(self._function)


class _MadeByVectorize(type):
    def __instancecheck__(cls, candidate: object) -> bool:
        definition = ufuncs.definition_of(candidate)
        return definition is not None and not hasattr(definition, "layout")


class DUFunc(metaclass=_MadeByVectorize):
    """`vectorize` gives a true ufunc, whose class cannot be derived from. This class makes and recognises those."""

    def __new__(cls, py_func: Any, identity: Any = None, cache: bool = True, targetoptions: Any = None) -> Any:
        return vectorize(identity=identity, cache=cache, **(targetoptions or {}))(py_func)
