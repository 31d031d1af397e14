#include "runtime/containers/hashing.h"

#include "runtime/natives.h"

#include <algorithm>
#include <cmath>

namespace jitney::runtime {

int64_t hash_real(double real) noexcept {
  constexpr int64_t hash_of_infinity = 314159;
  if (!std::isfinite(real)) return std::isnan(real) ? 0 : real > 0 ? hash_of_infinity : -hash_of_infinity;
  const auto bits = std::bit_cast<uint64_t>(real);
  const auto biased = static_cast<int>((bits >> 52) & 0x7FF);
  const uint64_t digits = (bits & ((uint64_t{1} << 52) - 1)) | (uint64_t{biased != 0} << 52);
  // Modulo 2**61 - 1, multiplying by a power of two rotates 61 bits.
  const int turn = (((std::max(biased, 1) - 1075) % hash_bits) + hash_bits) % hash_bits;
  return hash_integer(((digits << turn) & hash_modulus) | (digits >> (hash_bits - turn)), real < 0);
}
JITNEY_NATIVE(hash_real);

int64_t hash_number_for_dict(double real, double imaginary) noexcept {
  if (imaginary != 0 || real != std::trunc(real) || real < -0x1p63 || real >= 0x1p64)
    return valid_hash(hash_real(real) + (hash_real(imaginary) * imaginary_hash_factor));
  return real < 0 ? static_cast<int64_t>(real) : static_cast<int64_t>(static_cast<uint64_t>(real));
}
JITNEY_NATIVE(hash_number_for_dict);

} // namespace jitney::runtime
