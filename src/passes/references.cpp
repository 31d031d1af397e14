#include "ir/builder.h"
#include "ir/verifier.h"
#include "passes/passes.h"

#include <algorithm>
#include <set>

namespace jitney::passes {
namespace {

using namespace ir;

/// The ids of references that the function owns.
using References = std::set<uint32_t>;

/// Holds each reference from its definition to its last use.
class Counter {
public:
  explicit Counter(Function& function)
      : function_(function), borrowed_(borrowed_references(function)), live_in_(function.blocks.size()) {}

  void run() {
    find_live_references();
    for (BlockId block = 0, count = function_.blocks.size(); block < count; ++block) rewrite(block);
  }

private:
  [[nodiscard]] bool is_owned(Value value) const { return function_.rep(value) == Rep::ref && !borrowed_[value.id]; }

  void find_live_references() {
    const Adjacency predecessors = reversed(function_.successors());
    for (BlockId user = 0; user < function_.blocks.size(); ++user)
      function_.for_each_use(user, [&](Value use) {
        if (!is_owned(use)) return;
        for (std::vector<BlockId> work{user}; !work.empty();) {
          const BlockId block = work.back();
          work.pop_back();
          if (block != function_.block_of(use) && live_in_[block].insert(use.id).second)
            work.insert(work.end(), predecessors[block].begin(), predecessors[block].end());
        }
      });
  }

  /// Adjusts the counts from those held to those wanted. Retains come first, as one object may be behind two values.
  void settle(BlockId block, const References& held, const std::multiset<uint32_t>& wanted) {
    Builder builder(function_, block);
    References spare = held;
    for (uint32_t id : wanted)
      if (spare.erase(id) == 0 && !function_.is_constant({id})) builder.emit(Op::retain, {{id}});
    for (uint32_t id : spare) builder.emit(Op::release, {{id}});
  }

  void rewrite_edge(BlockId block, size_t index, const References& held) {
    const Edge edge = function_.blocks[block].edges[index];
    std::multiset<uint32_t> wanted(live_in_[edge.target].begin(), live_in_[edge.target].end());
    for (size_t k = 0; k < edge.arguments.size(); ++k)
      if (is_owned(function_.blocks[edge.target].parameters[k]) && !function_.is_constant(edge.arguments[k]))
        wanted.insert(edge.arguments[k].id);
    if (std::ranges::equal(held, wanted)) return;
    if (function_.blocks[block].edges.size() == 1) return settle(block, held, wanted);
    const BlockId between = function_.add_block();
    function_.blocks[block].edges[index] = {between};
    Builder(function_, between).jump(edge.target, edge.arguments);
    settle(between, held, wanted);
  }

  /// The position of each reference's last use in the block, or past the end if it is used later.
  std::map<uint32_t, size_t> last_uses(BlockId id) {
    const Block& block = function_.blocks[id];
    std::map<uint32_t, size_t> last;
    for (size_t position = 0; position < block.instructions.size(); ++position)
      for (Value operand : function_.instruction(block.instructions[position]).operands)
        if (is_owned(operand)) last[operand.id] = position;
    for (const Edge& edge : block.edges) {
      for (uint32_t live : live_in_[edge.target]) last[live] = SIZE_MAX;
      for (Value argument : edge.arguments)
        if (is_owned(argument)) last[argument.id] = SIZE_MAX;
    }
    return last;
  }

  void rewrite(BlockId block) {
    std::map<uint32_t, size_t> last = last_uses(block);
    const std::vector<InstructionId> original = function_.blocks[block].instructions;
    const Instruction& terminator = function_.instruction(original.back());
    References held = live_in_[block];
    for (Value parameter : function_.blocks[block].parameters)
      if (is_owned(parameter)) held.insert(parameter.id);
    std::vector<InstructionId> rewritten;
    References held_on_error;
    for (size_t position = 0; position + 1 < original.size(); ++position) {
      Instruction& instruction = function_.instruction(original[position]);
      rewritten.push_back(original[position]);
      const bool is_caught = function_.is_caught(instruction);
      if (is_caught)
        held_on_error = held;
      else if (instruction.effects() & raises)
        for (uint32_t id : held) instruction.cleanup.push_back({id});
      for (Value result : instruction.results)
        if (is_owned(result)) held.insert(result.id);
      if (is_caught || (position + 2 == original.size() && terminator.op == Op::unreachable)) break;
      for (const std::vector<Value>* values : {&instruction.operands, &instruction.results})
        for (Value value : *values)
          if (is_owned(value) && last[value.id] <= position && held.erase(value.id) != 0)
            rewritten.push_back(function_.create({.op = Op::release, .operands = {value}, .block = block}, {}));
    }
    rewritten.push_back(original.back());
    function_.blocks[block].instructions = std::move(rewritten);

    if (terminator.op == Op::return_) {
      std::multiset<uint32_t> returned;
      for (Value result : terminator.operands)
        if (function_.rep(result) == Rep::ref) returned.insert(result.id);
      settle(block, held, returned);
    }
    for (size_t k = 0; k < function_.blocks[block].edges.size(); ++k)
      rewrite_edge(block, k, terminator.op == Op::catch_ && k == 1 ? held_on_error : held);
  }

  Function& function_;
  std::vector<bool> borrowed_;
  std::vector<References> live_in_;
};

} // namespace

void count_references(Function& function) {
  Counter(function).run();
  function.reorder_blocks(reverse_post_order(function.successors(), 0));
}

} // namespace jitney::passes
