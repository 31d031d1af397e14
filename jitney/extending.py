"""Teach compiled code about functions, methods and attributes of your own."""

from jitney.core.ccallback import get_cython_function_address
from jitney.core.dispatcher import is_jitted
from jitney.core.overloads import overload, overload_attribute, overload_method, register_jitable

__all__ = [
    "get_cython_function_address",
    "is_jitted",
    "overload",
    "overload_attribute",
    "overload_method",
    "register_jitable",
]
