"""An extension borrows its arguments and owns its result. These say which kind of reference it has at hand."""

import enum
from collections.abc import Callable
from typing import Any

from jitney.core import cgutils
from jitney.core.lowering import lower_builtin, lower_cast, lower_constant, lower_getattr, lower_getattr_generic

__all__ = [
    "RefType",
    "impl_ret_borrowed",
    "impl_ret_new_ref",
    "impl_ret_untracked",
    "iternext_impl",
    "lower_builtin",
    "lower_cast",
    "lower_constant",
    "lower_getattr",
    "lower_getattr_generic",
]


def impl_ret_borrowed(ctx: Any, builder: Any, retty: Any, ret: Any) -> Any:
    ctx.nrt.incref(builder, retty, ret)
    return ret


def impl_ret_new_ref(ctx: Any, builder: Any, retty: Any, ret: Any) -> Any:
    return ret


impl_ret_untracked = impl_ret_new_ref


class RefType(enum.Enum):
    NEW = 1
    BORROWED = 2
    UNTRACKED = 3


class _Step:
    """Where the code of an "iternext" puts its outcome. It starts as exhausted."""

    def __init__(self, builder: Any, item_type: Any) -> None:
        self._builder = builder
        self._valid, self._item = (cgutils.alloca_once(builder, ty, zfill=True) for ty in (cgutils.bool_t, item_type))

    def set_valid(self, is_valid: Any = True) -> None:
        self._builder.store(cgutils.bool_t(is_valid) if isinstance(is_valid, bool) else is_valid, self._valid)

    def set_exhausted(self) -> None:
        self.set_valid(False)

    def yield_(self, value: Any) -> None:
        self._builder.store(value, self._item)

    def is_valid(self) -> Any:
        return self._builder.load(self._valid)

    def yielded_value(self) -> Any:
        return self._builder.load(self._item)


def iternext_impl(ref_type: RefType) -> Callable[[Any], Any]:
    """For `lower_builtin("iternext", ...)`. The decorated function gets a last argument to put its outcome in."""

    def decorate(codegen: Any) -> Any:
        def step(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            item_type = signature.args[0].yield_type
            outcome = _Step(builder, context.get_value_type(item_type))
            codegen(context, builder, signature, args, outcome)
            is_valid, item = outcome.is_valid(), outcome.yielded_value()
            item = builder.select(is_valid, item, item.type(None))
            if ref_type is RefType.BORROWED:
                context.nrt.incref(builder, item_type, item)
            return context.make_tuple(builder, signature.return_type, [is_valid, item])

        return step

    return decorate
