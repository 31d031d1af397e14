"""Types of the user's own: how values get one, and how they cross between Python and compiled code."""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from jitney._core import extensions
from jitney.core import lowering, overloads, types
from jitney.core.dispatcher import Dispatcher
from jitney.core.errors import TypingError

boxers, unboxers = lowering.Registry(), lowering.Registry()
#: By identity, the objects that have become constants, and the code that made them so. They may point into either.
_constant_sources: dict[int, tuple[Any, list[Any]]] = {}


class NativeValue:
    """What an unboxer gives: a value that the caller owns, unless the bit `is_error` is set."""

    def __init__(self, value: Any, is_error: Any = None, cleanup: Any = None) -> None:
        from jitney.core import cgutils

        if cleanup is not None:
            raise TypingError("an unboxer cannot have a cleanup; let the value own what it needs")
        self.value, self.is_error, self.cleanup = value, cgutils.false_bit if is_error is None else is_error, None


def box(typeclass: Any) -> Callable[[Any], Any]:
    """The decorated `(type, value, c)` uses up the value, and gives a new reference or null."""
    return boxers.register(typeclass)


def unbox(typeclass: Any) -> Callable[[Any], Any]:
    """The decorated `(type, object, c)` gives a NativeValue."""
    return unboxers.register(typeclass)


class _TypeofImpl:
    def __init__(self) -> None:
        self.registered = functools.singledispatch(lambda value, c: None)

    def register(self, cls: type, func: Any = None) -> Any:
        """The decorated `(value, c)` gives the type of an instance."""
        extensions.expect_user_types()
        return self.registered.register(cls, func)

    def __call__(self, val: Any, c: Any = None) -> types.Type:
        return self.registered(val, c) or types.typeof(val)


typeof_impl = _TypeofImpl()


class _AsNumbaType:
    """The type that an annotation stands for."""

    def register(self, py_type: type, numba_type: types.Type) -> None:
        from jitney.experimental._annotations import REGISTERED

        REGISTERED[py_type] = numba_type

    def __call__(self, py_type: Any) -> types.Type:
        from jitney.experimental._annotations import as_field_type

        return types.from_native(as_field_type(py_type, {}).native)


as_numba_type = _AsNumbaType()


def register_model(type_class: type) -> Callable[[Any], Any]:
    """The decorated model says what the values of these types consist of."""
    from jitney.core.datamodel import register_default

    return register_default(type_class)


def _model(user_type: types.Type) -> Any:
    from jitney.core.datamodel import default_manager, models

    if not issubclass(default_manager.class_for(user_type), models.USER_MODELS):
        raise TypeError(f"the type {user_type} cannot be declared")
    return default_manager[user_type]


def make_attribute_wrapper(typeclass: Any, struct_attr: str, python_attr: str) -> None:
    """Show a member of the model as a read-only attribute."""

    @overloads.overload_attribute(typeclass, python_attr)
    def _(owner: types.Type) -> Any:
        model = _model(owner)
        position, member = model.get_field_position(struct_attr), model.get_member_fe_type(struct_attr)
        if not model.holds_address_alone(member):
            return SimpleNamespace(model_member=position)
        return lowering.getter_chooser(
            python_attr, member, lambda context, builder, _, value: builder.extract_value(value, position)
        )(owner)


@functools.cache
def native_of(user_type: types.Type) -> Any:
    """The cache also gives equal types one identity, which is what the compiler compares."""
    return extensions.user_type(user_type, _model(user_type).native_parts())


def _compiled(generate: Callable[..., Any]) -> Any:
    """A function from two addresses to one."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pyapi = context.get_python_api(builder)
        return builder.ptrtoint(generate(pyapi, *(builder.inttoptr(each, pyapi.pyobj) for each in args)), args[0].type)

    def crossing(_: Any, obj: types.Type, slots: types.Type) -> Any:
        return types.intp(types.intp, types.intp), codegen

    return Dispatcher(lowering.caller_of(lowering.intrinsic(crossing), 2), {})


@functools.cache
def _unboxer(user_type: types.Type) -> Any:
    def generate(pyapi: Any, obj: Any, slots: Any) -> Any:
        native = pyapi.to_native_value(user_type, obj)
        with pyapi.builder.if_then(native.is_error, likely=False):
            pyapi.context.return_exc(pyapi.builder)
        pyapi.context.store_leaves(pyapi.builder, user_type, native.value, slots)
        return obj

    return _compiled(generate)


@functools.cache
def _boxer(user_type: types.Type) -> Any:
    def generate(pyapi: Any, _: Any, slots: Any) -> Any:
        context, builder = pyapi.context, pyapi.builder
        value = context.load_leaves(builder, user_type, slots)
        context.nrt.incref(builder, user_type, value)
        obj = pyapi.from_native_value(user_type, value)
        with builder.if_then(builder.icmp_unsigned("==", obj, pyapi.get_null_object()), likely=False):
            context.return_exc(builder)
        return obj

    return _compiled(generate)


# What follows is called by the compiler.


def native_type(value: Any, is_constant: bool) -> Any:
    found = typeof_impl.registered(value, SimpleNamespace(purpose="constant" if is_constant else "argument"))
    if found is not None and found.native.class_name != "extension":
        raise TypeError(f"typeof_impl must give a type that has a register_model, not {found}")
    return None if found is None else found.native


def unbox_into(user_type: types.Type, value: Any, slots: int, is_constant: bool) -> None:
    def generate(pyapi: Any, obj: Any, target: Any) -> Any:
        constant = pyapi.context.get_constant_generic(pyapi.builder, user_type, value)
        pyapi.context.store_leaves(pyapi.builder, user_type, constant, target)
        return obj

    is_lowered = is_constant and lowering.constants.find([user_type])
    unboxer = _compiled(generate) if is_lowered else _unboxer(user_type)
    if is_constant:
        _constant_sources.setdefault(id(value), (value, []))[1].extend([unboxer] if is_lowered else [])
    unboxer(id(value), slots)


def box_from(user_type: types.Type, slots: int) -> int:
    """The address of a new reference."""
    return int(_boxer(user_type)(0, slots))
