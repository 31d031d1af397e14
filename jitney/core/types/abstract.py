"""Bases that say what the values of a type can do, for an `@overload` to test with `isinstance`."""

from jitney.core.types.base import Type


class Callable(Type):
    pass


class Hashable(Type):
    pass


class IterableType(Type):
    pass


class Sized(Type):
    """Its values have a `len`."""


class ConstSized(Sized):
    """The `len` is the type's own."""


class Container(Sized, IterableType):
    """Its values hold items of one type."""

    dtype: Type


class Sequence(Container):
    pass


class MutableSequence(Sequence):
    pass
