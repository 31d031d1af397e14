#pragma once

// The folds behind NumPy's reductions. Each keeps its accumulators in a form that the vectoriser knows.

#include "frontend/reductions/reduce.h"

namespace jitney::frontend {

enum class Extreme : uint8_t { least, greatest };

/// A small integer as a number of the type.
Value number_of(Emitter& e, int64_t value, const Type& type);

// Items are cast to `dtype`. `initial` is absent or of that type.

Fold sum_fold(Emitter& e, const Type& dtype, const Value& initial = {});
Fold product_fold(Emitter& e, const Type& dtype, const Value& initial = {});
/// The sum over the number of included items less `lost`, a float64.
Fold mean_fold(Emitter& e, const Type& dtype, bool is_masked, ir::Value lost);

/// Which items are included.
enum class Included : uint8_t { all, some, no_nan };

/// A NaN among the included items is the result. So it is if none is included, there being no `initial`.
Fold extreme_fold(Emitter& e, Extreme extreme, const Type& dtype, const Value& initial, Included which);
/// The position of the first NaN, or else of the first extreme. It takes no mask.
Fold position_fold(Emitter& e, Extreme extreme, const Type& dtype);
/// The same by NumPy's vectorised search, for each row of a C-contiguous array. The rows are not empty.
void find_positions(Emitter& e, Extreme extreme, const Array& rows, const Array& positions);
/// The greatest less the least.
Fold spread_fold(Emitter& e, const Type& dtype);

Fold any_fold(Emitter& e);
Fold all_fold(Emitter& e);
Fold nonzero_count_fold(Emitter& e);

} // namespace jitney::frontend
