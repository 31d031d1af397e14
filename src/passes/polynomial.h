#pragma once

#include "ir/builder.h"
#include "support/function_ref.h"

#include <map>

namespace jitney::passes {

/// A sum of multiples of products of IR values, modulo 2**64. Unlike a Linear, it can hold an index times a stride.
class Polynomial {
public:
  Polynomial() = default;
  /// An i64 or a pointer, in terms of the values that are not themselves sums or products.
  Polynomial(const ir::Function& function, ir::Value value);

  bool operator==(const Polynomial&) const = default;
  [[nodiscard]] bool is_zero() const { return terms_.empty(); }
  /// This, plus `times` the other.
  [[nodiscard]] Polynomial plus(const Polynomial& other, int64_t times) const;
  /// The integer by which the unit must be multiplied to give this, if there is one.
  [[nodiscard]] std::optional<int64_t> in_units_of(const Polynomial& unit) const;
  /// Removes the terms that have the variable as a factor, and gives what it was multiplied by.
  Polynomial take_factor_of(ir::Value variable);
  [[nodiscard]] bool mentions(FunctionRef<bool(ir::Value)> test) const;
  /// As an i64.
  ir::Value emit(ir::Builder& builder) const;

private:
  /// The ids of its factors, in order.
  using Product = std::vector<uint32_t>;

  static Polynomial expand(const ir::Function& function, ir::Value value, int& budget);
  [[nodiscard]] Polynomial times(const Polynomial& other) const;
  void add(const Product& product, uint64_t factor);

  /// No factor is 0.
  std::map<Product, uint64_t> terms_;
};

} // namespace jitney::passes
