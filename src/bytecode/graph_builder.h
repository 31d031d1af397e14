#pragma once

#include "bytecode/decode.h"
#include "bytecode/flow_graph.h"

namespace jitney::bytecode {

/// One place on the interpreter's stack.
struct Slot {
  enum class Kind : uint8_t {
    filler, ///< a NULL, or anything else that only the interpreter's protocols need
    value,
    saved,      ///< the content of `variable`, set aside by an inlined comprehension
    saved_cell, ///< likewise, where the comprehension's own variable is a cell
  };

  Kind kind = Kind::filler;
  StackValue value = no_node;
  uint32_t variable = no_node;

  bool operator==(const Slot&) const = default;
};

/// Simulates the stack and turns it into stack values, blocks and edges. It knows no opcode.
///
/// Every target gets a phi for each value on its stack, so one visit is enough, in any order.
class GraphBuilder {
public:
  /// Where translation goes on: at an instruction, or at the handler of a region.
  struct Start {
    uint32_t instruction = no_node;
    uint32_t handler_of = no_node;
  };

  GraphBuilder(const Code& code, Decoded& decoded);

  /// Makes an untranslated block the current one, if any is left.
  std::optional<Start> start_block();
  FlowGraph finish() && { return std::move(graph_); }

  /// What is emitted from now on comes from this instruction.
  void set_origin(const RawInstruction& raw) { origin_ = &raw; }
  [[nodiscard]] uint32_t region() const { return region_; }
  void set_region(uint32_t region) { region_ = region; }

  [[nodiscard]] std::span<const Slot> stack() const { return stack_; }
  /// The top has depth 1.
  Slot& slot(size_t depth);
  std::span<Slot> top(size_t count);
  StackValue value(size_t depth);
  /// The top `count` slots, deepest first. All must be values.
  std::vector<StackValue> values(size_t count);
  void push(Slot slot) { stack_.push_back(slot); }
  void push_fillers(size_t count) { stack_.resize(stack_.size() + count); }
  void pop(size_t count) { stack_.resize(stack_.size() - top(count).size()); }

  /// Emits an instruction, pops `pops` slots and pushes its outputs, the last on top.
  Instruction& emit(Op op, int32_t argument, std::vector<StackValue> inputs, size_t pops, size_t pushes);
  /// The same, where the inputs are what it pops.
  Instruction& apply(Op op, int32_t argument, size_t pops, size_t pushes) {
    return emit(op, argument, values(pops), pops, pushes);
  }
  /// Null in an empty block.
  Instruction* last_instruction();

  void jump_to(uint32_t instruction);
  /// Ends the current block with a jump to a new one.
  void split();
  /// Adds a successor to the current block, with the present stack.
  void add_successor(uint32_t instruction);
  /// Adds a new block as the first or the last successor, and makes it current.
  void fall_through(bool first);

private:
  struct Entry {
    uint32_t block = no_node;
    uint32_t region = no_node;
    std::vector<Slot> stack;
  };

  Block& block() { return graph_.blocks[current_]; }
  uint32_t add_block(uint32_t offset);
  Entry& entry_of(Start start);
  Edge edge_to(Start start, std::span<const Slot> stack, uint32_t region);
  void guard();

  const Code& code_;
  Decoded& decoded_;
  FlowGraph graph_;
  /// For each instruction and each region, an index into `entries_`.
  std::vector<uint32_t> instruction_entries_, handler_entries_;
  std::vector<Entry> entries_;
  std::vector<Start> pending_;

  uint32_t current_ = 0;
  uint32_t region_ = no_node;
  const RawInstruction* origin_;
  std::vector<Slot> stack_;

  /// Set once the current block can raise: the region and the stack that its handler edge was made for.
  std::optional<uint32_t> guarded_region_;
  std::vector<Slot> guarded_stack_;
};

} // namespace jitney::bytecode
