"""`cuda.reduce`."""

from typing import Any

from jitney.cuda._allocation import device_array, to_device
from jitney.cuda._exchange import as_cuda_array
from jitney.cuda._intrinsics import blockIdx, grid, gridsize, shared, syncthreads, threadIdx
from jitney.cuda._kernel import Kernel, jit

_THREADS = 256
_MOST_BLOCKS = 1024


def _make_kernel(combine: Any) -> Any:
    @jit
    def reduce(values: Any, results: Any, init: Any) -> None:
        """Each block folds its share into one result. No identity is known, so threads without an item stay out."""
        partial = shared.array(_THREADS, values.dtype)
        thread, first = threadIdx.x, grid(1)
        if first < len(values):
            total = values[first]
            for position in range(first + gridsize(1), len(values), gridsize(1)):
                total = values.dtype.type(combine(total, values[position]))
            partial[thread] = total
        count = min(_THREADS, len(values) - blockIdx.x * _THREADS)
        half = _THREADS // 2
        while half:
            syncthreads()
            if thread < half and thread + half < count:
                partial[thread] = combine(partial[thread], partial[thread + half])
            half //= 2
        if thread == 0:
            results[blockIdx.x] = partial[0] if init is None else combine(init, partial[0])

    return reduce


class Reduce:
    """Folds a 1-d array on the GPU with a function of two items that is associative and commutative."""

    def __init__(self, functor: Any) -> None:
        self._kernel = _make_kernel(functor if isinstance(functor, Kernel) else jit(functor, device=True))

    def __call__(self, arr: Any, size: int | None = None, res: Any = None, init: Any = 0, stream: Any = 0) -> Any:
        """The result has the array's dtype. With `res`, a device array, it is stored in `res[0]` instead."""
        values = to_device(arr, stream)
        if values.ndim != 1:
            raise TypeError(f"a reduction takes a 1-d array, not one of shape {values.shape}")
        if size is not None and not 0 <= size <= len(values):
            raise ValueError(f"size must be from 0 to {len(values)}, not {size}")
        values, stream = values[:size], stream or values.stream
        init = None if init is None else values.dtype.type(init)
        result = device_array(1, values.dtype, stream=stream) if res is None else as_cuda_array(res).bind(stream)
        if len(values) > _THREADS:
            partial = device_array(min(-(-len(values) // _THREADS), _MOST_BLOCKS), values.dtype, stream=stream)
            self._kernel[len(partial), _THREADS, stream](values, partial, None)
            values = partial
        if len(values):
            self._kernel[1, _THREADS, stream](values, result, init)
        elif init is None:
            raise ValueError("an empty array cannot be reduced without an initial value")
        else:
            result[0] = init
        return result[0] if res is None else None


reduce = Reduce
