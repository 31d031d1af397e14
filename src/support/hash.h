#pragma once

#include <cstdint>

namespace jitney {

/// Folds `value` into a running 64-bit hash. Order matters.
constexpr uint64_t mix(uint64_t hash, uint64_t value) {
  hash = (hash ^ (hash >> 29)) * 0xBF58476D1CE4E5B9 + value + 0x9E3779B97F4A7C15;
  return (hash ^ (hash >> 32)) * 0x94D049BB133111EB;
}

} // namespace jitney
