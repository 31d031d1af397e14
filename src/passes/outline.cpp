#include "ir/builder.h"
#include "passes/loops.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace jitney::passes {
namespace {

using namespace ir;

Value add_parameter_like(Function& function, BlockId block, const ValueInfo model) {
  const Value parameter = function.add_parameter(block, model.rep);
  if (model.is_extent) function.mark_extent(parameter);
  return parameter;
}

/// The copy returns which exit it took, then the arguments of all the exits.
void add_returns(Function& copy, std::span<Edge* const> exits) {
  copy.results = {Rep::i64};
  std::vector<std::vector<Value>> arguments;
  for (Edge* exit : exits)
    for (Value argument : arguments.emplace_back(std::exchange(exit->arguments, {})))
      copy.results.push_back(copy.rep(argument));
  for (size_t taken = 0; taken < exits.size(); ++taken) {
    Builder builder(copy, exits[taken]->target = copy.add_block());
    std::vector<Value> results{builder.i64(static_cast<int64_t>(taken))};
    for (size_t k = 0; k < exits.size(); ++k)
      for (Value argument : arguments[k]) results.push_back(k == taken ? argument : builder.zero(copy.rep(argument)));
    builder.terminate(Op::return_, std::move(results), {});
  }
}

} // namespace

RegionCopy copy_region(const Function& source, std::span<const BlockId> region, Function& target,
                       FunctionRef<Value(Value)> from_outside) {
  std::unordered_map<uint32_t, Value> values;
  std::unordered_map<BlockId, BlockId> twins;
  auto translate = [&](Value& value) {
    const auto [known, is_new] = values.try_emplace(value.id);
    if (is_new)
      known->second =
          source.is_constant(value) ? target.constant(source.rep(value), source[value].bits) : from_outside(value);
    value = known->second;
  };
  RegionCopy copy;
  for (BlockId block : region) {
    const BlockId twin = twins[block] = copy.blocks.emplace_back(target.add_block());
    for (Value parameter : source.blocks[block].parameters)
      values[parameter.id] = add_parameter_like(target, twin, source[parameter]);
  }
  for (BlockId block : region) {
    const BlockId twin = twins[block];
    for (InstructionId id : source.blocks[block].instructions) {
      Instruction instruction = source.instruction(id);
      const std::vector<Value> results = instruction.results;
      instruction.block = twin;
      std::ranges::for_each(instruction.operands, translate);
      std::vector<Rep> reps(results.size());
      std::ranges::transform(results, reps.begin(), [&](Value result) { return source.rep(result); });
      const InstructionId made = target.create(std::move(instruction), reps);
      target.blocks[twin].instructions.push_back(made);
      for (size_t k = 0; k < results.size(); ++k) {
        values[results[k].id] = target.instruction(made).results[k];
        if (source[results[k]].is_extent) target.mark_extent(values[results[k].id]);
      }
    }
    target.blocks[twin].edges = source.blocks[block].edges;
    for (Edge& edge : target.blocks[twin].edges) {
      if (twins.contains(edge.target)) {
        edge.target = twins[edge.target];
      } else {
        copy.original_exits.push_back(edge);
        copy.exits.push_back(&edge);
      }
      std::ranges::for_each(edge.arguments, translate);
    }
  }
  return copy;
}

BlockId outline_copy(Module& module, Function& function, std::span<const BlockId> region) {
  Function& copy = module.functions.emplace_back();
  copy.name = function.name;
  copy.is_deferred = copy.is_fallback = true;
  copy.add_block();
  for (Value parameter : function.blocks[region[0]].parameters) add_parameter_like(copy, 0, function[parameter]);
  const std::vector<Value> entering = copy.blocks[0].parameters;
  std::vector<Value> inputs;
  const RegionCopy body = copy_region(function, region, copy, [&](Value input) {
    return add_parameter_like(copy, 0, function[inputs.emplace_back(input)]);
  });
  Builder(copy, 0).jump(body.blocks[0], entering);
  add_returns(copy, body.exits);

  const BlockId caller = function.add_block();
  std::vector<Value> operands;
  for (Value parameter : std::vector(function.blocks[region[0]].parameters))
    operands.push_back(add_parameter_like(function, caller, function[parameter]));
  operands.insert(operands.end(), inputs.begin(), inputs.end());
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
  for (int64_t k = 0; k < std::ssize(body.original_exits); ++k) {
    Edge exit = body.original_exits[k];
    // What comes from outside the region is passed on directly, so that `simplify` can still see that it is unchanged.
    for (Value& argument : exit.arguments) {
      const Value returned = *next_result++;
      if (!function.is_constant(argument) && std::ranges::find(region, function.block_of(argument)) != region.end())
        argument = returned;
    }
    if (k + 1 == std::ssize(body.original_exits)) {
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
