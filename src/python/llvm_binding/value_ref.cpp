#include "python/llvm_binding/value_ref.h"

#include "python/llvm_binding/type_ref.h"
#include "support/text.h"
#include "toolkit/errors.h"

#include <nanobind/stl/string_view.h>

#include <array>

namespace jitney::python::binding {
namespace {

namespace values = toolkit::values;
using values::Sequence;

/// Shares the layout of a handle: that of the value which it yields next.
struct ValueIterator : ValueRef {
  unsigned position;
  bool finished;
};

PyTypeObject* public_class = nullptr;
PyTypeObject* iterator_class = nullptr;

Sequence role_of(const ValueRef& handle) {
  return handle.role == Sequence::IncomingBlocks ? Sequence::Blocks : handle.role;
}

void expect_role(const ValueRef& handle, Sequence role) {
  static constexpr const char* names[] = {"global", "function", "argument", "block", "instruction", "operand"};
  if (role_of(handle) != role)
    throw std::invalid_argument(
        cat("expected ", names[static_cast<int>(role)], " value, got ", names[static_cast<int>(role_of(handle))]));
}

/// A handle in the same module as `origin` that has no value yet.
nb::object derive(PyTypeObject* type, const ValueRef& origin, PyObject* parent, Sequence role) {
  nb::object object = allocate(type);
  origin.check_open();
  auto& handle = as<ValueRef>(object);
  handle.resource = Py_NewRef(origin.resource);
  handle.owner = Py_NewRef(origin.owner);
  handle.module = origin.module;
  handle.parent = Py_XNewRef(parent);
  handle.role = role;
  return object;
}

/// The context's lock is held.
void point(ValueRef& handle, llvm::Value* value) {
  handle.identity = value;
  handle.module->track(handle.tracked, value);
}

nb::object iterate(const ValueRef& origin, PyObject* parent, Sequence sequence) {
  nb::object object = derive(iterator_class, origin, parent, sequence);
  auto& iterator = as<ValueIterator>(object);
  const std::lock_guard lock(origin.module->context());
  if (parent && !origin.tracked.value) ValueRef::throw_deleted();
  point(iterator, values::first(sequence, origin.module->get(), origin.tracked.value));
  iterator.finished = !iterator.tracked.value;
  return object;
}

PyObject* advance(PyObject* self) {
  auto& iterator = as<ValueIterator>(self);
  if (iterator.finished) return nullptr;
  return slot_result([&] {
    nb::object item = derive(public_class, iterator, iterator.parent, iterator.role);
    iterator.use([&](llvm::Value& value) {
      llvm::Value* parent = iterator.parent ? as<ValueRef>(iterator.parent).tracked.value : nullptr;
      if (iterator.parent && !parent) ValueRef::throw_deleted();
      point(as<ValueRef>(item), &value);
      iterator.tracked.value = values::next(iterator.role, parent, value, ++iterator.position);
      iterator.finished = !iterator.tracked.value;
    });
    return item;
  });
}

void deallocate(PyObject* self) {
  auto& handle = as<ValueRef>(self);
  PyObject_GC_UnTrack(self);
  if (handle.module) {
    const std::lock_guard lock(handle.module->context());
    handle.tracked.untrack();
  }
  Py_XDECREF(handle.parent);
  Py_XDECREF(handle.owner);
  ObjectRef::deallocate(self);
}

int traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(as<ValueRef>(self).parent);
  return ObjectRef::traverse(self, visit, arg);
}

template <Sequence Holder, Sequence Items>
PyObject* children(PyObject* self, void*) {
  return slot_result([&] {
    expect_role(as<ValueRef>(self), Holder);
    return iterate(as<ValueRef>(self), self, Items);
  });
}

template <Sequence Role>
PyObject* has_role(PyObject* self, void*) {
  return PyBool_FromLong(role_of(as<ValueRef>(self)) == Role);
}

template <Sequence Role>
PyObject* ancestor(PyObject* self, void*) {
  for (PyObject* above = as<ValueRef>(self).parent; above; above = as<ValueRef>(above).parent)
    if (role_of(as<ValueRef>(above)) == Role) return Py_NewRef(above);
  Py_RETURN_NONE;
}

template <auto Read>
PyObject* number(PyObject* self, void*) {
  return slot_result([&] { return nb::cast(as<ValueRef>(self).use(Read)); });
}

template <auto Read>
PyObject* type(PyObject* self, void*) {
  return slot_result([&] { return make_type_ref(as<ValueRef>(self).owner, as<ValueRef>(self).use(Read)); });
}

PyObject* closed(PyObject* self, void*) {
  const auto& handle = as<ValueRef>(self);
  if (!handle.module || !handle.resource || !as<ObjectRef>(handle.resource).resource) Py_RETURN_TRUE;
  const std::lock_guard lock(handle.module->context());
  return PyBool_FromLong(!handle.tracked.value);
}

PyObject* name(PyObject* self, void*) {
  return slot_result(
      [&] { return as<ValueRef>(self).use([](llvm::Value& value) { return to_str(values::name(value)); }); });
}

int set_name(PyObject* self, PyObject* name, void*) {
  // Deleting the attribute, like giving it anything but a string, is a type error.
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(name ? name : Py_None, &size);
  if (!text) return -1;
  try {
    as<ValueRef>(self).change([&](llvm::Value& value) { values::set_name(value, std::string_view(text, size)); });
    return 0;
  } catch (...) {
    raise_current_exception();
    return -1;
  }
}

PyObject* opcode(PyObject* self, void*) {
  static std::array<PyObject*, 256> names;
  return slot_result([&] {
    expect_role(as<ValueRef>(self), Sequence::Instructions);
    const unsigned code = as<ValueRef>(self).use(values::opcode);
    if (!names.at(code)) names[code] = PyUnicode_InternFromString(values::opcode_name(code));
    return nb::borrow(names[code]);
  });
}

PyObject* text(PyObject* self) {
  return slot_result([&] { return to_str(as<ValueRef>(self).use(values::text)); });
}

PyGetSetDef properties[] = {
    {"name", name, set_name},
    {"opcode", opcode, nullptr, "The name of an instruction's operation."},
    {"type", type<values::type>},
    {"global_value_type", type<values::global_value_type>, nullptr, "The type of what a global or a function holds."},
    {"arguments", children<Sequence::Functions, Sequence::Arguments>},
    {"blocks", children<Sequence::Functions, Sequence::Blocks>},
    {"instructions", children<Sequence::Blocks, Sequence::Instructions>},
    {"operands", children<Sequence::Instructions, Sequence::Operands>},
    {"incoming_blocks", children<Sequence::Instructions, Sequence::IncomingBlocks>},
    {"function", ancestor<Sequence::Functions>},
    {"block", ancestor<Sequence::Blocks>},
    {"instruction", ancestor<Sequence::Instructions>},
    {"is_global", has_role<Sequence::GlobalVariables>},
    {"is_function", has_role<Sequence::Functions>},
    {"is_argument", has_role<Sequence::Arguments>},
    {"is_block", has_role<Sequence::Blocks>},
    {"is_instruction", has_role<Sequence::Instructions>},
    {"is_operand", has_role<Sequence::Operands>},
    {"is_constant", number<values::is_constant>},
    {"is_declaration", number<values::is_declaration>},
    {"closed", closed},
    {"_kind", number<values::kind>},
    {"_linkage", number<values::linkage>},
    {"_visibility", number<values::visibility>},
    {"_storage_class", number<values::storage_class>},
    {},
};

/// Stands for a module, as the origin of the handles to its globals.
struct ModuleOrigin : ValueRef {
  explicit ModuleOrigin(nb::handle module_ref) : ValueRef(), native(module_ref.attr("_resource")) {
    resource = &checked<ObjectRef>(module_ref).base;
    owner = native.ptr();
    module = &nb::cast<toolkit::Module&>(native);
  }

  nb::object native;
};

template <auto Find, Sequence Role>
nb::object find_global(nb::handle module_ref, std::string_view name) {
  const ModuleOrigin origin(module_ref);
  nb::object handle = derive(public_class, origin, nullptr, Role);
  const std::lock_guard lock(origin.module->context());
  llvm::Value* value = (origin.module->*Find)(name);
  if (!value) return nb::none();
  point(as<ValueRef>(handle), value);
  return handle;
}

template <Sequence Items>
nb::object iterate_module(nb::handle module_ref) {
  return iterate(ModuleOrigin(module_ref), nullptr, Items);
}

} // namespace

PyTypeObject* ValueRef::type = nullptr;

void ValueRef::throw_deleted() { throw toolkit::ClosedError("the value was deleted by a pass or by linking"); }

void add_value_ref(nb::module_& module) {
  public_class = ValueRef::type =
      define_type(module, "jitney._core.llvm_binding.ValueRef", sizeof(ValueRef), ObjectRef::type,
                  {slot(Py_tp_dealloc, deallocate), slot(Py_tp_traverse, traverse), slot(Py_tp_str, text),
                   slot(Py_tp_getset, properties)});
  iterator_class = define_type(module, "jitney._core.llvm_binding.ValueIterator", sizeof(ValueIterator), nullptr,
                               {slot(Py_tp_dealloc, deallocate), slot(Py_tp_traverse, traverse),
                                slot(Py_tp_iter, PyObject_SelfIter), slot(Py_tp_iternext, advance)});
  module.def("set_value_class", [](nb::handle subclass) { choose_subclass(public_class, ValueRef::type, subclass); });
  module.def("find_function", find_global<&toolkit::Module::function, Sequence::Functions>);
  module.def("find_global_variable", find_global<&toolkit::Module::global_variable, Sequence::GlobalVariables>);
  module.def("functions", iterate_module<Sequence::Functions>);
  module.def("global_variables", iterate_module<Sequence::GlobalVariables>);
}

} // namespace jitney::python::binding
