"""Teach compiled code about functions, methods, attributes and types of your own."""

from typing import Any

from jitney.core.ccallback import get_cython_function_address
from jitney.core.dispatcher import is_jitted
from jitney.core.lowering import (
    intrinsic,
    lower_builtin,
    lower_cast,
    lower_constant,
    lower_getattr,
    lower_getattr_generic,
    type_callable,
)
from jitney.core.overloads import SentryLiteralArgs, overload, overload_attribute, overload_method, register_jitable
from jitney.core.typing.templates import infer_getattr
from jitney.core.user_types import (
    NativeValue,
    as_numba_type,
    box,
    make_attribute_wrapper,
    register_model,
    typeof_impl,
    unbox,
)

__all__ = [
    "NativeValue",
    "SentryLiteralArgs",
    "as_numba_type",
    "box",
    "get_cython_function_address",
    "infer_getattr",
    "intrinsic",
    "is_jitted",
    "lower_builtin",
    "lower_cast",
    "lower_constant",
    "lower_getattr",
    "lower_getattr_generic",
    "make_attribute_wrapper",
    "overload",
    "overload_attribute",
    "overload_method",
    "register_jitable",
    "register_model",
    "type_callable",
    "typeof_impl",
    "unbox",
]


def __getattr__(name: str) -> Any:
    """The models need the IR builder, which most users of this module do not."""
    if name != "models":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}", name=name)
    from jitney.core.datamodel import models

    return models
