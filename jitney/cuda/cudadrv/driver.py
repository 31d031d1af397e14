from typing import NoReturn

from jitney.cuda.cudadrv.error import CudaSupportError


def _raise_driver_not_found() -> NoReturn:
    raise CudaSupportError("Jitney does not run code on GPUs")
