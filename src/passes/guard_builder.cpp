#include "passes/guard_builder.h"

#include <bit>

namespace jitney::passes {
namespace {

using namespace ir;

constexpr Wide summand_limit = Wide{1} << 61;
constexpr Wide factor_limit = Wide{1} << 30;

Wide power_of_two_below(Wide value) { return std::bit_floor(static_cast<uint64_t>(std::max<Wide>(value, 1))); }

void flatten(const Claim& claim, std::vector<const Claim*>& parts) {
  if (claim.kind != Claim::Kind::all) return parts.push_back(&claim);
  for (const Claim& part : claim.parts) flatten(part, parts);
}

bool implies(const Claim& a, const Claim& b) {
  if (a.kind != b.kind || a.product || b.product) return false;
  if (a.kind == Claim::Kind::linear) return a.form.terms == b.form.terms && a.form.constant <= b.form.constant;
  return a.kind < Claim::Kind::linear && std::ranges::equal(a.parts, b.parts, implies);
}

} // namespace

Value GuardBuilder::build(const Claim& claim) {
  Value all = test(claim);
  for (const auto& [id, limit] : std::map(limits_)) {
    const Value value = builder_.convert(Op::sext, hoist({id}), Rep::i64);
    const Interval known = ranges_.intervals[Value{id}];
    const Value bound = builder_.i64(static_cast<int64_t>(limit));
    all = builder_.both(all, known.low >= -limit
                                 ? builder_.at_most(value, bound)
                                 : builder_.emit(Op::ule, {builder_.add(value, bound), builder_.add(bound, bound)}));
  }
  for (Value condition : conditions_) all = builder_.both(all, condition);
  return all;
}

Value GuardBuilder::test(const Claim& claim) {
  switch (claim.kind) {
  case Claim::Kind::all: return test_all(claim);
  case Claim::Kind::linear: return test_linear(claim);
  case Claim::Kind::ordinary: return test_ordinary(*claim.instruction);
  case Claim::Kind::apart:
    return builder_.negate(builder_.emit(Op::owners_overlap, {claim.owners.first, claim.owners.second}));
  case Claim::Kind::any: break;
  }
  Value any = builder_.i1(false);
  for (const Claim& part : claim.parts) any = builder_.either(any, test(part));
  return any;
}

Value GuardBuilder::test_all(const Claim& claim) {
  std::vector<const Claim*> parts;
  flatten(claim, parts);
  std::vector<const Claim*> strongest;
  for (const Claim* part : parts) {
    if (std::ranges::any_of(strongest, [&](const Claim* kept) { return implies(*kept, *part); })) continue;
    std::erase_if(strongest, [&](const Claim* kept) { return implies(*part, *kept); });
    strongest.push_back(part);
  }
  Value all = builder_.i1(true);
  for (const Claim* part : strongest) all = builder_.both(all, test(*part));
  return all;
}

void GuardBuilder::require_small(Value value, Wide limit) {
  if (ranges_.intervals[value].magnitude() <= limit) return;
  hoist(value);
  const auto [entry, is_new] = limits_.try_emplace(value.id, limit);
  entry->second = std::min(entry->second, limit);
}

Interval GuardBuilder::confine(const Linear& form, Wide limit) {
  Interval range{form.constant, form.constant};
  for (const Linear::Term& term : form.terms) {
    const Wide each = power_of_two_below(limit / (Wide{std::abs(term.factor)} * std::ssize(form.terms)));
    require_small(term.value, each);
    range = range + ((ranges_.intervals[term.value] & Interval{-each, each}) * Interval{term.factor, term.factor});
  }
  return range;
}

Value GuardBuilder::sum(const Linear& form) {
  Value total = builder_.i64(0);
  for (const Linear::Term& term : form.terms) {
    const Value value = hoist(term.value);
    total = builder_.add(
        total, builder_.mul(builder_.convert(builder_.rep(value) == Rep::i1 ? Op::zext : Op::sext, value, Rep::i64),
                            builder_.i64(term.factor)));
  }
  return builder_.add(total, builder_.i64(static_cast<int64_t>(form.constant)));
}

Value GuardBuilder::evaluate(const Linear& form, Wide limit) {
  if (!confine(form, limit / 2).within({-limit, limit})) conditions_.push_back(builder_.i1(false));
  return sum(form);
}

Value GuardBuilder::test_linear(const Claim& claim) {
  const Linear& form = claim.form;
  if (claim.product) {
    const Wide limit = power_of_two_below(factor_limit / std::abs(claim.product->factor));
    const Value product =
        builder_.mul(builder_.mul(evaluate(claim.product->left, limit), evaluate(claim.product->right, factor_limit)),
                     builder_.i64(claim.product->factor));
    const Interval range = confine(form, summand_limit);
    if (range.low >= summand_limit) return builder_.i1(true);
    return range.magnitude() > 2 * summand_limit ? builder_.i1(false)
                                                 : builder_.at_most(builder_.i64(0), builder_.add(sum(form), product));
  }
  // As `smaller <= larger`, a claim about two plain values needs no arithmetic and so cannot overflow.
  Linear larger;
  Linear smaller;
  for (Linear::Term term : form.terms) {
    Linear& side = term.factor > 0 ? larger : smaller;
    term.factor = std::abs(term.factor);
    side.terms.push_back(term);
  }
  auto fits = [&](const Linear& side) { return ranges_.intervals[side].within(Interval::of(Rep::i64)); };
  if (form.constant == -1 && fits(smaller) && fits(larger)) return builder_.less(sum(smaller), sum(larger));
  if (fits(smaller) && fits(larger + form.constant)) return builder_.at_most(sum(smaller), sum(larger + form.constant));
  if (fits(larger) && fits(smaller - form.constant)) return builder_.at_most(sum(smaller - form.constant), sum(larger));
  const Interval range = confine(form, summand_limit);
  if (range.low >= 0 || !range.within(Interval::of(Rep::i64))) return builder_.i1(range.low >= 0);
  return builder_.at_most(builder_.i64(0), sum(form));
}

Value GuardBuilder::test_ordinary(const Instruction& instruction) {
  auto operand = [&](size_t k) { return hoist(instruction.operands[k]); };
  switch (instruction.op) {
  case Op::check:
  case Op::branch: return operand(0);
  case Op::check_bounds: return builder_.emit(Op::ult, {operand(0), operand(1)});
  case Op::broadcast_index: return builder_.eq(operand(1), operand(2));
  case Op::sign_checked: return builder_.at_most(builder_.i64(0), operand(0));
  default: hoist(instruction.result()); return builder_.i1(true);
  }
}

Value GuardBuilder::hoist(Value value) {
  if (!ranges_.loops.is_defined_in(value, loop_)) return value;
  if (const auto found = hoisted_.find(value.id); found != hoisted_.end()) return found->second;
  Instruction ahead = *builder_.function().definition(value);
  const std::vector<Value> originals = ahead.operands;
  for (Value& operand : ahead.operands) operand = hoist(operand);
  if (ahead.op == Op::broadcast) conditions_.push_back(builder_.eq(ahead.operands[0], ahead.operands[1]));
  // What the loop's own checks would have established before using the value, the guard has to.
  if (ahead.op == Op::extent)
    conditions_.push_back(builder_.emit(Op::ule, {ahead.operands[0], builder_.i64(runtime::max_extent)}));
  if (ahead.op == Op::broadcast || ahead.op == Op::extent) return hoisted_[value.id] = ahead.operands[0];
  if (ahead.op >= Op::add_checked && ahead.op <= Op::mul_checked) {
    const Wide scale = ranges_.intervals[originals[1]].magnitude();
    const bool multiplies = ahead.op == Op::mul_checked;
    require_small(originals[0], !multiplies
                                    ? summand_limit
                                    : power_of_two_below(summand_limit / std::clamp<Wide>(scale, 1, factor_limit)));
    require_small(originals[1], multiplies ? factor_limit : summand_limit);
    ahead.op = ahead.op == Op::add_checked ? Op::add : multiplies ? Op::mul : Op::sub;
  }
  ahead.flags &= ~exact;
  ahead.site = no_site;
  return hoisted_[value.id] = builder_.emit(std::move(ahead), builder_.rep(value));
}

} // namespace jitney::passes
