"""The types of users' classes, and of functions as values."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from jitney import _core
from jitney.core.types.base import Opaque, Signature, Type


class _WithFields(Type):
    """Its fields reach the compiler on first use, as they may name types that do not exist until then."""

    def __init__(self, name: str, owner: object, fields: Mapping[str, Type]) -> None:
        super().__init__(name)
        self._fields = fields
        self._native = _core.classes.declare(owner, name)
        self._is_defined = False

    @property
    def native(self) -> Any:
        if not self._is_defined:
            self._is_defined = True
            try:
                _core.classes.define(self._native, [(name, each.native) for name, each in self._fields.items()])
            except BaseException:
                self._is_defined = False
                raise
        return self._native


class ClassInstanceType(_WithFields):
    """The type of a jitclass's instances."""

    def __init__(self, cls: type, fields: Mapping[str, Type]) -> None:
        super().__init__(cls.__name__, cls, fields)
        self.classname = cls.__name__
        self._class = cls

    @property
    def key(self) -> Any:
        return self._class

    @property
    def struct(self) -> dict[str, Type]:
        from jitney.core.types.native import from_native

        return {name: from_native(each.native) for name, each in self._fields.items()}

    def __reduce__(self) -> Any:
        return _instance_type_of, (self._class,)


def _instance_type_of(cls: Any) -> Any:
    return cls.class_type.instance_type


class ClassType:
    """The `class_type` of a jitclass."""

    def __init__(self, instance_type: ClassInstanceType) -> None:
        self.instance_type = instance_type
        self.class_name = instance_type.classname

    @property
    def struct(self) -> dict[str, Type]:
        return self.instance_type.struct

    def __reduce__(self) -> Any:
        """cloudpickle comes here when it takes a class apart, which it could not put together again."""
        from pickle import PicklingError

        from jitney.core.pickling import is_importable

        cls = self.instance_type._class
        if not is_importable(cls):
            raise PicklingError(
                f"the jitclass {cls.__name__} pickles by name; define it in a module that can be imported"
            )
        return getattr, (cls, "class_type")


class DeferredType(Type):
    """Stands for a type that is defined later, so that a class can have a field of its own type."""

    def __init__(self) -> None:
        super().__init__("deferred")
        self._defined: Type | None = None

    def define(self, defined: Type) -> None:
        if self._defined is not None:
            raise TypeError("this deferred type is already defined")
        if not isinstance(defined, Type):
            raise TypeError(f"expected a type, such as Node.class_type.instance_type, not {defined!r}")
        self._defined = defined

    def get(self) -> Type:
        if self._defined is None:
            raise TypeError("a deferred type is used before its define() was called")
        return self._defined

    @property
    def key(self) -> Any:
        return id(self)

    @property
    def native(self) -> Any:
        return self.get().native


class StructRef(Type):
    """The base of the types of mutable structs. See `jitney.experimental.structref`."""

    _proxy_class: ClassVar[Any] = None
    #: Equal types are one type to the compiler.
    _layouts: ClassVar[dict[StructRef, _WithFields]] = {}

    def __init__(self, fields: Iterable[tuple[str, Type]]) -> None:
        pairs = list(fields)
        for name, each in pairs:
            if not isinstance(name, str) or not isinstance(each, Type):
                raise ValueError(f"a field is a name and a type, not {(name, each)!r}")
        self._fields = tuple(map(tuple, self.preprocess_fields(pairs)))
        super().__init__(f"{type(self).__name__}({', '.join(f'{name}: {each}' for name, each in self._fields)})")

    def preprocess_fields(self, fields: Any) -> Any:
        """Subclasses may change the pairs of names and types here."""
        return fields

    @property
    def key(self) -> Any:
        return self._fields

    @property
    def field_dict(self) -> dict[str, Type]:
        return dict(self._fields)

    @property
    def native(self) -> Any:
        if self not in self._layouts:
            self._layouts[self] = _WithFields(self.name, self, self.field_dict)
        return self._layouts[self].native


def instance_type(native: Any) -> Type:
    found: Type = _instance_type_of(native.object) if isinstance(native.object, type) else native.object
    return found


class FunctionType(Type):
    """Any compiled function that can be called with the signature."""

    def __init__(self, signature: Signature) -> None:
        if not isinstance(signature, Signature) or signature.return_type is None:
            raise TypeError(f"expected a signature with a result, such as float64(float64), not {signature!r}")
        super().__init__(f"FunctionType[{signature.return_type}({', '.join(map(str, signature.args))})]")
        self.signature, self.nargs = signature, len(signature.args)

    @property
    def key(self) -> Any:
        return self.signature

    @property
    def native(self) -> Any:
        return _core.functions.pointer_type(*self.signature.native)


class Generator(Opaque):
    pass


class PyObject(Type):
    """An object that only the interpreter can look into."""

    def __init__(self, name: str = "pyobject") -> None:
        super().__init__(name)

    @property
    def native(self) -> Any:
        return _core.functions.object_type()
