#pragma once

#include "frontend/arrays/array.h"

#include <bit>

namespace jitney::frontend {

/// Some of an array's axes.
struct Axes {
  uint64_t bits = 0;

  static Axes all(size_t rank) { return {(uint64_t{1} << rank) - 1}; }
  [[nodiscard]] bool has(size_t axis) const { return ((bits >> axis) & 1) != 0; }
  [[nodiscard]] size_t size() const { return std::popcount(bits); }
  [[nodiscard]] size_t first() const { return std::countr_zero(bits); }

  /// The extents or indexes along these axes, or along the others.
  [[nodiscard]] Shape inside(Indexes values) const;
  [[nodiscard]] Shape outside(Indexes values) const { return Axes{~bits}.inside(values); }
  /// The inverse of the two.
  [[nodiscard]] Shape interleave(Indexes inner, Indexes outer) const;
};

/// Emits the body for the axes that an `axis=` argument names: None, an integer or a tuple. Where they are known only
/// at run time, it is emitted for each possibility, so that every one gets the loops that suit it.
Value with_axes(Emitter& e, const Value& axis, size_t rank, FunctionRef<Value(Axes)> body);

/// An argument like `keepdims=`, on which the result's type depends. False if it is absent.
bool constant_flag(Emitter& e, const Value& flag, const char* name);

} // namespace jitney::frontend
