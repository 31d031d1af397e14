#include "passes/polynomial.h"

#include <algorithm>

namespace jitney::passes {

using namespace ir;

constexpr int most_steps = 40;

Polynomial::Polynomial(const Function& function, Value value) {
  int budget = most_steps;
  *this = expand(function, value, budget);
}

Polynomial Polynomial::expand(const Function& function, Value value, int& budget) {
  Polynomial atom;
  if (function.is_constant(value)) {
    atom.add({}, function[value].bits);
    return atom;
  }
  atom.add({value.id}, 1);
  const Instruction* made = function.definition(value);
  if (!made || --budget < 0) return atom;
  auto in = [&](size_t k) { return expand(function, made->operands[k], budget); };
  switch (made->op) {
  case Op::add: return in(0).plus(in(1), 1);
  case Op::sub: return in(0).plus(in(1), -1);
  case Op::mul: return in(0).times(in(1));
  case Op::offset: return in(0).plus(in(1).times(in(2)), 1);
  case Op::range_item: return in(0).plus(in(2).times(in(3)), 1);
  case Op::extent: return in(0);
  default: return atom;
  }
}

void Polynomial::add(const Product& product, uint64_t factor) {
  terms_[product] += factor;
  if (terms_[product] == 0) terms_.erase(product);
}

Polynomial Polynomial::plus(const Polynomial& other, int64_t times) const {
  Polynomial sum = *this;
  for (const auto& [product, factor] : other.terms_) sum.add(product, factor * times);
  return sum;
}

Polynomial Polynomial::times(const Polynomial& other) const {
  Polynomial result;
  for (const auto& [left, left_factor] : terms_)
    for (const auto& [right, right_factor] : other.terms_) {
      Product product;
      std::ranges::merge(left, right, std::back_inserter(product));
      result.add(product, left_factor * right_factor);
    }
  return result;
}

std::optional<int64_t> Polynomial::in_units_of(const Polynomial& unit) const {
  if (is_zero()) return 0;
  if (unit.is_zero()) return std::nullopt;
  const auto ratio = static_cast<int64_t>(__int128{static_cast<int64_t>(terms_.begin()->second)} /
                                          static_cast<int64_t>(unit.terms_.begin()->second));
  return Polynomial().plus(unit, ratio) == *this ? std::optional(ratio) : std::nullopt;
}

Polynomial Polynomial::take_factor_of(Value variable) {
  Polynomial taken;
  std::erase_if(terms_, [&](const auto& term) {
    Product rest = term.first;
    const auto found = std::ranges::find(rest, variable.id);
    if (found == rest.end()) return false;
    rest.erase(found);
    taken.add(rest, term.second);
    return true;
  });
  return taken;
}

bool Polynomial::mentions(FunctionRef<bool(Value)> test) const {
  return std::ranges::any_of(terms_, [&](const auto& term) {
    return std::ranges::any_of(term.first, [&](uint32_t id) { return test(Value{id}); });
  });
}

Value Polynomial::emit(Builder& builder) const {
  Value sum = builder.i64(0);
  for (const auto& [product, factor] : terms_) {
    Value term = builder.i64(static_cast<int64_t>(factor));
    for (uint32_t id : product) term = builder.mul(builder.convert(Op::bitcast, Value{id}, Rep::i64), term);
    sum = builder.add(sum, term);
  }
  return sum;
}

} // namespace jitney::passes
