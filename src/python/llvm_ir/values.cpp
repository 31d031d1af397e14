// The bases of all values, and the values that live inside a function without being instructions.

#include "python/llvm_ir/model.h"

namespace jitney::python::llvm_ir {
namespace {

struct Argument : NamedValue {
  Field attributes;
};
struct BlockAddress : Value {
  Field function, basic_block;
};

ClassOf<Argument> base_argument_class, parameter_class, result_class;
ClassOf<BlockAddress> block_address_class;

void set_name(NamedValue& self, const Ref& name) {
  const Ref parent = self.parent;
  const Block* block = block_class.cast(parent);
  const Ref scope = block ? block->scope.get() : parent.attr("scope"_s);
  self.name = register_name(scope, name, class_attribute(self, "deduplicate_name"_s).truthy());
}

void spell_definition(NamedValue& self, Text& out) {
  if (!void_type_class.has_instance(self.type)) out << Reference{self} << " = ";
  const std::size_t start = out.size();
  (out << Description{self}).strip_back_to(start);
}

Ref function_type_of(NamedValue& self, Args) {
  Ref type = self.type;
  if (pointer_type_class.has_instance(type)) type = type.attr("pointee"_s);
  if (!function_type_class.has_instance(type)) fail(PyExc_TypeError, "Not a function: ", self.type);
  return type;
}

void define_base_values() {
  Definition(value_class, "values.Value", {&object_class})
      .field("type", &Value::type)
      .spell([](Value& self, Text& out) { out << Repr{self}; })
      .def("__str__()", [](Value& self, Args) { return str_method(self); })
      .def("_to_string()", [](Value& self, Args) { return spelling(self); })
      .def("get_reference()", [](Value& self, Args) { return reference_method(self); })
      .def("_get_reference()", [](Value& self, Args) { return native_reference(self); })
      // Subclasses written for llvmlite call this after a change. Values keep no text here.
      .def("_clear_string_cache()", [](Value&, Args) {})
      .def("__repr__()",
           [](Value& self, Args) { return concatenate("<ir.", class_name(self), " type='", type_of(self), "' ...>"); });

  Definition(named_value_class, "values.NamedValue", {&value_class})
      .field("parent", &NamedValue::parent)
      .field("_name", &NamedValue::name)
      .constant("name_prefix", "%"_s)
      .constant("deduplicate_name", Py_True)
      .def("__init__(parent, type, name)", [](NamedValue& self, Args a) { init_named_value(self, a[0], a[1], a[2]); })
      .property(
          "name", [](NamedValue& self, Args) { return self.name.get(); },
          [](NamedValue& self, Args a) { set_name(self, a[0]); })
      .property("function_type", function_type_of)
      .spell(spell_definition)
      .refer([](NamedValue& self, Text& out) { out << class_attribute(self, "name_prefix"_s) << Quoted{self.name}; })
      .def("descr(buf)", [](NamedValue& self, Args a) { append_description(self, a[0]); })
      .def("__repr__()", [](NamedValue& self, Args) {
        return concatenate("<ir.", class_name(self), ' ', Repr{self.name}, " of type '", self.type, "'>");
      });
}

Ref no_attributes() { return argument_attributes_class.object().call(); }

void define_arguments() {
  Definition(base_argument_class, "values._BaseArgument", {&named_value_class})
      .field("attributes", &Argument::attributes, no_attributes)
      .def("__init__(parent, typ, name='')", [](Argument& self, Args a) { init_named_value(self, a[0], a[1], a[2]); })
      .def("add_attribute(attr)",
           [](Argument& self, Args a) { self.attributes.or_make(no_attributes).call_method("add"_s, {a[0]}); })
      .def("__repr__()", [](Argument& self, Args) {
        return concatenate("<ir.", class_name(self), ' ', Repr{self.name}, " of type ", self.type, '>');
      });
  Definition(parameter_class, "values.Argument", {&base_argument_class}).spell([](Argument& self, Text& out) {
    out << self.type << ' ';
    for (const Ref& word : attribute_words(self.attributes, self.type)) out << word << ' ';
    out << Reference{self};
  });
  Definition(result_class, "values.ReturnValue", {&base_argument_class}).spell([](Argument& self, Text& out) {
    for (const Ref& word : attribute_words(self.attributes, self.type)) out << word << ' ';
    out << self.type;
  });
}

bool is_bare_label(std::string_view name) {
  return !name.empty() && !Py_ISDIGIT(name[0]) && std::all_of(name.begin(), name.end(), is_name_character);
}

void describe_block(Block& self, Text& out) {
  if (is_bare_label(self.name.get().utf8()))
    out << self.name;
  else
    out << Quoted{self.name};
  out << ":\n";
  for (const Ref& instruction : Items(self.instructions)) out << "  " << instruction << '\n';
}

void replace_instruction(Block& self, Args a) {
  const Ref old = a[0], replacement = a[1];
  if (!type_of(old).equals(type_of(replacement))) fail(PyExc_TypeError, "new instruction has a different type");
  const Ref instructions = self.instructions;
  instructions.set_item(instructions.call_method("index"_s, {old}), replacement);
  if (self.terminator.get() == old) self.terminator = replacement;
  for (const Ref& block : Items(self.parent.get().attr("basic_blocks"_s)))
    for (const Ref& user : Items(block.attr("instructions"_s))) user.call_method("replace_usage"_s, {old, replacement});
}

void define_blocks() {
  Definition(block_class, "values.Block", {&named_value_class})
      .field("scope", &Block::scope)
      .field("instructions", &Block::instructions, initially::empty_list)
      .field("terminator", &Block::terminator, initially::none)
      .def("__init__(parent, name='')",
           [](Block& self, Args a) {
             init_named_value(self, a[0], label_type(), a[1]);
             self.scope = a[0].attr("scope"_s);
             self.instructions = list();
           })
      .property("is_terminated", [](Block& self, Args) { return boolean(!self.terminator.is_none()); })
      .property("function", [](Block& self, Args) { return self.parent.get(); })
      .property("module", [](Block& self, Args) { return self.parent.get().attr("module"_s); })
      .describe(describe_block)
      .def("replace(old, new)", replace_instruction);

  Definition(block_address_class, "values.BlockAddress", {&value_class})
      .field("function", &BlockAddress::function)
      .field("basic_block", &BlockAddress::basic_block)
      .def("__init__(function, basic_block)",
           [](BlockAddress& self, Args a) {
             self.function = expect(function_class, a[0]);
             self.basic_block = expect(block_class, a[1]);
             self.type = pointer_to(int_type(8));
           })
      .spell([](BlockAddress& self, Text& out) { out << Typed{self}; })
      .refer([](BlockAddress& self, Text& out) {
        const Nesting nesting;
        out << "blockaddress(" << Reference{self.function} << ", " << Reference{self.basic_block} << ')';
      });
}

} // namespace

const Class& argument_class = parameter_class;
const Class& return_value_class = result_class;

void init_named_value(NamedValue& self, const Ref& parent, const Ref& type, const Ref& name) {
  if (parent.is_none()) fail(PyExc_AssertionError, "a named value needs a parent");
  self.type = expect(type_class, type);
  self.parent = parent;
  set_name(self, name);
}

void check_same_type(const Ref& lhs, const Ref& rhs) {
  if (!type_of(lhs).equals(type_of(rhs)))
    fail(PyExc_ValueError, "Operands must be the same type, got (", type_of(lhs), ", ", type_of(rhs), ')');
}

Ref comparison_predicate(bool is_integer, char prefix, const Ref& comparison) {
  static constexpr std::pair<std::string_view, std::string_view> relations[] = {
      {"==", "eq"}, {"!=", "ne"}, {"<", "lt"}, {"<=", "le"}, {">", "gt"}, {">=", "ge"}};
  const std::string_view wanted = comparison.is_str() ? comparison.utf8() : "";
  for (const auto& [symbol, relation] : relations) {
    if (symbol != wanted) continue;
    const bool ignores_sign = is_integer && (relation == "eq" || relation == "ne");
    return ignores_sign ? str(relation) : concatenate(prefix, relation);
  }
  fail(PyExc_ValueError, "invalid comparison ", Repr{comparison}, " for ", is_integer ? "icmp" : "fcmp");
}

void define_values() {
  define_base_values();
  define_arguments();
  define_blocks();
}

} // namespace jitney::python::llvm_ir
