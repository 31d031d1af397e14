#pragma once

// CPython's hashes of numbers and tuples. Compiled code computes the simple ones inline, from the same constants.

#include <bit>
#include <cstdint>

namespace jitney::runtime {

/// Numbers hash to their residue modulo this prime, so that equal ones of different types agree.
inline constexpr int hash_bits = 61;
inline constexpr uint64_t hash_modulus = (uint64_t{1} << hash_bits) - 1;
inline constexpr uint64_t imaginary_hash_factor = 1'000'003;
inline constexpr int64_t hash_of_none = 0xFCA8'6420;

/// -1 is never a hash.
constexpr int64_t valid_hash(uint64_t hash) { return hash == UINT64_MAX ? -2 : static_cast<int64_t>(hash); }

constexpr int64_t hash_integer(uint64_t magnitude, bool is_negative) {
  return valid_hash(is_negative ? -(magnitude % hash_modulus) : magnitude % hash_modulus);
}

/// 0 for NaN.
int64_t hash_real(double real) noexcept;

/// A dict's order does not depend on its hashes, so there a whole number of 64 bits is its own hash.
int64_t hash_number_for_dict(double real, double imaginary) noexcept;

/// One lane of xxHash.
struct TupleHash {
  static constexpr uint64_t seed = 2870177450012600261U;
  static constexpr uint64_t item_factor = 14029467366897019727U;
  static constexpr uint64_t state_factor = 11400714785074694791U;
  static constexpr int rotation = 31;
  static constexpr uint64_t length_salt = seed ^ 3527539U;
  static constexpr int64_t instead_of_minus_one = 1546275796;

  uint64_t state = seed;

  void add(int64_t item) { state = std::rotl(state + (item * item_factor), rotation) * state_factor; }
  [[nodiscard]] int64_t finish(uint64_t length) const {
    const auto hash = static_cast<int64_t>(state + (length ^ length_salt));
    return hash == -1 ? instead_of_minus_one : hash;
  }
};

} // namespace jitney::runtime
