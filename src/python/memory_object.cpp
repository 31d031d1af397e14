#include "python/memory_object.h"

namespace jitney::python {
namespace {

struct Memory {
  PyObject base;
  runtime::Managed* owner;
};

runtime::Managed& owner_of(PyObject* self) { return *reinterpret_cast<Memory*>(self)->owner; }

void destroy(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  runtime::release(&owner_of(self));
  type->tp_free(self);
  Py_DECREF(type);
}

PyTypeObject* make_class() {
  static PyGetSetDef attributes[] = {
      {"size", [](PyObject* self, void*) { return PyLong_FromLongLong(owner_of(self).size); }, nullptr,
       "The bytes that it keeps alive, which for a view may be more than the array shows."},
      {"refcount", [](PyObject* self, void*) { return PyLong_FromLongLong(owner_of(self).references); }, nullptr,
       "How many hold the memory: objects like this one, and compiled code's containers, instances and variables."},
      {}};
  static PyType_Slot slots[] = {{Py_tp_dealloc, reinterpret_cast<void*>(destroy)}, {Py_tp_getset, attributes}, {}};
  static PyType_Spec spec{"jitney._core.Memory", sizeof(Memory), 0,
                          Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
  return reinterpret_cast<PyTypeObject*>(own(PyType_FromSpec(&spec)).release().ptr());
}

/// Made on import, when no other thread can ask for it.
PyTypeObject* memory_class = nullptr;

} // namespace

void make_memory_class() { memory_class = make_class(); }

nb::object share_memory(runtime::Managed* owner) {
  nb::object made = own(reinterpret_cast<PyObject*>(PyObject_New(Memory, memory_class)));
  reinterpret_cast<Memory*>(made.ptr())->owner = runtime::Ref<>::share(owner).take();
  return made;
}

} // namespace jitney::python
