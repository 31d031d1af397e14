// Global variables and functions.

#include "python/llvm_ir/model.h"

namespace jitney::python::llvm_ir {
namespace {

struct GlobalVariable : GlobalValue {
  Field value_type, initializer, unnamed_addr, global_constant, addrspace, align;
};

ClassOf<GlobalVariable> variable_class;

void write_section(const GlobalValue& self, std::string_view separator, Text& out) {
  if (self.section.truthy()) out << separator << "section \"" << Escaped{self.section, "\""} << '"';
}

void init_variable(GlobalVariable& self, Args a) {
  self.value_type = expect(type_class, a[1]);
  init_named_value(self, a[0], pointer_to(a[1], a[3]), a[2]);
  self.addrspace = a[3];
  a[0].call_method("add_global"_s, {self});
}

void describe_variable(GlobalVariable& self, Text& out) {
  const Ref initializer = self.initializer;
  const Ref linkage = self.linkage.truthy() ? self.linkage.get() : Ref(initializer.is_none() ? "external"_s : ""_s);
  if (linkage.truthy()) out << linkage << ' ';
  out.optional("", self.storage_class, " ");
  if (self.unnamed_addr.truthy()) out << "unnamed_addr ";
  out.optional("addrspace(", self.addrspace, ") ");
  out << (self.global_constant.truthy() ? "constant " : "global ") << self.value_type;

  if (!initializer.is_none()) {
    if (!type_of(initializer).equals(self.value_type))
      fail(PyExc_TypeError, "got initializer of type ", type_of(initializer), " for global value type ",
           self.value_type);
    out << ' ' << Reference{initializer};
  } else if (!linkage.equals("external"_s) && !linkage.equals("extern_weak"_s)) {
    out << ' ' << Reference{constant_class({self.value_type, undefined()})};
  }
  write_section(self, ", ", out);
  if (!self.align.is_none()) out << ", align " << self.align;
  out << Attachments{self} << '\n';
}

void init_function(Function& self, Args a) {
  const Ref type = a[1];
  const Items parameter_types(type.attr("args"_s));
  init_named_value(self, a[0], pointer_to(type), a[2]);
  self.ftype = type;
  self.scope = name_scope_class();
  self.blocks = list();
  const Ref parameters = list();
  for (const Ref& parameter_type : parameter_types) parameters.append(argument_class({self, parameter_type}));
  self.args = to_tuple(parameters);
  self.return_value = return_value_class({self, type.attr("return_type"_s)});
  a[0].call_method("add_global"_s, {self});
}

void write_prototype(Function& self, Text& out) {
  out << (self.blocks.truthy() ? "define " : "declare ");
  out.optional("", self.linkage, " ").optional("", self.calling_convention, " ");
  const Items parameters(self.args);
  (out << self.return_value << ' ' << Reference{self} << '(').join(parameters);
  if (self.ftype.get().attr("var_arg"_s).truthy()) out << (parameters.empty() ? "..." : ", ...");
  out << ')';
  if (self.attributes.truthy())
    for (const Ref& word : attribute_words(self.attributes, self.ftype.get().attr("return_type"_s))) out << ' ' << word;
  write_section(self, " ", out);
  if (self.metadata.truthy()) out << ' ' << Attachments{self, false};
  out << '\n';
}

void write_body(Function& self, Text& out) {
  for (const Ref& block : Items(self.blocks)) out << Description{block};
}

/// The method `descr_prototype` or `descr_body`.
template <void (*write)(Function&, Text&)>
void append_part(Function& self, Args a) {
  Text out;
  write(self, out);
  a[0].append(out.to_str());
}

void describe_function(Function& self, Text& out) {
  const auto write_part = [&](PyObject* method, void (*write)(Function&, Text&)) {
    if (is_overridden(self, method))
      out.collect(self, method);
    else
      write(self, out);
  };
  write_part("descr_prototype"_s, write_prototype);
  if (!self.blocks.truthy()) return;
  out << "{\n";
  write_part("descr_body"_s, write_body);
  out << "}\n";
}

void define_function() {
  Definition(function_class, "values.Function", {&global_value_class})
      .field("ftype", &Function::ftype)
      .field("scope", &Function::scope)
      .field("blocks", &Function::blocks)
      .field("args", &Function::args)
      .field("return_value", &Function::return_value)
      .field("attributes", &Function::attributes, [] { return function_attributes_class.object().call(); })
      .field("calling_convention", &Function::calling_convention, initially::empty_str)
      .def("__init__(module, ftype, name)", init_function)
      .property("module", [](Function& self, Args) { return self.parent.get(); })
      .property("basic_blocks", [](Function& self, Args) { return self.blocks.get(); })
      .property("entry_basic_block", [](Function& self, Args) { return self.blocks.get().item(integer(0)); })
      .property("is_declaration", [](Function& self, Args) { return boolean(!self.blocks.truthy()); })
      .def("append_basic_block(name='')",
           [](Function& self, Args a) {
             Ref block = block_class({self, a[0]});
             self.blocks.get().append(block);
             return block;
           })
      .def("insert_basic_block(before, name='')",
           [](Function& self, Args a) {
             Ref block = block_class({self, a[1]});
             self.blocks.get().call_method("insert"_s, {a[0], block});
             return block;
           })
      .spell([](Function& self, Text& out) { out << Description{self}; })
      .describe(describe_function)
      .def("descr_prototype(buf)", append_part<write_prototype>)
      .def("descr_body(buf)", append_part<write_body>);
}

} // namespace

const Class& global_variable_class = variable_class;

void define_globals() {
  define_attachments(Definition(global_value_class, "values.GlobalValue", {&constant_operand_class, &named_value_class})
                         .field("linkage", &GlobalValue::linkage, initially::empty_str)
                         .field("storage_class", &GlobalValue::storage_class, initially::empty_str)
                         .field("section", &GlobalValue::section, initially::empty_str)
                         .constant("name_prefix", "@"_s)
                         .constant("deduplicate_name", Py_False));

  Definition(variable_class, "values.GlobalVariable", {&global_value_class})
      .field("value_type", &GlobalVariable::value_type)
      .field("initializer", &GlobalVariable::initializer, initially::none)
      .field("unnamed_addr", &GlobalVariable::unnamed_addr, initially::off)
      .field("global_constant", &GlobalVariable::global_constant, initially::off)
      .field("addrspace", &GlobalVariable::addrspace)
      .field("align", &GlobalVariable::align, initially::none)
      .def("__init__(module, typ, name, addrspace=0)", init_variable)
      .describe(describe_variable);

  define_function();
}

} // namespace jitney::python::llvm_ir
