// What the twin carries from one chunk of lanes to the next: an accumulator for each variable that is no induction.

#include "passes/vector/widener.h"

#include <algorithm>

namespace jitney::passes {

using namespace ir;
using Kind = Recurrence::Kind;

Value first_iteration(const LoopAnalysis& loops, uint32_t loop, std::span<const Recurrence> recurrences) {
  return std::ranges::find(recurrences, loops.counted(loop)->counter, &Recurrence::variable)->initial;
}

std::vector<Value> Widener::add_accumulators(BlockId block) {
  std::vector<Value> accumulators;
  for (const Recurrence& each : recurrences_)
    if (each.kind != Kind::induction)
      accumulators.push_back(
          add_parameter(block, rep(each.variable), each.kind == Kind::reduction || each.kind == Kind::scan));
  return accumulators;
}

/// Ordered sums, tallies and cursors start each chunk from nothing, so each lane ends with what its iteration adds.
void Widener::enter_chunk(Value iterations_done, std::span<const Value> accumulators) {
  auto accumulator = accumulators.begin();
  for (const Recurrence& each : recurrences_) {
    Lanes& lanes = values_[each.variable.id];
    switch (each.kind) {
    case Kind::induction: lanes = {add(each.initial, mul(iterations_done, each.step)), each.step}; continue;
    case Kind::reduction: lanes = {*accumulator}; break;
    case Kind::ordered_sum: lanes = {real_like(each.variable, -0.0)}; break;
    case Kind::tally: lanes = {i64(0)}; break;
    case Kind::cursor:
      lanes = {i64(0)};
      places_[each.variable.id] = *accumulator;
      break;
    case Kind::scan:
      lanes = {stand_ins_[each.variable.id] = shifted(*accumulator, *accumulator, 1)};
      provisional_.insert(lanes.value.id);
      break;
    case Kind::steady: lanes = {each.initial}; break;
    }
    ++accumulator;
  }
}

/// True where the value may not be the one that is kept.
Value Widener::differs(Value value, Value kept) {
  if (value == kept) return i1(false);
  const Instruction* choice = function()[value].lanes > 1 ? function().definition(value, Op::select) : nullptr;
  if (!choice) return ne(value, kept);
  const std::vector<Value> operands = choice->operands;
  auto in_arm = [&](Value arm) {
    const Instruction* made = function().definition(arm);
    const bool is_new =
        function()[arm].lanes > 1 && made && made->op != Op::select && (made->op < Op::smin || made->op > Op::umax);
    return is_new ? i1(true) : differs(arm, kept);
  };
  return either(both(operands[0], in_arm(operands[1])), both(negate(operands[0]), in_arm(operands[2])));
}

void Widener::bail_out_if_unsteady(const Arrival& next) {
  Value changes = i1(false);
  for (size_t k = 0; k < recurrences_.size(); ++k) {
    if (recurrences_[k].kind != Kind::steady) continue;
    report.has_speculated = true;
    if (rep(recurrences_[k].variable) == Rep::ref && next.arguments[k].value != recurrences_[k].initial)
      return give_up("it chooses between arrays or other objects");
    changes = either(changes, differs(spread(next.arguments[k]), recurrences_[k].initial));
  }
  if (function().as_integer(changes) == 1) return give_up("a variable changes in every iteration");
  bail_out_if(changes);
}

Value Widener::count_lanes(Value mask) {
  if (function().is_constant(mask)) return i64(function().as_integer(mask) == 0 ? 0 : choices_.lanes);
  if (function()[mask].lanes == 1) return select(mask, i64(choices_.lanes), i64(0));
  charge(0, 2);
  const Value ones = convert(Op::zext, mask, Rep::i64);
  return emit({.op = Op::reduce, .operands = {i64(0), ones}, .immediate = choices_.lanes, .text = "add"});
}

/// The sum over the lanes of the mask.
Value Widener::total_of(Value tally, Value mask) {
  if (function()[tally].lanes == 1) return function().as_integer(tally) == 0 ? tally : mul(count_lanes(mask), tally);
  const Instruction made = *function().definition(tally);
  const std::vector<Value>& in = made.operands;
  if (made.op == Op::zext) return count_lanes(both(mask, in[0]));
  if (made.op == Op::add) return add(total_of(in[0], mask), total_of(in[1], mask));
  const Value chosen = total_of(in[1], both(mask, in[0]));
  return add(chosen, total_of(in[2], both(mask, negate(in[0]))));
}

void Widener::accumulate(const Arrival& next, std::span<Value> accumulators) {
  auto accumulator = accumulators.begin();
  for (size_t k = 0; k < recurrences_.size(); ++k) {
    const Kind kind = recurrences_[k].kind;
    if (kind == Kind::induction) continue;
    Value& total = *accumulator++;
    const Value lanes = spread(next.arguments[k]);
    if (kind == Kind::reduction) {
      total = select(tail_, lanes, total);
    } else if (kind == Kind::scan) {
      total = lanes;
    } else if (kind == Kind::tally || kind == Kind::cursor) {
      total = add(total, total_of(lanes, tail_));
    } else if (const Value nothing = real_like(total, -0.0); kind == Kind::ordered_sum && lanes != nothing) {
      report.has_ordered_sum = true;
      charge(0, 8.0 * choices_.lanes);
      total = emit({.op = Op::reduce,
                    .operands = {total, select(tail_, lanes, nothing)},
                    .immediate = choices_.lanes,
                    .text = "fadd"});
    }
  }
}

void Widener::leave_for_original(Value iterations_done, std::span<const Value> accumulators) {
  std::vector<Value> arguments;
  auto accumulator = accumulators.begin();
  for (const Recurrence& each : recurrences_) {
    if (each.kind == Kind::induction)
      arguments.push_back(add(each.initial, mul(iterations_done, each.step)));
    else if (each.kind == Kind::scan)
      arguments.push_back(emit(Op::last_lane, {*accumulator++}));
    else if (each.kind != Kind::reduction)
      arguments.push_back(*accumulator++);
    else
      arguments.push_back(emit({.op = Op::reduce,
                                .flags = allow_reassociation,
                                .operands = {each.initial, *accumulator++},
                                .immediate = choices_.lanes,
                                .text = std::string(each.operation)}));
  }
  jump(loops_.loops()[loop_].header, std::move(arguments));
}

/// Equal floats are interchangeable, except for the two zeros. If lanes hold both, only the original loop can tell
/// which came first.
void Widener::start_over_if_ambiguous(std::span<const Value> accumulators) {
  Edge over{loops_.loops()[loop_].header};
  for (const Recurrence& each : recurrences_) over.arguments.push_back(each.initial);
  for (auto accumulator = accumulators.begin(); const Recurrence& each : recurrences_) {
    if (each.kind == Kind::induction) continue;
    const Value lanes = *accumulator++;
    if (!each.keeps_first) continue;
    auto holds = [&](double zero) { return vector_op(Op::any_lane, {eq(lanes, real_like(lanes, zero))}, Rep::i1); };
    const BlockId onward = function().add_block();
    terminate(Op::branch, {negate(both(holds(0.0), holds(-0.0)))}, {{onward}, over}, likely);
    move_to(onward);
    report.can_bail_out = report.can_start_over = true;
  }
}

} // namespace jitney::passes
