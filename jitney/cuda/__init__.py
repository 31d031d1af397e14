"""Kernels for NVIDIA's GPUs. Libraries import this only to ask `is_available()`, so everything loads on first use."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LAZY = {
    "_allocation": """device_array device_array_like managed_array mapped mapped_array mapped_array_like pinned
        pinned_array pinned_array_like to_device""",
    "_array": "DeviceNDArray",
    "_devices": """close current_context detect get_current_device gpus is_available list_devices select_device
        synchronize""",
    "_exchange": "as_cuda_array from_cuda_array_interface from_dlpack is_cuda_array",
    "_intrinsics": """activemask all_sync any_sync atomic ballot_sync blockDim blockIdx brev cbrt clz const eq_sync ffs
        fma grid gridDim gridsize laneid lanemask_lt local match_all_sync match_any_sync nanosleep popc selp shared
        shfl_down_sync shfl_sync shfl_up_sync shfl_xor_sync syncthreads syncthreads_and syncthreads_count
        syncthreads_or syncwarp threadIdx threadfence threadfence_block threadfence_system warpsize""",
    "_kernel": "compile_ptx compile_ptx_for_current_device jit",
    "_reduce": "Reduce reduce",
    "_streams": """default_stream event event_elapsed_time external_stream legacy_default_stream
        per_thread_default_stream stream""",
    "cudadrv.error": "CudaAPIError CudaOutOfMemoryError CudaSupportError",
}
_MODULES = {name: module for module, names in _LAZY.items() for name in names.split()}

__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    from importlib import import_module

    if name not in _MODULES:
        raise AttributeError(f"module 'jitney.cuda' has no attribute {name!r}", name=name)
    return globals().setdefault(name, getattr(import_module(f"jitney.cuda.{_MODULES[name]}"), name))


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
