"""`stencil`. The compiler implements it; what Python calls is a compiled function that applies the kernel."""

from __future__ import annotations

import functools
from types import FunctionType

import jitney
from jitney.core import config
from jitney.core.dispatcher import Dispatcher

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any


class StencilFunc(Dispatcher):
    """A kernel that is applied to every item of an array. See `stencil`."""

    def __init__(
        self,
        kernel: Callable[..., Any],
        neighborhood: Iterable[Iterable[int]] | None = None,
        cval: Any = None,
        standard_indexing: str | Iterable[str] = (),
        index_offsets: Iterable[int] | None = None,
        **jit_options: Any,
    ) -> None:
        if not isinstance(kernel, FunctionType | Dispatcher):
            raise TypeError(f"a stencil's kernel must be a Python function, not {type(kernel).__name__!r}")
        given = None if neighborhood is None else tuple(map(tuple, neighborhood))
        names = standard_indexing if isinstance(standard_indexing, str) else tuple(standard_indexing)
        offsets = None if index_offsets is None else tuple(index_offsets)
        self._neighborhoods = [given]
        settings = {"neighborhood": given, "cval": cval, "standard_indexing": names, "index_offsets": offsets}
        inherited = getattr(kernel, "targetoptions", {})
        self._recipe = "stencil", (), {**settings, **inherited, **jit_options}, getattr(kernel, "py_func", kernel)
        report = self._neighborhoods.append

        def apply(*arguments: Any, out: Any = None) -> Any:
            return jitney.stencil(
                kernel,
                neighborhood=given,
                cval=cval,
                standard_indexing=names,
                index_offsets=offsets,
                _report_neighborhood=report,
            )(*arguments, out=out)

        for name in ("__module__", "__name__", "__qualname__", "__doc__"):
            setattr(apply, name, getattr(kernel, name))
        super().__init__(apply, jit_options)  # type: ignore[arg-type]
        self.__wrapped__ = kernel
        if not jit_options:
            # The compiler then uses those of the caller, as it does for an undecorated function.
            self._options = None  # type: ignore[assignment]

    @property
    def neighborhood(self) -> tuple[tuple[int, ...], ...] | None:
        """The one that was given, or else the one that the last compilation inferred."""
        return self._neighborhoods[-1]

    def __reduce__(self) -> Any:
        from jitney.core.pickling import reduce_remade

        return reduce_remade(self, self)


def stencil(func_or_mode: Any = "constant", **options: Any) -> Any:
    """Make a function of whole arrays from a kernel that computes one item and indexes relatively to that item.

    Options: `neighborhood`, `cval`, `standard_indexing`, `index_offsets`, and those of `jit`.
    """
    make: Callable[..., Any] = StencilFunc
    if config.DISABLE_JIT:
        from jitney.core.without_jit import stencil as make
    if not isinstance(func_or_mode, str):
        return make(func_or_mode, **options)
    if func_or_mode != "constant":
        raise ValueError(f"the only mode of a stencil is 'constant', not {func_or_mode!r}")
    return functools.partial(make, **options)
