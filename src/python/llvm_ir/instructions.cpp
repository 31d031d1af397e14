// The base of all instructions, which is also the class of arithmetic, and the other instructions on scalars.

#include "python/llvm_ir/instructions.h"

namespace jitney::python::llvm_ir {
namespace {

ClassOf<Comparison> comparison_class;

void set_flags(Instruction& self, const Ref& flags) {
  if (!flags.is_list_or_tuple()) fail(PyExc_AssertionError, "flags must be a list or a tuple, not ", Repr{flags});
  if (flags.truthy()) self.flags = to_list(flags);
}

void write_opname_and_flags(const Instruction& self, Text& out) {
  out << self.opname;
  if (self.flags.is_set())
    for (const Ref& flag : Items(self.flags)) out << ' ' << flag;
}

void replace_usage(Instruction& self, Args a) {
  for (Py_ssize_t i = 0; i < self.operand_items().size(); ++i)
    if (self.operand(i) == a[0]) set_operand(self, i, a[1]);
}

void define_base_instruction() {
  define_attachments(
      Definition(instruction_class, "instructions.Instruction", {&named_value_class})
          .field("opname", &Instruction::opname)
          .field("_operands", &Instruction::operands)
          .def("__getstate__()",
               [](Instruction& self, Args) {
                 self.unpack_operands();
                 return object_class.object().call_method("__getstate__"_s, {self});
               })
          .property(
              "operands", [](Instruction& self, Args) { return self.unpack_operands(); },
              [](Instruction& self, Args a) { self.set_operands(a[0]); })
          .field("flags", &Instruction::flags, initially::empty_list)
          .def("__init__(parent, typ, opname, operands, name='', flags=())",
               [](Instruction& self, Args a) {
                 init_instruction(self, a[0], a[1], a[2], a[3], a[4]);
                 set_flags(self, a[5]);
               })
          .property("function", [](Instruction& self, Args) { return self.parent.get().attr("function"_s); })
          .property("module", [](Instruction& self, Args) { return self.parent.get().attr("module"_s); })
          .describe([](Instruction& self, Text& out) {
            write_opname_and_flags(self, out);
            (out << ' ' << self.type << ' ').join<Reference>(self.operand_items()) << Attachments{self} << '\n';
          })
          .def("replace_usage(old, new)", replace_usage)
          .def("__repr__()", [](Instruction& self, Args) {
            return concatenate("<ir.", class_name(self), ' ', Repr{self.name}, " of type '", self.type, "', opname ",
                               Repr{self.opname}, ", operands ", Repr{self.unpack_operands()}, '>');
          }));
}

void init_comparison(Comparison& self, Args a) {
  const Ref opname = Ref(self).attr("OPNAME"_s);
  if (!Ref(self).attr("VALID_OP"_s).contains(a[1]))
    fail(PyExc_ValueError, "invalid comparison ", Repr{a[1]}, " for ", opname);
  for (const Ref& flag : Items(a[5]))
    if (!Ref(self).attr("VALID_FLAG"_s).contains(flag))
      fail(PyExc_ValueError, "invalid flag ", Repr{flag}, " for ", opname);
  const Ref compared = type_of(a[2]);
  const SequenceType* vector = vector_type_class.cast(compared);
  const Ref type = vector ? vector_type_class({int_type(1), vector->count}) : int_type(1);
  init_instruction(self, a[0], type, opname, list({a[2], a[3]}), a[4]);
  set_flags(self, a[5]);
  self.predicate = a[1];
}

void define_comparisons() {
  Definition(comparison_class, "instructions.CompareInstr", {&instruction_class})
      .field("op", &Comparison::predicate)
      .constant("OPNAME", "invalid-compare"_s)
      .constant("VALID_OP", word_set(""))
      .constant("VALID_FLAG", word_set(""))
      .def("__init__(parent, op, lhs, rhs, name='', flags=())", init_comparison)
      .describe([](Comparison& self, Text& out) {
        write_opname_and_flags(self, out);
        out << ' ' << self.predicate << ' ' << Typed{self.operand(0)} << ", " << Reference{self.operand(1)} << ' '
            << Attachments{self} << '\n';
      });
  Definition(icmp_class, "instructions.ICMPInstr", {&comparison_class})
      .constant("OPNAME", "icmp"_s)
      .constant("VALID_OP", word_set("eq ne ugt uge ult ule sgt sge slt sle"));
  Definition(fcmp_class, "instructions.FCMPInstr", {&comparison_class})
      .constant("OPNAME", "fcmp"_s)
      .constant("VALID_OP", word_set("false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"))
      .constant("VALID_FLAG", fast_math_class.object().attr("_known"_s));
}

void define_select() {
  Definition(select_class, "instructions.SelectInstr", {&instruction_class})
      .def("__init__(parent, cond, lhs, rhs, name='', flags=())",
           [](Instruction& self, Args a) {
             if (!type_of(a[2]).equals(type_of(a[3])))
               fail(PyExc_AssertionError, "cannot select between ", type_of(a[2]), " and ", type_of(a[3]));
             init_instruction(self, a[0], type_of(a[2]), "select"_s, list({a[1], a[2], a[3]}), a[4]);
             set_flags(self, a[5]);
           })
      .describe([](Instruction& self, Text& out) {
        (out << "select ").join(Items(self.flags), " ") << ' ';
        out.join<Typed>(self.operand_items()) << ' ' << Attachments{self} << '\n';
      });
  define_operand(select_class, "cond", 0);
  define_operand(select_class, "lhs", 1);
  define_operand(select_class, "rhs", 2);
}

void describe_phi(Phi& self, Text& out) {
  (out << "phi ").join(Items(self.flags), " ") << ' ' << self.type << ' ';
  std::string_view separator;
  for (const Ref& incoming : Items(self.incomings)) {
    const Items pair(incoming);
    out << std::exchange(separator, ", ") << '[' << Reference{pair[0]} << ", " << Reference{pair[1]} << ']';
  }
  out << ' ' << Attachments{self} << '\n';
}

void define_phi() {
  Definition(phi_class, "instructions.PhiInstr", {&instruction_class})
      .field("incomings", &Phi::incomings)
      .def("__init__(parent, typ, name, flags=())",
           [](Phi& self, Args a) {
             init_instruction(self, a[0], a[1], "phi"_s, tuple(), a[2]);
             set_flags(self, a[3]);
             self.incomings = list();
           })
      .describe(describe_phi)
      .def("add_incoming(value, block)",
           [](Phi& self, Args a) { self.incomings.get().append(tuple({a[0], expect(block_class, a[1])})); })
      .def("replace_usage(old, new)", [](Phi& self, Args a) {
        const Ref replaced = list();
        for (const Ref& incoming : Items(self.incomings)) {
          const Items pair(incoming);
          replaced.append(pair[0] == a[0] ? tuple({a[1], pair[1]}) : incoming);
        }
        self.incomings = replaced;
      });
}

} // namespace

void init_instruction(Instruction& self, const Ref& block, const Ref& type, const Ref& opname, const Ref& operands,
                      const Ref& name) {
  init_named_value(self, expect(block_class, block), type, name);
  self.opname = opname;
  self.set_operands(operands);
}

Items Instruction::operand_items() const {
  if (!packed[0].is_set()) return Items(operands);
  return Items(std::span(packed, std::ranges::find_if_not(packed, &Field::is_set)));
}

void Instruction::set_operands(const Ref& sequence) {
  operands = sequence;
  for (Field& operand : packed) operand.clear();
}

void Instruction::pack_operands() {
  const Items items(operands);
  if (items.empty() || items.size() > std::ssize(packed)) return;
  for (Py_ssize_t i = 0; i < items.size(); ++i) packed[i] = items[i];
  operands = reinterpret_cast<PyObject*>(Py_TYPE(operands.object));
}

Ref Instruction::unpack_operands() {
  if (packed[0].is_set()) set_operands(operands.get().call({operands_from(*this, 0)}));
  return operands;
}

Ref operands_from(const Instruction& self, Py_ssize_t first) {
  const Items operands = self.operand_items();
  Ref rest = list();
  for (Py_ssize_t i = first; i < operands.size(); ++i) rest.append(operands[i]);
  return rest;
}

void set_operand(Instruction& self, Py_ssize_t index, const Ref& value) {
  const Ref old = self.unpack_operands(), operands = to_list(old);
  operands.set_item(integer(index), value);
  self.set_operands(PyTuple_Check(old.get()) ? to_tuple(operands) : operands);
}

void define_instructions() {
  define_base_instruction();
  define_comparisons();
  define_select();
  define_phi();

  Definition(cast_class, "instructions.CastInstr", {&instruction_class})
      .def("__init__(parent, op, val, typ, name='')",
           [](Instruction& self, Args a) { init_instruction(self, a[0], a[3], a[1], list({a[2]}), a[4]); })
      .describe([](Instruction& self, Text& out) {
        out << self.opname << ' ' << Typed{self.operand(0)} << " to " << self.type << ' ' << Attachments{self} << '\n';
      });

  Definition(comment_class, "instructions.Comment", {&instruction_class})
      .field("text", &Comment::text)
      .def("__init__(parent, text)",
           [](Comment& self, Args a) {
             init_instruction(self, a[0], void_type(), ";"_s, tuple());
             if (a[1].contains("\n"_s)) fail(PyExc_AssertionError, "a comment cannot contain a line break");
             self.text = a[1];
           })
      .describe([](Comment& self, Text& out) { out << "; " << Escaped{self.text, "\r\n"}; });
}

} // namespace jitney::python::llvm_ir
