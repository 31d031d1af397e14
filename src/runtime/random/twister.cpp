#include "runtime/random/twister.h"

#include "runtime/natives.h"

#include <algorithm>
#include <bit>
#include <pthread.h>
#include <random>

namespace jitney::runtime {
namespace {

Twister& twister_at(void* state) { return *static_cast<Twister*>(state); }

uint32_t twist(uint32_t own, uint32_t next, uint32_t distant) {
  const uint32_t joined = (own & 0x8000'0000U) | (next & 0x7fff'ffffU);
  return distant ^ (joined >> 1) ^ (-(joined & 1) & 0x9908'b0dfU);
}

uint32_t temper(uint32_t word) {
  word ^= word >> 11;
  word ^= (word << 7) & 0x9d2c'5680U;
  word ^= (word << 15) & 0xefc6'0000U;
  return word ^ (word >> 18);
}

uint32_t fold(uint32_t word) { return word ^ (word >> 30); }

// A null `state` marks one that is yet to be seeded.
constinit thread_local Twister numpy_state;
constinit thread_local Twister python_state;

Twister* seeded(Twister& twister) {
  if (!twister.state) [[unlikely]]
    twister.seed_from_entropy();
  return &twister;
}

Twister* numpy_twister() { return seeded(numpy_state); }
JITNEY_NATIVE(numpy_twister);

Twister* python_twister() { return seeded(python_state); }
JITNEY_NATIVE(python_twister);

void twister_seed_from_entropy(Twister& twister) { twister.seed_from_entropy(); }
JITNEY_NATIVE(twister_seed_from_entropy);

void twister_seed_from_key(Twister& twister, const uint32_t* key, size_t length) { twister.seed({key, length}); }
JITNEY_NATIVE(twister_seed_from_key);

void twister_seed(Twister& twister, uint64_t number) { twister.seed(static_cast<uint32_t>(number)); }
JITNEY_NATIVE(twister_seed);

/// The child of a fork has only the thread that forked, and a function that it is running may hold these addresses.
[[maybe_unused]] const int reseeds_children = pthread_atfork(nullptr, nullptr, [] {
  for (Twister* twister : {&numpy_state, &python_state})
    if (twister->state) twister->seed_from_entropy();
});

} // namespace

int64_t Twister::output_offset() {
  return reinterpret_cast<char*>(&numpy_state.output_) - reinterpret_cast<char*>(&numpy_state);
}

void Twister::seed(uint32_t number) {
  state = this;
  next_uint64 = [](void* self) { return twister_at(self).two_words(); };
  next_uint32 = [](void* self) { return twister_at(self).word(); };
  next_double = [](void* self) { return twister_at(self).unit(); };
  next_raw = [](void* self) -> uint64_t { return twister_at(self).word(); };
  spare_normal.reset();
  output_.unused = 0;
  words_[0] = number;
  for (uint32_t k = 1; k < size; ++k) words_[k] = (1'812'433'253U * fold(words_[k - 1])) + k;
}

void Twister::seed(std::span<const uint32_t> key) {
  seed(19'650'218U);
  uint32_t at = 1;
  auto stir = [&](uint32_t multiplier, uint32_t addend) {
    words_[at] = (words_[at] ^ (fold(words_[at - 1]) * multiplier)) + addend;
    if (++at < size) return;
    words_[0] = words_[size - 1];
    at = 1;
  };
  for (size_t k = 0; k < std::max<size_t>(size, key.size()); ++k)
    stir(1'664'525U, key[k % key.size()] + static_cast<uint32_t>(k % key.size()));
  for (uint32_t k = 1; k < size; ++k) stir(1'566'083'941U, -at);
  words_[0] = 0x8000'0000U;
}

void Twister::seed_from_entropy() {
  seed(std::bit_cast<std::array<uint32_t, 8>>(std::array{entropy(), entropy(), entropy(), entropy()}));
}

void Twister::refill() {
  constexpr uint32_t distance = 397;
  for (uint32_t k = 0; k < size - distance; ++k) words_[k] = twist(words_[k], words_[k + 1], words_[k + distance]);
  for (uint32_t k = size - distance; k < size - 1; ++k)
    words_[k] = twist(words_[k], words_[k + 1], words_[k + distance - size]);
  words_[size - 1] = twist(words_[size - 1], words_[0], words_[distance - 1]);
  for (uint32_t k = 0; k < size; ++k) output_.words[k] = temper(words_[k]);
  output_.unused = size;
}

void Twister::fill_units(std::span<double> out) {
  while (!out.empty()) {
    // This one may refill the block, or straddle two blocks.
    out[0] = unit();
    const size_t count = std::min<size_t>(out.size() - 1, output_.unused / 2);
    const uint32_t* pairs = output_.words.data() + (size - output_.unused);
    for (size_t k = 0; k < count; ++k) out[k + 1] = to_unit(pairs[2 * k], pairs[(2 * k) + 1]);
    output_.unused -= 2 * count;
    out = out.subspan(count + 1);
  }
}

uint64_t Twister::up_to(uint64_t last) {
  if (last == 0) return 0;
  const uint64_t mask = UINT64_MAX >> std::countl_zero(last);
  while (true)
    if (const uint64_t drawn = (last <= UINT32_MAX ? word() : two_words()) & mask; drawn <= last) return drawn;
}

uint64_t entropy() {
  std::random_device device;
  return std::uniform_int_distribution<uint64_t>()(device);
}

} // namespace jitney::runtime
