// Uses the facts that ranges.cpp gathers.

#include "passes/ranges.h"

namespace jitney::passes {
namespace {

using namespace ir;

constexpr int steps_per_proof = 40;
/// Of the facts about one value, only the latest are tried, which keeps long functions linear.
constexpr size_t facts_examined = 48;

} // namespace

bool Ranges::proves(const Linear& goal, Point at) const {
  int budget = steps_per_proof;
  return proves(goal, at, budget);
}

bool Ranges::proves(const Linear& goal, Point at, int& budget) const {
  if (goal.is_lost) return false;
  const Interval bounds = intervals[goal];
  if (bounds.low >= 0 || bounds.high < 0 || --budget < 0) return bounds.low >= 0;
  return std::ranges::any_of(reductions(goal, at, Use::proof), [&](const Reduction& goals) {
    return std::ranges::all_of(goals, [&](const Linear& each) { return proves(each, at, budget); });
  });
}

std::vector<Reduction> Ranges::reductions(const Linear& goal, Point at, Use use) const {
  std::vector<Reduction> found;
  const Linear::Term& leading = goal.leading();
  if (const auto known = facts_.find(leading.value.id); known != facts_.end()) {
    const std::span<const Fact> latest = known->second;
    size_t examined = 0;
    for (auto fact = latest.rbegin(); fact != latest.rend() && (examined < facts_examined || latest.rend() - fact <= 4);
         ++fact) {
      const int64_t factor = fact->form.leading().factor;
      const bool suits = use == Use::proof || fact->fit_for == Use::tight_guard || fact->fit_for == use;
      const bool holds = fact->from.block == at.block ? fact->from.position <= at.position
                                                      : loops.tree.dominates(fact->from.block, at.block);
      if (!suits || !holds || (factor > 0) != (leading.factor > 0)) continue;
      ++examined;
      // The goal is an integer, so n times it is not negative if it is above -n.
      found.push_back({(goal * std::abs(factor)).plus(fact->form, -std::abs(leading.factor)) + (std::abs(factor) - 1)});
    }
  }
  reduce_by_cases(goal, at, found);
  const Interval bounds = intervals[leading.value];
  // A constant bound is often only that of the representation, which a guard would be unwise to rely on.
  const Wide bound = leading.factor > 0 ? bounds.low : bounds.high;
  if (use != Use::tight_guard ||
      (found.empty() && bound >= 0 && (leading.factor > 0 || bound < 256) && function_.definition(leading.value) &&
       function_.definition(leading.value)->op == Op::bit_and))
    found.push_back({goal.plus(atom(leading.value), -leading.factor) + (bound * leading.factor)});
  return found;
}

void Ranges::reduce_by_cases(const Linear& goal, Point at, std::vector<Reduction>& found) const {
  const Linear::Term& leading = goal.leading();
  const Instruction* made = function_.definition(leading.value);
  if (!made) return;
  const bool needs_lower = leading.factor > 0;
  auto operand = [&](size_t k) { return form(made->operands[k]); };
  auto with = [&](const Linear& bound) { return goal.plus(bound - atom(leading.value), leading.factor); };
  switch (made->op) {
  case Op::smin:
  case Op::smax:
    if (needs_lower == (made->op == Op::smin))
      found.push_back({with(operand(0)), with(operand(1))});
    else
      found.insert(found.end(), {{with(operand(0))}, {with(operand(1))}});
    break;
  case Op::select: found.push_back({with(operand(1)), with(operand(2))}); break;
  case Op::floor_mod:
  case Op::urem: found.push_back({operand(1), with(needs_lower ? Linear(0) : operand(1) - 1)}); break;
  case Op::bit_and:
  case Op::umin:
    for (size_t k = 2; k-- > 0;) found.push_back({operand(k), with(needs_lower ? Linear(0) : operand(k))});
    break;
  case Op::wrap_index:
    found.push_back(
        {operand(0) + operand(1), operand(1) - operand(0) - 1, with(needs_lower ? Linear(0) : operand(1) - 1)});
    break;
  case Op::broadcast_index: found.push_back({operand(0), with(needs_lower ? Linear(0) : operand(0))}); break;
  case Op::range_length:
    if (function_.as_integer(made->operands[2]) == 1 && !needs_lower)
      found.push_back({with(operand(1) - operand(0)), with(0)});
    if (function_.as_integer(made->operands[2]) == 1 && needs_lower &&
        intervals[operand(1) - operand(0)].high <= INT64_MAX)
      found.push_back({with(operand(1) - operand(0))});
    break;
  case Op::range_item:
    if (proves(operand(2) * -1, at))
      found.push_back({with(needs_lower ? operand(1) + 1 : operand(0))});
    else
      found.push_back({operand(2), with(needs_lower ? operand(0) : operand(1) - 1)});
    break;
  case Op::mul:
  case Op::mul_checked:
    if (needs_lower && intervals.is_exact(*made)) found.push_back({operand(0), operand(1), with(0)});
    break;
  default: break;
  }
}

std::optional<Reduction> Ranges::goals_of_comparison(const Instruction& comparison, bool holds, Point at) const {
  const Linear a = form(comparison.operands[0]);
  const Linear b = form(comparison.operands[1]);
  switch (comparison.op) {
  case Op::slt:
  case Op::sle: return Reduction{(holds ? b - a : a - b) - ((comparison.op == Op::slt) == holds)};
  case Op::ult:
  case Op::ule: return Reduction{holds ? a : b, (holds ? b - a : a - b) - ((comparison.op == Op::ult) == holds)};
  default:
    if (holds == (comparison.op == Op::eq)) return Reduction{a - b, b - a};
    return Reduction{(proves(b - a, at) ? b - a : a - b) - 1};
  }
}

std::optional<Reduction> Ranges::goals_for(Value condition, bool holds, Point at) const {
  const Instruction* made = function_.definition(condition);
  if (!made) return function_.as_integer(condition) == holds ? std::optional(Reduction{}) : std::nullopt;
  if (made->op == Op::bit_xor && function_.as_integer(made->operands[1]) == 1)
    return goals_for(made->operands[0], !holds, at);
  if (made->op >= Op::eq && made->op <= Op::ule && is_integer(function_.rep(made->operands[0])))
    return goals_of_comparison(*made, holds, at);
  // A float made from an integer is zero only if that is.
  if (made->op == (holds ? Op::fne : Op::feq) && function_.as_real(made->operands[1]) == 0)
    if (const Instruction* converted = function_.definition(made->operands[0], Op::sitofp))
      return Reduction{form(converted->operands[0]) - 1};
  if (made->op != Op::bit_and && made->op != Op::bit_or) return std::nullopt;
  std::optional<Reduction> first = goals_for(made->operands[0], holds, at);
  std::optional<Reduction> second = goals_for(made->operands[1], holds, at);
  if (holds != (made->op == Op::bit_and)) return first ? first : second;
  if (!first || !second) return std::nullopt;
  first->insert(first->end(), second->begin(), second->end());
  return first;
}

} // namespace jitney::passes
