#include "ir/builder.h"
#include "passes/passes.h"
#include "passes/splitting.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace jitney::passes {
namespace {

using namespace ir;

constexpr size_t most_instructions = 8;
constexpr size_t most_calls = 4;

/// A function's first test, and the return that follows if it comes out one way.
struct BaseCase {
  std::vector<Instruction> steps;
  Value condition;
  bool returns_if;
  std::vector<Value> results;
};

std::optional<BaseCase> find_base_case(const Function& function) {
  const Instruction& test = function.terminator(0);
  if (test.op != Op::branch) return std::nullopt;
  for (size_t k = 0; k < 2; ++k) {
    BaseCase found{.condition = test.operands[0], .returns_if = k == 0};
    const Edge& edge = function.blocks[0].edges[k];
    const Instruction& end = function.terminator(edge.target);
    if (end.op != Op::return_ || function.blocks[edge.target].instructions.size() > 1) continue;
    found.results = end.operands;
    const std::vector<Value>& parameters = function.blocks[edge.target].parameters;
    for (Value& result : found.results)
      if (const auto passed = std::ranges::find(parameters, result); passed != parameters.end())
        result = edge.arguments[passed - parameters.begin()];
    for (InstructionId id : function.blocks[0].instructions)
      if (&function.instruction(id) != &test) found.steps.push_back(function.instruction(id));
    auto is_pure = [](const Instruction& step) { return step.effects() == pure && step.op != Op::call_native; };
    if (found.steps.size() <= most_instructions && std::ranges::all_of(found.steps, is_pure)) return found;
  }
  return std::nullopt;
}

void test_before_call(Function& function, const BaseCase& base, InstructionId id, Substitution& substitution) {
  const BlockId before = function.instruction(id).block;
  const BlockId calling = function.add_block();
  const BlockId after = split_around(function, id);

  const Instruction call = function.instruction(id);
  std::unordered_map<uint32_t, Value> in_callee;
  for (size_t k = 0; k < call.operands.size(); ++k) in_callee[function.blocks[0].parameters[k].id] = call.operands[k];
  auto translate = [&](Value& value) { value = function.is_constant(value) ? value : in_callee.at(value.id); };
  Builder builder(function, before);
  for (Instruction step : base.steps) {
    const Value result = step.result();
    std::ranges::for_each(step.operands, translate);
    in_callee[result.id] = builder.emit(std::move(step), function.rep(result));
  }
  BaseCase here = base;
  translate(here.condition);
  std::ranges::for_each(here.results, translate);
  std::vector<Edge> edges{{after, here.results}, {calling}};
  if (!base.returns_if) std::swap(edges[0], edges[1]);
  builder.terminate(Op::branch, {here.condition}, std::move(edges));

  builder.move_to(calling);
  builder.jump(after, builder.append(call, function.results).results);
  for (Value result : call.results) substitution.replace(result, function.add_parameter(after, function.rep(result)));
}

} // namespace

void inline_base_cases(const Module& module, Function& function) {
  std::vector<InstructionId> calls;
  for (const Block& block : function.blocks)
    for (InstructionId id : block.instructions)
      if (const Instruction& call = function.instruction(id);
          call.op == Op::call && &module.functions[call.immediate] == &function && !function.is_caught(call))
        calls.push_back(id);
  const std::optional<BaseCase> base =
      calls.empty() || calls.size() > most_calls ? std::nullopt : find_base_case(function);
  if (!base) return;
  Substitution substitution;
  for (InstructionId id : calls) test_before_call(function, *base, id, substitution);
  substitution.apply(function);
  simplify(function);
}

} // namespace jitney::passes
