"""What the three classes share."""

from collections.abc import Callable
from types import GenericAlias
from typing import Any

from jitney import _core
from jitney.core import types

native: Any = _core.containers


def declared(given: Any) -> types.Type:
    """A type of ours, for one of ours or of Python's or NumPy's."""
    if isinstance(given, types.Type):
        return given
    return types.unicode_type if given is str else types.from_dtype(given)


def _numba_type(self: Any) -> types.Type:
    if not self._typed:
        raise TypeError(f"this {type(self).__name__} has no type until it gets an item")
    return types.from_native(self._native_type)


def _reduce(self: Any) -> tuple[Any, ...]:
    from jitney.core.pickling import FORMAT
    from jitney.core.types.portable import portable_type

    return _restore, (type(self), portable_type(self._native_type) if self._typed else None, self._plain(), FORMAT)


def _restore(cls: Any, container_type: Any, content: Any, version: int = 1) -> Any:
    from jitney.core.pickling import check_format

    check_format(version)
    made = cls._of_type(container_type) if container_type else cls()
    (made.extend if isinstance(content, list) else made.update)(content)
    return made


def _of_type(cls: Any, container_type: types.Type) -> Any:
    made = cls.__new__(cls)
    (native.List if issubclass(cls, native.List) else native.Table).__init__(made, container_type.native)
    return made


def complete(interface: Any, mixins: str) -> Callable[[Any], Any]:
    """Add the shared members, and the named ones of an abstract class, whose metaclass rules out deriving from it."""

    def add_members(cls: Any) -> Any:
        for name in mixins.split():
            setattr(cls, name, getattr(interface, name))
        cls._typed = property(lambda self: self._native_type.items[0].class_name != "never")
        cls._numba_type_ = property(_numba_type)
        cls._of_type = classmethod(_of_type)
        cls.__reduce__ = _reduce
        cls.__class_getitem__ = classmethod(GenericAlias)
        cls.__str__ = lambda self: str(self._plain())
        cls.__repr__ = lambda self: f"{self._numba_type_ if self._typed else cls.__name__}({self})"
        cls.__hash__ = None
        return interface.register(cls)

    return add_members
