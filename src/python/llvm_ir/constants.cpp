// Constants, and the expressions that constants and globals form.

#include "python/llvm_ir/model.h"
#include "support/text.h"

namespace jitney::python::llvm_ir {
namespace {

ClassOf<Object> undefined_class;

/// Constants of plain integer types are by far the most common, and skip the type's overridable methods.
bool is_plain_integer(const Ref& type, const Ref& value) {
  return Py_IS_TYPE(type.get(), int_type_class.type) && PyLong_CheckExact(value.get());
}

void init_constant(Constant& self, Args a) {
  const Ref type = expect(type_class, a[0]);
  if (void_type_class.has_instance(type)) fail(PyExc_AssertionError, "there is no constant of type void");
  self.type = type;
  self.constant = is_plain_integer(type, a[1]) ? a[1] : type.call_method("wrap_constant_value"_s, {a[1]});
}

void refer_to_constant(Constant& self, Text& out) {
  const Ref type = self.type, value = self.constant;
  if (is_plain_integer(type, value))
    out << value;
  else if (value.is_none())
    out << type.attr("null"_s);
  else if (value == undefined())
    out << "undef";
  else if (PyByteArray_Check(value.get()))
    out << 'c' << QuotedBytes{value};
  else
    out << type.call_method("format_constant"_s, {value});
}

Ref literal_array(PyObject& type, Args a) {
  const Ref values = to_list(a[0]);
  const Items items(values);
  if (items.empty()) fail(PyExc_ValueError, "need at least one element");
  const Ref element = type_of(items[0]);
  for (const Ref& item : items)
    if (!type_of(item).equals(element)) fail(PyExc_TypeError, "all elements must have the same type");
  return Ref(type).call({array_type_class({element, integer(items.size())}), values});
}

Ref literal_struct(PyObject& type, Args a) {
  const Ref values = to_list(a[0]), types = list();
  for (const Ref& item : Items(values)) types.append(type_of(item));
  return Ref(type).call({literal_struct_type_class({types, a[1]}), values});
}

template <class... Pieces>
Ref expression(const Ref& type, const Pieces&... pieces) {
  return formatted_constant_class({type, concatenate(pieces...)});
}

Ref binary_expression(const Ref& opcode, const Ref& lhs, const Ref& rhs, const Ref& type) {
  check_same_type(lhs, rhs);
  return expression(type, opcode, " (", Typed{lhs}, ", ", Typed{rhs}, ')');
}

template <bool is_integer, char prefix>
Ref compare(Value& self, Args a) {
  const Ref opcode = concatenate(is_integer ? "icmp " : "fcmp ", comparison_predicate(is_integer, prefix, a[0]));
  return binary_expression(opcode, self, a[1], int_type(1));
}

void check_pointer_cast(std::string_view opcode, const Ref& from, const Ref& to) {
  if (opcode == "ptrtoint") {
    if (!pointer_type_class.has_instance(from))
      fail(PyExc_TypeError, "can only call ptrtoint() on pointer type, not '", from, '\'');
    if (!int_type_class.has_instance(to)) fail(PyExc_TypeError, "can only ptrtoint() to integer type, not '", to, '\'');
  } else if (opcode == "inttoptr") {
    if (!int_type_class.has_instance(from))
      fail(PyExc_TypeError, "can only call inttoptr() on integer constants, not '", from, '\'');
    if (!pointer_type_class.has_instance(to))
      fail(PyExc_TypeError, "can only inttoptr() to pointer type, not '", to, '\'');
  }
}

Ref cast(Value& self, Args a) {
  check_pointer_cast(Ref(a.tag).utf8(), self.type, a[0]);
  if (a[0].equals(self.type)) return self;
  return expression(a[0], a.tag, " (", Typed{self}, " to ", a[0], ')');
}

Ref element_pointer(Value& self, Args a) {
  const Ref pointer = self.type;
  if (!pointer_type_class.has_instance(pointer))
    fail(PyExc_TypeError, "can only call gep() on pointer constants, not '", pointer, '\'');
  const Items indices(a[0]);
  Ref element = pointer;
  for (const Ref& index : indices) element = element.call_method("gep"_s, {index});
  Text out;
  (out << "getelementptr (" << pointer.attr("pointee"_s) << ", " << Typed{self} << ", ").join<Typed>(indices) << ')';
  return formatted_constant_class({pointer_to(element, pointer.attr("addrspace"_s)), out.to_str()});
}

void define_expressions() {
  Definition definition(constant_operand_class, "values._ConstOpMixin", {&value_class});
  for (const std::string_view method : binary_operations)
    definition.def(
        cat(method, "(other)"), [](Value& self, Args a) { return binary_expression(a.tag, self, a[0], self.type); },
        opcode_of(method));
  for (const std::string_view method : cast_operations) definition.def(cat(method, "(typ)"), cast, str(method));
  definition.def("icmp_signed(cmpop, other)", compare<true, 's'>)
      .def("icmp_unsigned(cmpop, other)", compare<true, 'u'>)
      .def("fcmp_ordered(cmpop, other)", compare<false, 'o'>)
      .def("fcmp_unordered(cmpop, other)", compare<false, 'u'>)
      .def("not_()",
           [](Value& self, Args) {
             return binary_expression("xor"_s, self, constant_class({self.type, integer(-1)}), self.type);
           })
      .def("neg()",
           [](Value& self, Args) {
             return binary_expression("sub"_s, constant_class({self.type, integer(0)}), self, self.type);
           })
      .def("fneg()", [](Value& self, Args) { return expression(self.type, "fneg (", Typed{self}, ')'); })
      .def("gep(indices)", element_pointer);
}

} // namespace

Ref undefined() {
  static PyObject* const instance = undefined_class.allocate().release();
  return instance;
}

void define_constants() {
  define_expressions();
  Definition(undefined_class, "values._Undefined", {&object_class}).static_method("__new__(cls)", [](PyObject&, Args) {
    return undefined();
  });

  Definition(constant_class, "values.Constant", {&constant_operand_class})
      .field("constant", &Constant::constant)
      .def("__init__(typ, constant)", init_constant)
      .spell([](Constant& self, Text& out) { out << Typed{self}; })
      .refer(refer_to_constant)
      .class_method("literal_array(elems)", literal_array)
      .class_method("literal_struct(elems, packed=False)", literal_struct)
      .property("addrspace",
                [](Constant& self, Args) {
                  if (!pointer_type_class.has_instance(self.type))
                    fail(PyExc_TypeError, "only pointer constants have an address space");
                  return self.type.get().attr("addrspace"_s);
                })
      .def("__eq__(other)",
           [](Constant& self, Args a) {
             return boolean(constant_class.has_instance(a[0]) && concatenate(Ref(self)).equals(concatenate(a[0])));
           })
      .def("__hash__()", [](Constant& self, Args) { return integer(PyObject_Hash(concatenate(Ref(self)))); })
      .def("__repr__()", [](Constant& self, Args) {
        return concatenate("<ir.Constant type='", self.type, "' value=", Repr{self.constant}, '>');
      });

  const auto write_text = [](Constant& self, Text& out) { out << self.constant; };
  Definition(formatted_constant_class, "values.FormattedConstant", {&constant_class})
      .def("__init__(typ, constant)",
           [](Constant& self, Args a) {
             if (!a[1].is_str()) fail(PyExc_AssertionError, "expected the text of a constant, got ", Repr{a[1]});
             self.type = expect(type_class, a[0]);
             self.constant = a[1];
           })
      .spell(write_text)
      .refer(write_text);
}

} // namespace jitney::python::llvm_ir
