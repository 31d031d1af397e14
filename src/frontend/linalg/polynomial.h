#pragma once

#include "frontend/family.h"

namespace jitney::frontend {

/// `numpy.polynomial.Polynomial`. Its leaves are those of the arrays in `items`, and `text` is its symbol.
const Family& polynomial_family();

/// The attribute that each of those arrays is.
inline constexpr const char* polynomial_parts[] = {"coef", "domain", "window"};

} // namespace jitney::frontend
