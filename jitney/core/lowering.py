"""The decorators for functions that are written as LLVM IR. They feed the registry of `@overload`."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from jitney import _core
from jitney.core import overloads, types
from jitney.core.dispatcher import Dispatcher
from jitney.core.errors import TypingError


def _accepts(pattern: Any, given: types.Type) -> bool:
    if pattern is types.Any:
        return True
    if isinstance(pattern, types.SliceType):
        return isinstance(given, types.SliceType) and given.has_step == pattern.has_step
    return isinstance(given, pattern) if isinstance(pattern, type) else pattern in (given, types.unliteral(given))


class Registry:
    """Functions by patterns of types. A pattern is a type, a class of types, `Any`, or a final `VarArg`."""

    def __init__(self) -> None:
        self._entries: list[tuple[Sequence[Any], Any]] = []

    def register(self, *patterns: Any) -> Callable[[Any], Any]:
        def add(function: Any) -> Any:
            self._entries.insert(0, (patterns, function))
            return function

        return add

    def find(self, given: Sequence[types.Type]) -> Any:
        """The most specific entry, and among equals the latest. None if there is none."""

        def vagueness(pattern: Any, actual: types.Type) -> int:
            bases = type(actual).__mro__
            return 1 + bases.index(pattern) if pattern in bases else 1 + len(bases) if pattern is types.Any else 0

        found = []
        for declared, function in self._entries:
            patterns = list(declared)
            if patterns and isinstance(patterns[-1], types.VarArg):
                patterns[-1:] = [patterns[-1].dtype] * (len(given) - len(patterns) + 1)
            if len(patterns) == len(given) and all(map(_accepts, patterns, given)):
                found.append((sum(map(vagueness, patterns, given)), function))
        return min(found, key=lambda pair: pair[0], default=(0, None))[1]


casts, constants = Registry(), Registry()
#: By the function, or by the key of a template.
_lowerings: dict[Any, Registry] = {}
#: By the name of the attribute, or None for any.
_getters: dict[str | None, Registry] = {}
#: For the operations that have a name and no function, such as "getiter".
_typers: dict[str, list[Any]] = {}


def lower_builtin(func: Any, *argtys: Any) -> Callable[[Any], Any]:
    """The decorated `(context, builder, signature, args)` builds the calls that a typer has accepted."""
    return _lowerings.setdefault(func, Registry()).register(*argtys)


def find_lowering(key: Any, given: Sequence[types.Type]) -> Any:
    return _lowerings[key].find(given) if key in _lowerings else None


def type_by_name(key: str, *args: types.Type) -> Any:
    return next((found for typer in _typers.get(key, []) if (found := typer(*args)) is not None), None)


def lower_getattr(ty: Any, attr: str) -> Callable[[Any], Any]:
    """The decorated `(context, builder, type, value)` builds an attribute that an AttributeTemplate has typed."""
    return _getters.setdefault(attr, Registry()).register(ty)


def lower_getattr_generic(ty: Any) -> Callable[[Any], Any]:
    """As `lower_getattr` for any other attribute, whose name comes as a last argument."""
    return _getters.setdefault(None, Registry()).register(ty)


def lower_cast(fromty: Any, toty: Any) -> Callable[[Any], Any]:
    """The decorated `(context, builder, fromty, toty, value)` serves `context.cast`, and declared types."""
    return casts.register(fromty, toty)


def lower_constant(ty: Any) -> Callable[[Any], Any]:
    """The decorated `(context, builder, type, value)` builds a global or a closure's variable."""
    return constants.register(ty)


def caller_of(function: Any, count: int) -> Any:
    """A Python function of `count` parameters that calls the given one."""
    names = ", ".join(f"argument{k}" for k in range(count))
    return eval(f"lambda {names}: function({names})", {"function": function})


class TypingContext:
    def refresh(self) -> None:
        """There is nothing to load: a registration takes effect at once."""

    def resolve_value_type(self, val: Any) -> types.Type:
        return types.typeof(val)

    def resolve_function_type(self, func: Any, args: Sequence[types.Type], kws: Any = None) -> types.Signature:
        if kws:
            raise TypingError("resolve_function_type takes no keyword arguments")
        callee = func.native.object if isinstance(func, types.Type) else func
        caller = Dispatcher(caller_of(callee, len(args)), {})
        return types.Signature(types.from_native(_core.result_type(caller, [each.native for each in args])), args)

    def unify_types(self, *typelist: types.Type) -> types.Type | None:
        common = functools.reduce(_core.Type.unify, (each.native for each in typelist))
        return None if common.class_name == "conflict" else types.from_native(common)


typing_context = TypingContext()


def _sources(declared: Sequence[Any], shape: inspect.Signature, given: Sequence[Any], keywords: list[str]) -> list[Any]:
    """For each parameter of the typer: the position of its argument in the call, a tuple of them, or itself if omitted.

    A signature may describe `*args` as one tuple, or item by item.
    """
    count = len(given) - len(keywords)
    bound = shape.bind(*range(count), **{name: count + k for k, name in enumerate(keywords)}).arguments
    sources: list[Any] = []
    for each in shape.parameters.values():
        if each.kind != each.VAR_POSITIONAL:
            sources.append(bound.get(each.name, each))
            continue
        rest = bound.get(each.name, ())
        last = declared[-1] if len(declared) == len(sources) + 1 else None
        is_packed = isinstance(last, types.BaseTuple) and len(last) == len(rest) and [given[k] for k in rest] != [last]
        sources += [rest] if is_packed else rest
    return sources


def _snippet_chooser(name: str, choose: Any, shape: inspect.Signature | None) -> Any:
    """A function for `overload`. `choose` takes types, and gives a signature and a code generator, or None."""

    def chooser(*args: types.Type, **kwargs: types.Type) -> Any:
        from jitney.core.snippets import Snippet

        if (found := choose(*args, **kwargs)) is None:
            return None
        signature, codegen = found
        if not isinstance(signature, types.Signature) or signature.return_type is None:
            raise TypingError(f"the typer of {name} must give a signature, not {signature!r}")
        given = [*args, *kwargs.values()]
        sources = _sources(signature.args, shape, given, list(kwargs)) if shape else list(range(len(given)))
        pairs: list[tuple[Any, Any]] = list(zip(sources, signature.args, strict=False))
        parameters = {source: ty for source, ty in pairs if isinstance(source, int)}
        for source, ty in pairs:
            parameters.update(zip(source, ty, strict=True) if isinstance(source, tuple) else ())
        if len(pairs) != len(signature.args) or len(parameters) != len(given):
            raise TypingError(f"the signature {signature} does not fit the arguments of {name}")

        def generate(context: Any, builder: Any, values: Sequence[Any]) -> Any:
            def value_of(source: Any, ty: types.Type) -> Any:
                if isinstance(source, tuple):
                    return context.make_tuple(builder, ty, [values[k] for k in source])
                if isinstance(source, int):
                    return values[source]
                return context.get_constant_generic(builder, ty, source.default)

            return codegen(context, builder, signature, tuple(value_of(*pair) for pair in pairs))

        return Snippet(name, signature.return_type, [parameters[k] for k in range(len(given))], generate)

    return chooser


def intrinsic(function: Any = None, *, prefer_literal: bool = False, **_: Any) -> Any:
    """Define a function as LLVM IR.

    The decorated function gets a typing context and the types of the arguments. It returns None, or a signature and
    a `codegen(context, builder, signature, args)`.
    """

    def define(typer: Any) -> Any:
        @functools.wraps(typer)
        def handle(*args: Any, **kwargs: Any) -> Any:
            raise NotImplementedError(f"the intrinsic {typer.__name__} can only be called from compiled code")

        choose = functools.partial(typer, typing_context)
        chooser = _snippet_chooser(typer.__name__, choose, inspect.signature(choose))
        overloads.overload(handle, prefer_literal=prefer_literal)(chooser)
        # Libraries pin an identity to make Numba's cache hit. Ours goes by the code, so it needs none.
        vars(handle).update(_defn=typer, _set_uuid=functools.partial(setattr, handle, "_uuid"))
        return handle

    return define if function is None else define(function)


def lowering_chooser(name: str, key: Any, typer: Any, parameters: inspect.Signature | None = None) -> Any:
    """For `overload`: the calls that `typer` gives a type or a signature go to what `lower_builtin` has for `key`."""

    def choose(*args: types.Type, **kwargs: types.Type) -> Any:
        try:
            given = parameters.bind(*args, **kwargs).args if parameters else args
        except TypeError:
            return None
        if (found := typer(*args, **kwargs)) is None:
            return None
        signature = found if isinstance(found, types.Signature) else types.Signature(found, given)
        if codegen := find_lowering(key, signature.args):
            return signature, codegen
        raise TypingError(f"no lower_builtin of {name} accepts {signature.args}")

    return _snippet_chooser(name, choose, parameters)


def offer_lowerings(func: Any, key: Any, typer: Any, parameters: inspect.Signature | None = None) -> None:
    if isinstance(func, str):
        _typers.setdefault(func, []).insert(0, typer)
    else:
        overloads.overload(func)(lowering_chooser(getattr(func, "__name__", str(func)), key, typer, parameters))


def type_callable(func: Any) -> Callable[[Any], Any]:
    """The decorated function gets a typing context, and returns a function from argument types to the result's."""

    def register(make_typer: Any) -> Any:
        typer = make_typer(typing_context)
        offer_lowerings(func, func, typer, inspect.signature(typer))
        return make_typer

    return register


def getter_chooser(name: str, result: types.Type, code: Any = None) -> Any:
    """For `overload_attribute`. By default, the code is what `lower_getattr` has."""

    def generate(owner: types.Type, context: Any, builder: Any, args: Sequence[Any]) -> Any:
        if getter := code or _getters.get(name, Registry()).find([owner]):
            return getter(context, builder, owner, args[0])
        if getter := _getters.get(None, Registry()).find([owner]):
            return getter(context, builder, owner, args[0], name)
        raise TypingError(f"the attribute {name!r} of {owner} has no lower_getattr")

    def chooser(owner: types.Type) -> Any:
        from jitney.core.snippets import Snippet

        return Snippet(name, result, [owner], functools.partial(generate, owner))

    return chooser
