from __future__ import annotations

from collections.abc import Iterable
from typing import Any, overload


class Type:
    """Types are equal if their classes and keys are."""

    def __init__(self, name: str) -> None:
        self.name = name

    @property
    def key(self) -> Any:
        return self.name

    @property
    def native(self) -> Any:
        """The compiler's own type."""
        from jitney.core.user_types import native_of

        return native_of(self)

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return self.name

    @overload
    def __call__(self, *args: Type) -> Signature: ...
    @overload
    def __call__(self, *args: Any) -> Any: ...
    def __call__(self, *args: Any) -> Any:
        """With types, gives a signature that returns this type. With a value, converts it."""
        if len(args) == 1 and not isinstance(args[0], Type):
            return self.cast_python_value(args[0])
        return Signature(self, args)

    def cast_python_value(self, value: Any) -> Any:
        raise TypeError(f"cannot convert {value!r} to {self}")

    def __getitem__(self, axes: slice | tuple[slice, ...]) -> Type:
        """`float64[:, :]` is any 2-d array, `float64[:, ::1]` one in C order and `float64[::1, :]` one in F order."""
        from jitney.core.types.arrays import Array

        axes = axes if isinstance(axes, tuple) else (axes,)
        if not all(axis in (slice(None), slice(None, None, 1)) for axis in axes):
            raise KeyError("each axis of an array type must be ':' or '::1'")
        return Array(self, len(axes), "C" if not axes or axes[-1].step else "F" if axes[0].step else "A")

    # Without this, Python would take the indexing above for a sequence.
    __iter__: Any = None


class Dummy(Type):
    """A type that is only a name: for the signatures of `forceobj=True`, and as a base for types without data."""


class Literal(Type):
    """A type whose one value is known at compile time."""

    literal_value: Any
    literal_type: Type


def unliteral(given: Type) -> Type:
    return given.literal_type if isinstance(given, Literal) else given


class VarArg(Type):
    """In the pattern of a `lower_builtin`: any number of arguments that match `dtype`."""

    def __init__(self, dtype: Any) -> None:
        super().__init__(f"*{dtype}")
        self.dtype = dtype


class Opaque(Type):
    """One of the compiler's types that has no class of its own here. Given a name instead, a type of the user's."""

    def __init__(self, name: Any) -> None:
        Type.__init__(self, str(name))
        self._native = None if isinstance(name, str) else name

    @property
    def key(self) -> Any:
        return self.name, self._native and id(self._native.object)

    @property
    def native(self) -> Any:
        return self._native or super().native

    def __reduce__(self) -> Any:
        from jitney.core.types.native import typeof
        from jitney.core.types.portable import example_of

        return typeof, (example_of(self._native),)


class Signature:
    #: The default is for pickles that were made without it.
    recvr: Type | None = None

    def __init__(self, return_type: Type | None, args: Iterable[Type], recvr: Type | None = None) -> None:
        self.return_type, self.recvr = return_type, recvr
        self.args = tuple(args)
        for each in self.args:
            if not isinstance(each, Type):
                raise TypeError(f"a signature is made of types, such as jitney.float64, not of {each!r}")

    @property
    def native(self) -> tuple[Any, list[Any]]:
        return None if self.return_type is None else self.return_type.native, [each.native for each in self.args]

    def as_type(self) -> Type:
        """The type of the functions that have this signature."""
        from jitney.core.types.classes import FunctionType

        return FunctionType(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Signature) and (self.return_type, self.args) == (other.return_type, other.args)

    def __hash__(self) -> int:
        return hash((self.return_type, self.args))

    def __repr__(self) -> str:
        return f"{self.args} -> {self.return_type}"
