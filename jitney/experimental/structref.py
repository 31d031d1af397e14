"""Mutable structs that are passed by reference, whose methods and attributes are added through `jitney.extending`."""

from collections.abc import Sequence
from typing import Any, ClassVar

from jitney import _core
from jitney.core import types
from jitney.core.dispatcher import Dispatcher
from jitney.core.overloads import implements, overload


def _check_struct_class(struct_typeclass: Any) -> None:
    if not isinstance(struct_typeclass, type) or not issubclass(struct_typeclass, types.StructRef):
        raise TypeError(f"expected a subclass of types.StructRef, not {struct_typeclass!r}")
    if struct_typeclass is types.StructRef:
        raise ValueError("types.StructRef itself cannot be registered; derive a class from it")


def register(struct_typeclass: Any) -> Any:
    """Declare a subclass of `types.StructRef`. Compiled code can read and assign the fields of any such type."""
    _check_struct_class(struct_typeclass)
    return struct_typeclass


define_attributes = register


def new(struct_type: types.StructRef) -> Any:
    """In compiled code: a struct whose fields are not set yet."""
    raise TypeError("structref.new() can be called only from compiled code")


@implements(new)
def _new(struct_type: Any) -> Any:
    return struct_type._new_instance()


class StructRefProxy(_core.classes.Instance):
    """The base of the classes that structs have in Python."""

    _constructor: ClassVar[Dispatcher]

    def __new__(cls, *args: Any) -> Any:
        if "_constructor" not in vars(cls):
            cls._constructor = Dispatcher(lambda *values: cls(*values), {})  # type: ignore[arg-type]
        return cls._constructor(*args)

    @property
    def _numba_type_(self) -> types.Type:
        return types.typeof(self)


def define_boxing(struct_typeclass: Any, proxy_class: type) -> None:
    """Have structs of these types reach Python as instances of the class."""
    _check_struct_class(struct_typeclass)
    if not issubclass(proxy_class, StructRefProxy):
        raise TypeError(f"expected a subclass of StructRefProxy, not {proxy_class!r}")
    struct_typeclass._proxy_class = proxy_class


def define_constructor(proxy_class: type, struct_typeclass: Any, fields: Sequence[str]) -> None:
    """Have calling the class in compiled code make a struct, with an argument for each field."""
    _check_struct_class(struct_typeclass)
    for name in fields:
        if not name.isidentifier():
            raise ValueError(f"{name!r} cannot name a field")
    stores = "".join(f"    __self.{name} = {name}\n" for name in fields)
    source = f"def construct({', '.join(fields)}):\n    __self = __type._new_instance()\n{stores}    return __self"
    code = compile(source, f"<{proxy_class.__name__}>", "exec")

    @overload(proxy_class)
    def choose(*args: types.Type, **kwargs: types.Type) -> Any:
        given = {**dict(zip(fields, args, strict=False)), **kwargs}
        if len(args) + len(kwargs) != len(fields) or set(given) != set(fields):
            return None
        namespace: dict[str, Any] = {"__type": struct_typeclass([(name, given[name]) for name in fields])}
        exec(code, namespace)
        return namespace["construct"]


def define_proxy(proxy_class: type, struct_typeclass: Any, fields: Sequence[str]) -> None:
    """`define_constructor` and `define_boxing` together."""
    define_constructor(proxy_class, struct_typeclass, fields)
    define_boxing(struct_typeclass, proxy_class)
