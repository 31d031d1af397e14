#include "frontend/arrays/items.h"
#include "frontend/host.h"
#include "python/arrays.h"
#include "python/boxer.h"
#include "python/errors.h"
#include "python/values.h"
#include "support/internal_error.h"

#include <bit>

namespace jitney::python {
namespace {

using frontend::Kind;
using frontend::Origin;
using runtime::Managed;

/// A Python object that compiled code holds.
struct Held : runtime::ManagedObject<Held> {
  explicit Held(nb::handle held) : object(hold(held)) {}

  HostRef object;
};

double real_in(uint64_t slot, ir::Rep rep) {
  return rep == ir::Rep::f32 ? std::bit_cast<float>(static_cast<uint32_t>(slot)) : std::bit_cast<double>(slot);
}

uint64_t slot_of(double real, ir::Rep rep) {
  return rep == ir::Rep::f32 ? std::bit_cast<uint32_t>(static_cast<float>(real)) : std::bit_cast<uint64_t>(real);
}

void unbox_number(nb::handle object, const TypeInfo& type, uint64_t* slots) {
  PyObject* raw = object.ptr();
  if (type.kind == Kind::boolean) {
    slots[0] = PyObject_IsTrue(raw);
  } else if (type.kind == Kind::integer) {
    slots[0] = PyLong_AsUnsignedLongLongMask(raw);
  } else if (type.kind == Kind::floating) {
    slots[0] = slot_of(PyFloat_CheckExact(raw) ? PyFloat_AS_DOUBLE(raw) : PyFloat_AsDouble(raw), type.leaves[0]);
  } else {
    const Py_complex parts = PyComplex_AsCComplex(raw);
    slots[0] = slot_of(parts.real, type.leaves[0]);
    slots[1] = slot_of(parts.imag, type.leaves[0]);
  }
  if (type.origin != Origin::python && PyErr_Occurred()) throw nb::python_error();
}

/// Undoes the items that are done if a later one fails.
void unbox_items(nb::handle tuple, const TypeInfo& type, uint64_t* slots, Role role) {
  size_t done = 0;
  uint64_t* next = slots;
  try {
    for (; done < type.items.size(); next += type.items[done++]->leaves.size())
      unbox(PyTuple_GET_ITEM(tuple.ptr(), done), type.items[done], next, role);
  } catch (...) {
    for (size_t k = 0; k < done; slots += type.items[k++]->leaves.size()) release_leaves(type.items[k], slots);
    throw;
  }
}

nb::object members_of(const HostRef& enum_class) { return own(PySequence_List(handle_of(enum_class).ptr())); }

nb::object box_integer(const TypeInfo& type, uint64_t slot) {
  const int unused = 64 - type.bits;
  return own(type.is_signed ? PyLong_FromLongLong(static_cast<int64_t>(slot << unused) >> unused)
                            : PyLong_FromUnsignedLongLong(slot << unused >> unused));
}

nb::object box_items(const TypeInfo& type, const uint64_t* slots) {
  nb::object tuple = own(PyTuple_New(std::ssize(type.items)));
  for (Py_ssize_t k = 0; const Type& item : type.items) {
    PyTuple_SET_ITEM(tuple.ptr(), k++, box(item, slots).release().ptr());
    slots += item->leaves.size();
  }
  return tuple;
}

nb::object class_object(PyTypeObject& type) { return nb::borrow(reinterpret_cast<PyObject*>(&type)); }

} // namespace

void unbox(nb::handle object, const Type& type, uint64_t* slots, Role role) {
  switch (type->kind) {
  case Kind::boolean:
  case Kind::integer:
  case Kind::floating:
  case Kind::complex: return unbox_number(object, *type, slots);
  case Kind::array:
    return role == Role::constant ? unbox_array(frozen_array(object), *type, slots) : unbox_array(object, *type, slots);
  case Kind::tuple: return unbox_items(object, *type, slots, role);
  case Kind::optional:
    std::fill_n(slots, type->leaves.size(), 0);
    slots[0] = !object.is_none();
    if (slots[0]) unbox(object, type->items[0], slots + 1, role);
    return;
  case Kind::range:
  case Kind::slice:
    for (const char* name : {"start", "stop", "step"})
      if (const nb::object part = object.attr(name); !part.is_none())
        *slots++ = PyNumber_AsSsize_t(part.ptr(), type->kind == Kind::range ? PyExc_OverflowError : nullptr);
    if (PyErr_Occurred()) throw nb::python_error();
    return;
  case Kind::enumeration:
    return unbox(type->bits == 0 ? object.attr("value") : members_of(type->object).attr("index")(object),
                 type->items[0], slots);
  case Kind::object: slots[0] = reinterpret_cast<uint64_t>(static_cast<Managed*>(new Held(object))); return;
  case Kind::error: {
    auto* error = new runtime::Error;
    error->exception = hold(object);
    slots[0] = reinterpret_cast<uint64_t>(static_cast<Managed*>(error));
    return;
  }
  case Kind::family: return Boxer::of(type).unbox(object, type, slots, role);
  default: ensure(type->leaves.empty(), "this type cannot be unboxed");
  }
}

nb::object box(const Type& type, const uint64_t* slots) {
  switch (type->kind) {
  case Kind::never:
  case Kind::none: return nb::none();
  case Kind::boolean: return nb::bool_((slots[0] & 1) != 0);
  case Kind::integer: return box_integer(*type, slots[0]);
  case Kind::floating: return own(PyFloat_FromDouble(real_in(slots[0], type->leaves[0])));
  case Kind::complex:
    return own(PyComplex_FromDoubles(real_in(slots[0], type->leaves[0]), real_in(slots[1], type->leaves[0])));
  case Kind::tuple:
    if (!type->object) return box_items(*type, slots);
    // As a named tuple's `_make` does, without running Python code.
    return own(PyTuple_Type.tp_new(reinterpret_cast<PyTypeObject*>(handle_of(type->object).ptr()),
                                   nb::make_tuple(box_items(*type, slots)).ptr(), nullptr));
  case Kind::optional: return slots[0] & 1 ? box(type->items[0], slots + 1) : nb::none();
  case Kind::array: return box_array(*type, slots);
  case Kind::range:
    return class_object(PyRange_Type)(static_cast<int64_t>(slots[0]), static_cast<int64_t>(slots[1]),
                                      static_cast<int64_t>(slots[2]));
  case Kind::slice: return class_object(PySlice_Type)(*box_items(*type, slots));
  case Kind::enumeration:
    return type->bits == 0 ? handle_of(type->object)(box(type->items[0], slots))
                           : nb::object(members_of(type->object)[slots[0]]);
  case Kind::text: return string_of(type->text);
  case Kind::dtype:
    return frontend::is_dtype_type(type->items[0]) ? dtype_object(type->items[0])
                                                   : import_name("jitney.core.types.from_native")(type->items[0]);
  case Kind::constant: return nb::borrow(handle_of(type->object));
  case Kind::method: return box(type->items[0], slots).attr(type->text.c_str());
  case Kind::object: return nb::borrow(handle_of(static_cast<Held*>(reinterpret_cast<Managed*>(slots[0]))->object));
  case Kind::error:
    return slots[0] ? exception_of(*static_cast<runtime::Error*>(reinterpret_cast<Managed*>(slots[0]))) : nb::none();
  case Kind::family: return Boxer::of(type).box(type, slots);
  default: throw InternalError("this type cannot be boxed");
  }
}

void release_leaves(const Type& type, const uint64_t* slots) {
  for (ir::Rep rep : type->leaves)
    if (const uint64_t slot = *slots++; rep == ir::Rep::ref) runtime::release(reinterpret_cast<Managed*>(slot));
}

nb::object class_of(const Type& type) {
  if (is_number(type) && type->origin != Origin::python) return dtype_object(type).attr("type");
  switch (type->kind) {
  case Kind::boolean: return class_object(PyBool_Type);
  case Kind::integer: return class_object(PyLong_Type);
  case Kind::floating: return class_object(PyFloat_Type);
  case Kind::complex: return class_object(PyComplex_Type);
  case Kind::tuple:
  case Kind::enumeration: return type->object ? nb::borrow(handle_of(type->object)) : class_object(PyTuple_Type);
  case Kind::family: return Boxer::of(type).class_of(type);
  case Kind::array: return import_name("numpy.ndarray");
  case Kind::range: return class_object(PyRange_Type);
  case Kind::slice: return class_object(PySlice_Type);
  case Kind::none:
  case Kind::text:
  case Kind::dtype:
  case Kind::constant: return nb::borrow(box(type, nullptr).type());
  default:
    const std::string name = class_name(type);
    if (name == "list display" || name == "dict display")
      return class_object(name[0] == 'l' ? PyList_Type : PyDict_Type);
    if (name == "generator") return class_object(PyGen_Type);
    if (name == "function") return class_object(PyFunction_Type);
    throw frontend::HostError("the class of this " + name + " is not known at compile time");
  }
}

} // namespace jitney::python
