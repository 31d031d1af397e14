"""What the decorators for ufuncs and stencils give under `DISABLE_JIT`: the interpreter calls the user's function."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from jitney.core.signatures import as_signature


def _dtype(declared: Any) -> Any:
    return getattr(declared, "dtype", declared).numpy_dtype


def _choose(name: str, signatures: Sequence[Any], inputs: Sequence[Any]) -> Any:
    """The first signature that the inputs can safely be cast to; None if there are no signatures."""

    def fits(value: Any, declared: Any) -> bool:
        given = value if type(value) in (int, float, complex) else np.asarray(value)
        return bool(np.result_type(given, _dtype(declared)) == _dtype(declared))

    for signature in signatures:
        if all(map(fits, inputs, signature.args)):
            return signature
    if signatures:
        raise TypeError(f"{name}() has no signature that these inputs can safely be cast to")
    return None


class Elementwise:
    """Stands for the result of `vectorize`."""

    def __init__(self, function: Callable[..., Any], signatures: Sequence[Any], identity: Any) -> None:
        functools.update_wrapper(self, function)
        self.py_func, self._signatures = function, list(map(as_signature, signatures))
        self.nin = function.__code__.co_argcount
        start = {} if identity is None else {"identity": None if isinstance(identity, str) else identity}
        self._on_objects = np.frompyfunc(self, self.nin, 1, **start)

    def __call__(self, *args: Any, out: Any = None) -> Any:
        inputs, (out, *_) = args[: self.nin], (*args[self.nin :], *(out if isinstance(out, tuple) else (out,)))
        signature = _choose(self.py_func.__name__, self._signatures, inputs)
        dtypes = list(map(_dtype, signature.args)) if signature else [None] * len(inputs)
        items = np.broadcast(*map(np.asarray, inputs, dtypes))
        with np.errstate(all="ignore"):
            result = np.array([self.py_func(*each) for each in items])
        if signature and signature.return_type:
            result = result.astype(_dtype(signature.return_type))
        if out is None:
            return result.reshape(items.shape)[()]
        np.copyto(out, result.reshape(items.shape))
        return out

    def _method(self, name: str, array: Any, *args: Any, **options: Any) -> Any:
        scalars = np.fromiter(np.ravel(array), object).reshape(np.shape(array))
        result = getattr(self._on_objects, name)(scalars, *args, **options)
        return np.array(result.tolist()) if isinstance(result, np.ndarray) and result.dtype == object else result

    reduce = functools.partialmethod(_method, "reduce")
    accumulate = functools.partialmethod(_method, "accumulate")
    reduceat = functools.partialmethod(_method, "reduceat")

    def outer(self, a: Any, b: Any, out: Any = None) -> Any:
        return self(np.reshape(a, np.shape(a) + (1,) * np.ndim(b)), b, out=out)

    def at(self, a: Any, indices: Any, *others: Any) -> None:
        for position, *rest in np.broadcast(np.arange(a.size).reshape(a.shape)[indices], *others):
            a.flat[position] = self(a.flat[position], *rest)


def generalized(function: Callable[..., Any], signatures: Sequence[Any], layout: str) -> Callable[..., Any]:
    """Stands for the result of `guvectorize`."""
    declared = list(map(as_signature, signatures))
    cores = [re.findall(r"\w+", each) for each in re.findall(r"\(.*?\)", layout)]
    count = layout.partition("->")[0].count("(")

    @functools.wraps(function)
    def call(*args: Any, out: Any = ()) -> Any:
        signature = _choose(function.__name__, declared, args[:count])
        dtypes = list(map(_dtype, signature.args)) if signature else [None] * count
        operands = [*map(np.asarray, args[:count], dtypes), *args[count:], *(out if isinstance(out, tuple) else (out,))]
        sizes: dict[str, int] = {}
        for operand, core in zip(operands, cores, strict=False):
            for name, size in zip(core, operand.shape[operand.ndim - len(core) :], strict=True):
                if sizes.setdefault(name, size) != size:
                    raise ValueError(f"{function.__name__}(): the dimension {name} is both {sizes[name]} and {size}")
        outer = np.broadcast_shapes(*(a.shape[: a.ndim - len(core)] for a, core in zip(operands, cores, strict=False)))
        if len(operands) < len(cores) and not signature:
            raise TypeError(f"{function.__name__}() has no signatures, so it needs all its inputs and outputs")
        shapes = [(*outer, *(sizes[name] for name in core)) for core in cores]
        operands += [np.empty(shapes[k], dtypes[k]) for k in range(len(operands), len(cores))]
        views = [
            a if a.shape == shape else np.broadcast_to(a, shape) for a, shape in zip(operands, shapes, strict=True)
        ]
        # A scalar output, and a scalar input that is declared as an array, is an array of one item.
        for k, core in enumerate(cores):
            if not core and (k >= count or (signature and hasattr(signature.args[k], "ndim"))):
                views[k] = views[k][..., None]
        for index in np.ndindex(*outer):
            function(*(view[index] for view in views))
        results = tuple(each if each.ndim else each[()] for each in operands[count:])
        return results[0] if len(results) == 1 else results or None

    return call


class _OutsideArray(IndexError):
    pass


class _Relative:
    """An array as a stencil's kernel sees it. It widens `reach` to the indexes that it is asked for."""

    def __init__(self, array: Any, centre: Sequence[int], offsets: Sequence[int], reach: list[list[int]]) -> None:
        self._array, self._centre, self._offsets, self._reach = array, centre, offsets, reach

    def __getattr__(self, name: str) -> Any:
        return getattr(self._array, name)

    def __getitem__(self, index: Any) -> Any:
        absolute, is_inside = [], True
        axes = index if isinstance(index, tuple) else (index,)
        for each, at, offset, reach, size in zip(
            axes, self._centre, self._offsets, self._reach, self.shape, strict=True
        ):
            first, last = (each.start, each.stop - 1) if isinstance(each, slice) else (each, each)
            first, last = first + offset, last + offset
            reach[:] = min(reach[0], first), max(reach[1], last)
            is_inside &= at + first >= 0 and at + last < size
            absolute.append(slice(at + first, at + last + 1, each.step) if isinstance(each, slice) else at + first)
        if not is_inside:
            raise _OutsideArray(f"the relative index {index} is outside the array")
        return self._array[tuple(absolute)]


def stencil(
    kernel: Any,
    neighborhood: Any = None,
    cval: Any = None,
    standard_indexing: Any = (),
    index_offsets: Any = None,
    **jit_options: Any,
) -> Callable[..., Any]:
    """Stands for the result of `stencil`. A neighbourhood is inferred from the indexes that the kernel asks for."""
    standard = (standard_indexing,) if isinstance(standard_indexing, str) else tuple(standard_indexing)

    def apply(*args: Any, out: Any = None) -> Any:
        shape = args[0].shape
        reach = [[min(low, 0), max(high, 0)] for low, high in neighborhood or [(0, 0)] * len(shape)]
        offsets = index_offsets or [0] * len(shape)

        def is_inner(centre: Sequence[int]) -> bool:
            return all(-low <= at < size - high for at, (low, high), size in zip(centre, reach, shape, strict=True))

        items = {}
        for centre in filter(is_inner, np.ndindex(*shape)):
            seen = [
                _Relative(each, centre, offsets, reach)
                if isinstance(each, np.ndarray) and name not in standard
                else each
                for name, each in zip(kernel.__code__.co_varnames, args, strict=False)
            ]
            try:
                items[centre] = kernel(*seen)
            except _OutsideArray:
                if neighborhood:
                    raise
        if out is None:
            out = np.zeros(shape, np.array(list(items.values())).dtype if items else args[0].dtype)
        if cval is not None:
            out[...] = cval
        for centre in filter(is_inner, items):
            out[centre] = items[centre]
        return out

    return functools.wraps(kernel)(apply)
