// Modules and contexts.

#include "python/llvm_ir/model.h"

namespace jitney::python::llvm_ir {
namespace {

struct Context : Object {
  Field scope, identified_types;
};

ClassOf<Context> context_class;
PyObject* global_context = nullptr;

Ref get_identified_type(Context& self, Args a) {
  const Ref types = self.identified_types;
  if (!types.contains(a[0])) {
    register_name(self.scope, a[0], false);
    types.set_item(a[0], identified_struct_type_class({self, a[0], a[1]}));
  }
  return types.item(a[0]);
}

void init_module(Module& self, Args a) {
  self.name = a[0];
  self.context = a[1].is_none() ? Ref(global_context) : a[1];
  self.triple = "unknown-unknown-unknown"_s;
  self.data_layout = ""_s;
  self.scope = name_scope_class();
  self.globals = import("collections").call_method("OrderedDict"_s);
  self.metadata = list();
  self.named_metadata = initially::empty_dict();
  self.interned_metadata = initially::empty_dict();
}

Ref global_values(Module& self) { return self.globals.get().call_method("values"_s); }

/// Each line is written after a line break.
void write_body_lines(Module& self, Text& out) {
  for (const Ref& type : Items(Ref(self).call_method("get_identified_types"_s).call_method("values"_s)))
    out << '\n' << type.call_method("get_declaration"_s);
  for (const Ref& global : Items(global_values(self))) out << '\n' << global;
}

template <void (*write_lines)(Module&, Text&)>
Ref lines_of(Module& self, Args) {
  Text out;
  write_lines(self, out);
  return out.to_str().call_method("removeprefix"_s, {"\n"_s});
}

Ref print_module(Module& self, Args) {
  Text out;
  out << "; ModuleID = \"" << Escaped{self.name, "\r\n"} << "\"\n";
  out << "target triple = \"" << Escaped{self.triple, "\""} << "\"\n";
  out << "target datalayout = \"" << Escaped{self.data_layout, "\""} << "\"\n";
  write_body_lines(self, out);
  write_metadata_lines(self, out);
  return out.to_str();
}

/// The type of a common intrinsic, from the types that it is overloaded on.
Ref infer_intrinsic_type(const Ref& intrinsic, const Items& types) {
  const std::string_view name = intrinsic.utf8();
  const auto signature = [](const Ref& result, std::initializer_list<Ref> parameters) {
    return function_type_class({result, tuple(parameters)});
  };
  switch (types.size()) {
  case 0:
    if (name == "llvm.assume") return signature(void_type(), {int_type(1)});
    break;
  case 1:
    if (name == "llvm.powi") return signature(types[0], {types[0], int_type(32)});
    if (name == "llvm.pow") return signature(types[0], {types[0], types[0]});
    if (name == "llvm.convert.from.fp16") return signature(types[0], {int_type(16)});
    if (name == "llvm.convert.to.fp16") return signature(int_type(16), {types[0]});
    return signature(types[0], {types[0]});
  case 2:
    if (name == "llvm.memset") return signature(void_type(), {types[0], int_type(8), types[1], int_type(1)});
    if (name == "llvm.ctlz" || name == "llvm.cttz") return signature(types[0], {types[0], int_type(1)});
    break;
  case 3:
    if (name == "llvm.memcpy" || name == "llvm.memmove")
      return signature(void_type(), {types[0], types[1], types[2], int_type(1)});
    if (name == "llvm.fma") return signature(types[0], {types[0], types[0], types[0]});
    break;
  default: break;
  }
  fail(PyExc_NotImplementedError, "unknown intrinsic ", Repr{intrinsic}, " with ", types.size(), " types");
}

Ref declare_intrinsic(Module& self, Args a) {
  const Ref intrinsic = a[0];
  const Items types(a[1]);
  const std::string_view base = intrinsic.utf8();
  // These are given the types of all their operands, but are overloaded on the first alone.
  const bool first_only = base == "llvm.ctlz" || base == "llvm.cttz" || base == "llvm.fma";
  Text mangled;
  mangled << base;
  for (Py_ssize_t i = 0; i < (first_only ? 1 : types.size()); ++i) mangled << '.' << types[i].attr("intrinsic_name"_s);
  const Ref name = mangled.to_str(), globals = self.globals;
  if (globals.contains(name)) return globals.item(name);
  return function_class({self, a[2].is_none() ? infer_intrinsic_type(intrinsic, types) : a[2], name});
}

} // namespace

void define_module(const Ref& python_module) {
  Definition(context_class, "context.Context", {&object_class})
      .field("scope", &Context::scope)
      .field("identified_types", &Context::identified_types)
      .def("__init__()",
           [](Context& self, Args) {
             self.scope = name_scope_class();
             self.identified_types = initially::empty_dict();
           })
      .def("get_identified_type(name, packed=False)", get_identified_type);
  global_context = context_class().release();
  python_module.set_attr("global_context"_s, global_context);

  Definition(module_class, "module.Module", {&object_class})
      .field("context", &Module::context)
      .field("name", &Module::name)
      .field("triple", &Module::triple)
      .field("data_layout", &Module::data_layout)
      .field("scope", &Module::scope)
      .field("globals", &Module::globals)
      .field("metadata", &Module::metadata)
      .field("namedmetadata", &Module::named_metadata)
      .field("_metadatacache", &Module::interned_metadata)
      .def("__init__(name='', context=None)", init_module)
      .property("global_values", [](Module& self, Args) { return global_values(self); })
      .property("functions",
                [](Module& self, Args) {
                  Ref functions = list();
                  for (const Ref& global : Items(global_values(self)))
                    if (function_class.has_instance(global)) functions.append(global);
                  return functions;
                })
      .def("get_global(name)", [](Module& self, Args a) { return self.globals.get().item(a[0]); })
      .def("add_global(globalvalue)",
           [](Module& self, Args a) {
             const Ref name = a[0].attr("name"_s), globals = self.globals;
             if (globals.contains(name))
               fail(PyExc_AssertionError, "the module already has a global named ", Repr{name});
             globals.set_item(name, a[0]);
           })
      .def("get_unique_name(name='')",
           [](Module& self, Args a) { return self.scope.get().call_method("deduplicate"_s, {a[0]}); })
      .def("get_identified_types()", [](Module& self, Args) { return self.context.get().attr("identified_types"_s); })
      .def("declare_intrinsic(intrinsic, tys=(), fnty=None)", declare_intrinsic)
      .def("_stringify_body()", lines_of<write_body_lines>)
      .def("_stringify_metadata()", lines_of<write_metadata_lines>)
      .def("__repr__()", print_module);
}

} // namespace jitney::python::llvm_ir
