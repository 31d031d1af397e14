#pragma once

// The instructions and the builder. An instruction's checks and result type are in its class's `__init__`, which the
// builder runs too. Operands are printed from `operands`, so that replacing one there always takes effect.

#include "python/llvm_ir/model.h"

namespace jitney::python::llvm_ir {

struct Instruction : AnnotatedValue {
  Field opname, flags;
  /// The list or tuple of operands; while they are packed, only its class.
  Field operands;
  /// Most of the time of building goes to the garbage collector, in proportion to the number of containers. So up to
  /// three operands are held here until Python code asks for `operands`.
  Field packed[3];

  Items operand_items() const;
  Ref operand(Py_ssize_t index) const { return operand_items()[index]; }
  void set_operands(const Ref& sequence);
  /// Only for a sequence that nothing else refers to.
  void pack_operands();
  Ref unpack_operands();
};
struct Comparison : Instruction {
  Field predicate;
};
struct Phi : Instruction {
  Field incomings;
};
struct Comment : Instruction {
  Field text;
};
/// A load, a store or an alloca.
struct Access : Instruction {
  Field align;
  /// The ordering of an atomic access, or the type that an alloca allocates.
  Field detail;
};
struct ElementPointer : Instruction {
  Field source_type, inbounds;
};
/// An atomicrmw, a cmpxchg or a fence.
struct Atomic : Instruction {
  Field ordering;
  /// The operation, the ordering on failure, or the scope.
  Field detail;
};
/// An extractvalue or an insertvalue.
struct MemberAccess : Instruction {
  Field indices;
};
/// A switch or an indirectbr.
struct MultiwayBranch : Instruction {
  Field targets, default_target;
};
struct Call : Instruction {
  Field cconv, tail, fastmath, attributes, arg_attributes;
};
struct Invoke : Call {
  Field normal_to, unwind_to;
};
struct LandingPad : Instruction {
  Field cleanup, clauses;
};
struct InlineAsm : Object {
  Field type, function_type, text, constraint, side_effect;
};

inline ClassOf<Instruction> instruction_class, select_class, cast_class;
inline ClassOf<Comparison> icmp_class, fcmp_class;
inline ClassOf<Phi> phi_class;
inline ClassOf<Comment> comment_class;
inline ClassOf<Access> load_class, store_class, atomic_load_class, atomic_store_class, alloca_class;
inline ClassOf<ElementPointer> gep_class;
inline ClassOf<Atomic> atomic_rmw_class, cmpxchg_class, fence_class;
inline ClassOf<Instruction> extract_element_class, insert_element_class, shuffle_vector_class;
inline ClassOf<MemberAccess> extract_value_class, insert_value_class;
inline ClassOf<Instruction> ret_class, branch_class, conditional_branch_class, unreachable_class;
inline ClassOf<MultiwayBranch> switch_class, indirect_branch_class;
inline ClassOf<LandingPad> landing_pad_class;
inline ClassOf<Call> call_class;
inline ClassOf<Invoke> invoke_class;
inline ClassOf<InlineAsm> inline_asm_class;

void init_instruction(Instruction& self, const Ref& block, const Ref& type, const Ref& opname, const Ref& operands,
                      const Ref& name = ""_s);
/// The operands from the `first` on, as a new list.
Ref operands_from(const Instruction& self, Py_ssize_t first);
void set_operand(Instruction& self, Py_ssize_t index, const Ref& value);

/// Names one operand.
template <class Self>
void define_operand(ClassOf<Self>& owner, const char* name, Py_ssize_t index) {
  Definition(owner).property(
      name, [](Self& self, Args a) { return self.operand(Ref(a.tag).as_index()); },
      [](Self& self, Args a) { set_operand(self, Ref(a.tag).as_index(), a[0]); }, integer(index));
}

struct Builder : Object {
  /// The next instruction goes before index `anchor` of `block`.
  Field block, anchor, debug_metadata;
};
inline ClassOf<Builder> builder_class;

/// These put the instruction at the builder's position and return it. A subclass's `_insert` sees every instruction.
Ref insert(Builder& builder, Ref instruction);
Ref terminate(Builder& builder, Ref terminator);

} // namespace jitney::python::llvm_ir
