#include "python/llvm_ir/classes.h"

#include "python/llvm_ir/text.h"
#include "support/text.h"

#include <structmember.h>

#include <deque>
#include <new>
#include <stdexcept>
#include <unordered_map>

namespace jitney::python::llvm_ir {
namespace {

struct Property {
  Callback<Args> get, set;
  PyObject* tag;
};

// CPython keeps pointers to the definitions, so they live in containers that never move their items.
std::deque<std::string> class_names;
std::deque<FieldSpec> field_specs;
std::deque<Property> properties;
std::deque<PyGetSetDef> accessors;

std::unordered_map<PyTypeObject*, const Class*> native_classes;
PyObject* home_module = nullptr;

std::span<Field> fields_of(PyObject* object) {
  auto* self = static_cast<Object*>(object);
  if (!self->native_class) return {};
  return {reinterpret_cast<Field*>(self + 1), (self->native_class->size - sizeof(Object)) / sizeof(Field)};
}

Field& field_of(PyObject* self, const FieldSpec& spec) {
  return *reinterpret_cast<Field*>(reinterpret_cast<char*>(self) + spec.offset);
}

int traverse(PyObject* self, visitproc visit, void* arg) {
  for (const Field& field : fields_of(self)) Py_VISIT(field.object);
  Py_VISIT(static_cast<Object*>(self)->dict);
  Py_VISIT(Py_TYPE(self));
  return 0;
}

int clear(PyObject* self) {
  for (Field& field : fields_of(self)) field.clear();
  Py_CLEAR(static_cast<Object*>(self)->dict);
  return 0;
}

void deallocate(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  PyObject_GC_UnTrack(self);
  // Each instruction holds its operands, so freeing one can free a chain as long as the function.
  Py_TRASHCAN_BEGIN(self, deallocate);
  if (static_cast<Object*>(self)->weak_references) PyObject_ClearWeakRefs(self);
  clear(self);
  type->tp_free(self);
  Py_DECREF(type);
  Py_TRASHCAN_END;
}

/// Among the C++ classes that `type` derives from, the one with the most fields, and then the latest defined.
const Class* native_class_of(PyTypeObject* type) {
  if (const auto exact = native_classes.find(type); exact != native_classes.end()) return exact->second;
  const Class* best = &object_class;
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(type->tp_mro); ++i) {
    const auto base = native_classes.find(reinterpret_cast<PyTypeObject*>(PyTuple_GET_ITEM(type->tp_mro, i)));
    if (base == native_classes.end()) continue;
    if (std::pair(base->second->size, base->second->rank) > std::pair(best->size, best->rank)) best = base->second;
  }
  return best;
}

PyObject* allocate_as(PyTypeObject* type, const Class* native_class) {
  PyObject* self = type->tp_alloc(type, 0);
  if (self) static_cast<Object*>(self)->native_class = native_class;
  return self;
}

PyObject* new_instance(PyTypeObject* type, PyObject*, PyObject*) { return allocate_as(type, native_class_of(type)); }

PyObject* get_field(PyObject* self, void* closure) try {
  const auto& spec = *static_cast<const FieldSpec*>(closure);
  Field& field = field_of(self, spec);
  if (!field.is_set() && !spec.initial)
    fail(PyExc_AttributeError, '\'', class_name(*self), "' object has no attribute '", spec.name, '\'');
  return field.or_make(spec.initial).release();
} catch (...) {
  detail::translate_exception();
  return nullptr;
}

int set_field(PyObject* self, PyObject* value, void* closure) {
  Field& field = field_of(self, *static_cast<const FieldSpec*>(closure));
  if (value)
    field = value;
  else
    field.clear();
  return 0;
}

PyObject* get_property(PyObject* self, void* closure) try {
  const auto& property = *static_cast<const Property*>(closure);
  const Nesting nesting;
  return property.get(*self, {nullptr, property.tag}).release();
} catch (...) {
  detail::translate_exception();
  return nullptr;
}

int set_property(PyObject* self, PyObject* value, void* closure) try {
  const auto& property = *static_cast<const Property*>(closure);
  if (!value) fail(PyExc_AttributeError, "this attribute cannot be deleted");
  property.set(*self, {&value, property.tag});
  return 0;
} catch (...) {
  detail::translate_exception();
  return -1;
}

void add_accessor(Class& owner, const PyGetSetDef& accessor) {
  const Ref descriptor = Ref::own(PyDescr_NewGetSet(owner.type, &accessors.emplace_back(accessor)));
  checked(PyObject_SetAttrString(owner.object(), accessor.name, descriptor));
}

Ref instance_dict(Object& self) { return Ref::own(PyObject_GenericGetDict(&self, nullptr)); }

Ref get_state(Object& self, Args) {
  Ref state = self.dict ? Ref::own(PyDict_Copy(self.dict)) : initially::empty_dict();
  for (const FieldSpec* spec : self.native_class->fields)
    if (const Field& field = field_of(&self, *spec); field.is_set()) state.set_item(spec->name, field);
  return state;
}

void set_state(Object& self, Args a) {
  const Ref rest = Ref(reinterpret_cast<PyObject*>(&PyDict_Type)).call({a[0]});
  for (const FieldSpec* spec : self.native_class->fields)
    if (rest.contains(spec->name)) field_of(&self, *spec) = rest.call_method("pop"_s, {spec->name});
  if (rest.truthy()) checked(PyDict_Update(instance_dict(self), rest));
}

void publish(Class& defined, Ref type) {
  Ref(home_module).set_attr(type.attr("__name__"_s), type);
  defined.type = reinterpret_cast<PyTypeObject*>(type.release());
}

} // namespace

Ref initially::none() { return {}; }
Ref initially::off() { return Py_False; }
Ref initially::empty_str() { return ""_s; }
Ref initially::empty_list() { return list(); }
Ref initially::empty_dict() { return Ref::own(PyDict_New()); }

Ref Class::allocate() const { return Ref::own(allocate_as(type, this)); }

Ref Class::allocate(const Ref& subclass) const {
  auto* subtype = reinterpret_cast<PyTypeObject*>(subclass.get());
  if (!PyType_Check(subclass.get()) || !PyType_IsSubtype(subtype, type))
    fail(PyExc_TypeError, Repr{subclass}, " is not a subclass of ", type->tp_name);
  return Ref::own(new_instance(subtype, nullptr, nullptr));
}

Ref Class::operator()(std::initializer_list<Ref> arguments) const {
  Ref self = allocate();
  if (init) initialize(*self.get(), arguments);
  return self;
}

Ref class_attribute(const PyObject& self, PyObject* name) {
  PyObject* found = _PyType_Lookup(self.ob_type, name);
  return found ? found : Py_None;
}

bool is_overridden(const Object& self, PyObject* method) {
  PyObject* found = _PyType_Lookup(self.ob_type, method);
  if (!found || !Py_IS_TYPE(found, &PyMethodDescr_Type)) return true;
  return self.dict && checked(PyDict_Contains(self.dict, method)) != 0;
}

void detail::create_class(Class& defined, const char* name, std::size_t size,
                          std::initializer_list<const Class*> bases) {
  // `Object` has a base class, which rules out offsetof.
  static PyMemberDef offsets[] = {{"__dictoffset__", T_PYSSIZET, sizeof(PyObject), READONLY},
                                  {"__weaklistoffset__", T_PYSSIZET, sizeof(PyObject) + sizeof(PyObject*), READONLY},
                                  {}};
  static PyGetSetDef dict[] = {{"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict}, {}};
  std::vector<PyType_Slot> slots = {{Py_tp_dealloc, reinterpret_cast<void*>(deallocate)},
                                    {Py_tp_traverse, reinterpret_cast<void*>(traverse)},
                                    {Py_tp_clear, reinterpret_cast<void*>(clear)}};
  const Ref base_types = list();
  for (const Class* base : bases) {
    base_types.append(base->object());
    defined = *base;
  }
  if (std::empty(bases)) {
    base_types.append(reinterpret_cast<PyObject*>(&PyBaseObject_Type));
    slots.insert(slots.end(),
                 {{Py_tp_new, reinterpret_cast<void*>(new_instance)}, {Py_tp_members, offsets}, {Py_tp_getset, dict}});
  }
  slots.push_back({});
  PyType_Spec spec = {class_names.emplace_back(cat("jitney.llvm.ir.", name)).c_str(), static_cast<int>(size), 0,
                      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC, slots.data()};
  publish(defined, Ref::own(PyType_FromSpecWithBases(&spec, to_tuple(base_types))));
  defined.size = size;
  defined.rank = native_classes.size();
  native_classes[defined.type] = &defined;
}

void detail::create_plain_class(Class& defined, const char* name, const Ref& base) {
  const Items parts(str(cat("jitney.llvm.ir.", name)).call_method("rpartition"_s, {"."_s}));
  const Ref members = initially::empty_dict();
  members.set_item("__module__"_s, parts[0]);
  publish(defined, Ref(reinterpret_cast<PyObject*>(&PyType_Type)).call({parts[2], tuple({base}), members}));
}

void detail::add_field(Class& owner, const char* name, std::size_t offset, Initial initial) {
  PyObject* interned = Ref::own(PyUnicode_InternFromString(name)).release();
  FieldSpec& spec = field_specs.emplace_back(FieldSpec{interned, offset, initial});
  owner.fields.push_back(&spec);
  add_accessor(owner, {name, get_field, set_field, nullptr, &spec});
}

void detail::add_property(Class& owner, const char* name, Callback<Args> get, Callback<Args> set, PyObject* tag) {
  Property& property = properties.emplace_back(Property{get, set, Py_NewRef(tag)});
  add_accessor(owner, {name, get_property, set ? set_property : nullptr, nullptr, &property});
}

void detail::translate_exception() noexcept {
  try {
    throw;
  } catch (const PythonError&) { // NOLINT(bugprone-empty-catch): the exception is already set.
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_SystemError, error.what());
  }
}

void define_object_class(PyObject* module) {
  home_module = module;
  Definition(object_class, "_utils._Object", std::initializer_list<const Class*>())
      .def("__getstate__()", get_state)
      .def("__setstate__(state)", set_state)
      // Protocol 2's recipe suits the older protocols as well, and their own refuses classes written in C.
      .def("__reduce_ex__(protocol)", [](Object& self, Args) {
        return Ref(reinterpret_cast<PyObject*>(&PyBaseObject_Type)).call_method("__reduce_ex__"_s, {self, integer(2)});
      });
}

} // namespace jitney::python::llvm_ir
