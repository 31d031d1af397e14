#include "passes/parallel/body.h"

#include "ir/builder.h"
#include "passes/checks.h"
#include "passes/passes.h"

#include <set>
#include <utility>

namespace jitney::passes {
namespace {

using namespace ir;

constexpr int64_t most_inlined_instructions = 20'000;

/// Nothing for a recursive function.
std::optional<int64_t> size_if_inlined(const Function& callee) {
  int64_t size = 0;
  for (const Block& block : callee.blocks) {
    size += std::ssize(block.instructions);
    for (InstructionId id : block.instructions)
      if (callee.instruction(id).op == Op::check_stack) return std::nullopt;
  }
  return size;
}

void inline_call(Function& function, const Instruction& call, size_t position, const Function& callee,
                 Substitution& results) {
  const BlockId rest = function.add_block();
  Block& block = function.blocks[call.block];
  function.blocks[rest].instructions.assign(block.instructions.begin() + static_cast<ptrdiff_t>(position) + 1,
                                            block.instructions.end());
  function.blocks[rest].edges = std::exchange(block.edges, {});
  block.instructions.resize(position);
  for (InstructionId id : function.blocks[rest].instructions) function.instruction(id).block = rest;
  for (Value result : call.results) results.replace(result, function.add_parameter(rest, function.rep(result)));

  const RegionCopy copy =
      copy_region(callee, reverse_post_order(callee.successors(), 0), function, [](Value) { return Value{}; });
  for (BlockId twin : copy.blocks) {
    Instruction& last = function.terminator(twin);
    last.flags &= ~parallel;
    if (last.op == Op::return_) Builder(function, twin).jump(rest, last.operands);
  }
  Builder(function, call.block).jump(copy.blocks[0], call.operands);
}

/// Only the calls that are handed memory, or hand some back.
bool inline_calls(const Module& module, Function& function) {
  auto is_reference = [&](Value value) { return function.rep(value) == Rep::ref; };
  Substitution results;
  int64_t budget = most_inlined_instructions;
  for (BlockId block = 0; block < function.blocks.size(); ++block)
    for (size_t position = 0; position < function.blocks[block].instructions.size(); ++position) {
      const Instruction& call = function.instruction(function.blocks[block].instructions[position]);
      if (call.op != Op::call || function.is_caught(call) ||
          (std::ranges::none_of(call.operands, is_reference) && std::ranges::none_of(call.results, is_reference)))
        continue;
      const Function& callee = module.functions[call.immediate];
      if (const std::optional<int64_t> size = size_if_inlined(callee); size && *size <= budget) {
        budget -= *size;
        inline_call(function, call, position, callee, results);
      }
    }
  results.apply(function);
  return budget < most_inlined_instructions;
}

bool assume_inputs_are_apart(Function& function) {
  auto is_distinct = [&](Value owner) {
    return function.definition(owner) ? function.definition(owner, Op::allocate) != nullptr
                                      : function.block_of(owner) == 0;
  };
  bool changed = false;
  for (const Block& block : function.blocks)
    for (InstructionId id : block.instructions)
      if (Instruction& test = function.instruction(id); test.op == Op::owners_overlap &&
                                                        test.operands[0] != test.operands[1] &&
                                                        std::ranges::all_of(test.operands, is_distinct)) {
        replace_by(function, test, function.constant(Rep::i1, 0));
        changed = true;
      }
  return changed;
}

uint32_t parallel_loop(const LoopAnalysis& loops) {
  for (uint32_t loop = 0; loop < loops.loops().size(); ++loop)
    if (loops.counted(loop) && (loops.function.terminator(loops.loops()[loop].header).flags & parallel)) return loop;
  return no_node;
}

} // namespace

Function flattened(const Module& module, Function outlined) {
  if (inline_calls(module, outlined)) {
    simplify(outlined);
    count_while_loops(outlined);
    form_selects(outlined);
  }
  if (assume_inputs_are_apart(outlined)) simplify(outlined);
  add_preheaders(outlined);
  return outlined;
}

Body::Body(const Function& function, const Function& caller, std::span<const Value> inputs)
    : function(function), caller(caller), loops(function), ranges(loops), loop(parallel_loop(loops)), inputs_(inputs),
      varies_(function.value_count()), moves_(function.value_count()) {
  if (loop == no_node) return;
  for (BlockId block : loops.loops()[loop].nodes) {
    for (Value parameter : function.blocks[block].parameters) {
      varies_[parameter.id] = true;
      moves_[parameter.id] = block == loops.loops()[loop].header;
      for (const LoopAnalysis::Incoming& incoming : loops.incoming(block))
        if (moves(loops.argument(incoming, parameter))) moves_[parameter.id] = true;
    }
    for (InstructionId id : function.blocks[block].instructions) {
      const Instruction& instruction = function.instruction(id);
      bool does_vary = !ranges.is_speculable(instruction);
      bool does_move = false;
      for (size_t k = 0; k < instruction.operands.size(); ++k) {
        does_vary |= varies(instruction.operands[k]);
        // Where a range stops has no bearing on its items.
        does_move |= moves(instruction.operands[k]) && !(instruction.op == Op::range_item && k == 1);
      }
      for (Value result : instruction.results) {
        varies_[result.id] = does_vary;
        moves_[result.id] = does_move;
      }
    }
  }
}

bool Body::is_own(Value origin) const {
  const Instruction* made = function.definition(origin);
  if (made && (made->op == Op::buffer_data || made->op == Op::offset)) return is_own(made->operands[0]);
  return function.is_constant(origin) ||
         (contains(origin) && made &&
          (made->op == Op::allocate || made->op == Op::stack_slot || made->op == Op::call_native));
}

std::optional<size_t> Body::slot_of(Value value) const {
  const std::vector<Value>& parameters = function.blocks[0].parameters;
  const auto found = std::ranges::find(parameters, value);
  return found == parameters.end() ? std::nullopt : std::optional<size_t>(found - parameters.begin());
}

Value Body::outside(Value value) const {
  const std::optional<size_t> slot = slot_of(value);
  return slot >= runtime::first_input_slot ? inputs_[*slot - runtime::first_input_slot] : Value{};
}

std::vector<Value> origins_of(const LoopAnalysis& loops, Value value, uint32_t within) {
  std::vector<Value> found;
  std::set<uint32_t> seen;
  for (std::vector<Value> work{value}; !work.empty();) {
    const Value next = work.back();
    work.pop_back();
    if (!seen.insert(next.id).second) continue;
    const BlockId block = loops.function.block_of(next);
    if (loops.function.definition(next) || block == 0 || (within != no_node && !loops.is_defined_in(next, within)))
      found.push_back(next);
    else
      for (const LoopAnalysis::Incoming& incoming : loops.incoming(block))
        work.push_back(loops.argument(incoming, next));
  }
  return found;
}

Value root_of(const Function& function, Value address) {
  while (const Instruction* offset = function.definition(address, Op::offset)) address = offset->operands[0];
  return address;
}

} // namespace jitney::passes
