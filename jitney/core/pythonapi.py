"""CPython's C API for the code generators of extensions. Its calls need the GIL, which boxers and unboxers have."""

import builtins
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

from jitney.core import cgutils, nrt, types, user_types
from jitney.core.errors import TypingError
from jitney.core.user_types import NativeValue, box, unbox
from jitney.llvm import ir

__all__ = ["NativeValue", "PythonAPI", "box", "unbox"]

_OBJECT, _INT, _LONG, _DOUBLE, _VOID = (
    cgutils.voidptr_t,
    cgutils.int32_t,
    cgutils.intp_t,
    ir.DoubleType(),
    ir.VoidType(),
)


def _function(name: str, result: Any = _OBJECT) -> Callable[..., Any]:
    """A method that passes its arguments on. A str stands for its C string, and None for a null pointer."""

    def call(self: "PythonAPI", *args: Any) -> Any:
        return cgutils.call_by_name(self.builder, name, result, [self._operand(each) for each in args])

    return call


class PythonAPI:
    """Also the `c` of `@box` and `@unbox`."""

    pyobj = voidptr = cstring = _OBJECT
    long = ulong = longlong = ulonglong = py_ssize_t = _LONG
    double = _DOUBLE
    py_unicode_1byte_kind, py_unicode_2byte_kind, py_unicode_4byte_kind = 1, 2, 4
    env_manager = None

    def __init__(self, context: Any, builder: Any) -> None:
        self.context, self.builder, self.module = context, builder, builder.module

    @property
    def pyapi(self) -> "PythonAPI":
        return self

    def _operand(self, given: Any) -> Any:
        if isinstance(given, str):
            return self.context.insert_const_string(self.module, given)
        return _OBJECT(None) if given is None else _LONG(given) if isinstance(given, int) else given

    incref = _function("Py_IncRef", _VOID)
    decref = _function("Py_DecRef", _VOID)
    gil_ensure = _function("PyGILState_Ensure", _INT)
    gil_release = _function("PyGILState_Release", _VOID)
    err_occurred = _function("PyErr_Occurred")
    err_clear = _function("PyErr_Clear", _VOID)
    import_module = _function("PyImport_ImportModule")
    object_getattr = _function("PyObject_GetAttr")
    object_getattr_string = _function("PyObject_GetAttrString")
    object_setattr_string = _function("PyObject_SetAttrString", _INT)
    object_getitem = _function("PyObject_GetItem")
    object_istrue = _function("PyObject_IsTrue", _INT)
    float_as_double = _function("PyFloat_AsDouble", _DOUBLE)
    float_from_double = _function("PyFloat_FromDouble")
    long_as_longlong = _function("PyLong_AsLongLong", _LONG)
    long_as_voidptr = _function("PyLong_AsVoidPtr")
    long_from_longlong = long_from_long = long_from_ssize_t = _function("PyLong_FromLongLong")
    long_from_ulonglong = _function("PyLong_FromUnsignedLongLong")
    bytes_from_string_and_size = _function("PyBytes_FromStringAndSize")
    string_from_string = string_from_constant_string = _function("PyUnicode_FromString")
    string_from_kind_and_data = _function("PyUnicode_FromKindAndData")
    string_from_string_and_size = _function("PyUnicode_FromStringAndSize")
    bool_from_long = _function("PyBool_FromLong")
    long_as_long = long_as_longlong
    long_as_ulonglong = _function("PyLong_AsUnsignedLongLong", _LONG)
    number_float = _function("PyNumber_Float")
    number_long = _function("PyNumber_Long")
    object_str = _function("PyObject_Str")
    object_type = _function("PyObject_Type")
    object_setitem = _function("PyObject_SetItem", _INT)
    list_new = _function("PyList_New")
    list_append = _function("PyList_Append", _INT)
    list_getitem = _function("PyList_GetItem")
    list_size = _function("PyList_Size", _LONG)
    tuple_size = _function("PyTuple_Size", _LONG)
    import_module_noblock = import_module
    tuple_getitem = _function("PyTuple_GetItem")
    dict_new = _function("PyDict_New")
    dict_setitem_string = _function("PyDict_SetItemString", _INT)
    _as_size = _function("PyNumber_AsSsize_t", _LONG)
    _as_utf8 = _function("PyUnicode_AsUTF8AndSize")
    _set_error = _function("PyErr_SetString", _VOID)
    _new_tuple = _function("PyTuple_New")
    _set_item = _function("PyTuple_SetItem", _INT)
    _call = _function("PyObject_Call")
    _box = _function("snippet_box")
    _unbox = _function("snippet_unbox", cgutils.int8_t)

    def get_null_object(self) -> Any:
        return _OBJECT(None)

    def serialize_object(self, obj: Any) -> Any:
        """The compiled code keeps the object itself."""
        return self.context.object_address(self.builder, obj)

    def unserialize(self, structptr: Any) -> Any:
        self.incref(structptr)
        return structptr

    def make_none(self) -> Any:
        return self.unserialize(self.serialize_object(None))

    def c_api_error(self) -> Any:
        return cgutils.is_not_null(self.builder, self.err_occurred())

    def err_set_string(self, exctype: Any, msg: Any) -> None:
        """`exctype` is an object, or a name like "PyExc_TypeError"."""
        if isinstance(exctype, str):
            exctype = self.serialize_object(getattr(builtins, exctype.removeprefix("PyExc_")))
        self._set_error(exctype, msg)

    def number_as_ssize_t(self, numobj: Any) -> Any:
        return self._as_size(numobj, self.serialize_object(OverflowError))

    def string_as_string_and_size(self, strobj: Any) -> tuple[Any, Any, Any]:
        """Whether it succeeded, the UTF-8 and its length."""
        size = cgutils.alloca_once(self.builder, _LONG)
        data = self._as_utf8(strobj, size)
        return cgutils.is_not_null(self.builder, data), data, self.builder.load(size)

    def _unless_null(self, objects: Sequence[Any], make: Callable[[], Any]) -> Any:
        """A null object has its error set already, so the result is null too."""
        result = cgutils.alloca_once(self.builder, _OBJECT, zfill=True)
        all_there = cgutils.true_bit
        for each in objects:
            all_there = self.builder.and_(all_there, cgutils.is_not_null(self.builder, each))
        with cgutils.if_likely(self.builder, all_there):
            self.builder.store(make(), result)
        return self.builder.load(result)

    def tuple_pack(self, items: Sequence[Any]) -> Any:
        def fill(packed: Any) -> Any:
            for position, item in enumerate(items):
                self._set_item(packed, position, self.unserialize(item))
            return packed

        packed = self._unless_null(items, lambda: self._new_tuple(len(items)))
        return self._unless_null([packed], lambda: fill(packed))

    def dict_pack(self, keyvalues: Sequence[tuple[str, Any]]) -> Any:
        def fill(packed: Any) -> Any:
            for key, value in keyvalues:
                self.dict_setitem_string(packed, key, value)
            return packed

        packed = self._unless_null([value for _, value in keyvalues], self.dict_new)
        return self._unless_null([packed], lambda: fill(packed))

    def call(self, callee: Any, args: Any = None, kws: Any = None) -> Any:
        positional = self.serialize_object(()) if args is None else args
        return self._unless_null([callee, positional], lambda: self._call(callee, positional, kws))

    def call_function_objargs(self, callee: Any, objargs: Sequence[Any]) -> Any:
        args = self.tuple_pack(objargs)
        result = self.call(callee, args)
        self.decref(args)
        return result

    def call_method(self, callee: Any, method: str, objargs: Sequence[Any] = ()) -> Any:
        bound = self.object_getattr_string(callee, method)
        result = self.call_function_objargs(bound, objargs)
        self.decref(bound)
        return result

    def _unbox_items(self, typ: types.BaseTuple, obj: Any) -> NativeValue:
        """Each goes to the unboxer of its declared type, whatever `typeof_impl` would say of it."""
        builder, items = self.builder, self.context.make_helper(self.builder, typ)
        failed = cgutils.alloca_once_value(builder, cgutils.true_bit)
        with ExitStack() as stack:
            with cgutils.early_exit_if_null(builder, stack, obj):
                pass
            with cgutils.early_exit_if(
                builder, stack, builder.icmp_signed("!=", self.tuple_size(obj), _LONG(len(typ)))
            ):
                self.err_set_string("PyExc_TypeError", f"cannot unbox this as {typ}")
            for position, item_type in enumerate(typ):
                item = self.to_native_value(item_type, self.tuple_getitem(obj, position))
                with cgutils.early_exit_if(builder, stack, item.is_error):
                    self.context.nrt.decref(builder, typ, items._getvalue())
                    items._setvalue(self.context.get_constant_null(typ))
                setattr(items, f"f{position}", item.value)
            builder.store(cgutils.false_bit, failed)
        return NativeValue(items._getvalue(), builder.load(failed))

    def to_native_value(self, typ: types.Type, obj: Any) -> NativeValue:
        if unboxer := user_types.unboxers.find([typ]):
            return unboxer(typ, obj, self)
        if typ == types.pyobject:
            return NativeValue(obj)
        if isinstance(typ, types.BaseTuple) and any(each.native.class_name == "extension" for each in typ):
            return self._unbox_items(typ, obj)
        if typ.native.class_name == "extension":
            raise TypingError(f"{typ} has no @unbox, so Python cannot pass it")
        slots = self.context.allocate_slots(self.builder, typ)
        succeeded = self._unbox(self.serialize_object(typ.native), obj, slots)
        return NativeValue(self.context.load_leaves(self.builder, typ, slots), cgutils.is_null(self.builder, succeeded))

    def from_native_value(self, typ: types.Type, val: Any, env_manager: Any = None) -> Any:
        """Uses up the references in the value."""
        if boxer := user_types.boxers.find([typ]):
            return boxer(typ, val, self)
        if typ == types.pyobject:
            return val
        if typ.native.class_name == "extension":
            raise TypingError(f"{typ} has no @box, so it cannot be handed to Python")
        slots = self.context.allocate_slots(self.builder, typ)
        owned = self.context.store_leaves(self.builder, typ, val, slots)
        obj = self._box(self.serialize_object(typ.native), slots)
        for reference in owned:
            nrt.release(self.builder, reference)
        return obj

    box, unbox = from_native_value, to_native_value
