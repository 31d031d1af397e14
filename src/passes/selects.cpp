#include "ir/builder.h"
#include "passes/loops.h"
#include "passes/passes.h"

#include <algorithm>

namespace jitney::passes {
namespace {

using namespace ir;

constexpr size_t most_speculated = 3;

bool is_checked_by_constant(const Function& function, const Instruction& instruction) {
  return instruction.op >= Op::add_checked && instruction.op <= Op::mul_checked && !(instruction.flags & is_unsigned) &&
         function.as_integer(instruction.operands[1]) > 1 - (instruction.op != Op::mul_checked);
}

/// Makes it wrap, and gives the check that it needs where `is_skipped` does not hold.
Instruction split_off_check(Builder& b, Instruction& instruction, Value is_skipped) {
  const Op op = instruction.op;
  const int64_t constant = b.function()[instruction.operands[1]].bits;
  const int64_t lowest =
      op == Op::mul_checked ? INT64_MIN / constant : INT64_MIN + (op == Op::sub_checked ? constant : 0);
  const int64_t highest =
      op == Op::mul_checked ? INT64_MAX / constant : INT64_MAX - (op == Op::add_checked ? constant : 0);
  const Value operand = instruction.operands[0];
  const Value fits = b.both(lowest == INT64_MIN ? b.i1(true) : b.at_most(b.i64(lowest), operand),
                            highest == INT64_MAX ? b.i1(true) : b.at_most(operand, b.i64(highest)));
  instruction.op = op == Op::add_checked ? Op::add : op == Op::sub_checked ? Op::sub : Op::mul;
  return {.op = Op::check, .operands = {b.either(fits, is_skipped)}, .site = instruction.site};
}

bool is_cheap(const Instruction& instruction) {
  return instruction.effects() == pure && instruction.op != Op::math && instruction.op != Op::call_native &&
         instruction.op != Op::fdiv && instruction.op != Op::sqrt && instruction.op != Op::owners_overlap;
}

/// Where an edge leads once a block that only it enters, and that computes very little, is passed.
Edge look_through(const Function& function, const Adjacency& predecessors, const Edge& edge, bool takes_checks) {
  const Block& arm = function.blocks[edge.target];
  if (predecessors[edge.target].size() != 1 || !arm.parameters.empty() || arm.edges.size() != 1 ||
      arm.instructions.size() > most_speculated + 1)
    return edge;
  const bool can_run_anyway = std::all_of(arm.instructions.begin(), arm.instructions.end() - 1, [&](InstructionId id) {
    const Instruction& each = function.instruction(id);
    return is_cheap(each) || (takes_checks && is_checked_by_constant(function, each));
  });
  return can_run_anyway ? arm.edges[0] : edge;
}

/// Whether the block loads from an address that it computes from the variable.
bool loads_through(const Function& function, BlockId block, Value variable) {
  std::vector<Value> derived{variable};
  for (InstructionId id : function.blocks[block].instructions) {
    const Instruction& instruction = function.instruction(id);
    if (std::ranges::find_first_of(instruction.operands, derived) == instruction.operands.end()) continue;
    if (instruction.op == Op::load) return true;
    derived.insert(derived.end(), instruction.results.begin(), instruction.results.end());
  }
  return false;
}

/// In `if a[j] < a[least]: least = j`, a select would make each load wait for the comparison before it. Such a record
/// is seldom broken, so the branch stays, with the arm that keeps everything as its likely one.
bool keep_as_rare_update(Function& function, BlockId block, const Edge& taken, const Edge& other) {
  bool steers_load = false;
  for (size_t k = 0; k < taken.arguments.size(); ++k) {
    if (taken.arguments[k] == other.arguments[k]) continue;
    const Value kept = other.arguments[k];
    if (function.is_constant(kept) || function.definition(kept) || function.block_of(kept) > block ||
        function.terminator(function.block_of(kept)).op != Op::loop)
      return false;
    steers_load |= loads_through(function, block, kept);
  }
  if (!steers_load) return false;
  Builder builder(function, block);
  const std::vector<Edge> edges = function.blocks[block].edges;
  builder.terminate(Op::branch, {builder.negate(function.terminator(block).operands[0])}, {edges[1], edges[0]}, likely);
  return true;
}

bool flatten(Function& function, const Adjacency& predecessors, BlockId block, bool takes_checks) {
  const Instruction& branch = function.terminator(block);
  if (branch.op != Op::branch || (branch.flags & likely)) return false;
  const std::vector<Edge> edges = function.blocks[block].edges;
  Edge first = look_through(function, predecessors, edges[0], takes_checks);
  const Edge second = look_through(function, predecessors, edges[1], takes_checks);
  if (first.target != second.target || first.target <= block) return false;
  size_t differing = 0;
  for (size_t k = 0; k < first.arguments.size(); ++k)
    if (first.arguments[k] != second.arguments[k])
      differing += function.rep(first.arguments[k]) >= Rep::ptr ? most_speculated + 1 : 1;
  if (differing > most_speculated || keep_as_rare_update(function, block, first, second)) return false;

  Builder builder(function, block);
  std::vector<InstructionId>& list = function.blocks[block].instructions;
  for (const Edge& edge : edges) {
    if (edge.target == first.target) continue;
    std::vector<InstructionId>& arm = function.blocks[edge.target].instructions;
    for (InstructionId id : std::span(arm).first(arm.size() - 1)) {
      if (is_checked_by_constant(function, function.instruction(id)))
        builder.emit(split_off_check(builder, function.instruction(id),
                                     &edge == edges.data() ? builder.negate(branch.operands[0]) : branch.operands[0]));
      function.instruction(id).block = block;
      // It may have been exact only on its own path.
      function.instruction(id).flags &= ~exact;
      list.insert(list.end() - 1, id);
    }
    arm.erase(arm.begin(), arm.end() - 1);
  }
  for (size_t k = 0; k < first.arguments.size(); ++k)
    first.arguments[k] = builder.select(branch.operands[0], first.arguments[k], second.arguments[k]);
  builder.jump(first.target, first.arguments);
  return true;
}

/// `a < b ? a : b` and the like.
bool recognise_extreme(const Function& function, Instruction& select) {
  const Instruction* test = select.op == Op::select ? function.definition(select.operands[0]) : nullptr;
  if (!test || (test->op != Op::slt && test->op != Op::sle)) return false;
  const std::vector<Value> arms{select.operands[1], select.operands[2]};
  if (!std::ranges::is_permutation(arms, test->operands)) return false;
  select.op = arms == test->operands ? Op::smin : Op::smax;
  select.operands = arms;
  return true;
}

void flatten_all(Function& function, bool takes_checks) {
  for (bool changed = has_loops(function); changed;) {
    changed = false;
    const Adjacency predecessors = reversed(function.successors());
    for (BlockId block = 0; block < function.blocks.size(); ++block) {
      changed |= flatten(function, predecessors, block, takes_checks);
      for (InstructionId id : function.blocks[block].instructions)
        changed |= recognise_extreme(function, function.instruction(id));
    }
    if (changed) simplify(function);
  }
}

} // namespace

void form_selects(Function& function) { flatten_all(function, false); }

void form_selects_over_checks(Function& function) { flatten_all(function, true); }

} // namespace jitney::passes
