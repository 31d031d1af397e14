#pragma once

// What compiled code tells the precompiled routines that sort and select.

#include <cstdint>

namespace jitney::runtime {

enum class ItemKind : uint8_t {
  boolean,
  // Each run is in order of width.
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  float32,
  float64,
  complex64,
  complex128,
  /// A datetime64 or a timedelta64.
  time,
  /// The dtypes 'S' and 'U', whose items have any size. They can only be sorted.
  bytes,
  text,
};

/// A contiguous array seen as 3-d, in which each run along the middle axis is a lane.
struct Lanes {
  int64_t item_kind;
  int64_t item_size;
  int64_t outer;
  int64_t length;
  int64_t inner;
};

/// NumPy's names. Those up to `nearest` pick one item; the others lie between two.
// clang-format off
#define JITNEY_QUANTILE_METHODS(X)                                                                                     \
  X(inverted_cdf) X(closest_observation) X(lower) X(higher) X(nearest) X(midpoint) X(averaged_inverted_cdf) X(linear)  \
  X(interpolated_inverted_cdf) X(hazen) X(weibull) X(median_unbiased) X(normal_unbiased)
// clang-format on

enum class QuantileMethod : uint8_t {
#define X(name) name,
  JITNEY_QUANTILE_METHODS(X)
#undef X
};

} // namespace jitney::runtime
