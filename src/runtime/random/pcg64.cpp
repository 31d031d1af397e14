#include "runtime/random/pcg64.h"

#include <bit>
#include <utility>
#include <vector>

namespace jitney::runtime {
namespace {

Pcg64::Wide join(uint64_t high, uint64_t low) { return (Pcg64::Wide{high} << 64) | low; }

uint64_t next(void* generator) {
  Pcg64& self = *static_cast<Pcg64*>(generator);
  self.state = (self.state * join(0x2360'ed05'1fc6'5da4, 0x4385'df64'9fcc'f645)) + self.increment;
  return std::rotr(static_cast<uint64_t>(self.state ^ (self.state >> 64)), static_cast<int>(self.state >> 122));
}

uint32_t next_half(void* generator) {
  Pcg64& self = *static_cast<Pcg64*>(generator);
  if (std::exchange(self.has_half, !self.has_half)) return self.half;
  const uint64_t both = next(generator);
  self.half = both >> 32;
  return both;
}

uint32_t fold(uint32_t word) { return word ^ (word >> 16); }

/// A hash whose key changes with each word.
struct RunningHash {
  uint32_t key;
  uint32_t multiplier;

  uint32_t operator()(uint32_t word) {
    word ^= key;
    key *= multiplier;
    return fold(word * key);
  }
};

/// What `SeedSequence(seed).generate_state(4, np.uint64)` gives.
std::array<uint64_t, 4> spread(std::span<const uint64_t> seed) {
  std::array<uint32_t, 4> pool{};
  std::vector<uint32_t> words;
  for (const uint64_t number : seed) {
    words.push_back(number);
    if (number > UINT32_MAX) words.push_back(number >> 32);
  }
  if (words.size() < pool.size()) words.resize(pool.size());

  RunningHash absorb{.key = 0x43b0'd7e5, .multiplier = 0x931e'8875};
  for (size_t k = 0; k < pool.size(); ++k) pool[k] = absorb(words[k]);
  for (size_t from = 0; from < words.size(); ++from)
    for (size_t to = 0; to < pool.size(); ++to)
      if (to != from)
        pool[to] =
            fold((0xca01'f9ddU * pool[to]) - (0x4973'f715U * absorb(from < pool.size() ? pool[from] : words[from])));

  RunningHash squeeze{.key = 0x8b51'f9dd, .multiplier = 0x58f3'8ded};
  std::array<uint64_t, 4> out{};
  for (size_t k = 0; k < 2 * out.size(); ++k) out[k / 2] |= uint64_t{squeeze(pool[k % pool.size()])} << (32 * (k % 2));
  return out;
}

} // namespace

Pcg64::Pcg64(std::span<const uint64_t> seed) {
  const std::array<uint64_t, 4> words = spread(seed);
  increment = (join(words[2], words[3]) << 1) | 1;
  state = increment + join(words[0], words[1]);
  next(this);
}

BitGenerator Pcg64::as_bit_generator() {
  return {.state = this,
          .next_uint64 = next,
          .next_uint32 = next_half,
          .next_double = [](void* self) { return static_cast<double>(next(self) >> 11) * 0x1p-53; },
          .next_raw = next};
}

} // namespace jitney::runtime
