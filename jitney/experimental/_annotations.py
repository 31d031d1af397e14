"""From annotations to the types of fields."""

import typing
from collections.abc import Mapping
from types import NoneType, UnionType
from typing import Any

from jitney import _core
from jitney.core import types

_CONTAINERS = {list: "ListType", dict: "DictType", set: "SetType"}
#: By `jitney.extending.as_numba_type.register`.
REGISTERED: dict[type, types.Type] = {}


def as_field_type(annotation: Any, known: Mapping[type, types.Type]) -> types.Type:
    """`known` has the types of classes that are still being defined."""
    if isinstance(annotation, types.Type):
        return annotation
    if annotation in known:
        return known[annotation]
    if annotation in REGISTERED:
        return REGISTERED[annotation]
    if hasattr(annotation, "class_type"):
        instance_type: types.Type = annotation.class_type.instance_type
        return instance_type
    if annotation in (bool, int, float, complex):
        # Python's own numbers: an int field is exact, where an int64 one wraps.
        return types.Opaque(_core.type_of(annotation()))
    if annotation in (str, NoneType):
        return types.typeof(None) if annotation is NoneType else types.unicode_type
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (typing.Union, UnionType) and len(arguments) == 2 and NoneType in arguments:
        return types.Optional(as_field_type(arguments[arguments[0] is NoneType], known))
    if origin is tuple and ... not in arguments:
        return types.Tuple(as_field_type(each, known) for each in arguments)
    if origin in _CONTAINERS and arguments:
        container: types.Type = getattr(types, _CONTAINERS[origin])(*(as_field_type(each, known) for each in arguments))
        return container
    if getattr(annotation, "__module__", None) == "numpy" and hasattr(annotation, "is_integer"):
        return types.from_dtype(annotation)
    raise TypeError(f"the annotation {annotation!r} does not say enough; use a type such as jitney.float64[:]")
