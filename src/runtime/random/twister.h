#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

namespace jitney::runtime {

/// A source of random bits, laid out as NumPy's `bitgen_t`.
struct BitGenerator {
  void* state = nullptr;
  uint64_t (*next_uint64)(void*) = nullptr;
  uint32_t (*next_uint32)(void*) = nullptr;
  double (*next_double)(void*) = nullptr;
  uint64_t (*next_raw)(void*) = nullptr;
};

/// Matsumoto and Nishimura's MT19937, which is behind both `np.random` and `random`. It is usable once seeded.
class Twister : public BitGenerator {
public:
  static constexpr uint32_t size = 624;

  /// The words that are ready: the last `unused` ones. Compiled loops take them directly.
  struct Output {
    uint32_t unused = 0;
    /// Tempering a whole block at once vectorises.
    std::array<uint32_t, size> words{};
  };

  /// Where the Output lies, in bytes from the start of the object.
  static int64_t output_offset();

  void seed(uint32_t number);
  /// The key is not empty.
  void seed(std::span<const uint32_t> key);
  void seed_from_entropy();

  uint32_t word() {
    if (output_.unused == 0) [[unlikely]]
      refill();
    return output_.words[size - output_.unused--];
  }

  uint64_t two_words() {
    const uint64_t high = word();
    return (high << 32) | word();
  }

  /// In [0, 1), with 53 random bits.
  double unit() {
    const uint32_t high = word();
    return to_unit(high, word());
  }

  void fill_units(std::span<double> out);
  /// In [0, last], by NumPy's masked rejection.
  uint64_t up_to(uint64_t last);

  /// Normal variates are made in pairs. This is the second of a pair, until it is used.
  std::optional<double> spare_normal;

private:
  static double to_unit(uint32_t high, uint32_t low) {
    return ((static_cast<int32_t>(high >> 5) * 0x1p26) + static_cast<int32_t>(low >> 6)) * 0x1p-53;
  }
  void refill();

  Output output_;
  std::array<uint32_t, size> words_{};
};

/// Unpredictable bits.
uint64_t entropy();

} // namespace jitney::runtime
