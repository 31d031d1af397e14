#include "ir/fold.h"
#include "passes/loops.h"
#include "passes/passes.h"

#include <algorithm>
#include <utility>

namespace jitney::passes {
namespace {

using namespace ir;

/// Takes each integer to be the first constant that reaches it, until something else does.
class Propagation {
public:
  explicit Propagation(Function& function) : function_(function), known_(function.value_count()) {}

  void run() {
    for (Value parameter : function_.blocks[0].parameters) meet(parameter, parameter);
    while (std::exchange(changed_, false))
      for (const Block& block : function_.blocks) {
        for (InstructionId id : block.instructions)
          for (Value result : function_.instruction(id).results)
            meet(result, evaluate(function_.instruction(id), result));
        for (const Edge& edge : block.edges)
          for (size_t k = 0; k < edge.arguments.size(); ++k)
            meet(function_.blocks[edge.target].parameters[k], resolve(edge.arguments[k]));
      }
    for (BlockId block = 0; block < function_.blocks.size(); ++block)
      function_.for_each_use(block, [&](Value& use) { use = resolve(use); });
  }

private:
  /// A constant, or the value itself.
  [[nodiscard]] Value resolve(Value value) const {
    return function_.is_constant(value) || !known_[value.id] ? value : known_[value.id];
  }

  void meet(Value value, Value found) {
    Value& known = known_[value.id];
    const Value both = function_.is_constant(found) && (!known || known == found) ? found : value;
    changed_ |= std::exchange(known, both) != both;
  }

  Value evaluate(const Instruction& instruction, Value result) {
    if (known_[result.id] == result || instruction.results.size() != 1 || !is_integer(function_.rep(result)) ||
        (instruction.effects() & (reads | writes | allocates)))
      return result;
    Instruction trial = instruction;
    for (Value& operand : trial.operands) operand = resolve(operand);
    // If it passes at all, an extent other than 1 is the result.
    if (trial.op == Op::broadcast)
      for (Value extent : trial.operands)
        if (function_.as_integer(extent).value_or(1) != 1) return extent;
    const Value folded = fold(function_, trial, function_.rep(result));
    return folded ? folded : result;
  }

  Function& function_;
  /// Absent until it is reached.
  std::vector<Value> known_;
  bool changed_ = true;
};

bool starts_with_constant_extent(const Function& function, const Edge& edge) {
  for (size_t k = 0; k < edge.arguments.size(); ++k)
    if (function.is_constant(edge.arguments[k]) && function[function.blocks[edge.target].parameters[k]].is_extent)
      return true;
  return false;
}

} // namespace

void propagate_constant_shapes(Function& function) {
  auto may_gain = [&](const Block& block) {
    auto broadcasts_constant = [&](InstructionId id) {
      const Instruction& each = function.instruction(id);
      return each.op == Op::broadcast &&
             std::ranges::any_of(each.operands, [&](Value extent) { return function.is_constant(extent); });
    };
    return std::ranges::any_of(block.edges,
                               [&](const Edge& edge) { return starts_with_constant_extent(function, edge); }) ||
           std::ranges::any_of(block.instructions, broadcasts_constant);
  };
  if (!has_loops(function) || std::ranges::none_of(function.blocks, may_gain)) return;
  Propagation(function).run();
  simplify(function);
}

} // namespace jitney::passes
