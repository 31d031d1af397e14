"""Typers that are written as classes. `lower_builtin` and `lower_getattr` supply their code."""

from collections.abc import Callable, Sequence
from typing import Any

from jitney.core import lowering, types
from jitney.core.types import Signature


def signature(return_type: types.Type, *args: types.Type) -> Signature:
    return Signature(return_type, args)


class _Template:
    key: Any = None

    def __init__(self, context: Any) -> None:
        self.context = context


class AbstractTemplate(_Template):
    """Define `generic(self, args, kws)`, which gives a signature or None."""

    generic: Any

    def apply(self, args: Sequence[types.Type], kws: Any) -> Any:
        return self.generic(args, kws)


class CallableTemplate(_Template):
    """Define `generic(self)`, which gives a typer."""

    generic: Any

    def apply(self, args: Sequence[types.Type], kws: Any) -> Any:
        return self.generic()(*args, **kws)


class ConcreteTemplate(_Template):
    """Define `cases`, a list of signatures. The exact one is taken, or else the first that the arguments widen to."""

    cases: Sequence[Signature]

    def apply(self, args: Sequence[types.Type], kws: Any) -> Any:
        def widens(given: types.Type, declared: types.Type) -> bool:
            return bool(self.context.unify_types(given, declared) == declared)

        fitting = [case for case in self.cases if len(case.args) == len(args) and all(map(widens, args, case.args))]
        return min(fitting, key=lambda case: case.args != tuple(args), default=None)


class AttributeTemplate(_Template):
    """`key` is a type or a class of types. Define `resolve_NAME(self, type)` to give the type of each attribute."""


def infer_global(val: Any) -> Callable[[Any], Any]:
    """Have the decorated template type the calls of a function."""

    def register(template: Any) -> Any:
        typer = template(lowering.typing_context)
        lowering.offer_lowerings(val, template.key or val, lambda *args, **kws: typer.apply(args, kws))
        return template

    return register


def infer_getattr(template: Any) -> Any:
    typer = template(lowering.typing_context)
    for member in dir(typer):
        if member.startswith("resolve_"):
            lowering.offer_getters(template.key, member.removeprefix("resolve_"), getattr(typer, member))
    return template
