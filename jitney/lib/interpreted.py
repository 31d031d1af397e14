"""The kernel of a ufunc with `forceobj=True`."""

from typing import Any

from jitney.core.special import objmode


def _call(function: Any, args: Any) -> Any:
    with objmode():
        result = function(*args)
    return result


def kernel_for(function: Any) -> Any:
    """A function that can be compiled, and has the interpreter run the given one."""
    parameters = "".join(f"a{k}, " for k in range(function.__code__.co_argcount))
    source = compile(f"lambda {parameters}: call(function, ({parameters}))", __file__, "eval")
    return eval(source, {"call": _call, "function": function})
