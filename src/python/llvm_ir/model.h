#pragma once

// The object model of `jitney.llvm.ir`: the layouts and classes that more than one file needs. Each class is defined,
// with its checks and its printed form, in the file of its family.

#include "python/llvm_ir/classes.h"
#include "python/llvm_ir/text.h"

namespace jitney::python::llvm_ir {

/// The instance, or else an AssertionError, which is what llvmlite raises for an argument of the wrong class.
template <class Self>
Self& expect(const ClassOf<Self>& expected, const Ref& candidate) {
  Self* self = expected.cast(candidate);
  if (!self)
    fail(PyExc_AssertionError, "expected ", expected.object().attr("__name__"_s), ", got ",
         class_name(*candidate.get()));
  return *self;
}

// Names

extern const Class& name_scope_class;
/// Reserves `name`, or with `deduplicate` the first free variant of it, and returns what it reserved.
Ref register_name(const Ref& scope, const Ref& name, bool deduplicate);

// Types

struct Type : Object {
  /// Remembered results of `str` and `as_pointer()`.
  Field text, pointer;
};
struct IntType : Type {
  Field width;
};
struct PointerType : Type {
  Field pointee, addrspace;
};
struct FunctionType : Type {
  Field return_type, args, var_arg;
};
/// An array or a vector.
struct SequenceType : Type {
  Field element, count;
};
struct StructType : Type {
  Field elements, packed, context, name;
};

inline ClassOf<Type> type_class, void_type_class, label_type_class, metadata_type_class;
inline ClassOf<Type> real_type_class, half_type_class, float_type_class, double_type_class;
inline ClassOf<IntType> int_type_class;
inline ClassOf<PointerType> pointer_type_class, typed_pointer_type_class;
inline ClassOf<FunctionType> function_type_class;
inline ClassOf<SequenceType> array_type_class, vector_type_class;
inline ClassOf<StructType> literal_struct_type_class, identified_struct_type_class;

Ref int_type(Py_ssize_t width);
Ref void_type();
Ref label_type();
Ref metadata_type();
inline Ref pointer_to(const Ref& type) { return type.call_method("as_pointer"_s); }
inline Ref pointer_to(const Ref& type, const Ref& addrspace) { return type.call_method("as_pointer"_s, {addrspace}); }
/// Whether `type` is a pointer that knows what it points to.
bool has_pointee(const Ref& type);
/// Raises TypeError unless `index` is a value of integer type.
void check_gep_index(const Ref& index);

// Values

struct Value : Object {
  Field type;
};
struct Constant : Value {
  Field constant;
};
struct NamedValue : Value {
  Field parent, name;
};
/// An instruction or a global: something that metadata can be attached to.
struct AnnotatedValue : NamedValue {
  Field metadata;
};
struct GlobalValue : AnnotatedValue {
  Field linkage, storage_class, section;
};
struct Function : GlobalValue {
  Field ftype, scope, blocks, attributes, args, return_value, calling_convention;
};
struct Block : NamedValue {
  Field scope, instructions, terminator;
};

inline ClassOf<Value> value_class;
/// The base of constants and globals, with the methods that form constant expressions.
inline ClassOf<Value> constant_operand_class;
inline ClassOf<Constant> constant_class, formatted_constant_class;
inline ClassOf<NamedValue> named_value_class;
inline ClassOf<GlobalValue> global_value_class;
inline ClassOf<Function> function_class;
inline ClassOf<Block> block_class;
extern const Class& global_variable_class;
extern const Class& argument_class;
extern const Class& return_value_class;
extern const Class& metadata_argument_class;

/// `value.type`. Any object with that and `get_reference` serves as an operand.
inline Ref type_of(const Ref& value) {
  const Value* known = value_class.cast(value);
  return known && known->type.is_set() ? known->type.get() : value.attr("type"_s);
}
Ref undefined();
void init_named_value(NamedValue& self, const Ref& parent, const Ref& type, const Ref& name);
/// Raises ValueError unless the operands have the same type.
void check_same_type(const Ref& lhs, const Ref& rhs);
/// LLVM's predicate for a Python comparison operator; `prefix` is s, u (unsigned or unordered) or o.
Ref comparison_predicate(bool is_integer, char prefix, const Ref& comparison);

/// Each is named as its method is; a trailing underscore is not part of the opcode.
inline constexpr std::string_view binary_operations[] = {"shl",  "lshr", "ashr", "add",  "fadd", "sub",
                                                         "fsub", "mul",  "fmul", "udiv", "sdiv", "fdiv",
                                                         "urem", "srem", "frem", "or_",  "and_", "xor"};
inline constexpr std::string_view cast_operations[] = {"trunc",    "zext",     "sext",         "fptrunc", "fpext",
                                                       "fptoui",   "uitofp",   "fptosi",       "sitofp",  "bitcast",
                                                       "ptrtoint", "inttoptr", "addrspacecast"};
inline Ref opcode_of(std::string_view method) { return str(method.substr(0, method.find('_'))); }

// Attributes and metadata

inline ClassOf<PyObject> function_attributes_class, argument_attributes_class, call_attributes_class, fast_math_class;
/// The words of an attribute set, for a value of the given type.
Items attribute_words(const Field& attributes, const Ref& type);

/// Writes `, !kind !N` for each attachment.
struct Attachments {
  const AnnotatedValue& value;
  bool leading_comma = true;
};
Text& operator<<(Text& out, const Attachments& attachments);

/// Gives a class `metadata`, `set_metadata` and `_stringify_metadata`.
template <class Self>
void define_attachments(Definition<Self>& definition) {
  definition.field("metadata", &AnnotatedValue::metadata, initially::empty_dict)
      .def("set_metadata(name, node)",
           [](Self& self, Args a) { self.metadata.or_make(initially::empty_dict).set_item(a[0], a[1]); })
      .def("_stringify_metadata(leading_comma=False)",
           [](Self& self, Args a) { return concatenate(Attachments{self, a[0].truthy()}); });
}

// Modules

struct Module : Object {
  Field context, name, triple, data_layout, scope, globals, metadata, named_metadata;
  /// Metadata nodes by the text of their bodies.
  Field interned_metadata;
};
inline ClassOf<Module> module_class;
void write_metadata_lines(Module& module, Text& out);

// In the order in which they must run.
void define_names();
void define_types(bool print_typed_pointers);
void define_aggregate_types();
void define_attributes();
void define_values();
void define_constants();
void define_globals();
void define_module(const Ref& python_module);
void define_metadata();
void define_instructions();
void define_memory_instructions();
void define_aggregate_instructions();
void define_control_instructions();
void define_calls();
void define_builder();
void define_builder_operations();

} // namespace jitney::python::llvm_ir
