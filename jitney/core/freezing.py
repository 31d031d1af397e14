"""A signature means "compiled now". The work waits for a call, so what the function sees now is put aside for it."""

import contextlib
from collections.abc import Iterator
from types import CellType, CodeType, FunctionType


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _copy(cell: CellType) -> CellType:
    with contextlib.suppress(ValueError):
        return CellType(cell.cell_contents)
    return cell


def frozen(function: FunctionType, open_name: str | None) -> FunctionType:
    """A copy for the compiler, which looks in its `frozen_globals` first. `open_name` is left to be bound later."""
    code, namespace = function.__code__, function.__globals__
    cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
    closure = tuple(cell if name == open_name else _copy(cell) for name, cell in cells)
    copy = FunctionType(code, namespace, function.__name__, function.__defaults__, closure)
    copy.__kwdefaults__ = function.__kwdefaults__
    present = {name: namespace[name] for name in _names(code) if name in namespace and name != open_name}
    vars(copy)["frozen_globals"] = present
    return copy
