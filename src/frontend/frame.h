#pragma once

#include "frontend/calls.h"

namespace jitney::frontend {

/// Emits a call of the function in place, by walking its bytecode with typed values. `arguments` has a value for each
/// parameter. For a generator function, only makes the generator.
Value run_frame(Emitter& e, const Closure& function, std::vector<Value> arguments, const Type& declared_result);

/// Whether an exception at one of the generator's yields would meet a handler, so that closing it runs code.
bool yields_inside_try(const ParsedCode& code);

/// The walk over one function's bytecode. frame.cpp follows its blocks; instructions.cpp knows the instructions.
class Frame {
public:
  using Yield = std::optional<FunctionRef<void(const Value&)>>;

  Frame(Emitter& e, const Closure& function, Type declared_result, Yield yield = {});
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  ~Frame() { e_.inlining.pop_back(); }

  Value run(std::vector<Value> arguments);

private:
  using Instruction = bytecode::Instruction;

  // Blocks
  void run_blocks(uint32_t begin, uint32_t end);
  void arrive_at(uint32_t block);
  void open(uint32_t block);
  void run_block(uint32_t block);
  void run_for_loop(uint32_t header, uint32_t end);
  void run_delegation(uint32_t header);
  void prepare_handler(const bytecode::Block& block);
  void follow(const bytecode::Edge& edge);
  void finish(const bytecode::Block& block);
  void point_at(const Instruction& instruction);
  [[nodiscard]] Label* handler_of(const bytecode::Block& block);
  [[nodiscard]] Slot local_slot(uint32_t variable) const;
  [[nodiscard]] Slot stack_slot(bytecode::StackValue value) const;

  // Instructions
  void execute(const Instruction& instruction);
  Value compute(const Instruction& instruction, std::vector<Value> in);
  Value load_variable(uint32_t variable);
  void store_variable(uint32_t variable, Value value);
  void unbind(uint32_t variable);
  Value load_global(const std::string& name);
  Value make_function(int32_t parts, std::span<const Value> in);
  Cell new_cell();
  Value make_iterator_for(const Instruction& instruction, const Value& iterable);
  /// False unless the manager is `objmode`.
  bool run_in_object_mode(const Instruction& enter, const Value& manager);

  Emitter& e_;
  const Closure& function_;
  const ParsedCode& code_;
  Type declared_result_;
  Yield yield_;
  /// Identifies this call, and so its variables.
  uint64_t key_;
  /// Also tells apart the copies of a loop's body.
  uint64_t path_;
  Context caller_;
  /// Where each variable lives.
  std::vector<Cell> variables_;
  std::vector<Value> stack_;
  /// The jumps that wait for each block.
  std::vector<Label> pending_;
  /// The item that each block gets from the head of a `for` loop.
  std::vector<std::optional<bytecode::StackValue>> items_;
  Label returns_;
  /// What is left of the blocks that the interpreter runs.
  std::unordered_set<const Instruction*> skipped_;
};

} // namespace jitney::frontend
