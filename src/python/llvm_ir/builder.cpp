// The builder's position, and the context managers that move it. Where one public method is built on another, it
// calls that through Python, so that a subclass's override applies.

#include "python/llvm_ir/instructions.h"

namespace jitney::python::llvm_ir {
namespace {

/// What the builder's context managers return. Each kind gives the two fields its own meaning.
struct Scope : Object {
  Field builder, first, second;
};

ClassOf<Scope> scope_class, goto_class, arm_class, if_then_class, if_else_class;

void insert_at_anchor(Builder& self, const Ref& instruction) {
  if (!self.debug_metadata.is_none()) {
    const Ref metadata = instruction.attr("metadata"_s);
    if (!metadata.contains("dbg"_s)) metadata.set_item("dbg"_s, self.debug_metadata);
  }
  const Ref block = self.block;
  const Ref instructions = expect(block_class, block).instructions;
  const Py_ssize_t anchor = self.anchor.get().as_index();
  if (PyList_CheckExact(instructions.get()))
    checked(PyList_Insert(instructions, anchor, instruction));
  else
    instructions.call_method("insert"_s, {self.anchor, instruction});
  self.anchor = integer(std::min(anchor, PY_SSIZE_T_MAX - 1) + 1);
}

Ref set_terminator(Builder& self, Ref terminator) {
  const Ref block = self.block;
  Block& terminated = expect(block_class, block);
  if (!terminated.terminator.is_none())
    fail(PyExc_AssertionError, "block ", Repr{terminated.name}, " is already terminated");
  terminated.terminator = insert(self, terminator);
  return terminator;
}

Py_ssize_t index_in(const Ref& block, const Ref& instruction) {
  // From the end, which is where builders mostly work.
  const Items instructions(block.attr("instructions"_s));
  for (Py_ssize_t i = instructions.size() - 1; i >= 0; --i)
    if (instructions[i] == instruction) return i;
  fail(PyExc_ValueError, "the instruction is not in block ", Repr{block.attr("name"_s)});
}

void position(Builder& self, const Ref& block, Py_ssize_t anchor) {
  self.block = block;
  self.anchor = integer(anchor);
}

template <Py_ssize_t offset>
void position_beside(Builder& self, Args a) {
  const Ref block = a[0].attr("parent"_s);
  position(self, block, index_in(block, a[0]) + offset);
}

void remove_instruction(Builder& self, Args a) {
  const Ref block = self.block;
  const Py_ssize_t index = index_in(block, a[0]), anchor = self.anchor.get().as_index();
  checked(PySequence_DelItem(block.attr("instructions"_s), index));
  if (block.attr("terminator"_s) == a[0]) block.set_attr("terminator"_s, Ref());
  if (anchor > index) self.anchor = integer(anchor - 1);
}

Ref current_block(const Scope& scope) { return scope.builder.get().attr("basic_block"_s); }

void move_to_end(const Scope& scope, const Ref& block) {
  scope.builder.get().call_method("position_at_end"_s, {block});
}

/// A new block named after `origin`. Long names are cut, or nested conditions would make them grow without bound.
Ref block_after(const Scope& scope, const Ref& origin, std::string_view suffix) {
  constexpr Py_ssize_t longest = 50, kept = 25;
  Ref name = origin.attr("name"_s);
  if (name.size() > longest) name = concatenate(Ref::own(PySequence_GetSlice(name, 0, kept)), "..");
  return scope.builder.get().call_method("append_basic_block"_s, {concatenate(name, suffix)});
}

/// For a scope whose fields hold the condition and whether it is likely.
void branch_on_condition(const Scope& scope, const Ref& if_true, const Ref& if_false) {
  const Ref branch = scope.builder.get().call_method("cbranch"_s, {scope.first, if_true, if_false});
  if (scope.second.is_none()) return;
  const Py_ssize_t percent = scope.second.truthy() ? 99 : 1;
  branch.call_method("set_weights"_s, {list({integer(percent), integer(100 - percent)})});
}

void fall_through_to(const Scope& scope, const Ref& block) {
  if (current_block(scope).attr("terminator"_s).is_none()) scope.builder.get().call_method("branch"_s, {block});
}

void define_scope(ClassOf<Scope>& defined, const char* name, Ref (*enter)(Scope&, Args), void (*exit)(Scope&, Args)) {
  Definition(defined, name, {&scope_class}).def("__enter__()", enter).def("__exit__(kind, error, traceback)", exit);
}

void define_scopes() {
  Definition(scope_class, "builder._Scope", {&object_class})
      .def("__init__(builder, first, second=None)", [](Scope& self, Args a) {
        self.builder = a[0];
        self.first = a[1];
        self.second = a[2];
      });

  // The block to visit, and the block to return to.
  define_scope(
      goto_class, "builder._Goto",
      [](Scope& self, Args) {
        self.second = current_block(self);
        if (const Ref terminator = self.first.get().attr("terminator"_s); terminator.is_none())
          move_to_end(self, self.first);
        else
          self.builder.get().call_method("position_before"_s, {terminator});
        return Ref();
      },
      [](Scope& self, Args) {
        if (self.second.is_none())
          self.builder.get().set_attr("_block"_s, Ref());
        else
          move_to_end(self, self.second);
      });

  // One arm of an if_else: its first block, and the block where the arms meet.
  define_scope(
      arm_class, "builder._Arm",
      [](Scope& self, Args) {
        move_to_end(self, self.first);
        return self.second.get();
      },
      [](Scope& self, Args a) {
        if (a[0].is_none()) fall_through_to(self, self.second);
      });

  // On entry these two replace the condition with the block that follows the statement.
  define_scope(
      if_then_class, "builder._IfThen",
      [](Scope& self, Args) {
        const Ref origin = current_block(self), then = block_after(self, origin, ".if");
        Ref end = block_after(self, origin, ".endif");
        branch_on_condition(self, then, end);
        move_to_end(self, then);
        self.first = end;
        return end;
      },
      [](Scope& self, Args a) {
        if (!a[0].is_none()) return;
        fall_through_to(self, self.first);
        move_to_end(self, self.first);
      });
  define_scope(
      if_else_class, "builder._IfElse",
      [](Scope& self, Args) {
        const Ref origin = current_block(self), then = block_after(self, origin, ".if");
        const Ref otherwise = block_after(self, origin, ".else"), end = block_after(self, origin, ".endif");
        branch_on_condition(self, then, otherwise);
        self.first = end;
        return tuple({arm_class({self.builder, then, end}), arm_class({self.builder, otherwise, end})});
      },
      [](Scope& self, Args a) {
        if (a[0].is_none()) move_to_end(self, self.first);
      });
}

Ref get_block(Builder& self, Args) { return self.block; }
Ref function_of(Builder& self) { return self.block.get().attr("parent"_s); }

} // namespace

Ref insert(Builder& builder, Ref instruction) {
  if (is_overridden(builder, "_insert"_s))
    Ref(builder).call_method("_insert"_s, {instruction});
  else
    insert_at_anchor(builder, instruction);
  return instruction;
}

Ref terminate(Builder& builder, Ref terminator) {
  if (!is_overridden(builder, "_set_terminator"_s)) return set_terminator(builder, std::move(terminator));
  Ref(builder).call_method("_set_terminator"_s, {terminator});
  return terminator;
}

void define_builder() {
  define_scopes();
  Definition(builder_class, "builder.IRBuilder", {&object_class})
      .field("_block", &Builder::block, initially::none)
      .field("_anchor", &Builder::anchor)
      .field("debug_metadata", &Builder::debug_metadata, initially::none)
      .def("__init__(block=None)",
           [](Builder& self, Args a) { position(self, a[0], a[0].is_none() ? 0 : a[0].attr("instructions"_s).size()); })
      .property("block", get_block)
      .property("basic_block", get_block)
      .property("function", [](Builder& self, Args) { return function_of(self); })
      .property("module", [](Builder& self, Args) { return function_of(self).attr("module"_s); })
      .def("position_before(instr)", position_beside<0>)
      .def("position_after(instr)", position_beside<1>)
      .def("position_at_start(block)", [](Builder& self, Args a) { position(self, a[0], 0); })
      .def("position_at_end(block)",
           [](Builder& self, Args a) { position(self, a[0], a[0].attr("instructions"_s).size()); })
      .def("append_basic_block(name='')",
           [](Builder& self, Args a) { return function_of(self).call_method("append_basic_block"_s, {a[0]}); })
      .def("remove(instr)", remove_instruction)
      .def("_insert(instr)", [](Builder& self, Args a) { insert_at_anchor(self, a[0]); })
      .def("_set_terminator(term)", [](Builder& self, Args a) { return set_terminator(self, a[0]); })
      .def("goto_block(block)", [](Builder& self, Args a) { return goto_class({self, a[0]}); })
      .def("goto_entry_block()",
           [](Builder& self, Args) { return goto_class({self, function_of(self).attr("entry_basic_block"_s)}); })
      .def("if_then(pred, likely=None)", [](Builder& self, Args a) { return if_then_class({self, a[0], a[1]}); })
      .def("if_else(pred, likely=None)", [](Builder& self, Args a) { return if_else_class({self, a[0], a[1]}); });
}

} // namespace jitney::python::llvm_ir
