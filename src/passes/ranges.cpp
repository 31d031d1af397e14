// Gathers the facts. proofs.cpp uses them.

#include "passes/ranges.h"

#include <utility>

namespace jitney::passes {

using namespace ir;

Ranges::Ranges(const LoopAnalysis& loops)
    : loops(loops), intervals(loops), function_(loops.function), ranks_(function_.value_count()),
      forms_(function_.value_count()) {
  rank_values();
  for (BlockId block : loops.tree.order()) visit(block);
}

bool Ranges::is_speculable(const Instruction& instruction) const {
  switch (instruction.op) {
  case Op::add_checked:
  case Op::sub_checked:
  case Op::mul_checked: return !(instruction.flags & is_unsigned);
  case Op::broadcast: return true;
  case Op::floor_div:
  case Op::floor_mod:
  case Op::udiv:
  case Op::urem: return function_.as_integer(instruction.operands[1]).value_or(0) != 0;
  case Op::range_length: return function_.as_integer(instruction.operands[2]).value_or(0) != 0;
  case Op::extent:
  case Op::range_item: return true;
  default: return instruction.effects() == pure && instruction.op != Op::call_native && instruction.op != Op::math;
  }
}

/// A value that can be computed ahead ranks just after its latest operand, wherever it stands.
void Ranges::rank_values() {
  uint64_t serial = 0;
  auto own_rank = [&] {
    ++serial;
    return (serial << 32) | serial;
  };
  for (BlockId block : loops.tree.order()) {
    for (Value parameter : function_.blocks[block].parameters) ranks_[parameter.id] = own_rank();
    // A loop's other variables are bounded in terms of its counter, so that comes first.
    if (const uint32_t loop = loops.headed_by(block); loop != no_node && loops.counted(loop))
      std::swap(ranks_[loops.counted(loop)->counter.id], ranks_[function_.blocks[block].parameters[0].id]);
    for (InstructionId id : function_.blocks[block].instructions) {
      const Instruction& instruction = function_.instruction(id);
      uint64_t latest = 0;
      for (Value operand : instruction.operands) latest = std::max(latest, ranks_[operand.id]);
      for (Value result : instruction.results)
        ranks_[result.id] = is_speculable(instruction) ? (latest >> 32 << 32) | ++serial : own_rank();
    }
  }
}

Linear Ranges::atom(Value value) const {
  if (function_.is_constant(value)) return {function_[value].bits};
  Linear single;
  single.terms.push_back({ranks_[value.id], value, 1});
  return single;
}

Linear Ranges::form(Value value) const {
  return value.id < forms_.size() && forms_[value.id] ? *forms_[value.id] : atom(value);
}

Linear Ranges::combine(const Instruction& instruction, const Linear& a, const Linear& b) const {
  Linear lost;
  lost.is_lost = true;
  switch (instruction.op) {
  case Op::add:
  case Op::add_checked: return a + b;
  case Op::sub:
  case Op::sub_checked: return a - b;
  case Op::mul:
  case Op::mul_checked: return b.terms.empty() ? a * b.constant : lost;
  case Op::shl:
  case Op::shl_checked:
    return b.terms.empty() && b.constant >= 0 && b.constant < 64 ? a * (Wide{1} << static_cast<int>(b.constant)) : lost;
  default: return lost;
  }
}

std::optional<Linear> Ranges::unbounded_form(const Instruction& instruction) const {
  Linear result = combine(instruction, form(instruction.operands[0]), form(instruction.operands[1]));
  return result.is_lost ? std::nullopt : std::optional(std::move(result));
}

Linear Ranges::modular_form(Value value, int depth) const {
  const Instruction* instruction = function_.definition(value);
  if (depth == 0 || !instruction || instruction->operands.size() != 2 ||
      function_.rep(instruction->operands[0]) != Rep::i64 || (instruction->effects() & raises))
    return form(value);
  Linear result = combine(*instruction, modular_form(instruction->operands[0], depth - 1),
                          modular_form(instruction->operands[1], depth - 1));
  return result.is_lost ? form(value) : result;
}

void Ranges::learn(Linear form, Point from, Use fit_for) {
  if (form.is_lost || form.terms.empty()) return;
  const uint32_t leading = form.leading().value.id;
  // A proof may look at them all, so this keeps a very long chain of comparisons with one value linear.
  constexpr size_t most_facts = 1000;
  if (std::vector<Fact>& facts = facts_[leading]; facts.size() < most_facts)
    facts.push_back({std::move(form), from, fit_for});
}

void Ranges::learn_condition(Value condition, bool holds, Point from, Use fit_for) {
  const Instruction* made = function_.definition(condition);
  if (!made) return;
  if (made->op == (holds ? Op::bit_and : Op::bit_or)) {
    for (Value part : made->operands) learn_condition(part, holds, from, fit_for);
  } else if (made->op == Op::bit_xor && function_.as_integer(made->operands[1]) == 1) {
    learn_condition(made->operands[0], !holds, from, fit_for);
  } else if (made->op >= Op::eq && made->op <= Op::ule && is_integer(function_.rep(made->operands[0]))) {
    const bool differs = made->op == (holds ? Op::ne : Op::eq);
    if (differs) {
      // Only at an end of what is known does it say anything.
      const Linear difference = form(made->operands[0]) - form(made->operands[1]);
      for (const Linear& side : {difference, difference * -1})
        if (proves(side, from)) learn(side - 1, from, fit_for);
    } else if (made->op < Op::ult || proves(form(made->operands[holds ? 1 : 0]), from)) {
      for (Linear& fact : goals_of_comparison(*made, holds, from).value_or(Reduction{}))
        learn(std::move(fact), from, fit_for);
    }
  }
}

/// From 0 <= counter < count.
void Ranges::learn_below(const Linear& counter, Value count, Point from) {
  const Instruction* made = function_.definition(count);
  const Op op = made ? made->op : Op::unreachable;
  if (op == Op::extent || (op == Op::smax && function_.as_integer(made->operands[1]) == 0))
    return learn_below(counter, made->operands[0], from);
  const int64_t step = op == Op::range_length ? function_.as_integer(made->operands[2]).value_or(0) : 0;
  if (step != 0) {
    const Linear span = (form(made->operands[1]) - form(made->operands[0])) * (step > 0 ? 1 : -1);
    learn((span - 1).plus(counter, step > 0 ? -Wide{step} : Wide{step}), from);
  }
  if (op == Op::smin)
    for (Value limit : made->operands) learn_below(counter, limit, from);
  else if (step != 1 && step != -1)
    learn(form(count) - counter - 1, from);
}

void Ranges::learn_definition(const Instruction& instruction, Point from) {
  const Value result = instruction.result();
  auto operand = [&](size_t k) { return form(instruction.operands[k]); };
  std::optional<Linear>& own = forms_[result.id];
  if (intervals.is_exact(instruction)) {
    own = unbounded_form(instruction);
    return;
  }
  const std::optional<int64_t> last =
      instruction.operands.empty() ? std::nullopt : function_.as_integer(instruction.operands.back());
  switch (instruction.op) {
  case Op::extent:
  case Op::sign_checked: own = operand(0); break;
  case Op::sext:
  case Op::zext:
    if (function_.rep(instruction.operands[0]) != Rep::i1 && (instruction.op == Op::sext || proves(operand(0), from)))
      own = operand(0);
    break;
  case Op::wrap_index:
    if (proves(operand(0), from))
      own = operand(0);
    else if (proves(Linear(-1) - operand(0), from))
      own = operand(0) + operand(1);
    break;
  case Op::smin:
  case Op::smax:
    for (size_t k = 0; k < 2 && !own; ++k)
      if (proves((operand(1 - k) - operand(k)) * (instruction.op == Op::smin ? 1 : -1), from)) own = operand(k);
    break;
  case Op::range_item:
    if (const std::optional<int64_t> step = function_.as_integer(instruction.operands[2]))
      own = operand(0).plus(operand(3), *step);
    break;
  case Op::ashr:
  case Op::floor_div:
    if (last > 0 && (instruction.op == Op::floor_div || last < 32)) {
      const int64_t divisor = instruction.op == Op::ashr ? int64_t{1} << *last : *last;
      const Linear rest = operand(0).plus(atom(result), -divisor);
      learn(rest, from);
      learn(Linear(divisor - 1) - rest, from);
    }
    break;
  default: break;
  }
  if (own && own->is_lost) own.reset();
}

void Ranges::learn_steps(uint32_t loop) {
  const BlockId header = loops.loops()[loop].header;
  const std::optional<CountedLoop>& counted = loops.counted(loop);
  for (Value parameter : function_.blocks[header].parameters) {
    const std::optional<Interval> step = intervals.step(parameter);
    if (!step) continue;
    const Linear change = atom(parameter) - form(loops.argument(loops.incoming(header)[0], parameter));
    if (step->low >= 0) learn(change, {header, 0});
    if (step->high <= 0) learn(change * -1, {header, 0});
    if (!counted || counted->counter == parameter) continue;
    const Linear iterations = atom(counted->counter) - form(counted->start);
    const Use fit_for = step->low == step->high ? Use::tight_guard : Use::loose_guard;
    learn(change.plus(iterations, -step->low), {header, 0}, fit_for);
    learn((iterations * step->high) - change, {header, 0}, fit_for);
  }
}

/// A `while` loop is tested on each edge into its header. What all those tests say of a variable holds in the header.
void Ranges::learn_loop_test(uint32_t loop) {
  const BlockId header = loops.loops()[loop].header;
  const std::vector<LoopAnalysis::Incoming>& incoming = loops.incoming(header);
  const Point entering{incoming[0].from, UINT32_MAX};
  if (incoming.size() != 2) return;
  for (BlockId block = incoming[1].from, next = header; block != no_node && loops.forest.contains(loop, block);
       next = std::exchange(block, loops.tree.parent(block))) {
    const Instruction& branch = function_.terminator(block);
    const Instruction* test = branch.op == Op::branch ? function_.definition(branch.operands[0]) : nullptr;
    const std::vector<Edge>& edges = function_.blocks[block].edges;
    if (!test || (test->op != Op::slt && test->op != Op::sle) || (next != header && loops.incoming(next).size() != 1) ||
        (edges[0].target == next) == (edges[1].target == next))
      continue;
    const bool holds = edges[0].target == next;
    for (Value parameter : function_.blocks[header].parameters)
      for (size_t side = 0; side < 2; ++side) {
        if (test->operands[side] != loops.argument(incoming[1], parameter) ||
            loops.is_defined_in(test->operands[1 - side], loop))
          continue;
        const Linear limit = form(test->operands[1 - side]);
        auto claim = [&](const Linear& value) {
          return ((value - limit) * ((side == 1) == holds ? 1 : -1)) - ((test->op == Op::slt) == holds);
        };
        if (proves(claim(form(loops.argument(incoming[0], parameter))), entering))
          learn(claim(atom(parameter)), {header, 0});
      }
  }
}

void Ranges::visit(BlockId block) {
  if (const std::vector<LoopAnalysis::Incoming>& incoming = loops.incoming(block); incoming.size() == 1) {
    const Instruction& test = function_.terminator(incoming[0].from);
    const bool holds = incoming[0].edge == function_.blocks[incoming[0].from].edges.data();
    if (test.op == Op::branch)
      learn_condition(test.operands[0], holds, {block, 0}, test.flags & likely ? Use::proof : Use::tight_guard);
    if (test.op == Op::loop && holds) learn_below(form(test.operands[0]), test.operands[1], {block, 0});
  } else if (const uint32_t loop = loops.headed_by(block); loop != no_node) {
    learn_steps(loop);
    if (!loops.counted(loop)) learn_loop_test(loop);
  }
  for (uint32_t position = 0; InstructionId id : function_.blocks[block].instructions) {
    const Instruction& instruction = function_.instruction(id);
    Point after{block, ++position};
    if (instruction.results.size() == 1 && is_integer(function_.rep(instruction.result())))
      learn_definition(instruction, after);
    if (function_.is_caught(instruction)) {
      after = {function_.blocks[block].edges[0].target, 0};
      if (loops.incoming(after.block).size() != 1) continue;
    }
    if (instruction.op == Op::check) learn_condition(instruction.operands[0], true, after, Use::proof);
    if (instruction.op == Op::check_bounds) {
      learn(form(instruction.operands[0]), after, Use::proof);
      learn(form(instruction.operands[1]) - form(instruction.operands[0]) - 1, after, Use::proof);
    }
  }
}

} // namespace jitney::passes
