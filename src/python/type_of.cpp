#include "frontend/promotion.h"
#include "python/arrays.h"
#include "python/boxer.h"
#include "python/dispatcher.h"
#include "python/extensions/entry_points.h"
#include "python/values.h"
#include "support/text.h"

namespace jitney::python {
namespace {

using frontend::Category;
using frontend::Kind;
using frontend::Origin;
namespace types = frontend::types;

constexpr size_t max_tuple_length = 1000;
constexpr int max_nesting = 32;

/// The modules whose members the library knows by name.
constexpr const char* library_modules[] = {"builtins",
                                           "numpy",
                                           "math",
                                           "cmath",
                                           "operator",
                                           "jitney",
                                           "numpy.linalg",
                                           "numpy.random",
                                           "numpy.fft",
                                           "random",
                                           "heapq",
                                           "functools",
                                           "itertools",
                                           "dataclasses",
                                           "numpy.lib.stride_tricks",
                                           "numpy.polynomial.polynomial",
                                           "numpy.polynomial.polyutils",
                                           "jitney.core.ufunc_drivers"};

std::string name_of(nb::handle object) {
  const nb::object name = nb::getattr(object, "__name__", nb::none());
  return PyUnicode_Check(name.ptr()) ? text_of(name) : "";
}

/// Like "str.strip" or "bytes.fromhex", for a method that is taken from a class of strings. Empty for anything else.
std::string string_method_name(nb::handle callable) {
  if (!PyCFunction_Check(callable.ptr()) && !Py_IS_TYPE(callable.ptr(), &PyMethodDescr_Type)) return {};
  const std::string name = name_of(callable);
  for (PyTypeObject* owner : {&PyUnicode_Type, &PyBytes_Type, &PyByteArray_Type})
    if (nb::getattr(reinterpret_cast<PyObject*>(owner), name.c_str(), nb::none()).equal(callable))
      return cat(owner->tp_name, ".", name);
  return {};
}

std::string library_name(nb::handle callable) {
  if (std::string method = string_method_name(callable); !method.empty()) return method;
  const std::string name = name_of(callable);
  for (const char* module_name : library_modules)
    if (PyObject* module = PyDict_GetItemString(PyImport_GetModuleDict(), module_name);
        module && PyModule_Check(module))
      if (PyDict_GetItemString(PyModule_GetDict(module), name.c_str()) == callable.ptr())
        return cat(module_name, ".", name);
  return {};
}

/// False without importing anything, if the class's module has not been imported.
bool derives_from(nb::handle some_class, const char* module_name, const char* base) {
  PyObject* module = PyDict_GetItemString(PyImport_GetModuleDict(), module_name);
  const nb::object base_class = module ? nb::getattr(module, base, nb::none()) : nb::none();
  return PyType_Check(base_class.ptr()) && PyType_IsSubtype(reinterpret_cast<PyTypeObject*>(some_class.ptr()),
                                                            reinterpret_cast<PyTypeObject*>(base_class.ptr()));
}

bool is_named_tuple_class(nb::handle some_class) {
  return derives_from(some_class, "builtins", "tuple") && nb::hasattr(some_class, "_fields");
}

Type constant(nb::handle object, Category category, std::string text) {
  return Type({.kind = Kind::constant, .category = category, .object = hold(object), .text = std::move(text)});
}

Type class_type(nb::handle some_class) {
  if (const Type item = item_type_of(some_class)) return types::dtype(item);
  if (PyExceptionClass_Check(some_class.ptr()))
    return constant(some_class, Category::exception_class, name_of(some_class));
  if (is_named_tuple_class(some_class)) return constant(some_class, Category::tuple_class, name_of(some_class));
  if (derives_from(some_class, "enum", "Enum")) return constant(some_class, Category::enum_class, name_of(some_class));
  return {};
}

/// A member holds its value if all members' values are numbers of one type, and else its position.
Type member_type(nb::handle member) {
  const nb::handle enum_class = member.type();
  Type value = type_of(member.attr("value"), Role::constant);
  for (nb::handle other : enum_class.attr("__members__").attr("values")())
    if (value && (!is_number(value) || type_of(other.attr("value"), Role::constant) != value)) value = {};
  return Type({.kind = Kind::enumeration,
               .bits = static_cast<uint8_t>(value ? 0 : 64),
               .is_signed = value && (PyLong_Check(member.ptr()) || PyFloat_Check(member.ptr())),
               .items = {value ? value : types::python_int()},
               .object = hold(enum_class),
               .text = name_of(enum_class)});
}

Type int_type(nb::handle object) {
  int overflow = 0;
  PyLong_AsLongLongAndOverflow(object.ptr(), &overflow);
  if (overflow == 0) return types::python_int();
  if (overflow > 0 && nb::cast<int>(object.attr("bit_length")()) == 64)
    return types::integer(64, false, Origin::python);
  return {};
}

Type type_at_depth(nb::handle object, Role role, int depth);

Type tuple_type(nb::handle object, Role role, int depth) {
  if (depth >= max_nesting || nb::len(object) > max_tuple_length)
    throw UnsupportedValue(cat("a tuple of more than ", max_tuple_length, " items or ", max_nesting, " levels"),
                           "Use an array.");
  std::vector<Type> items;
  for (nb::handle item : nb::borrow<nb::tuple>(object)) items.push_back(type_at_depth(item, role, depth + 1));
  if (PyTuple_CheckExact(object.ptr()) || !is_named_tuple_class(object.type())) return types::tuple(std::move(items));
  return types::tuple(std::move(items), hold(object.type()), name_of(object.type()));
}

Type slice_type(nb::handle object) {
  TypeInfo slice{.kind = Kind::slice};
  for (const char* part : {"start", "stop", "step"})
    slice.items.push_back(object.attr(part).is_none() ? types::none() : types::python_int());
  return Type(std::move(slice));
}

Type data_type(nb::handle object, Role role, int depth) {
  PyObject* raw = object.ptr();
  if (raw == Py_None) return types::none();
  if (PyBool_Check(raw)) return types::boolean();
  if (is_array(object)) {
    const Type array = array_type_of(object);
    return role == Role::argument ? array : array_type_of(frozen_array(object));
  }
  if (!PyLong_CheckExact(raw) && !PyFloat_CheckExact(raw) && !PyTuple_CheckExact(raw))
    for (const Boxer* boxer = Boxer::first(); boxer; boxer = boxer->next)
      if (Type type = boxer->type_of(object, role)) return type;
  if (is_numpy_scalar(object) && !PyUnicode_Check(raw)) return item_type_of(object);
  const bool is_plain =
      PyLong_CheckExact(raw) || PyFloat_CheckExact(raw) || PyUnicode_CheckExact(raw) || PyTuple_CheckExact(raw);
  if (!is_plain && derives_from(object.type(), "enum", "Enum")) return member_type(object);
  if (PyLong_Check(raw)) return int_type(object);
  if (PyFloat_Check(raw)) return types::python_float();
  if (PyComplex_Check(raw)) return types::python_complex();
  if (PyUnicode_Check(raw)) return types::text(text_of(object));
  if (PyTuple_Check(raw)) return tuple_type(object, role, depth);
  if (PyRange_Check(raw)) return types::range();
  if (PySlice_Check(raw)) return slice_type(object);
  if (const Type item = is_dtype(object) ? item_type_of(object) : Type{}) return types::dtype(item);
  return {};
}

Type type_at_depth(nb::handle object, Role role, int depth) {
  if (Type type = data_type(object, role, depth)) return type;
  PyObject* raw = object.ptr();
  if (is_dispatcher(object)) return constant(object, Category::function, name_of(object));
  if (Type type = PyType_Check(raw) ? class_type(object) : Type{}) return type;
  if (derives_from(object.type(), "jitney.core.types", "Type"))
    return types::dtype(nb::cast<Type>(object.attr("native")));
  if (std::string name = PyCallable_Check(raw) ? library_name(object) : ""; !name.empty())
    return constant(object, Category::builtin, std::move(name));
  if (PyFunction_Check(raw)) return constant(object, Category::function, name_of(object));
  if (PyType_Check(raw) || PyModule_Check(raw))
    return constant(object, Category::other, cat(PyType_Check(raw) ? "class " : "module ", name_of(object)));
  if (role == Role::constant || raw == Py_Ellipsis)
    return constant(object, Category::other,
                    PyCallable_Check(raw) && !name_of(object).empty() ? name_of(object) : name_of(object.type()));
  // No compiled array can have it, but generic code passes it along.
  if (is_dtype(object) && text_of(object.attr("kind")) == "O")
    return constant(object, Category::other, "dtype(object)");
  if (PyExceptionInstance_Check(raw)) return types::error();
  if (PyTraceBack_Check(raw)) return types::object();
  if (PyLong_Check(raw)) {
    PyErr_SetString(PyExc_OverflowError, "Python int does not fit in 64 bits");
    throw nb::python_error();
  }
  if (load_extensions()) return type_at_depth(object, role, depth);
  throw UnsupportedValue(cat("a value of type ", name_of(object.type())),
                         "Pass numbers, strings, arrays, or plain containers of them.");
}

} // namespace

Type type_of(nb::handle object, Role role) { return type_at_depth(object, role, 0); }

bool has_type(PyObject* object, const Type& type) {
  const bool is_python = type->origin == Origin::python;
  if (PyFloat_CheckExact(object)) return type->kind == Kind::floating && is_python;
  if (PyLong_CheckExact(object)) return type->kind == Kind::integer && is_python && int_type(object) == type;
  if (object == Py_None) return type->kind == Kind::none;
  if (PyBool_Check(object)) return type->kind == Kind::boolean && is_python;
  if (type->kind == Kind::array && is_plainly_array_of(object, *type)) return true;
  if (type->kind == Kind::constant) return object == type->object.get();
  if (type->kind == Kind::enumeration) return Py_TYPE(object) == type->object.get();
  if (type->kind == Kind::tuple && Py_TYPE(object) == (type->object ? type->object.get() : &PyTuple_Type)) {
    bool same = PyTuple_GET_SIZE(object) == std::ssize(type->items);
    for (Py_ssize_t k = 0; same && k < PyTuple_GET_SIZE(object); ++k)
      same = has_type(PyTuple_GET_ITEM(object, k), type->items[k]);
    return same;
  }
  if (is_array(object) ? type->kind != Kind::array || is_exactly_array(object) : type->kind == Kind::array)
    return false;
  try {
    return type->family ? Boxer::of(type).has_type(object, type) : type_of(object, Role::argument) == type;
  } catch (const UnsupportedValue&) {
    return false;
  }
}

} // namespace jitney::python
