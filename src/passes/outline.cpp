#include "ir/builder.h"
#include "passes/loops.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace jitney::passes {
namespace {

using namespace ir;

std::vector<bool> membership(const Function& function, std::span<const BlockId> region) {
  std::vector<bool> inside(function.blocks.size());
  for (BlockId block : region) inside[block] = true;
  return inside;
}

Value add_parameter_like(Function& function, BlockId block, const ValueInfo model) {
  const Value parameter = function.add_parameter(block, model.rep);
  if (model.is_extent) function.mark_extent(parameter);
  return parameter;
}

/// Hands the value from block to block, from the region to the blocks that use it.
void thread_value(Function& function, Value value, std::vector<BlockId> work, const std::vector<bool>& inside,
                  const Adjacency& predecessors) {
  std::map<BlockId, Value> versions;
  while (!work.empty()) {
    const BlockId block = work.back();
    work.pop_back();
    if (inside[block] || versions.contains(block)) continue;
    versions[block] = add_parameter_like(function, block, function[value]);
    work.insert(work.end(), predecessors[block].begin(), predecessors[block].end());
  }
  for (const auto& [block, version] : versions) {
    function.for_each_use(block, [&, own = version](Value& use) { use = use == value ? own : use; });
    for (BlockId before : predecessors[block])
      for (Edge& edge : function.blocks[before].edges)
        if (edge.target == block && edge.arguments.size() < function.blocks[block].parameters.size())
          edge.arguments.push_back(inside[before] ? value : versions[before]);
  }
}

class Outliner {
public:
  Outliner(Function& source, Function& copy, std::span<const BlockId> region)
      : source_(source), copy_(copy), region_(region) {}

  /// What the copy takes after the parameters of the region's first block.
  std::vector<Value> inputs;
  /// The edges that leave the region. The copy returns which one it took, then the arguments of them all.
  std::vector<Edge> exits;

  void run() {
    copy_.add_block();
    std::vector<Value> entering;
    for (Value parameter : source_.blocks[region_[0]].parameters)
      entering.push_back(add_parameter_like(copy_, 0, source_[parameter]));
    for (BlockId block : region_) {
      const BlockId twin = blocks_[block] = copy_.add_block();
      for (Value parameter : source_.blocks[block].parameters)
        values_[parameter.id] = add_parameter_like(copy_, twin, source_[parameter]);
    }
    Builder(copy_, 0).jump(blocks_[region_[0]], std::move(entering));
    for (BlockId block : region_) copy_block(block);
    add_returns();
  }

private:
  Value translate(Value value) {
    if (source_.is_constant(value)) return copy_.constant(source_.rep(value), source_[value].bits);
    Value& twin = values_[value.id];
    if (!twin) {
      inputs.push_back(value);
      twin = add_parameter_like(copy_, 0, source_[value]);
    }
    return twin;
  }

  void copy_block(BlockId block) {
    const BlockId twin = blocks_[block];
    for (InstructionId id : source_.blocks[block].instructions) {
      Instruction instruction = source_.instruction(id);
      const std::vector<Value> results = instruction.results;
      instruction.block = twin;
      for (Value& operand : instruction.operands) operand = translate(operand);
      std::vector<Rep> reps(results.size());
      std::ranges::transform(results, reps.begin(), [&](Value result) { return source_.rep(result); });
      const InstructionId made = copy_.create(std::move(instruction), reps);
      copy_.blocks[twin].instructions.push_back(made);
      for (size_t k = 0; k < results.size(); ++k) {
        values_[results[k].id] = copy_.instruction(made).results[k];
        if (source_[results[k]].is_extent) copy_.mark_extent(values_[results[k].id]);
      }
    }
    for (const Edge& edge : source_.blocks[block].edges) {
      Edge copied{blocks_.contains(edge.target) ? blocks_[edge.target] : copy_.add_block()};
      for (Value argument : edge.arguments) copied.arguments.push_back(translate(argument));
      if (!blocks_.contains(edge.target)) {
        exits.push_back(edge);
        returns_.push_back({copied.target, std::exchange(copied.arguments, {})});
      }
      copy_.blocks[twin].edges.push_back(std::move(copied));
    }
  }

  void add_returns() {
    copy_.results = {Rep::i64};
    for (const Edge& exit : exits)
      for (Value argument : exit.arguments) copy_.results.push_back(source_.rep(argument));
    for (size_t taken = 0; taken < returns_.size(); ++taken) {
      Builder builder(copy_, returns_[taken].target);
      std::vector<Value> results{builder.i64(static_cast<int64_t>(taken))};
      for (size_t k = 0; k < returns_.size(); ++k)
        for (Value argument : returns_[k].arguments)
          results.push_back(k == taken ? argument : builder.zero(copy_.rep(argument)));
      builder.terminate(Op::return_, std::move(results), {});
    }
  }

  Function& source_;
  Function& copy_;
  std::span<const BlockId> region_;
  std::unordered_map<uint32_t, Value> values_;
  std::unordered_map<BlockId, BlockId> blocks_;
  std::vector<Edge> returns_;
};

} // namespace

void close_region(Function& function, std::span<const BlockId> region) {
  const std::vector<bool> inside = membership(function, region);
  std::map<uint32_t, std::vector<BlockId>> users;
  for (BlockId block = 0; block < function.blocks.size(); ++block)
    if (!inside[block])
      function.for_each_use(block, [&](Value use) {
        if (!function.is_constant(use) && inside[function.block_of(use)]) users[use.id].push_back(block);
      });
  if (users.empty()) return;
  const Adjacency predecessors = reversed(function.successors());
  for (auto& [id, blocks] : users) thread_value(function, {id}, std::move(blocks), inside, predecessors);
}

BlockId outline_copy(Module& module, Function& function, std::span<const BlockId> region) {
  Function& copy = module.functions.emplace_back();
  copy.name = function.name;
  Outliner outliner(function, copy, region);
  outliner.run();

  const BlockId caller = function.add_block();
  std::vector<Value> operands;
  for (Value parameter : std::vector(function.blocks[region[0]].parameters))
    operands.push_back(add_parameter_like(function, caller, function[parameter]));
  operands.insert(operands.end(), outliner.inputs.begin(), outliner.inputs.end());
  Builder builder(function, caller);
  const std::vector<Value> results = builder
                                         .append({.op = Op::call,
                                                  .operands = std::move(operands),
                                                  .immediate = std::ssize(module.functions) - 1,
                                                  .site = silent_site},
                                                 copy.results)
                                         .results;
  builder.terminate(Op::unreachable, {}, {});
  auto next_result = results.begin() + 1;
  for (int64_t k = 0; k < std::ssize(outliner.exits); ++k) {
    Edge exit = outliner.exits[k];
    // What comes from outside the region is passed on directly, so that `simplify` can still see that it is unchanged.
    for (Value& argument : exit.arguments) {
      const Value returned = *next_result++;
      if (!function.is_constant(argument) && std::ranges::find(region, function.block_of(argument)) != region.end())
        argument = returned;
    }
    if (k + 1 == std::ssize(outliner.exits)) {
      builder.terminate(Op::jump, {}, {std::move(exit)});
    } else {
      const BlockId otherwise = function.add_block();
      builder.terminate(Op::branch, {builder.eq(results[0], builder.i64(k))}, {std::move(exit), {otherwise}});
      builder.move_to(otherwise);
    }
  }
  return caller;
}

} // namespace jitney::passes
