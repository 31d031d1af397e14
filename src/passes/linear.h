#pragma once

#include "ir/rep.h"

#include <algorithm>
#include <vector>

namespace jitney::passes {

/// Holds any sum or product of two 64-bit integers.
using Wide = __int128;

/// The signed values that an integer can have, both ends included.
struct Interval {
  Wide low;
  Wide high;

  static Interval of(ir::Rep rep) {
    const Wide half = Wide{1} << (bit_width(rep) - 1);
    return rep == ir::Rep::i1 ? Interval{0, 1} : Interval{-half, half - 1};
  }

  [[nodiscard]] bool within(const Interval& other) const { return low >= other.low && high <= other.high; }
  [[nodiscard]] Wide magnitude() const { return std::max(-low, high); }
  Interval operator|(const Interval& other) const { return {std::min(low, other.low), std::max(high, other.high)}; }
  Interval operator&(const Interval& other) const { return {std::max(low, other.low), std::min(high, other.high)}; }
  Interval operator+(const Interval& other) const { return {low + other.low, high + other.high}; }
  Interval operator-() const { return {-high, -low}; }
  /// Both lie within 64 bits.
  Interval operator*(const Interval& other) const {
    const auto [least, most] = std::minmax({low * other.low, low * other.high, high * other.low, high * other.high});
    return {least, most};
  }
};

/// A sum of multiples of IR values and a constant, in unbounded integers. As a fact or a goal, it claims to be >= 0.
struct Linear {
  struct Term {
    /// Values rank after those that they are computed from, and after those of enclosing loops.
    uint64_t rank;
    ir::Value value;
    int64_t factor;

    bool operator==(const Term&) const = default;
  };

  Linear(Wide constant = 0) : constant(constant) {}

  /// In the order of their ranks. No factor is 0.
  std::vector<Term> terms;
  Wide constant;
  /// A factor grew too large to reason with. Nothing follows from such a form, and it follows from nothing.
  bool is_lost = false;

  [[nodiscard]] const Term& leading() const { return terms.back(); }
  [[nodiscard]] int64_t factor_of(ir::Value value) const;
  /// This, plus `times` the other.
  [[nodiscard]] Linear plus(const Linear& other, Wide times) const;
  Linear operator+(const Linear& other) const { return plus(other, 1); }
  Linear operator-(const Linear& other) const { return plus(other, -1); }
  Linear operator*(Wide times) const { return Linear().plus(*this, times); }
};

} // namespace jitney::passes
