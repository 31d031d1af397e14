// Variables that each iteration hands to the next, such as the cell on the left in a table of edit distances.
//
// The body is first widened with a stand-in for such a variable, and what depends on the stand-in is made again once
// the lanes' real values are known. If the next value is `min(p, x + q)` of the last one, or the same with max, those
// follow from a prefix scan, as such functions compose. Nothing rests on that guess: the body is evaluated on the
// scan's values, and if it does not reproduce them to the bit, the original loop takes over.

#include "passes/vector/widener.h"

#include <algorithm>

namespace jitney::passes {

using namespace ir;
using Kind = Recurrence::Kind;

Value Widener::shifted(Value earlier, Value later, unsigned by) {
  return vector_op(Op::shift_lanes, {earlier, later, i64(by)}, rep(later));
}

Value Widener::with_replaced(Value value, std::unordered_map<uint32_t, Value>& replaced) {
  if (!value || !provisional_.contains(value.id)) return value;
  if (const auto known = replaced.find(value.id); known != replaced.end()) return known->second;
  Instruction again = *function().definition(value);
  for (Value& operand : again.operands) operand = with_replaced(operand, replaced);
  if (again.operands == function().definition(value)->operands) return replaced[value.id] = value;
  charge(0, 1);
  return replaced[value.id] = emit(std::move(again), rep(value));
}

/// What each lane hands on, if the variable is of the guessed form. `before` is what the last chunk did.
Value Widener::scan(const Recurrence& variable, Value next, Value before) {
  const bool keeps_least = variable.operation == "min";
  const bool is_real = is_float(rep(next));
  // Larger than ordinary values, yet the lanes can add it up, and a float still has room for a fraction.
  const int64_t far = int64_t{1} << (rep(next) == Rep::i64 ? 56 : rep(next) == Rep::f64 ? 36 : is_real ? 18 : 25);
  auto number = [&](int64_t value) {
    return is_real ? real_like(next, static_cast<double>(value)) : integer_like(next, value);
  };
  auto plus = [&](Value a, Value b) { return emit(is_real ? Op::fadd : Op::add, {a, b}); };
  auto best = [&](Value a, Value b) {
    if (!is_real) return keeps_least ? min(a, b) : max(a, b);
    return select(keeps_least ? emit(Op::flt, {b, a}) : emit(Op::flt, {a, b}), b, a);
  };
  auto next_after = [&](Value last) {
    std::unordered_map<uint32_t, Value> replaced{{stand_ins_.at(variable.variable.id).id, last}};
    return with_replaced(next, replaced);
  };
  const Value worst = number(keeps_least ? far : -far);
  Value bound = next_after(worst);
  Value offset = plus(next_after(number(keeps_least ? -far : far)), worst);
  for (unsigned by = 1; by < choices_.lanes; by *= 2) {
    bound = best(bound, plus(shifted(worst, bound, by), offset));
    offset = plus(offset, shifted(number(0), offset, by));
    charge(0, 5);
  }
  return best(bound, plus(emit(Op::last_lane, {before}), offset));
}

bool Widener::depends_on(Value value, Value stand_in, std::set<uint32_t>& seen) const {
  if (value == stand_in) return true;
  return provisional_.contains(value.id) && seen.insert(value.id).second &&
         std::ranges::any_of(function().definition(value)->operands,
                             [&](Value operand) { return depends_on(operand, stand_in, seen); });
}

/// Does nothing if it must wait for another variable.
void Widener::try_settling(size_t position, Arrival& next, Value before) {
  const Recurrence& variable = recurrences_[position];
  const Value provisional = spread(next.arguments[position]);
  bool is_own_input = false;
  for (const auto& [id, stand_in] : stand_ins_)
    if (std::set<uint32_t> seen; depends_on(provisional, stand_in, seen)) {
      if (id != variable.variable.id) return;
      is_own_input = true;
    }
  const Value handed_on = is_own_input ? scan(variable, provisional, before) : provisional;
  std::unordered_map<uint32_t, Value> replaced{
      {stand_ins_.extract(variable.variable.id).mapped().id, shifted(before, handed_on, 1)}};
  // In a fixed order, so that the code is the same each time.
  std::vector<uint32_t> originals;
  originals.reserve(values_.size());
  for (const auto& [id, lanes] : values_) originals.push_back(id);
  std::ranges::sort(originals);
  for (uint32_t id : originals) values_[id].value = with_replaced(values_[id].value, replaced);
  for (DelayedStore& store : delayed_) store.predicate = with_replaced(store.predicate, replaced);
  for (Lanes& argument : next.arguments) argument.value = with_replaced(argument.value, replaced);
  if (is_own_input) {
    // The scalar loop waits for each value in turn.
    charge(10, 2);
    bail_out_if(ne(spread(next.arguments[position]), handed_on));
    next.arguments[position] = {handed_on};
  }
  report.has_speculated = true;
}

void Widener::settle_scans(Arrival& next, std::span<const Value> accumulators) {
  while (!stand_ins_.empty() && outcome_ == Outcome::done) {
    const size_t unsettled = stand_ins_.size();
    auto accumulator = accumulators.begin();
    for (size_t k = 0; k < recurrences_.size(); ++k) {
      if (stand_ins_.contains(recurrences_[k].variable.id)) try_settling(k, next, *accumulator);
      accumulator += recurrences_[k].kind != Kind::induction;
    }
    if (stand_ins_.size() == unsettled) give_up("two variables depend on each other's earlier values");
  }
}

} // namespace jitney::passes
