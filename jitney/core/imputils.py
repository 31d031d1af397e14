"""An extension borrows its arguments and owns its result. These say which kind of reference it has at hand."""

from typing import Any

from jitney.core.lowering import lower_builtin, lower_cast, lower_constant, lower_getattr

__all__ = [
    "impl_ret_borrowed",
    "impl_ret_new_ref",
    "impl_ret_untracked",
    "lower_builtin",
    "lower_cast",
    "lower_constant",
    "lower_getattr",
]


def impl_ret_borrowed(ctx: Any, builder: Any, retty: Any, ret: Any) -> Any:
    ctx.nrt.incref(builder, retty, ret)
    return ret


def impl_ret_new_ref(ctx: Any, builder: Any, retty: Any, ret: Any) -> Any:
    return ret


impl_ret_untracked = impl_ret_new_ref
