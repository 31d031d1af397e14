"""`jitclass`."""

import contextlib
import typing
from collections.abc import Callable, Iterable, Mapping
from types import FunctionType
from typing import Any

from jitney import _core
from jitney.core import config, types
from jitney.core.dispatcher import Dispatcher
from jitney.experimental._annotations import as_field_type

PICKLE_FORMAT = 1
T = typing.TypeVar("T")

#: These would change how instances are made, freed or looked into, which compiled code does by itself.
_UNSUPPORTED = {"__del__", "__delattr__", "__getattr__", "__getattribute__", "__new__", "__setattr__"}
_NOT_INHERITED = {"__dict__", "__weakref__", "__slots__", "__classcell__", "__orig_bases__", "__parameters__"}


class JitClassType(type):
    """The class of the classes that `jitclass` makes."""


class _JitClass(_core.classes.Instance, metaclass=JitClassType):
    __slots__ = ("__weakref__",)
    class_type: types.ClassType

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        if cls.__init__ is object.__init__ and (args or kwargs):
            raise TypeError(f"{cls.__name__}() takes no arguments")
        return _core.classes.allocate(cls.class_type.instance_type.native)

    def __init_subclass__(cls) -> None:
        if cls.__bases__ != (_JitClass,):
            raise TypeError("a jitclass cannot be subclassed; derive both classes from a plain one")

    def __reduce__(self) -> Any:
        state = {}
        for name in self.class_type.instance_type._fields:
            with contextlib.suppress(AttributeError):
                state[name] = getattr(self, name)
        return _unpickle, (PICKLE_FORMAT, type(self)), (None, state)


def _unpickle(version: int, cls: Any) -> Any:
    from jitney.core.pickling import check_format

    check_format(version, PICKLE_FORMAT)
    return cls.__new__(cls)


def _compiled(member: Any) -> Any:
    if isinstance(member, FunctionType):
        return Dispatcher(member, {})
    if isinstance(member, staticmethod | classmethod):
        return type(member)(_compiled(member.__func__))
    if isinstance(member, property):
        return property(_compiled(member.fget), _compiled(member.fset), _compiled(member.fdel), member.__doc__)
    return member


def _members(cls: type) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for base in reversed(cls.__mro__):
        if base is not object and base is not typing.Generic:
            members.update(vars(base))
    if unsupported := _UNSUPPORTED & set(members):
        raise TypeError(f"a jitclass cannot define {min(unsupported)}")
    return {
        name: each for name, each in members.items() if name not in _NOT_INHERITED and not name.startswith("__annot")
    }


def _fields(cls: type, spec: Any, own_type: types.Type) -> dict[str, types.Type]:
    def mangled(name: str) -> str:
        return f"_{cls.__name__.lstrip('_')}{name}" if name.startswith("__") and not name.endswith("__") else name

    fields = {}
    for name, declared in spec.items() if isinstance(spec, Mapping) else spec or ():
        if not isinstance(name, str) or not isinstance(declared, types.Type):
            raise TypeError(
                f"a spec has pairs of a name and a type, such as ('x', jitney.float64), not {(name, declared)!r}"
            )
        fields[mangled(name)] = declared
    for name, annotation in typing.get_type_hints(cls, localns={cls.__name__: cls}).items():
        if name not in fields and typing.get_origin(annotation) is not typing.ClassVar:
            fields[name] = as_field_type(annotation, {cls: own_type})
    return fields


def _make_class(cls: Any, spec: Any) -> Any:
    if not isinstance(cls, type) or issubclass(cls, _JitClass):
        raise TypeError(f"jitclass decorates a plain class, not {cls!r}")
    if config.DISABLE_JIT:
        return cls
    own_type = types.DeferredType()
    fields, members = _fields(cls, spec, own_type), _members(cls)
    for name in set(fields) & set(members):
        if name not in getattr(cls, "__slots__", ()):
            raise NameError(f"{cls.__name__}.{name} is both a field and a class member; set the field in __init__")
    namespace = {name: _compiled(member) for name, member in members.items() if name not in fields}
    made: Any = JitClassType(
        cls.__name__, (_JitClass,), {**namespace, "__slots__": (), "__qualname__": cls.__qualname__}
    )
    for position, name in enumerate(fields):
        setattr(made, name, _core.classes.field(made, name, position))
    made.class_type = types.ClassType(types.ClassInstanceType(made, fields))
    own_type.define(made.class_type.instance_type)
    return made


@typing.overload
def jitclass(cls_or_spec: type[T], spec: Any = None) -> type[T]: ...
@typing.overload
def jitclass(cls_or_spec: Iterable[Any] | None = None, spec: Any = None) -> Callable[[type[T]], type[T]]: ...
def jitclass(cls_or_spec: Any = None, spec: Any = None) -> Any:
    """Compile a class's methods, and keep its instances' fields where compiled code reaches them directly.

    The spec has pairs of a field's name and type, or is a dict of them. Annotations declare further fields.
    """
    if isinstance(cls_or_spec, type):
        return _make_class(cls_or_spec, spec)
    return lambda cls: _make_class(cls, spec if cls_or_spec is None else cls_or_spec)
