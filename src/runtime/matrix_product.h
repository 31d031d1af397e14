#pragma once

#include "runtime/gufunc.h"

namespace jitney::runtime {

/// Our own matrix product for items of NumPy's kind letter and this size. It takes the cases that BLAS does not speed
/// up: integers, booleans, and matrices so small that the call would cost more than the arithmetic.
Gufunc::Shortcut matrix_product(char kind, int64_t item_size);

} // namespace jitney::runtime
