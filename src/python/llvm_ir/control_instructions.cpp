// Terminators and landing pads.

#include "python/llvm_ir/instructions.h"

namespace jitney::python::llvm_ir {
namespace {

struct Clause : Object {
  Field value;
};

ClassOf<Instruction> predictable_class, terminator_class, resume_class;
ClassOf<Clause> clause_class, catch_clause_class, filter_clause_class;

void set_weights(Instruction& self, Args a) {
  const Ref operands = list({"branch_weights"_s});
  for (const Ref& weight : Items(a[0])) {
    if (checked(PyObject_RichCompareBool(weight, integer(0), Py_LT)) != 0)
      fail(PyExc_ValueError, "branch weight must be a positive integer");
    operands.append(constant_class({int_type(32), weight}));
  }
  const Ref node = Ref(self).attr("module"_s).call_method("add_metadata"_s, {operands});
  Ref(self).call_method("set_metadata"_s, {"prof"_s, node});
}

void define_simple_terminators() {
  // Before `Terminator`, so that a class derived from both prints as a terminator.
  Definition(predictable_class, "instructions.PredictableInstr", {&instruction_class})
      .def("set_weights(weights)", set_weights);

  Definition(terminator_class, "instructions.Terminator", {&instruction_class})
      .def("__init__(parent, opname, operands)",
           [](Instruction& self, Args a) { init_instruction(self, a[0], void_type(), a[1], a[2]); })
      .describe([](Instruction& self, Text& out) {
        (out << self.opname << ' ').join<Typed>(self.operand_items()) << Attachments{self};
      });
  Definition(branch_class, "instructions.Branch", {&terminator_class});
  Definition(resume_class, "instructions.Resume", {&terminator_class});
  Definition(conditional_branch_class, "instructions.ConditionalBranch", {&predictable_class, &terminator_class});

  Definition(ret_class, "instructions.Ret", {&terminator_class})
      .def("__init__(parent, opname, return_value=None)",
           [](Instruction& self, Args a) {
             init_instruction(self, a[0], void_type(), a[1], a[2].is_none() ? list() : list({a[2]}));
           })
      .property("return_value",
                [](Instruction& self, Args) { return self.operand_items().empty() ? Ref() : self.operand(0); })
      .describe([](Instruction& self, Text& out) {
        out << self.opname;
        for (const Ref& value : self.operand_items()) out << ' ' << Typed{value};
        out << Attachments{self} << '\n';
      });

  Definition(unreachable_class, "instructions.Unreachable", {&instruction_class})
      .def("__init__(parent)",
           [](Instruction& self, Args a) { init_instruction(self, a[0], void_type(), "unreachable"_s, tuple()); })
      .describe([](Instruction& self, Text& out) { out << self.opname << '\n'; });
}

void describe_switch(MultiwayBranch& self, Text& out) {
  out << "switch " << Typed{self.operand(0)} << ", label " << Reference{self.default_target} << " [";
  std::string_view separator;
  for (const Ref& target : Items(self.targets)) {
    const Items pair(target);
    out << std::exchange(separator, " ") << Typed{pair[0]} << ", label " << Reference{pair[1]};
  }
  out << "]  " << Attachments{self} << '\n';
}

void define_multiway_branches() {
  Definition(indirect_branch_class, "instructions.IndirectBranch", {&predictable_class, &terminator_class})
      .field("destinations", &MultiwayBranch::targets)
      .def("__init__(parent, opname, addr)",
           [](MultiwayBranch& self, Args a) {
             init_instruction(self, a[0], void_type(), a[1], list({a[2]}));
             self.targets = list();
           })
      .def("add_destination(block)",
           [](MultiwayBranch& self, Args a) { self.targets.get().append(expect(block_class, a[0])); })
      .describe([](MultiwayBranch& self, Text& out) {
        (out << "indirectbr " << Typed{self.operand(0)} << ", [").join<Typed>(Items(self.targets));
        out << "]  " << Attachments{self} << '\n';
      });
  define_operand(indirect_branch_class, "address", 0);

  Definition(switch_class, "instructions.SwitchInstr", {&predictable_class, &terminator_class})
      .field("cases", &MultiwayBranch::targets)
      .field("default", &MultiwayBranch::default_target)
      .def("__init__(parent, opname, val, default)",
           [](MultiwayBranch& self, Args a) {
             init_instruction(self, a[0], void_type(), a[1], list({a[2]}));
             self.default_target = a[3];
             self.targets = list();
           })
      .def("add_case(val, block)",
           [](MultiwayBranch& self, Args a) {
             const Ref block = expect(block_class, a[1]);
             const Ref value = value_class.has_instance(a[0]) ? a[0] : constant_class({type_of(self.operand(0)), a[0]});
             self.targets.get().append(tuple({value, block}));
           })
      .describe(describe_switch);
  define_operand(switch_class, "value", 0);
}

void define_landing_pad() {
  Definition(clause_class, "instructions._LandingPadClause", {&object_class})
      .field("value", &Clause::value)
      .def("__init__(value)", [](Clause& self, Args a) { self.value = a[0]; })
      .def("__str__()",
           [](Clause& self, Args) { return concatenate(Ref(self).attr("kind"_s), ' ', Typed{self.value}); });
  Definition(catch_clause_class, "instructions.CatchClause", {&clause_class}).constant("kind", "catch"_s);
  Definition(filter_clause_class, "instructions.FilterClause", {&clause_class})
      .constant("kind", "filter"_s)
      .def("__init__(value)", [](Clause& self, Args a) {
        expect(array_type_class, expect(constant_class, a[0]).type);
        self.value = a[0];
      });

  Definition(landing_pad_class, "instructions.LandingPadInstr", {&instruction_class})
      .field("cleanup", &LandingPad::cleanup)
      .field("clauses", &LandingPad::clauses)
      .def("__init__(parent, typ, name='', cleanup=False)",
           [](LandingPad& self, Args a) {
             init_instruction(self, a[0], a[1], "landingpad"_s, list(), a[2]);
             self.cleanup = a[3];
             self.clauses = list();
           })
      .def("add_clause(clause)",
           [](LandingPad& self, Args a) { self.clauses.get().append(expect(clause_class, a[0])); })
      .describe([](LandingPad& self, Text& out) {
        out << "landingpad " << self.type << (self.cleanup.truthy() ? " cleanup" : "");
        for (const Ref& clause : Items(self.clauses)) out << "\n      " << clause;
        out << '\n';
      });
}

} // namespace

void define_control_instructions() {
  define_simple_terminators();
  define_multiway_branches();
  define_landing_pad();
}

} // namespace jitney::python::llvm_ir
