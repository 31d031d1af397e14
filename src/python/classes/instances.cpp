// Instances of a jitclass or a structref as Python sees them. Their fields are read and written without compiling.

#include "frontend/classes/instances.h"
#include "python/arrays.h"
#include "python/boxer.h"
#include "python/classes/declared.h"
#include "python/errors.h"
#include "python/exclusion.h"
#include "python/submodules.h"
#include "runtime/records.h"
#include "support/text.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <alloca.h>
#include <cstring>

namespace jitney::python {
namespace {

using frontend::ClassLayout;
using runtime::Record;

/// The record's `context` points back at it, so that an instance is one Python object however often it is boxed.
struct Instance {
  PyObject base;
  Record* record;
  Type type;
  Claims claims;
};

PyTypeObject* instance_class = nullptr;

Instance* as_instance(nb::handle object) {
  return instance_class && PyObject_TypeCheck(object.ptr(), instance_class) ? reinterpret_cast<Instance*>(object.ptr())
                                                                            : nullptr;
}

int traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  return reinterpret_cast<Instance*>(self)->claims.traverse(visit, arg);
}

void destroy(PyObject* self) {
  PyObject_GC_UnTrack(self);
  auto* instance = reinterpret_cast<Instance*>(self);
  PyTypeObject* python_class = Py_TYPE(self);
  if (const Exclusive exclusive{}; instance->record->context == self) instance->record->context = nullptr;
  runtime::release(instance->record);
  instance->claims.~Claims();
  instance->type.~Type();
  python_class->tp_free(self);
  Py_DECREF(python_class);
}

class InstanceBoxer final : public Boxer {
public:
  InstanceBoxer() noexcept : Boxer(frontend::instance_family()) {}

  [[nodiscard]] Type type_of(nb::handle object, Role /*role*/) const override {
    const Instance* instance = as_instance(object);
    return instance ? instance->type : Type{};
  }

  void unbox(nb::handle object, const Type& /*type*/, uint64_t* slots, Role /*role*/) const override {
    slots[0] = reinterpret_cast<uint64_t>(runtime::Ref<>::share(as_instance(object)->record).take());
  }

  [[nodiscard]] nb::object box(const Type& type, const uint64_t* slots) const override {
    auto* record = reinterpret_cast<Record*>(slots[0]);
    const Exclusive exclusive{};
    // A `__del__` or a weak reference's callback may box it while its last Python object is going away.
    if (PyObject* known = follow_weak_pointer(record->context)) return nb::steal(known);
    const nb::object made = class_of(type);
    auto* python_class = reinterpret_cast<PyTypeObject*>(made.ptr());
    if (!PyType_Check(made.ptr()) || !PyType_IsSubtype(python_class, instance_class))
      throw nb::type_error(cat(describe(type), " has no class in Python; give it one with define_boxing()").c_str());
    nb::object self = own(python_class->tp_alloc(python_class, 0));
    auto* instance = reinterpret_cast<Instance*>(self.ptr());
    instance->record = runtime::Ref<Record>::share(record).take();
    new (&instance->type) Type(type);
    new (&instance->claims) Claims;
    record->context = point_weakly_at(self.ptr());
    instance->claims.add(type);
    return self;
  }

  [[nodiscard]] nb::object class_of(const Type& type) const override {
    const nb::handle object = handle_of(type->object);
    return is_jitclass_instance(type) ? nb::borrow(object) : nb::object(object.attr("_proxy_class"));
  }
};

const InstanceBoxer boxer;

[[noreturn]] void no_attribute(const Instance& instance, const std::string& name) {
  PyErr_SetObject(PyExc_AttributeError,
                  string_of(cat("'", instance.type->text, "' object has no attribute '", name, "'")).ptr());
  throw nb::python_error();
}

const ClassLayout::Field& field_of(PyObject* self, void* index) {
  return layout_of_class(reinterpret_cast<Instance*>(self)->type).fields.at(reinterpret_cast<size_t>(index));
}

nb::object read(const Instance& instance, const ClassLayout::Field& field) {
  const uint64_t* stored = instance.record->slots();
  if (field.flag && (stored[*field.flag] & 1) == 0) no_attribute(instance, field.name);
  auto* leaves = static_cast<uint64_t*>(alloca(sizeof(uint64_t) * (1 + field.slots.size())));
  for (size_t k = 0; k < field.slots.size(); ++k) leaves[k] = stored[field.slots[k]];
  return box(field.type, leaves);
}

void write(const Instance& instance, const ClassLayout::Field& field, nb::handle value) {
  if (!value) throw nb::type_error("a field cannot be deleted");
  if (!has_type(value.ptr(), field.type) && !converts_to(value, field.type))
    throw nb::type_error(cat("the field '", field.name, "' of ", instance.type->text, " is ", describe(field.type),
                             ", and cannot hold this ", text_of(value.type().attr("__name__")))
                             .c_str());
  auto* leaves = static_cast<uint64_t*>(alloca(sizeof(uint64_t) * (1 + field.slots.size())));
  unbox(value, field.type, leaves);
  uint64_t* stored = instance.record->slots();
  for (size_t k = 0; k < field.slots.size(); ++k) std::swap(leaves[k], stored[field.slots[k]]);
  if (field.flag) stored[*field.flag] = 1;
  release_leaves(field.type, leaves);
}

PyObject* get_field(PyObject* self, void* index) try {
  const Exclusive exclusive{};
  return read(*as_instance(self), field_of(self, index)).release().ptr();
} catch (...) {
  raise_current_exception();
  return nullptr;
}

int set_field(PyObject* self, PyObject* value, void* index) try {
  const Exclusive exclusive{};
  write(*as_instance(self), field_of(self, index), value);
  return 0;
} catch (...) {
  raise_current_exception();
  return -1;
}

/// The definition is never freed.
nb::object field_descriptor(const nb::type_object& owner, const nb::str& name, size_t index) {
  auto* python_class = reinterpret_cast<PyTypeObject*>(owner.ptr());
  if (!PyType_IsSubtype(python_class, instance_class)) throw nb::type_error("expected a class of compiled instances");
  auto* definition =
      new PyGetSetDef{strdup(name.c_str()), get_field, set_field, nullptr, reinterpret_cast<void*>(index)};
  return own(PyDescr_NewGetSet(python_class, definition));
}

const ClassLayout& checked_layout(const Type& type) {
  if (!frontend::instance_family().has(type)) throw nb::type_error("expected the type of an instance");
  return layout_of_class(type);
}

void fill(nb::module_& module) {
  load_numpy();
  static PyType_Slot slots[] = {
      {Py_tp_dealloc, reinterpret_cast<void*>(destroy)}, {Py_tp_traverse, reinterpret_cast<void*>(traverse)}, {}};
  static PyType_Spec spec{
      "jitney._core.classes.Instance", sizeof(Instance), 0,
      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
  const nb::object made = own(PyType_FromSpec(&spec));
  instance_class = reinterpret_cast<PyTypeObject*>(made.inc_ref().ptr());
  module.attr("Instance") = made;

  module.def("declare", [](nb::handle owner, const nb::str& name) {
    return frontend::instance_family().make({.object = hold(owner),
                                             .text = text_of(name),
                                             .payload = std::make_shared<ClassLayout>(),
                                             .parameter = PyType_Check(owner.ptr())});
  });
  module.def("define", [](const Type& type, const std::vector<std::pair<nb::str, Type>>& fields) {
    std::vector<std::pair<std::string, Type>> declared;
    declared.reserve(fields.size());
    for (const auto& [name, field] : fields) declared.emplace_back(text_of(name), field);
    const_cast<ClassLayout&>(checked_layout(type)).define(declared);
    Claims::add_fields_of(type);
  });
  module.def("allocate", [](const Type& type) {
    const ClassLayout& layout = checked_layout(type);
    const runtime::Ref<Record> record(runtime::allocate_record(layout.references, layout.slots));
    if (!record) throw std::bad_alloc();
    const auto slot = reinterpret_cast<uint64_t>(record.get());
    return box(type, &slot);
  });
  module.def("field", field_descriptor);
}

const LazySubmodule classes("classes", fill);

} // namespace
} // namespace jitney::python
