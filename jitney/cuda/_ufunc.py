"""`vectorize(target="cuda")`."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from jitney.core import types
from jitney.core.pickling import is_importable
from jitney.core.signatures import as_signature
from jitney.cuda._allocation import device_array, to_device
from jitney.cuda._copies import as_host_array, readable_while_writing, run_elementwise
from jitney.cuda._exchange import as_cuda_array, is_cuda_array
from jitney.cuda._intrinsics import grid, gridsize
from jitney.cuda._kernel import jit, plain_function
from jitney.cuda._reduce import Reduce
from jitney.cuda._streams import as_stream

_WEAK = (int, float, complex)
_DRIVER = """
def ufunc(out, {inputs}):
    for position in range(grid(1), out.size, gridsize(1)):
        out.flat[position] = element({items})
"""


def _item(operand: Any, position: int) -> Any:
    return operand.flat[position] if isinstance(operand, np.ndarray) else operand


class _Loop:
    """The function for one list of dtypes."""

    def __init__(self, function: Any, signature: Any, options: dict[str, Any]) -> None:
        self.element = jit(signature, device=True, **options)(function)
        self.dtypes = [each.numpy_dtype for each in signature.args]
        self._signature = signature

    @functools.cached_property
    def result(self) -> Any:
        result = types.from_native(self.element._compiled_for(self._signature).result)
        if not isinstance(result, types.Number | types.Boolean):
            raise TypeError(f"a ufunc must return a number, not {result}")
        return result.numpy_dtype

    @functools.cached_property
    def kernel(self) -> Any:
        names = [f"x{k}" for k in range(len(self.dtypes))]
        items = ", ".join(f"item({name}, position)" for name in names)
        scope = {"grid": grid, "gridsize": gridsize, "item": _item, "element": self.element}
        exec(compile(_DRIVER.format(inputs=", ".join(names), items=items), "<ufunc>", "exec"), scope)
        return jit(scope["ufunc"], boundscheck=False)

    @functools.cached_property
    def reduction(self) -> Reduce:
        return Reduce(self.element)

    def takes(self, operands: list[Any]) -> bool:
        return all(
            np.result_type(dtype, each) == dtype if type(each) in _WEAK else np.can_cast(each.dtype, dtype)
            for each, dtype in zip(operands, self.dtypes, strict=True)
        )


class DeviceUFunc:
    """A function of numbers, applied to arrays on the GPU. The result stays there if any operand was there."""

    def __init__(self, function: Any, signatures: list[Any], identity: Any, options: dict[str, Any]) -> None:
        self.py_func = plain_function(function)
        functools.update_wrapper(self, self.py_func)
        self.identity = None if isinstance(identity, str) else identity
        self.nin, self.nout = self.py_func.__code__.co_argcount, 1
        self._options = {"error_model": "numpy", **{name: options[name] for name in options if name != "nopython"}}
        self._declared = [_Loop(self.py_func, as_signature(each), self._options) for each in signatures]
        self._scalar = jit(signatures or None, device=True, **self._options)(self.py_func)
        self._signatures = list(map(as_signature, signatures))
        self._inferred: dict[tuple[Any, ...], _Loop] = {}

    @property
    def _in_kernels(self) -> Any:
        """There it takes numbers."""
        return self._scalar._in_kernels

    def _loop_for(self, operands: list[Any]) -> _Loop:
        dtypes = tuple(np.result_type(each) if type(each) in _WEAK else each.dtype for each in operands)
        if self._declared:
            if found := next((loop for loop in self._declared if loop.takes(operands)), None):
                return found
            raise TypeError(f"no signature of {self.py_func.__name__}() takes ({', '.join(map(str, dtypes))})")
        if dtypes not in self._inferred:
            signature = types.Signature(None, map(types.from_dtype, dtypes))
            self._inferred[dtypes] = _Loop(self.py_func, signature, self._options)
        return self._inferred[dtypes]

    def __call__(self, *args: Any, out: Any = None, stream: Any = 0) -> Any:
        if len(args) == self.nin + 1 and out is None:
            *args, out = args  # type: ignore[assignment]
        if len(args) != self.nin:
            raise TypeError(f"{self.py_func.__name__}() takes {self.nin} operand(s), not {len(args)}")
        on_device = [is_cuda_array(each) for each in args]
        operands = [
            as_cuda_array(each) if is_there else each if type(each) in _WEAK else as_host_array(each)
            for each, is_there in zip(args, on_device, strict=True)
        ]
        loop, queue = self._loop_for(operands), as_stream(stream)
        if out is not None and not np.can_cast(loop.result, _as_array(out).dtype, "same_kind"):
            raise TypeError(f"cannot store {loop.result} in an array of {out.dtype}")
        shape = np.broadcast_shapes(*map(np.shape, operands)) if out is None else _as_array(out).shape
        target = as_cuda_array(out) if is_cuda_array(out) else device_array(shape, loop.result, stream=queue)
        sources = [
            readable_while_writing(target, to_device(each, queue), queue)
            if is_there or np.ndim(each)
            else dtype.type(each)
            for each, is_there, dtype in zip(operands, on_device, loop.dtypes, strict=True)
        ]
        for array in (target, *(each for each, is_there in zip(operands, on_device, strict=True) if is_there)):
            queue._follow(array.stream)
        run_elementwise(loop.kernel, target, sources, queue)
        target.stream._follow(queue)
        if out is None:
            return target if any(on_device) else target.copy_to_host()[()]
        if not is_cuda_array(out):
            out[...] = target.copy_to_host()
        return out

    def reduce(self, array: Any, stream: Any = 0) -> Any:
        """Fold a 1-d array, in any order."""
        values = to_device(array, stream)
        if self.nin != 2:
            raise TypeError("only a function of two operands can reduce")
        loop = self._loop_for([values, values])
        if values.dtype != loop.result:
            values, narrow = device_array(values.shape, loop.result, stream=stream), values
            values[...] = narrow
        return loop.reduction(values, init=self.identity, stream=stream)

    def __reduce__(self) -> Any:
        if is_importable(self):
            return self.py_func.__qualname__
        return DeviceUFunc, (self._scalar, self._signatures, self.identity, self._options)


def _as_array(out: Any) -> Any:
    if not is_cuda_array(out) and not isinstance(out, np.ndarray):
        raise TypeError(f"out must be an array, not {type(out).__name__!r}")
    return as_cuda_array(out, sync=False) if is_cuda_array(out) else out
