#include "ir/analysis.h"
#include "ir/builder.h"
#include "ir/fold.h"
#include "passes/passes.h"

#include <algorithm>
#include <functional>
#include <unordered_map>
#include <utility>

namespace jitney::passes {
namespace {

using namespace ir;

constexpr int most_rounds = 8;

void drop_unreachable_blocks(Function& function) {
  function.reorder_blocks(reverse_post_order(function.successors(), 0));
}

std::vector<uint32_t> count_incoming(const Function& function) {
  std::vector<uint32_t> counts(function.blocks.size());
  for (const Block& block : function.blocks)
    for (const Edge& edge : block.edges) ++counts[edge.target];
  return counts;
}

/// Assumes that each parameter equals its first argument, and gives that up only where another edge disagrees. This
/// also finds cycles, such as the shapes of two arrays that a loop swaps.
void replace_constant_parameters(Function& function) {
  std::vector<std::vector<const Edge*>> incoming(function.blocks.size());
  for (const Block& block : function.blocks)
    for (const Edge& edge : block.edges) incoming[edge.target].push_back(&edge);
  std::vector<Value> same_as(function.value_count());
  for (BlockId block = 1; block < function.blocks.size(); ++block)
    for (size_t k = 0; k < function.blocks[block].parameters.size(); ++k)
      same_as[function.blocks[block].parameters[k].id] = incoming[block][0]->arguments[k];

  std::vector<Value> roots;
  auto root_of = [&](Value value) {
    while (same_as[value.id] && !roots[value.id]) value = same_as[value.id];
    return roots[value.id] ? roots[value.id] : value;
  };
  for (bool changed = true; changed;) {
    changed = false;
    roots.assign(function.value_count(), {});
    for (BlockId block = 1; block < function.blocks.size(); ++block)
      for (size_t k = 0; k < function.blocks[block].parameters.size(); ++k) {
        const Value parameter = function.blocks[block].parameters[k];
        if (!same_as[parameter.id]) continue;
        const Value root = root_of(parameter);
        if (std::ranges::all_of(incoming[block],
                                [&](const Edge* edge) { return root_of(edge->arguments[k]) == root; })) {
          roots[parameter.id] = root;
        } else {
          same_as[parameter.id] = {};
          changed = true;
        }
      }
  }
  for (BlockId block = 0; block < function.blocks.size(); ++block)
    function.for_each_use(block, [&](Value& use) { use = roots[use.id] ? roots[use.id] : use; });
}

/// Walks the dominator tree, folding instructions and reusing equal ones.
class Numbering {
public:
  explicit Numbering(Function& function) : function_(function), tree_(function.successors(), 0) {}

  bool run() {
    const std::vector<uint32_t> incoming = count_incoming(function_);
    for (BlockId block : tree_.preorder()) {
      std::erase_if(function_.blocks[block].instructions,
                    [&](InstructionId id) { return is_needless(function_.instruction(id)); });
      const Instruction& terminator = function_.terminator(block);
      const std::vector<Edge>& edges = function_.blocks[block].edges;
      if (terminator.op == Op::branch)
        for (size_t k = 0; k < 2; ++k)
          if (incoming[edges[k].target] == 1) learn(terminator.operands[0], k == 0, edges[k].target);
    }
    substitution_.apply(function_);
    return changed_;
  }

private:
  struct Outcome {
    bool holds;
    BlockId from;
  };

  void learn(Value condition, bool holds, BlockId from) {
    outcomes_.emplace(condition.id, Outcome{holds, from});
    const Instruction* made = function_.definition(condition);
    if (!made) return;
    if (made->op == (holds ? Op::bit_and : Op::bit_or))
      for (Value part : made->operands) learn(part, holds, from);
    if (made->op == Op::bit_xor && function_.as_integer(made->operands[1]) == 1) learn(made->operands[0], !holds, from);
    if (made->op != Op::eq && made->op != Op::feq) return;
    const Instruction opposite{
        .op = made->op == Op::eq ? Op::ne : Op::fne, .flags = made->flags, .operands = made->operands};
    opposites_.emplace(hash_of(opposite), std::pair{opposite, Outcome{!holds, from}});
  }

  Value resolve(Value operand, BlockId block) {
    operand = substitution_(operand);
    if (function_.rep(operand) != Rep::i1) return operand;
    for (auto [known, last] = outcomes_.equal_range(operand.id); known != last; ++known)
      if (tree_.dominates(known->second.from, block) && !function_.is_constant(operand)) {
        changed_ = true;
        return function_.constant(Rep::i1, known->second.holds);
      }
    return operand;
  }

  bool replace(const Instruction& instruction, Value replacement) {
    if (replacement) substitution_.replace(instruction.result(), replacement);
    return changed_ = true;
  }

  bool is_needless(Instruction& instruction) {
    for (Value& operand : instruction.operands) operand = resolve(operand, instruction.block);
    if (always_passes(function_, instruction)) return replace(instruction, {});
    if (!is_repeatable(instruction)) return false;
    const bool has_result = !instruction.results.empty();
    if (Value folded = has_result ? fold(function_, instruction, function_.rep(instruction.result())) : Value{})
      return replace(instruction, folded);
    const uint64_t hash = hash_of(instruction);
    for (auto [known, last] = opposites_.equal_range(hash); known != last; ++known)
      if (const auto& [opposite, outcome] = known->second;
          do_the_same(opposite, instruction) && tree_.dominates(outcome.from, instruction.block))
        return replace(instruction, function_.constant(Rep::i1, outcome.holds));
    const Instruction*& earlier = available_[hash];
    if (earlier && do_the_same(*earlier, instruction) && tree_.dominates(earlier->block, instruction.block) &&
        (!has_result || function_.rep(earlier->result()) == function_.rep(instruction.result())))
      return replace(instruction, has_result ? earlier->result() : Value{});
    // In a block that ends with an error edge, it may be what failed.
    if (!(instruction.effects() & raises) || function_.terminator(instruction.block).op != Op::catch_)
      earlier = &instruction;
    return false;
  }

  Function& function_;
  DominatorTree tree_;
  Substitution substitution_;
  std::unordered_map<uint64_t, const Instruction*> available_;
  std::unordered_multimap<uint32_t, Outcome> outcomes_;
  std::unordered_multimap<uint64_t, std::pair<Instruction, Outcome>> opposites_;
  bool changed_ = false;
};

bool always_fails(const Function& function, const Instruction& instruction) {
  return instruction.op == Op::check && function.as_integer(instruction.operands[0]) == 0;
}

/// The one edge that the block can take, if it has two.
std::optional<size_t> certain_edge(const Function& function, const Block& block) {
  const Instruction& terminator = function.instruction(block.instructions.back());
  if (terminator.op == Op::branch && function.is_constant(terminator.operands[0]))
    return function.as_integer(terminator.operands[0]) == 0;
  if (terminator.op == Op::loop && function.is_constant(terminator.operands[1])) {
    const std::optional<int64_t> counter = function.as_integer(terminator.operands[0]);
    if (counter.value_or(0) >= function[terminator.operands[1]].bits) return 1;
    if (counter) return 0;
  }
  if (terminator.op == Op::catch_ &&
      (block.instructions.size() < 2 || function.instruction(block.instructions.end()[-2]).site != terminator.site ||
       !(function.instruction(block.instructions.end()[-2]).effects() & raises)))
    return 0;
  if (block.edges.size() == 2 && terminator.op == Op::branch && block.edges[0].target == block.edges[1].target &&
      block.edges[0].arguments == block.edges[1].arguments)
    return 0;
  return std::nullopt;
}

bool fold_terminators(Function& function) {
  bool changed = false;
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    Block& block = function.blocks[id];
    Builder builder(function, id);
    if (const std::optional<size_t> taken = certain_edge(function, block)) {
      builder.terminate(Op::jump, {}, {block.edges[*taken]});
      changed = true;
    }
    const auto failing = std::ranges::find_if(
        block.instructions, [&](InstructionId each) { return always_fails(function, function.instruction(each)); });
    if (failing != block.instructions.end() && !function.is_caught(function.instruction(*failing)) &&
        function.instruction(failing[1]).op != Op::unreachable) {
      block.instructions.erase(failing + 1, block.instructions.end());
      builder.terminate(Op::unreachable, {}, {});
      changed = true;
    }
    Instruction& terminator = function.terminator(id);
    if (const Instruction* negation = terminator.op == Op::branch && !(terminator.flags & likely)
                                          ? function.definition(terminator.operands[0], Op::bit_xor)
                                          : nullptr;
        negation && function.as_integer(negation->operands[1]) == 1) {
      terminator.operands[0] = negation->operands[0];
      std::swap(block.edges[0], block.edges[1]);
    }
  }
  return changed;
}

void drop_dead_values(Function& function) {
  const std::vector<bool> live = live_values(function);
  auto is_live = [&](Value value) { return live[value.id]; };
  for (Block& block : function.blocks) {
    std::erase_if(block.instructions, [&](InstructionId id) {
      return !function.instruction(id).is_observable() &&
             std::ranges::none_of(function.instruction(id).results, is_live);
    });
    for (Edge& edge : block.edges) {
      const Value* parameter = function.blocks[edge.target].parameters.data();
      size_t kept = 0;
      for (Value argument : edge.arguments)
        if (is_live(*parameter++)) edge.arguments[kept++] = argument;
      edge.arguments.resize(kept);
    }
  }
  for (Block& block : std::span(function.blocks).subspan(1)) std::erase_if(block.parameters, std::not_fn(is_live));
}

/// Sends edges past blocks that only jump, and joins each block to its only predecessor.
void join_blocks(Function& function) {
  for (BlockId id = function.blocks.size(); id-- > 0;)
    for (Edge& edge : function.blocks[id].edges)
      if (const Block& next = function.blocks[edge.target];
          edge.target != id && next.parameters.empty() && next.instructions.size() == 1 && next.edges.size() == 1)
        edge = Edge(next.edges[0]);
  drop_unreachable_blocks(function);
  const std::vector<uint32_t> incoming = count_incoming(function);
  for (BlockId id = 0; id < function.blocks.size(); ++id)
    for (Block& block = function.blocks[id];
         block.edges.size() == 1 && incoming[block.edges[0].target] == 1 && block.edges[0].arguments.empty();) {
      const Block next = std::exchange(function.blocks[block.edges[0].target], {});
      block.instructions.pop_back();
      block.instructions.insert(block.instructions.end(), next.instructions.begin(), next.instructions.end());
      block.edges = next.edges;
    }
  drop_unreachable_blocks(function);
}

} // namespace

void simplify(Function& function) {
  for (int round = 0; round < most_rounds; ++round) {
    drop_unreachable_blocks(function);
    replace_constant_parameters(function);
    bool changed = Numbering(function).run();
    drop_dead_values(function);
    changed |= fold_terminators(function);
    join_blocks(function);
    if (!changed) return;
  }
}

} // namespace jitney::passes
