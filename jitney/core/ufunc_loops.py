"""The compiler's question to NumPy: which loop does a ufunc run for these operands?"""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def resolve(
    ufunc: Any, inputs: tuple[Any, ...], outputs: tuple[Any, ...], dtype: Any, casting: str, is_reduction: bool
) -> tuple[tuple[Any, ...], int, str | None]:
    """The loop's dtypes, its position among the ufunc's inner loops or -1, and what `casting` has against it.

    An input is a dtype, or a Python number where it is weak. An output is a dtype or None.
    """
    operands = tuple(type(each) if isinstance(each, int | float | complex) else each for each in inputs)
    operands = (*outputs, *operands, None) if is_reduction else (*operands, *outputs)
    options: dict[str, Any] = {"reduction": is_reduction}
    if dtype is not None:
        wanted = type(dtype)
        options["signature"] = (wanted, None, None) if is_reduction else (None,) * ufunc.nin + (wanted,) * ufunc.nout
    objection = None
    try:
        dtypes = ufunc.resolve_dtypes(operands, casting=casting, **options)
    except TypeError as error:
        if not hasattr(error, "casting"):
            raise
        objection = str(error)
        dtypes = ufunc.resolve_dtypes(operands, casting="unsafe", **options)
    letters = "".join(each.char for each in dtypes)
    return dtypes, _position(ufunc.types, f"{letters[: ufunc.nin]}->{letters[ufunc.nin :]}"), objection


def _position(loops: list[str], wanted: str) -> int:
    # `long` and `long long` are one type in compiled code, but a ufunc may have a loop for only one of them.
    for spelling in (wanted, wanted.replace("l", "q").replace("L", "Q")):
        if spelling in loops:
            return loops.index(spelling)
    return -1


def is_reorderable(ufunc: Any) -> bool:
    """Whether a reduction may take its items in any order, and so along several axes."""
    from jitney._core import ufuncs

    if definition := ufuncs.definition_of(ufunc):
        return bool(definition.is_reorderable)
    return ufunc.identity is not None or ufunc.__name__ in ("fmax", "fmin", "maximum", "minimum")


def is_generalized(ufunc: Any) -> bool:
    """NumPy drops the signature of one whose operands are all scalars."""
    if ufunc.signature or "jitney.core.ufuncs" not in sys.modules:
        return bool(ufunc.signature)
    from jitney._core import ufuncs

    return hasattr(ufuncs.definition_of(getattr(ufunc, "ufunc", ufunc)), "cores")


def kernel_of(ufunc: Any) -> Any:
    """The compiled function behind a ufunc that Jitney made, or None."""
    from jitney._core import ufuncs

    definition = ufuncs.definition_of(getattr(ufunc, "ufunc", ufunc))
    return definition and definition.kernel
