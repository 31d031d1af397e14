// Instructions on vectors, arrays and structures.

#include "python/llvm_ir/instructions.h"

namespace jitney::python::llvm_ir {
namespace {

Ref lane_type(const Ref& vector) {
  const Ref type = type_of(vector);
  if (!vector_type_class.has_instance(type)) fail(PyExc_TypeError, "expected a vector, got ", type);
  return type.attr("element"_s);
}

void check_lane_index(const Ref& index) {
  if (!int_type_class.has_instance(type_of(index)))
    fail(PyExc_TypeError, "expected an integer index, got ", type_of(index));
}

void describe_lane_access(Instruction& self, Text& out) {
  (out << self.opname << ' ').join<Typed>(self.operand_items()) << '\n';
}

void init_shuffle(Instruction& self, Args a) {
  const Ref lane = lane_type(a[1]), type = type_of(a[1]), mask = a[3];
  if (!type_of(a[2]).equals(type)) fail(PyExc_TypeError, "cannot shuffle ", type, " with ", type_of(a[2]));
  if (!constant_class.has_instance(mask) || !lane_type(mask).equals(int_type(32)))
    fail(PyExc_TypeError, "the mask must be a constant vector of i32");
  const Py_ssize_t choices = 2 * type.size();
  for (const Ref& element : Items(mask.attr("constant"_s))) {
    const Ref choice = element.attr("constant"_s);
    if (!PyIndex_Check(choice) || choice.as_index() < 0 || choice.as_index() >= choices)
      fail(PyExc_IndexError, "mask values need to be in range(0, ", choices, ')');
  }
  const Ref result = vector_type_class({lane, type_of(mask).attr("count"_s)});
  init_instruction(self, a[0], result, "shufflevector"_s, list({a[1], a[2], mask}), a[4]);
}

void define_vector_instructions() {
  Definition(extract_element_class, "instructions.ExtractElement", {&instruction_class})
      .def("__init__(parent, vector, index, name='')",
           [](Instruction& self, Args a) {
             const Ref lane = lane_type(a[1]);
             check_lane_index(a[2]);
             init_instruction(self, a[0], lane, "extractelement"_s, list({a[1], a[2]}), a[3]);
           })
      .describe(describe_lane_access);

  Definition(insert_element_class, "instructions.InsertElement", {&instruction_class})
      .def("__init__(parent, vector, value, index, name='')",
           [](Instruction& self, Args a) {
             if (!lane_type(a[1]).equals(type_of(a[2])))
               fail(PyExc_TypeError, "cannot insert ", type_of(a[2]), " into ", type_of(a[1]));
             check_lane_index(a[3]);
             init_instruction(self, a[0], type_of(a[1]), "insertelement"_s, list({a[1], a[2], a[3]}), a[4]);
           })
      .describe(describe_lane_access);

  Definition(shuffle_vector_class, "instructions.ShuffleVector", {&instruction_class})
      .def("__init__(parent, vector1, vector2, mask, name='')", init_shuffle)
      .describe([](Instruction& self, Text& out) {
        (out << "shufflevector ").join<Typed>(self.operand_items()) << ' ' << Attachments{self} << '\n';
      });
}

Ref member_type(const Ref& aggregate, const Ref& indices) {
  Ref type = type_of(aggregate);
  try {
    for (const Ref& index : Items(indices)) type = type.attr("elements"_s).item(index);
  } catch (const PythonError&) {
    if (!PyErr_ExceptionMatches(PyExc_AttributeError) && !PyErr_ExceptionMatches(PyExc_IndexError)) throw;
    PyErr_Clear();
    fail(PyExc_TypeError, "Can't index at ", Repr{to_list(indices)}, " in ", type_of(aggregate));
  }
  return type;
}

Definition<MemberAccess> define_member_access(ClassOf<MemberAccess>& defined, const char* name) {
  Definition definition(defined, name, {&instruction_class});
  define_operand(defined, "aggregate", 0);
  return definition.field("indices", &MemberAccess::indices).describe([](MemberAccess& self, Text& out) {
    (out << self.opname << ' ').join<Typed>(self.operand_items()) << ", ";
    out.join(Items(self.indices)) << ' ' << Attachments{self} << '\n';
  });
}

} // namespace

void define_aggregate_instructions() {
  define_vector_instructions();

  define_member_access(extract_value_class, "instructions.ExtractValue")
      .def("__init__(parent, agg, indices, name='')", [](MemberAccess& self, Args a) {
        init_instruction(self, a[0], member_type(a[1], a[2]), "extractvalue"_s, list({a[1]}), a[3]);
        self.indices = a[2];
      });

  define_member_access(insert_value_class, "instructions.InsertValue")
      .def("__init__(parent, agg, elem, indices, name='')", [](MemberAccess& self, Args a) {
        if (const Ref member = member_type(a[1], a[3]); !member.equals(type_of(a[2])))
          fail(PyExc_TypeError, "Can only insert ", member, " at ", Repr{to_list(a[3])}, " in ", type_of(a[1]),
               ": got ", type_of(a[2]));
        init_instruction(self, a[0], type_of(a[1]), "insertvalue"_s, list({a[1], a[2]}), a[4]);
        self.indices = a[3];
      });
  define_operand(insert_value_class, "value", 1);
}

} // namespace jitney::python::llvm_ir
