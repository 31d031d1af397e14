#pragma once

#include "runtime/random/twister.h"

namespace jitney::runtime {

/// O'Neill's PCG XSL RR 128/64, seeded as `np.random.default_rng` seeds it.
struct Pcg64 {
  __extension__ using Wide = unsigned __int128;

  /// From the numbers that a `SeedSequence` would be given.
  explicit Pcg64(std::span<const uint64_t> seed);

  /// It points at this object.
  BitGenerator as_bit_generator();

  Wide state = 0;
  Wide increment = 0;
  /// The upper half of a draw whose lower half was used alone.
  bool has_half = false;
  uint32_t half = 0;
};

} // namespace jitney::runtime
