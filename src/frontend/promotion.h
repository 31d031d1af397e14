#pragma once

#include "frontend/type.h"

#include <optional>
#include <span>

namespace jitney::frontend {

/// NumPy 2's result type for array expressions, in which Python's numbers are weak.
Type promote(const Type& a, const Type& b);

/// The type in which scalar arithmetic on the two is done: NumPy's, but at least 64 bits wide unless it is float32.
Type promote_scalars(const Type& a, const Type& b);

/// The type of a variable that is `a` on one path and `b` on another. A `conflict` if there is none.
Type unify(const Type& a, const Type& b);

struct Signature {
  /// No type if it is to be inferred.
  Type result;
  std::vector<Type> parameters;
};

/// The declared signature that the arguments convert to with the least loss, or null.
const Signature* best_signature(std::span<const Signature> signatures, std::span<const Type> arguments);

/// How much is lost by passing `from` as `to`; nothing if it cannot be passed.
std::optional<unsigned> conversion_cost(const Type& from, const Type& to);

} // namespace jitney::frontend
