"""Compiled functions that stand between a caller and another compiled function."""

from __future__ import annotations

from typing import Any

from jitney.core.dispatcher import Dispatcher


def _adapters_of(function: Any) -> dict[Any, Dispatcher]:
    known: dict[Any, Dispatcher] = getattr(function, "__dict__", {}).setdefault("_adapters", {})
    return known


def with_signature(function: Any, pointer_type: Any) -> Dispatcher:
    """Takes the arguments as a tuple, and converts the result to the one that the first-class type declares."""
    from jitney import _core
    from jitney.core.types import from_native

    known, key = _adapters_of(function), from_native(pointer_type)
    if key not in known:
        adapter = Dispatcher(lambda *args: function(*args), {})  # type: ignore[arg-type]
        result, *parameters = pointer_type.items
        adapter._declared = [(result, [_core.Type.tuple(parameters)])]
        known[key] = adapter
    return known[key]


def with_keywords(function: Dispatcher, names: tuple[str, ...]) -> Dispatcher:
    """Takes a tuple of positional arguments and a tuple of the values for these keywords."""
    known = _adapters_of(function)
    if names not in known:
        keywords = ", ".join(f"{name!r}: values[{position}]" for position, name in enumerate(names))
        source = compile(f"lambda args, values: function(*args, **{{{keywords}}})", "<keywords>", "eval")
        known[names] = Dispatcher(eval(source, {"function": function}), {"nogil": function._options.nogil})
    return known[names]
