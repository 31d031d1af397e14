#include "python/llvm_binding/type_ref.h"
#include "python/llvm_binding/value_ref.h"

#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/unique_ptr.h>

namespace jitney::python::binding {
namespace {

namespace values = toolkit::values;
using toolkit::Context;
using toolkit::Module;

template <auto Read>
nb::str read_text(const Module& module) {
  return to_str((module.*Read)());
}

void add_module_class(nb::module_& module) {
  nb::class_<Context>(module, "Context").def(nb::init<>());
  nb::class_<Module>(module, "Module")
      .def_static("parse_assembly", &Module::parse_assembly, Slow())
      .def_static("from_native_assembly", &Module::from_native_assembly)
      .def_static("parse_bitcode",
                  [](const std::shared_ptr<Context>& context, const nb::bytes& bitcode) {
                    return without_gil([&, data = view_of(bitcode)] { return Module::parse_bitcode(context, data); });
                  })
      .def("text", [](const Module& self) { return to_str(without_gil([&] { return self.text(); })); })
      .def("bitcode", [](const Module& self) { return to_bytes(without_gil([&] { return self.bitcode(); })); })
      .def("clone", &Module::clone, Slow())
      .def("verify", &Module::verify, Slow())
      .def("link_in", &Module::link_in, Slow())
      .def("defines", &Module::defines)
      .def_prop_rw("name", read_text<&Module::name>, &Module::set_name)
      .def_prop_rw("triple", read_text<&Module::triple>, &Module::set_triple)
      .def_prop_rw("data_layout", read_text<&Module::data_layout>, &Module::set_data_layout)
      .def_prop_ro("source_file", read_text<&Module::source_file>)
      .def("struct_types", [](const Module& self) { return make_type_refs(nb::find(self), self.struct_types()); })
      .def("find_struct_type", [](const Module& self, std::string_view name) -> nb::object {
        llvm::Type* type = self.struct_type(name);
        return type ? make_type_ref(nb::find(self), type) : nb::none();
      });
}

template <class Argument, void (*Change)(llvm::Value&, Argument)>
void change_value(nb::handle handle, Argument argument) {
  checked<ValueRef>(handle).change([&](llvm::Value& value) { Change(value, argument); });
}

/// An int, a float, or the text of any other constant.
nb::object constant_value(nb::handle handle, bool is_signed, bool round) {
  return checked<ValueRef>(handle).use([&](llvm::Value& value) -> nb::object {
    if (!values::is_constant(value)) throw std::invalid_argument("expected a constant");
    if (const auto digits = values::hexadecimal(value, is_signed))
      return nb::steal(PyLong_FromString(digits->c_str(), nullptr, 16));
    if (const auto number = values::floating_point(value, round)) return nb::float_(*number);
    return to_str(values::text(value));
  });
}

/// What a `ValueRef` is asked too seldom to need a type slot.
void add_value_functions(nb::module_& module) {
  module.def("set_linkage", change_value<int, values::set_linkage>);
  module.def("set_visibility", change_value<int, values::set_visibility>);
  module.def("set_storage_class", change_value<int, values::set_storage_class>);
  module.def("add_function_attribute", change_value<std::string_view, values::add_function_attribute>);
  module.def("constant_value", constant_value);
  module.def("attributes", [](nb::handle handle) {
    nb::list attributes;
    for (const std::string& text : checked<ValueRef>(handle).use(values::attributes)) attributes.append(to_bytes(text));
    return attributes;
  });
  module.def("draw_cfg", [](nb::handle handle, bool show_instructions) {
    return to_str(
        checked<ValueRef>(handle).use([&](llvm::Value& value) { return values::draw_cfg(value, show_instructions); }));
  });
}

} // namespace

void add_modules(nb::module_& module) {
  add_module_class(module);
  add_value_functions(module);
}

} // namespace jitney::python::binding
