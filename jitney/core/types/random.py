from typing import Any

import numpy as np

from jitney import _core
from jitney.core.types.base import Type


class NumPyRandomGeneratorType(Type):
    """The type of every `np.random.Generator`. Programs written for Numba pass a name, which means nothing."""

    def __init__(self, name: str = "") -> None:
        super().__init__("NumPyRandomGeneratorType")

    @property
    def native(self) -> Any:
        return _core.type_of(np.random.default_rng(0))


class NumPyRandomBitGeneratorType(Type):
    """The type of every `np.random.BitGenerator`."""

    def __init__(self, name: str = "") -> None:
        super().__init__("NumPyRandomBitGeneratorType")

    @property
    def native(self) -> Any:
        return _core.type_of(np.random.PCG64(0))
