#include "ir/text.h"
#include "ir/verifier.h"
#include "support/internal_error.h"
#include "support/text.h"

namespace jitney::ir {
namespace {

/// How many references the function holds to each value.
using Counts = std::map<uint32_t, int>;

class OwnershipVerifier {
public:
  explicit OwnershipVerifier(const Function& function)
      : function_(function), borrowed_(borrowed_references(function)), on_entry_(function.blocks.size()) {}

  void run() {
    on_entry_[0].emplace();
    for (BlockId block : reverse_post_order(function_.successors(), 0)) {
      block_ = block;
      check_block(*on_entry_[block]);
    }
  }

private:
  void require(bool condition, std::string_view problem) const {
    if (!condition) throw InternalError(cat("invalid ownership in b", block_, ": ", problem, "\n", print(function_)));
  }

  [[nodiscard]] bool is_owned(Value value) const { return function_.rep(value) == Rep::ref && !borrowed_[value.id]; }

  void give_up(Counts& counts, Value value) const {
    if (function_.is_constant(value)) return;
    require(counts.contains(value.id), "a reference is given up twice");
    if (--counts[value.id] == 0) counts.erase(value.id);
  }

  void check_instruction(Counts& counts, const Instruction& instruction) const {
    for (Value operand : instruction.operands)
      require(!is_owned(operand) || counts.contains(operand.id), "a reference is used after its release");
    if ((instruction.effects() & raises) && !function_.is_caught(instruction)) {
      Counts left = counts;
      for (Value reference : instruction.cleanup) give_up(left, reference);
      require(left.empty(), "an error leaks a reference");
    }
    if (instruction.op == Op::retain) ++counts[instruction.operands[0].id];
    if (instruction.op == Op::release || instruction.op == Op::return_)
      for (Value operand : instruction.operands)
        if (function_.rep(operand) == Rep::ref) give_up(counts, operand);
    require(instruction.op != Op::return_ || counts.empty(), "a return leaks a reference");
    for (Value result : instruction.results)
      if (is_owned(result)) ++counts[result.id];
  }

  void check_block(Counts counts) {
    const Block& block = function_.blocks[block_];
    for (InstructionId id : block.instructions) check_instruction(counts, function_.instruction(id));
    for (const Edge& edge : block.edges) {
      Counts passed = counts;
      if (function_.terminator(block_).op == Op::catch_ && &edge == &block.edges[1])
        for (Value result : function_.instruction(block.instructions.end()[-2]).results) passed.erase(result.id);
      const std::vector<Value>& parameters = function_.blocks[edge.target].parameters;
      for (size_t k = 0; k < parameters.size(); ++k)
        if (is_owned(parameters[k])) give_up(passed, edge.arguments[k]);
      for (Value parameter : parameters)
        if (is_owned(parameter)) ++passed[parameter.id];
      std::optional<Counts>& expected = on_entry_[edge.target];
      require(!expected || *expected == passed, "paths that meet hold different references");
      expected = std::move(passed);
    }
  }

  const Function& function_;
  std::vector<bool> borrowed_;
  std::vector<std::optional<Counts>> on_entry_;
  BlockId block_ = 0;
};

} // namespace

std::vector<bool> borrowed_references(const Function& function) {
  std::vector<bool> borrowed(function.value_count());
  for (uint32_t id = 0; id < borrowed.size(); ++id) {
    const Instruction* definition = function.definition({id});
    borrowed[id] = function.rep({id}) == Rep::ref && (!definition || definition->op == Op::constant);
  }
  for (bool changed = true; changed;) {
    changed = false;
    for (const Block& block : function.blocks)
      for (const Edge& edge : block.edges)
        for (size_t k = 0; k < edge.arguments.size(); ++k) {
          const Value parameter = function.blocks[edge.target].parameters[k];
          if (!borrowed[parameter.id] || borrowed[edge.arguments[k].id]) continue;
          borrowed[parameter.id] = false;
          changed = true;
        }
  }
  return borrowed;
}

void verify_ownership(const Function& function) { OwnershipVerifier(function).run(); }

} // namespace jitney::ir
