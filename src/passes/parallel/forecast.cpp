#include "passes/parallel/forecast.h"

namespace jitney::passes {

using namespace ir;

Forecast::Forecast(const Body& body, std::span<const Value> written, BlockId block, runtime::Inspection detail)
    : body_(body), function_(body.function), written_(written), block_(block), detail_(detail) {
  for (BlockId above = block; body.loops.forest.contains(body.loop, above); above = body.loops.tree.parent(above))
    chain.insert(chain.begin(), above);
  for (BlockId next : chain) {
    const std::vector<LoopAnalysis::Incoming>& incoming = body.loops.incoming(next);
    const Instruction& branch = function_.terminator(incoming[0].from);
    if (incoming.size() == 1 && branch.op == Op::branch)
      note_condition(branch.operands[0], incoming[0].edge == function_.blocks[incoming[0].from].edges.data(), next);
  }
}

void Forecast::note_condition(Value test, bool holds, BlockId from) {
  const Instruction* made = function_.definition(test);
  if (made && made->op == (holds ? Op::bit_and : Op::bit_or))
    for (Value part : made->operands) note_condition(part, holds, from);
  else if (made && made->op == Op::bit_xor && function_.as_integer(made->operands[1]) == 1)
    note_condition(made->operands[0], !holds, from);
  else
    conditions.push_back({test, holds, from});
}

std::optional<Forecast::Induction> Forecast::induction_of(Value value) const {
  if (function_.definition(value) || !body_.contains(value) || function_.rep(value) != Rep::i64) return std::nullopt;
  const BlockId header = function_.block_of(value);
  const uint32_t loop = body_.loops.headed_by(header);
  if (loop == no_node || !body_.loops.counted(loop) || !body_.loops.forest.contains(loop, block_)) return std::nullopt;
  const std::vector<LoopAnalysis::Incoming>& incoming = body_.loops.incoming(header);
  Induction found{loop, body_.loops.argument(incoming[0], value)};
  for (const LoopAnalysis::Incoming& latch : std::span(incoming).subspan(1)) {
    const Instruction* next = function_.definition(body_.loops.argument(latch, value));
    if (!next || (next->op != Op::add && next->op != Op::add_checked) || next->operands[0] != value ||
        body_.loops.is_defined_in(next->operands[1], loop) || (found.step && found.step != next->operands[1]))
      return std::nullopt;
    found.step = next->operands[1];
  }
  return found;
}

std::optional<Forecast::Choice> Forecast::choice_of(Value value) const {
  const LoopAnalysis& loops = body_.loops;
  const BlockId join = function_.block_of(value);
  if (function_.definition(value) || loops.incoming(join).size() != 2 || loops.headed_by(join) != no_node)
    return std::nullopt;
  const BlockId fork = loops.tree.parent(join);
  if (function_.terminator(fork).op != Op::branch) return std::nullopt;
  Choice found{function_.terminator(fork).operands[0]};
  for (const LoopAnalysis::Incoming& incoming : loops.incoming(join))
    for (size_t arm = 0; const Edge& edge : function_.blocks[fork].edges) {
      if (incoming.edge == &edge ||
          (loops.incoming(edge.target).size() == 1 && loops.tree.dominates(edge.target, incoming.from)))
        found.values[arm] = loops.argument(incoming, value);
      ++arm;
    }
  return found.values[0] && found.values[1] ? std::optional(found) : std::nullopt;
}

bool Forecast::can_run_ahead(const Instruction& instruction) const {
  switch (instruction.op) {
  case Op::load:
    return body_.outside(instruction.operands[1]) && function_.rep(instruction.result()) < Rep::ptr &&
           std::ranges::count(written_, instruction.operands[1]) == 0;
  case Op::add_checked:
  case Op::sub_checked:
  case Op::mul_checked:
  case Op::sign_checked:
  case Op::broadcast: return true;
  case Op::math:
  case Op::call_native:
  case Op::constant: return false;
  // With the liberties of `fastmath`, two copies of a computation need not agree.
  default: return (instruction.effects() & ~partial) == pure && !(instruction.flags & all_fast_math);
  }
}

std::optional<Forecast::Loops> Forecast::needs_all(std::span<const Value> values) {
  Loops all = 0;
  for (Value value : values) {
    const std::optional<Loops> own = needs(value);
    if (!own) return std::nullopt;
    all |= *own;
  }
  return all;
}

std::optional<Forecast::Loops> Forecast::needs(Value value) {
  const Instruction* made = function_.definition(value);
  if (!made && function_.block_of(value) == 0) return 0;
  if (const auto known = needs_.find(value.id); known != needs_.end()) return known->second;
  std::optional<Loops> found;
  if (const std::optional<Induction> induction = induction_of(value)) {
    const CountedLoop& counted = *body_.loops.counted(induction->loop);
    found = needs_all(std::array{induction->initial, induction->step, counted.start, counted.count});
    if (found) *found |= bit_of(induction->loop);
  } else if (const std::optional<Choice> choice = choice_of(value)) {
    found = needs_all(std::array{choice->test, choice->values[0], choice->values[1]});
  } else if (made && can_run_ahead(*made)) {
    found = needs_all(made->operands);
  }
  return needs_[value.id] = found;
}

bool Forecast::is_known(Value value) {
  const std::optional<Loops> loops = needs(value);
  return loops && (*loops & ~walked_) == 0;
}

bool Forecast::walk_for(Value value) {
  const std::optional<Loops> loops = needs(value);
  walked_ |= loops.value_or(0);
  return loops.has_value();
}

std::optional<std::pair<Forecast::Limit, Forecast::Limit>> Forecast::limits_of(Value value) {
  if (needs(value) == bit_of(body_.loop)) return std::nullopt;
  std::array<Limit, 2> limits{};
  for (const Condition& condition : conditions) {
    const Instruction* test = function_.definition(condition.test);
    if (!test || (test->op != Op::slt && test->op != Op::sle) || std::ranges::count(test->operands, value) != 1)
      continue;
    const bool is_left = test->operands[0] == value;
    const bool is_upper = is_left == condition.holds;
    const bool is_strict = (test->op == Op::slt) == condition.holds;
    if (const Value bound = test->operands[is_left]; needs(bound) == bit_of(body_.loop))
      limits[is_upper] = {bound, !is_strict ? 0 : is_upper ? -1 : 1};
  }
  return limits[0].bound && limits[1].bound ? std::optional(std::pair{limits[0], limits[1]}) : std::nullopt;
}

bool Forecast::cover(Value value, bool is_scaled) {
  if (!body_.varies(value) || function_.rep(value) != Rep::i64) return walk_for(value);
  if (const auto limits = limits_of(value)) return walk_for(limits->first.bound) && walk_for(limits->second.bound);
  // Ranges forget that two values are the same: that of `i * n - i` would be far too wide.
  if (!covered_.insert(value.id).second) {
    walk_for(value);
    return true;
  }
  if (const std::optional<Induction> induction = induction_of(value)) {
    const CountedLoop& counted = *body_.loops.counted(induction->loop);
    const bool has_gaps = is_scaled || function_.as_integer(induction->step) != 1;
    if (detail_ == runtime::Inspection::items && has_gaps) return walk_for(value);
    return walk_for(counted.start) && walk_for(counted.count) && walk_for(induction->step) &&
           (value == counted.counter || cover(induction->initial, is_scaled));
  }
  const Instruction* made = function_.definition(value);
  if (!made) return walk_for(value);
  const std::span<const Value> operands = made->operands;
  switch (made->op) {
  case Op::mul:
  case Op::mul_checked: is_scaled = true; [[fallthrough]];
  case Op::add:
  case Op::add_checked:
  case Op::sub:
  case Op::sub_checked: return cover(operands[0], is_scaled) && cover(operands[1], is_scaled);
  case Op::range_item:
    return cover(operands[0], is_scaled) && walk_for(operands[2]) &&
           cover(operands[3], is_scaled || std::abs(function_.as_integer(operands[2]).value_or(0)) != 1);
  case Op::wrap_index:
  case Op::broadcast_index: return cover(operands[0], is_scaled) && walk_for(operands[1]);
  case Op::sign_checked:
  case Op::low_bits: return cover(operands[0], is_scaled);
  default: return walk_for(value);
  }
}

bool Forecast::cover(const Position& position) {
  if (detail_ == runtime::Inspection::items) walk_for(body_.counter());
  return std::ranges::all_of(position.terms, [&](Value term) { return cover(term, false); }) &&
         std::ranges::all_of(position.stops, [&](Value stop) { return walk_for(stop); });
}

} // namespace jitney::passes
