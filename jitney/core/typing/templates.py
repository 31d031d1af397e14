"""Typers that are written as classes. `lower_builtin` and `lower_getattr` supply their code."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from jitney.core import lowering, overloads, types
from jitney.core.types import Signature


def signature(return_type: types.Type, *args: types.Type, recvr: types.Type | None = None) -> Signature:
    return Signature(return_type, args, recvr)


class FunctionTemplate:
    key: Any = None

    def __init__(self, context: Any) -> None:
        self.context = context


class AbstractTemplate(FunctionTemplate):
    """Define `generic(self, args, kws)`, which gives a signature or None."""

    generic: Any

    def apply(self, args: Sequence[types.Type], kws: Any) -> Any:
        return self.generic(args, kws)


class CallableTemplate(FunctionTemplate):
    """Define `generic(self)`, which gives a typer."""

    generic: Any

    def apply(self, args: Sequence[types.Type], kws: Any) -> Any:
        return self.generic()(*args, **kws)


class ConcreteTemplate(FunctionTemplate):
    """Define `cases`, a list of signatures. The exact one is taken, or else the first that the arguments widen to."""

    cases: Sequence[Signature]

    def apply(self, args: Sequence[types.Type], kws: Any) -> Any:
        def widens(given: types.Type, declared: types.Type) -> bool:
            return bool(self.context.unify_types(given, declared) == declared)

        fitting = [case for case in self.cases if len(case.args) == len(args) and all(map(widens, args, case.args))]
        return min(fitting, key=lambda case: case.args != tuple(args), default=None)


class AttributeTemplate(FunctionTemplate):
    """`key` is a type or a class of types. `resolve_NAME(self, type)`, or else `generic_resolve(self, type, name)`,
    gives the type of an attribute, or a BoundFunction for a method.
    """

    def generic_resolve(self, owner: types.Type, name: str) -> Any:
        return None

    def resolve(self, owner: types.Type, name: str) -> Any:
        specific = getattr(self, f"resolve_{name}", None)
        return specific(owner) if specific else self.generic_resolve(owner, name)


def bound_function(template_key: Any) -> Callable[[Any], Any]:
    """Makes a method of `resolve_NAME(self, type, args, kws)`, which gives its signature without the receiver."""

    def decorate(typer: Any) -> Any:
        @functools.wraps(typer)
        def resolve(attributes: AttributeTemplate, owner: types.Type) -> types.BoundFunction:
            class Method(AbstractTemplate):
                key = template_key
                generic = staticmethod(functools.partial(typer, attributes, owner))

            return types.BoundFunction(Method, owner)

        return resolve

    return decorate


def infer_global(val: Any, type: Any = None) -> Callable[[Any], Any]:
    """Have the decorated template type the calls of a function."""

    def register(template: Any) -> Any:
        typer = template(lowering.typing_context)
        lowering.offer_lowerings(val, template.key or val, lambda *args, **kws: typer.apply(args, kws))
        return template

    return register


def infer(template: Any) -> Any:
    """As `infer_global`, for what the template's `key` names."""
    return infer_global(template.key)(template)


def _method_chooser(name: str, method: types.BoundFunction) -> Any:
    typer = method.template(lowering.typing_context)

    def with_receiver(owner: types.Type, *args: types.Type, **kws: types.Type) -> Any:
        found = typer.apply(args, kws)
        return Signature(found.return_type, (owner, *found.args)) if isinstance(found, Signature) else found

    return lowering.lowering_chooser(name, typer.key, with_receiver)


def infer_getattr(template: Any) -> Any:
    typer = template(lowering.typing_context)

    def chooser_for(is_method: bool, owner: types.Type, name: str) -> Any:
        # The compiler probes for special methods, and a template that answers for any name would mislead it.
        if name.startswith("__") and not hasattr(typer, f"resolve_{name}"):
            return None
        found = typer.resolve(owner, name)
        if found is None or isinstance(found, types.BoundFunction) != is_method:
            return None
        return _method_chooser(name, found) if is_method else lowering.getter_chooser(name, found)

    overloads.overload_any_member(template.key, chooser_for)
    return template
