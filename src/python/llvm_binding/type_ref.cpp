#include "python/llvm_binding/type_ref.h"

#include "toolkit/types.h"

namespace jitney::python::binding {
namespace {

namespace types = toolkit::types;

PyTypeObject* public_class = nullptr;

template <auto Read>
PyObject* number(PyObject* self, void*) {
  return slot_result([&] { return nb::cast(as<TypeRef>(self).read(Read)); });
}

PyObject* name(PyObject* self, void*) {
  return slot_result(
      [&] { return as<TypeRef>(self).read([](llvm::Type& type) { return to_str(types::name(type)); }); });
}

PyObject* text(PyObject* self) {
  return slot_result([&] { return to_str(as<TypeRef>(self).read(types::text)); });
}

PyObject* elements(PyObject* self, void*) {
  return slot_result([&] {
    const auto& handle = as<TypeRef>(self);
    const nb::object owner = nb::borrow(handle.resource);
    return nb::iter(make_type_refs(owner, handle.read(types::elements)));
  });
}

PyGetSetDef properties[] = {
    {"name", name, nullptr, "The name of a named struct; empty for other types."},
    {"elements", elements, nullptr, "An iterator over the types that this one is made of."},
    {"element_count", number<types::element_count>, nullptr, "The length of an array or a vector."},
    {"type_width", number<types::width>, nullptr, "The size of a primitive type in bits; 0 for other types."},
    {"is_function_vararg", number<types::is_vararg>},
    {"is_packed_struct", number<types::is_packed_struct>},
    {"is_literal_struct", number<types::is_literal_struct>},
    {"is_opaque_struct", number<types::is_opaque_struct>},
    {"_kind", number<types::kind>},
    {},
};

} // namespace

PyTypeObject* TypeRef::type = nullptr;

nb::object make_type_ref(nb::handle native_module, llvm::Type* type) {
  nb::object object = allocate(public_class);
  auto& handle = as<TypeRef>(object);
  handle.identity = handle.target = type;
  handle.resource = native_module.inc_ref().ptr();
  return object;
}

nb::list make_type_refs(nb::handle native_module, const std::vector<llvm::Type*>& types) {
  nb::list handles;
  for (llvm::Type* type : types) handles.append(make_type_ref(native_module, type));
  return handles;
}

void add_type_ref(nb::module_& module) {
  public_class = TypeRef::type =
      define_type(module, "jitney._core.llvm_binding.TypeRef", sizeof(TypeRef), ObjectRef::type,
                  {slot(Py_tp_dealloc, ObjectRef::deallocate), slot(Py_tp_traverse, ObjectRef::traverse),
                   slot(Py_tp_str, text), slot(Py_tp_getset, properties)});
  module.def("set_type_class", [](nb::handle subclass) { choose_subclass(public_class, TypeRef::type, subclass); });
}

} // namespace jitney::python::binding
