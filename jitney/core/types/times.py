from __future__ import annotations

from typing import Any

import numpy as np

from jitney.core.types.scalars import _Scalar


class _Time(_Scalar):
    """`unit` is NumPy's code for it, such as "ms", or empty for none."""

    type_name: str

    def __init__(self, unit: str) -> None:
        super().__init__(f"{self.type_name}[{unit}]" if unit else self.type_name)
        self.unit = unit

    @classmethod
    def from_native(cls, native: Any) -> _Time:
        return cls(str(native).partition("[")[2].rstrip("]"))

    def cast_python_value(self, value: Any) -> Any:
        return np.array(value, self.numpy_dtype)[()]


class NPDatetime(_Time):
    type_name = "datetime64"


class NPTimedelta(_Time):
    type_name = "timedelta64"
