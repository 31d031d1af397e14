#include "python/llvm_ir/instructions.h"

namespace jitney::python::llvm_ir {
namespace {

Ref loaded_type(const Ref& pointer, const Ref& requested) {
  if (!requested.is_none()) return requested;
  if (const Access* slot = alloca_class.cast(pointer)) return slot->detail;
  const Ref type = type_of(pointer);
  if (!has_pointee(type)) fail(PyExc_ValueError, "a load through ", type, " needs `typ`");
  return pointer_type_class.cast(type)->pointee;
}

void finish_access(const Access& self, Text& out, std::string_view end = "\n") {
  if (!self.align.is_none()) out << ", align " << self.align;
  out << Attachments{self} << end;
}

Definition<Access> define_access(ClassOf<Access>& defined, const char* name) {
  return Definition(defined, name, {&instruction_class}).field("align", &Access::align, initially::none);
}

void define_accesses() {
  define_access(load_class, "instructions.LoadInstr")
      .def("__init__(parent, ptr, name='', typ=None)",
           [](Access& self, Args a) {
             init_instruction(self, a[0], loaded_type(a[1], a[3]), "load"_s, list({a[1]}), a[2]);
           })
      .describe([](Access& self, Text& out) {
        finish_access(self, out << "load " << self.type << ", " << Typed{self.operand(0)});
      });

  define_access(store_class, "instructions.StoreInstr")
      .def("__init__(parent, val, ptr)",
           [](Access& self, Args a) { init_instruction(self, a[0], void_type(), "store"_s, list({a[1], a[2]})); })
      .describe(
          [](Access& self, Text& out) { finish_access(self, (out << "store ").join<Typed>(self.operand_items())); });

  define_access(atomic_load_class, "instructions.LoadAtomicInstr")
      .field("ordering", &Access::detail)
      .def("__init__(parent, ptr, ordering, align, name='', typ=None)",
           [](Access& self, Args a) {
             init_instruction(self, a[0], loaded_type(a[1], a[5]), "load atomic"_s, list({a[1]}), a[4]);
             self.detail = a[2];
             self.align = a[3];
           })
      .describe([](Access& self, Text& out) {
        finish_access(self, out << "load atomic " << self.type << ", " << Typed{self.operand(0)} << ' ' << self.detail);
      });

  define_access(atomic_store_class, "instructions.StoreAtomicInstr")
      .field("ordering", &Access::detail)
      .def("__init__(parent, val, ptr, ordering, align)",
           [](Access& self, Args a) {
             init_instruction(self, a[0], void_type(), "store atomic"_s, list({a[1], a[2]}));
             self.detail = a[3];
             self.align = a[4];
           })
      .describe([](Access& self, Text& out) {
        finish_access(self, (out << "store atomic ").join<Typed>(self.operand_items()) << ' ' << self.detail);
      });

  define_access(alloca_class, "instructions.AllocaInstr")
      .field("allocated_type", &Access::detail)
      .def("__init__(parent, typ, count, name)",
           [](Access& self, Args a) {
             init_instruction(self, a[0], pointer_to(a[1]), "alloca"_s, a[2].is_none() ? tuple() : list({a[2]}), a[3]);
             self.detail = a[1];
           })
      .describe([](Access& self, Text& out) {
        out << "alloca " << self.detail;
        for (const Ref& count : self.operand_items()) out << ", " << Typed{count};
        finish_access(self, out, "");
      });
}

/// The result is in the address space of the last pointer that the indices step through.
Ref indexed_pointer_type(const Ref& pointer, const Items& indices) {
  if (pointer.attr("is_opaque"_s).truthy()) fail(PyExc_ValueError, "a gep through ", pointer, " needs `source_etype`");
  Ref type = pointer, addrspace = integer(0);
  for (const Ref& index : indices) {
    if (const PointerType* through = pointer_type_class.cast(type)) addrspace = through->addrspace;
    type = type.call_method("gep"_s, {index});
  }
  return pointer_to(type, addrspace);
}

void set_indices(ElementPointer& self, const Ref& pointer, const Items& indices) {
  const Ref operands = list({pointer});
  for (const Ref& index : indices) operands.append(index);
  self.set_operands(operands);
}

void define_element_pointer() {
  Definition(gep_class, "instructions.GEPInstr", {&instruction_class})
      .field("source_etype", &ElementPointer::source_type)
      .field("inbounds", &ElementPointer::inbounds)
      .def("__init__(parent, ptr, indices, inbounds, name, source_etype=None)",
           [](ElementPointer& self, Args a) {
             const Items indices(a[2]);
             const Ref type = a[5].is_none() ? indexed_pointer_type(type_of(a[1]), indices) : type_of(a[1]);
             init_instruction(self, a[0], type, "getelementptr"_s, tuple(), a[4]);
             set_indices(self, a[1], indices);
             self.inbounds = a[3];
             self.source_type = a[5];
           })
      .property(
          "indices", [](ElementPointer& self, Args) { return operands_from(self, 1); },
          [](ElementPointer& self, Args a) { set_indices(self, self.operand(0), Items(a[0])); })
      .describe([](ElementPointer& self, Text& out) {
        const Ref pointer = self.operand(0);
        out << (self.inbounds.truthy() ? "getelementptr inbounds " : "getelementptr ")
            << (self.source_type.is_none() ? type_of(pointer).attr("pointee"_s) : self.source_type.get()) << ", "
            << Typed{pointer} << ", ";
        out.join<Typed>(self.operand_items(), ", ", 1) << ' ' << Attachments{self} << '\n';
      });
  define_operand(gep_class, "pointer", 0);
}

void define_atomics() {
  Definition(atomic_rmw_class, "instructions.AtomicRMW", {&instruction_class})
      .field("ordering", &Atomic::ordering)
      .field("operation", &Atomic::detail)
      .def("__init__(parent, op, ptr, val, ordering, name)",
           [](Atomic& self, Args a) {
             init_instruction(self, a[0], type_of(a[3]), "atomicrmw"_s, tuple({a[2], a[3]}), a[5]);
             self.detail = a[1];
             self.ordering = a[4];
           })
      .describe([](Atomic& self, Text& out) {
        (out << "atomicrmw " << self.detail << ' ').join<Typed>(self.operand_items());
        out << ' ' << self.ordering << ' ' << Attachments{self} << '\n';
      });

  Definition(cmpxchg_class, "instructions.CmpXchg", {&instruction_class})
      .field("ordering", &Atomic::ordering)
      .field("failordering", &Atomic::detail)
      .def("__init__(parent, ptr, cmp, val, ordering, failordering, name)",
           [](Atomic& self, Args a) {
             const Ref type = literal_struct_type_class({tuple({type_of(a[3]), int_type(1)})});
             init_instruction(self, a[0], type, "cmpxchg"_s, tuple({a[1], a[2], a[3]}), a[6]);
             self.ordering = a[4];
             self.detail = a[5];
           })
      .describe([](Atomic& self, Text& out) {
        (out << "cmpxchg ").join<Typed>(self.operand_items());
        out << ' ' << self.ordering << ' ' << self.detail << ' ' << Attachments{self} << '\n';
      });

  Definition(fence_class, "instructions.Fence", {&instruction_class})
      .field("ordering", &Atomic::ordering)
      .field("targetscope", &Atomic::detail)
      .constant("VALID_FENCE_ORDERINGS", word_set("acquire release acq_rel seq_cst"))
      .def("__init__(parent, ordering, targetscope=None, name='')",
           [](Atomic& self, Args a) {
             init_instruction(self, a[0], void_type(), "fence"_s, tuple(), a[3]);
             if (!Ref(self).attr("VALID_FENCE_ORDERINGS"_s).contains(a[1]))
               fail(PyExc_ValueError, "Invalid fence ordering \"", a[1],
                    "\"! Use acquire, release, acq_rel or seq_cst.");
             self.ordering = a[1];
             self.detail = a[2];
           })
      .describe([](Atomic& self, Text& out) {
        out << "fence ";
        if (!self.detail.is_none()) out << "syncscope(\"" << Escaped{self.detail, "\""} << "\") ";
        out << self.ordering << '\n';
      });
}

} // namespace

void define_memory_instructions() {
  define_accesses();
  define_element_pointer();
  define_atomics();
}

} // namespace jitney::python::llvm_ir
