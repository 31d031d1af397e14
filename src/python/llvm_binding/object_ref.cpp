#include "python/llvm_binding/object_ref.h"

#include "support/text.h"
#include "toolkit/errors.h"

#include <bit>
#include <cstring>
#include <vector>

#if PY_VERSION_HEX < 0x030D0000
#define Py_IsFinalizing _Py_IsFinalizing
#endif

namespace jitney::python::binding {
namespace {

int initialize(PyObject* self, PyObject* arguments, PyObject*) {
  PyObject* resource = nullptr;
  if (!PyArg_ParseTuple(arguments, "O", &resource)) return -1;
  auto& handle = as<ObjectRef>(self);
  if (handle.identity) {
    PyErr_SetString(PyExc_TypeError, "a handle cannot be initialised twice");
    return -1;
  }
  handle.identity = handle.resource = Py_NewRef(resource);
  return 0;
}

PyObject* resource(PyObject* self, void*) {
  return slot_result([&] {
    const auto& handle = as<ObjectRef>(self);
    if (!handle.resource) handle.throw_closed();
    return nb::borrow(handle.resource);
  });
}

PyObject* closed(PyObject* self, void*) { return PyBool_FromLong(!as<ObjectRef>(self).resource); }

PyObject* close(PyObject* self, PyObject*) {
  Py_CLEAR(as<ObjectRef>(self).resource);
  Py_RETURN_NONE;
}

PyObject* detach(PyObject* self, PyObject*) {
  as<ObjectRef>(self).resource = nullptr;
  Py_RETURN_NONE;
}

int is_open(PyObject* self) {
  const nb::object closed = nb::steal(PyObject_GetAttrString(self, "closed"));
  return closed ? PyObject_Not(closed.ptr()) : -1;
}

PyObject* enter(PyObject* self, PyObject*) {
  return slot_result([&] {
    if (!nb::bool_(nb::handle(self))) as<ObjectRef>(self).throw_closed();
    return nb::borrow(self);
  });
}

PyObject* leave(PyObject* self, PyObject*) { return PyObject_CallMethod(self, "close", nullptr); }

PyObject* compare(PyObject* self, PyObject* other, int operation) {
  if ((operation != Py_EQ && operation != Py_NE) || !PyObject_TypeCheck(other, ObjectRef::type))
    Py_RETURN_NOTIMPLEMENTED;
  int equal = as<ObjectRef>(self).identity == as<ObjectRef>(other).identity;
  // The address of a closed handle's target may have been used again.
  for (PyObject* side : {self, other})
    if (equal > 0 && self != other) equal = is_open(side);
  return equal < 0 ? nullptr : PyBool_FromLong((equal > 0) == (operation == Py_EQ));
}

Py_hash_t hash(PyObject* self) { return std::rotr(reinterpret_cast<uintptr_t>(as<ObjectRef>(self).identity), 4); }

PyGetSetDef properties[] = {
    {"_resource", resource, nullptr, "What the handle holds. Raises ClosedHandleError once it is closed."},
    {"closed", closed, nullptr, "Whether the handle can no longer be used."},
    {},
};

PyMethodDef methods[] = {
    {"close", close, METH_NOARGS, "Close the handle, and free its resource once nothing else uses it."},
    {"detach", detach, METH_NOARGS, "Close the handle, but keep its resource until the process ends."},
    {"__enter__", enter, METH_NOARGS},
    {"__exit__", leave, METH_VARARGS},
    {},
};

} // namespace

PyTypeObject* ObjectRef::type = nullptr;

void ObjectRef::deallocate(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  PyObject_GC_UnTrack(self);
  // At exit, daemon threads and exit handlers may still run compiled code.
  if (!Py_IsFinalizing()) Py_XDECREF(as<ObjectRef>(self).resource);
  type->tp_free(self);
  Py_DECREF(type);
}

int ObjectRef::traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  Py_VISIT(as<ObjectRef>(self).resource);
  return 0;
}

void ObjectRef::throw_closed() const { throw toolkit::ClosedError(cat("this ", base.ob_type->tp_name, " is closed")); }

PyTypeObject* define_type(nb::module_& module, const char* name, size_t size, PyTypeObject* base,
                          std::initializer_list<PyType_Slot> slots) {
  std::vector<PyType_Slot> terminated(slots);
  terminated.push_back({});
  PyType_Spec spec{.name = name,
                   .basicsize = static_cast<int>(size),
                   .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
                   .slots = terminated.data()};
  PyObject* type = PyType_FromSpecWithBases(&spec, reinterpret_cast<PyObject*>(base));
  if (!type) nb::raise_python_error();
  module.attr(std::strrchr(name, '.') + 1) = nb::handle(type);
  return reinterpret_cast<PyTypeObject*>(type);
}

void choose_subclass(PyTypeObject*& chosen, PyTypeObject* base, nb::handle subclass) {
  if (!subclass.is_type() || !PyType_IsSubtype(&as<PyTypeObject>(subclass), base))
    nb::raise_type_error("expected a subclass of %s", base->tp_name);
  chosen = &as<PyTypeObject>(subclass.inc_ref());
}

void add_object_ref(nb::module_& module) {
  ObjectRef::type =
      define_type(module, "jitney._core.llvm_binding.ObjectRef", sizeof(ObjectRef), nullptr,
                  {slot(Py_tp_init, initialize), slot(Py_tp_dealloc, ObjectRef::deallocate),
                   slot(Py_tp_traverse, ObjectRef::traverse), slot(Py_tp_richcompare, compare), slot(Py_tp_hash, hash),
                   slot(Py_nb_bool, is_open), slot(Py_tp_getset, properties), slot(Py_tp_methods, methods)});
}

} // namespace jitney::python::binding
