"""The registry of functions, methods and attributes that are written in Python for the compiler to compile."""

from __future__ import annotations

from importlib import import_module

from jitney import literal_unroll, literally
from jitney.lib import MODULES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, TypeVar

    Function = TypeVar("Function", bound=Callable[..., Any])
    #: The keyword, empty for a positional argument; the compiler's type; the value of a constant integer.
    Argument = tuple[str, Any, int | None]


class _Direct:
    """One function for all types."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    def offer(self, arguments: Sequence[Argument]) -> Any:
        return self.function


class _ByTypes:
    """A function that is called with the arguments' types, and returns an implementation or None."""

    def __init__(self, chooser: Callable[..., Any], jit_options: Any, prefer_literal: bool) -> None:
        self.chooser, self.jit_options, self.prefer_literal = chooser, jit_options, prefer_literal

    def offer(self, arguments: Sequence[Argument]) -> Any:
        from jitney.core import errors, types

        literal = [_literal_type(types.from_native(native), value) for _, native, value in arguments]
        plain = [types.unliteral(each) for each in literal]
        refusal = asking = None
        for shown in [plain] if plain == literal else [literal, plain] if self.prefer_literal else [plain, literal]:
            named = [(keyword, each) for (keyword, _, _), each in zip(arguments, shown, strict=True)]
            try:
                found = self.chooser(
                    *(each for keyword, each in named if not keyword),
                    **{keyword: each for keyword, each in named if keyword},
                )
            except errors.ForceLiteralArg as request:
                asking = _asking_for_literals(
                    self.chooser, request.requested_args, sum(not keyword for keyword, _ in named)
                )
                continue
            except errors.NumbaError as error:
                refusal = error
                continue
            if found is not None and shown is plain and _mentions_literally(found):
                asking = found
            elif found is not None:
                return _with_options(found, self.jit_options)
        if asking:
            return _with_options(asking, self.jit_options)
        if refusal:
            raise refusal
        return None


def _mentions_literally(implementation: Any) -> bool:
    """An overload that returns `lambda x: literally(x)` wants to be asked again, with the literal types."""
    code = getattr(implementation, "__code__", None)
    return code is not None and "literally" in code.co_names + code.co_freevars


def _asking_for_literals(chooser: Any, positions: frozenset[int], positional_count: int) -> Any:
    from inspect import signature

    names = list(signature(chooser).parameters)
    wanted = tuple(k if k < positional_count else names[k] for k in positions)

    def ask(*args: Any, **keywords: Any) -> None:
        for key in literal_unroll(wanted):
            literally(keywords[key] if isinstance(key, str) else args[key])
        raise TypeError("an overload keeps asking for arguments that are already constants")

    return ask


def _literal_type(plain: Any, value: int | None) -> Any:
    from jitney.core.types.written_out import integer_type

    return plain if value is None else integer_type(plain, value)


class SentryLiteralArgs:
    """In an overload, `SentryLiteralArgs(["n"]).for_function(chooser).bind(x, n)` makes sure that `n` is a literal."""

    def __init__(self, literal_args: Sequence[str], function: Any = None) -> None:
        self._names, self._function = literal_args, function

    def for_function(self, func: Callable[..., Any]) -> SentryLiteralArgs:
        return SentryLiteralArgs(self._names, func)

    def bind(self, *args: Any, **kwargs: Any) -> None:
        from inspect import signature

        from jitney.core import errors, types

        given = signature(self._function).bind(*args, **kwargs).arguments.items()
        if plain := [
            k for k, (name, each) in enumerate(given) if name in self._names and each == types.unliteral(each)
        ]:
            raise errors.ForceLiteralArg(plain)


def _with_options(function: Any, jit_options: Any) -> Any:
    from types import FunctionType

    from jitney.core.dispatcher import Dispatcher

    if hasattr(function, "snippet_symbol") or hasattr(function, "model_member"):
        return function
    if not isinstance(function, FunctionType | Dispatcher):
        raise TypeError(f"an overload must return a function or None, not {function!r}")
    return Dispatcher(function, jit_options) if jit_options and isinstance(function, FunctionType) else function


#: By the identity of the function, which the entry keeps alive.
_functions: dict[int, tuple[Any, list[Any]]] = {}
#: By whether it is a method, and the name. Each offer is for a class of types, or for the compiler's name of one.
_members: dict[tuple[bool, str], list[tuple[Any, Any]]] = {}
#: What `overload_any_member` has been given.
_any_members: list[tuple[Any, Callable[[bool, Any, str], Any]]] = []


def _add_function(function: Any, offer: Any) -> None:
    _functions.setdefault(id(function), (function, []))[1].insert(0, offer)


def overload(
    function: Any,
    jit_options: Any = None,
    strict: bool = True,
    inline: Any = None,
    prefer_literal: bool = False,
    **_: Any,
) -> Callable[[Function], Function]:
    """Say what calling `function` means in compiled code.

    The decorated function gets the types of the arguments, and returns the function to compile for them, or None.
    """

    def register(chooser: Function) -> Function:
        _add_function(function, _ByTypes(chooser, jit_options, prefer_literal))
        return chooser

    return register


def _overload_member(is_method: bool, owner: Any, name: str, options: dict[str, Any]) -> Callable[[Function], Function]:
    def register(chooser: Function) -> Function:
        offer = _ByTypes(chooser, options.get("jit_options"), options.get("prefer_literal", False))
        _members.setdefault((is_method, name), []).insert(0, (owner, offer))
        return chooser

    return register


def overload_method(owner: Any, name: str, **options: Any) -> Callable[[Function], Function]:
    """As `overload`, for a method of the values whose types are instances of `owner`."""
    return _overload_member(True, owner, name, options)


def overload_attribute(owner: Any, name: str, **options: Any) -> Callable[[Function], Function]:
    """As `overload_method`, for an attribute."""
    return _overload_member(False, owner, name, options)


def overload_any_member(owner: Any, chooser_for: Callable[[bool, Any, str], Any]) -> None:
    """For names that have no overload: `chooser_for(is_method, type, name)` gives one, or None."""
    _any_members.insert(0, (owner, chooser_for))


def register_jitable(function: Any = None, **jit_options: Any) -> Any:
    """Leave a function as it is for Python, and have compiled code compile it with these options."""

    def register(plain: Function) -> Function:
        _add_function(plain, _Direct(_with_options(plain, jit_options)))
        return plain

    return register if function is None else register(function)


def implements(*targets: Any) -> Callable[[Function], Function]:
    """For the library: the decorated function itself serves for all types.

    A target is a function, or a method's name such as "ndarray.sum".
    """

    def register(function: Function) -> Function:
        for target in targets:
            if isinstance(target, str):
                owner, _, name = target.partition(".")
                _members.setdefault((True, name), []).append((owner, _Direct(function)))
            else:
                _add_function(target, _Direct(function))
        return function

    return register


# What follows is called by the compiler.


def _load_library(name: str) -> None:
    for module, names in MODULES.items():
        prefix, _, rest = name.rpartition(".")
        if rest in names.get(prefix, "").split():
            import_module(f"jitney.lib.{module}")


def for_function(function: Any, name: str) -> list[Any]:
    """With "extension." before the name, only what users have registered."""
    _load_library(name)
    offers = _functions.get(id(function), (None, []))[1]
    if not name.startswith("extension."):
        return offers
    return [each for each in offers if isinstance(each, _ByTypes) and not _is_library(each.chooser)]


def _is_library(function: Any) -> bool:
    return str(getattr(function, "__module__", "")).startswith("jitney.lib.")


def _shown(native: Any) -> Any:
    from jitney.core import types

    return types.unliteral(types.from_native(native))


def for_member(is_method: bool, native: Any, class_name: str, name: str) -> list[Any]:
    def applies(owner: Any) -> bool:
        if isinstance(owner, str):
            return owner == class_name
        return isinstance(_shown(native), owner) if isinstance(owner, type) else bool(_shown(native) == owner)

    def named(is_method: bool) -> list[Any]:
        return [offer for owner, offer in _members.get((is_method, name), []) if applies(owner)]

    _load_library(f"{class_name}.{name}")
    if is_method and class_name == "extension" and named(False):
        return []
    if (offers := named(is_method)) or not _any_members or named(not is_method):
        return offers
    choosers = (chooser_for(is_method, _shown(native), name) for owner, chooser_for in _any_members if applies(owner))
    return [_ByTypes(chooser, None, False) for chooser in choosers if chooser]


def choose(offers: Sequence[Any], arguments: Sequence[Argument]) -> Any:
    return next((found for offer in offers if (found := offer.offer(arguments)) is not None), None)
