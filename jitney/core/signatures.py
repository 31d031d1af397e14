"""Signatures as users write them: strings, tuples of types, or a type called with types."""

import ast
from typing import Any

from jitney.core import types


def _evaluate(node: ast.expr) -> Any:
    """A signature is an expression over the names in `types`, and nothing else may run."""
    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name) if isinstance(getattr(types, name, None), types.Type) or name in types.CONSTRUCTORS:
            return getattr(types, name)
        case ast.Name(name):
            raise NameError(f"{name!r} is not a type", name=name)
        case ast.Tuple(items) | ast.List(items):
            return tuple(map(_evaluate, items))
        case ast.Slice(None, None, step):
            return slice(None, None, step and _evaluate(step))
        case ast.Subscript(base, index):
            return _evaluate(base)[_evaluate(index)]
        case ast.Call(callee, args, keywords):
            return _evaluate(callee)(
                *map(_evaluate, args), **{str(each.arg): _evaluate(each.value) for each in keywords}
            )
    raise TypeError(f"{ast.unparse(node)!r} has no meaning in a signature")


def _parsed(given: Any) -> Any:
    return _evaluate(ast.parse(given.strip(), mode="eval").body) if isinstance(given, str) else given


def as_type(given: Any) -> types.Type:
    parsed = _parsed(given)
    if not isinstance(parsed, types.Type):
        raise TypeError(f"expected a type, such as jitney.float64, not {given!r}")
    return parsed


def as_signature(given: Any) -> types.Signature:
    parsed = _parsed(given)
    if isinstance(parsed, tuple):
        return types.Signature(None, map(as_type, parsed))
    if not isinstance(parsed, types.Signature):
        raise TypeError(f"expected a signature, such as 'float64(int64)' or '(int64,)', not {given!r}")
    return parsed
