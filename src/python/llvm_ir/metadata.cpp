// Metadata and debug information, and the methods of `Module` that make them.

#include "python/llvm_ir/model.h"

namespace jitney::python::llvm_ir {
namespace {

struct MetadataString : NamedValue {
  Field string;
};
struct MetadataArgument : Value {
  Field wrapped_value;
};
struct NamedMetadata : Object {
  Field parent, operands;
};
struct Token : Object {
  Field value;
};
/// A numbered node. One of debug information has a kind, and its operands are pairs of a key and a value.
struct Node : NamedValue {
  Field operands, is_distinct, kind;
};

ClassOf<MetadataString> string_class;
ClassOf<MetadataArgument> wrapper_class;
ClassOf<NamedMetadata> named_class;
ClassOf<Token> token_class;
ClassOf<Node> node_class, debug_node_class;

void write_tuple(const Items& operands, Text& out) {
  out << "!{ ";
  for (Py_ssize_t i = 0; i < operands.size(); ++i) {
    if (i > 0) out << ", ";
    const Ref operand = operands[i];
    const Constant* constant = constant_class.cast(operand);
    if (!metadata_type_class.has_instance(type_of(operand)))
      out << Typed{operand};
    else if (constant && constant->constant.is_none())
      out << "null";
    else
      out << Reference{operand};
  }
  out << " }";
}

void write_debug_value(const Ref& value, Text& out) {
  if (value.is_none())
    out << "null";
  else if (PyBool_Check(value.get()))
    out << (value.truthy() ? "true" : "false");
  else if (const Token* token = token_class.cast(value))
    out << token->value;
  else if (value.is_str())
    out << QuotedBytes{value};
  else if (constant_class.has_instance(value))
    out << value;
  else if (named_value_class.has_instance(value))
    out << Reference{value};
  else if (PyIndex_Check(value))
    out << Ref::own(PyNumber_Long(value));
  else
    fail(PyExc_TypeError, "invalid operand type for debug info: ", Repr{value});
}

void write_debug_node(bool is_distinct, const Ref& kind, const Items& operands, Text& out) {
  out << (is_distinct ? "distinct !" : "!") << kind << '(';
  for (Py_ssize_t i = 0; i < operands.size(); ++i) {
    const Items pair(operands[i]);
    out << (i > 0 ? ", " : "") << pair[0] << ": ";
    write_debug_value(pair[1], out);
  }
  out << ')';
}

/// Nodes are looked up by their text, which unlike their operands has no depth to hash and compare.
template <class Make>
Ref intern(Module& module, const Ref& key, const Make& make) {
  const Ref interned = module.interned_metadata;
  if (!interned.contains(key)) interned.set_item(key, make(concatenate(module.metadata.get().size())));
  return interned.item(key);
}

Ref add_metadata(Module& module, const Ref& given) {
  const Nesting nesting;
  if (!given.is_list_or_tuple())
    fail(PyExc_TypeError, "expected a list or tuple of metadata values, got ", Repr{given});
  const Ref operands = list();
  for (const Ref& operand : Items(given)) {
    if (operand.is_none())
      operands.append(constant_class({metadata_type(), operand}));
    else if (operand.is_str())
      operands.append(string_class({module, operand}));
    else
      operands.append(operand.is_list_or_tuple() ? add_metadata(module, operand) : operand);
  }
  Text body;
  write_tuple(Items(operands), body);
  return intern(module, body.to_str(), [&](const Ref& name) { return node_class({module, operands, name}); });
}

Ref add_debug_info(Module& module, Args a) {
  const Ref operands = list();
  for (const Ref& item : Items(a[1].call_method("items"_s))) {
    const Items pair(item);
    operands.append(tuple({pair[0], pair[1].is_list_or_tuple() ? add_metadata(module, pair[1]) : pair[1]}));
  }
  checked(PyList_Sort(operands));
  Text body;
  write_debug_node(a[2].truthy(), a[0], Items(operands), body);
  // As in llvmlite, two tokens with the same text keep their nodes apart, except as an encoding.
  const Ref key = list({body.to_str()});
  for (const Ref& operand : Items(operands))
    if (const Items pair(operand); token_class.has_instance(pair[1]) && !pair[0].equals("encoding"_s))
      key.append(pair[1]);
  return intern(module, to_tuple(key),
                [&](const Ref& name) { return debug_node_class({module, a[2], a[0], operands, name}); });
}

Ref add_named_metadata(Module& module, Args a) {
  const Ref all = module.named_metadata;
  if (!all.contains(a[0])) all.set_item(a[0], named_class({module}));
  Ref named = all.item(a[0]);
  if (a[1].is_none()) return named;
  const Ref element = value_class.has_instance(a[1]) ? a[1] : add_metadata(module, a[1]);
  if (!metadata_type_class.has_instance(type_of(element)))
    fail(PyExc_TypeError, "wrong type for metadata element: got ", Repr{element});
  named.call_method("add"_s, {element});
  return named;
}

void init_node(Node& self, const Ref& parent, const Ref& operands, const Ref& name) {
  self.operands = to_tuple(operands);
  init_named_value(self, parent, metadata_type(), name);
  parent.attr("metadata"_s).append(self);
}

/// Hashes the operands that are not nodes themselves, so the cost does not grow with the graph below.
Ref hash_node(Node& self, Args) {
  const Ref leaves = list({self.kind});
  for (const Ref& operand : Items(self.operands)) {
    const Ref value = self.kind.is_none() ? operand : Items(operand)[1];
    if (!node_class.has_instance(value) && !debug_node_class.has_instance(value)) leaves.append(value);
  }
  const Py_hash_t hash = PyObject_Hash(to_tuple(leaves));
  if (hash == -1) throw PythonError();
  return integer(hash);
}

Ref nodes_equal(Node& self, Args a) {
  const Node* other = self.kind.is_none() ? node_class.cast(a[0]) : debug_node_class.cast(a[0]);
  return boolean(other && self.kind.get().equals(other->kind) &&
                 self.is_distinct.truthy() == other->is_distinct.truthy() &&
                 self.operands.get().equals(other->operands));
}

Definition<Node> define_node(ClassOf<Node>& defined, const char* name) {
  return Definition(defined, name, {&named_value_class})
      .field("operands", &Node::operands)
      .constant("name_prefix", "!"_s)
      .refer([](Node& self, Text& out) { out << '!' << self.name.get().utf8(); })
      .def("__eq__(other)", nodes_equal)
      .def("__hash__()", hash_node);
}

void define_nodes() {
  define_node(node_class, "values.MDValue")
      .def("__init__(parent, values, name)", [](Node& self, Args a) { init_node(self, a[0], a[1], a[2]); })
      .describe([](Node& self, Text& out) {
        write_tuple(Items(self.operands), out);
        out << '\n';
      });
  define_node(debug_node_class, "values.DIValue")
      .field("is_distinct", &Node::is_distinct)
      .field("kind", &Node::kind)
      .def("__init__(parent, is_distinct, kind, operands, name)",
           [](Node& self, Args a) {
             self.is_distinct = a[1];
             self.kind = a[2];
             init_node(self, a[0], a[3], a[4]);
           })
      .describe([](Node& self, Text& out) {
        write_debug_node(self.is_distinct.truthy(), self.kind, Items(self.operands), out);
        out << '\n';
      });
}

void define_operands() {
  const auto write_string = [](MetadataString& self, Text& out) { out << '!' << QuotedBytes{self.string}; };
  Definition(string_class, "values.MetaDataString", {&named_value_class})
      .field("string", &MetadataString::string)
      .def("__init__(parent, string)",
           [](MetadataString& self, Args a) {
             init_named_value(self, a[0], metadata_type(), ""_s);
             self.string = a[1];
           })
      .spell(write_string)
      .refer(write_string)
      .describe([](MetadataString& self, Text& out) { out << Reference{self} << '\n'; })
      .def("__eq__(other)",
           [](MetadataString& self, Args a) {
             const MetadataString* other = string_class.cast(a[0]);
             return boolean(other && self.string.get().equals(other->string));
           })
      .def("__hash__()", [](MetadataString& self, Args) { return self.string.get().call_method("__hash__"_s); });

  const auto write_wrapped = [](MetadataArgument& self, Text& out) {
    const Nesting nesting;
    out << Typed{self.wrapped_value};
  };
  Definition(wrapper_class, "values.MetaDataArgument", {&value_class})
      .field("wrapped_value", &MetadataArgument::wrapped_value)
      .def("__init__(value)",
           [](MetadataArgument& self, Args a) {
             self.wrapped_value = expect(value_class, a[0]);
             if (metadata_type_class.has_instance(type_of(a[0])))
               fail(PyExc_AssertionError, "the value is metadata already");
             self.type = metadata_type();
           })
      .spell(write_wrapped)
      .refer(write_wrapped);

  Definition(token_class, "values.DIToken", {&object_class})
      .field("value", &Token::value)
      .def("__init__(value)", [](Token& self, Args a) { self.value = a[0]; });
}

} // namespace

const Class& metadata_argument_class = wrapper_class;

Text& operator<<(Text& out, const Attachments& attachments) {
  if (!attachments.value.metadata.truthy()) return out;
  const Ref metadata = attachments.value.metadata;
  if (!PyDict_Check(metadata.get()))
    fail(PyExc_TypeError, "metadata must be a dict, not ", class_name(*metadata.get()));
  bool comma = attachments.leading_comma;
  PyObject *key = nullptr, *value = nullptr;
  for (Py_ssize_t position = 0; PyDict_Next(metadata, &position, &key, &value); comma = true) {
    const Ref kind = key, node = value;
    out << (comma ? ", " : "") << MetadataName{kind} << ' ' << Reference{node};
  }
  return out;
}

void write_metadata_lines(Module& module, Text& out) {
  for (const Ref& item : Items(module.named_metadata.get().call_method("items"_s))) {
    const Items pair(item);
    (out << '\n' << MetadataName{pair[0]} << " = !{ ").join<Reference>(Items(pair[1].attr("operands"_s))) << " }";
  }
  for (const Ref& node : Items(module.metadata)) out << '\n' << node;
}

void define_metadata() {
  define_operands();
  define_nodes();
  Definition(named_class, "values.NamedMetaData", {&object_class})
      .field("parent", &NamedMetadata::parent)
      .field("operands", &NamedMetadata::operands, initially::empty_list)
      .def("__init__(parent)", [](NamedMetadata& self, Args a) { self.parent = a[0]; })
      .def("add(md)", [](NamedMetadata& self, Args a) { self.operands.or_make(initially::empty_list).append(a[0]); });

  Definition(module_class)
      .def("add_metadata(operands)", [](Module& self, Args a) { return add_metadata(self, a[0]); })
      .def("add_debug_info(kind, operands, is_distinct=False)", add_debug_info)
      .def("add_named_metadata(name, element=None)", add_named_metadata)
      .def("get_named_metadata(name)", [](Module& self, Args a) { return self.named_metadata.get().item(a[0]); });
}

} // namespace jitney::python::llvm_ir
