#pragma once

#include "python/llvm_binding/binding.h"

#include <initializer_list>

// A walk over a module makes and drops a handle for each value, so handles are plain C types: nanobind would enter
// each one in a hash table.

namespace jitney::python::binding {

/// The base of every handle. Closing one only drops its reference to the resource, so whatever else is using that
/// resource, in this thread or another, keeps it alive.
struct ObjectRef {
  PyObject base;
  /// What handles are compared and hashed by.
  const void* identity;
  /// Null once closed.
  PyObject* resource;

  static PyTypeObject* type;
  static void deallocate(PyObject* self);
  static int traverse(PyObject* self, visitproc visit, void* arg);

  [[noreturn]] void throw_closed() const;
};

template <class Function>
PyType_Slot slot(int id, Function function) {
  return {id, reinterpret_cast<void*>(function)};
}

/// `name` is the full name, and `base` may be null.
PyTypeObject* define_type(nb::module_& module, const char* name, size_t size, PyTypeObject* base,
                          std::initializer_list<PyType_Slot> slots);

/// Makes `chosen` the Python subclass of `base` that new handles are instances of.
void choose_subclass(PyTypeObject*& chosen, PyTypeObject* base, nb::handle subclass);

/// A zeroed instance. This may run the garbage collector, and so any code: never call it under a context's lock.
inline nb::object allocate(PyTypeObject* type) {
  PyObject* object = type->tp_alloc(type, 0);
  if (!object) nb::raise_python_error();
  return nb::steal(object);
}

template <class Layout>
Layout& as(nb::handle object) {
  return *reinterpret_cast<Layout*>(object.ptr());
}

/// As `as`, for an object that Python code supplied.
template <class Layout>
Layout& checked(nb::handle object) {
  if (!PyObject_TypeCheck(object.ptr(), Layout::type))
    nb::raise_type_error("expected %s, got %s", Layout::type->tp_name, Py_TYPE(object.ptr())->tp_name);
  return as<Layout>(object);
}

} // namespace jitney::python::binding
