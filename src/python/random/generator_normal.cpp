// `Generator`'s normal variates.
//
// NumPy's ziggurat branches on a random sign, and the mispredictions are most of its time. So its quick path, which
// takes 99% of the draws, is done here without a branch, and the other draws are handed to it. The layers are private
// to the library; they are measured by showing it chosen bits.

#include "python/random/samplers.h"

#include <bit>
#include <cmath>
#include <utility>

namespace jitney::python {
namespace {

// From the lowest bit up, a draw has a layer, a sign and a position along the layer.
constexpr int sign_shift = 8;
constexpr int position_shift = 9;
constexpr uint64_t position_count = uint64_t{1} << 52;

/// NumPy's variate for a first draw that has been made already. Any further ones come from `rest`.
double library_normal(uint64_t first, BitGenerator& rest) {
  struct Replay {
    std::optional<uint64_t> first;
    BitGenerator& rest;
  } replay{first, rest};
  bitgen_t source{.state = &replay,
                  .next_uint64 =
                      [](void* state) {
                        auto& [pending, later] = *static_cast<Replay*>(state);
                        return pending ? *std::exchange(pending, {}) : later.next_uint64(later.state);
                      },
                  .next_double =
                      [](void* state) {
                        const BitGenerator& later = static_cast<Replay*>(state)->rest;
                        return later.next_double(later.state);
                      }};
  return random_standard_normal(&source);
}

struct Layer {
  /// The positions below this one take the quick path.
  uint64_t limit;
  double step;
};

Layer measure_layer(uint64_t index) {
  bool drew_again = false;
  // Any values do that end the slow path.
  BitGenerator witness{.state = &drew_again,
                       .next_uint64 = [](void* /*state*/) { return uint64_t{0}; },
                       .next_double =
                           [](void* state) {
                             *static_cast<bool*>(state) = true;
                             return 0.5;
                           }};
  auto variate_at = [&](uint64_t position) { return library_normal((position << position_shift) | index, witness); };
  uint64_t limit = 0;
  for (uint64_t stride = position_count / 2; stride > 0; stride /= 2) {
    variate_at(limit + stride - 1);
    if (!std::exchange(drew_again, false)) limit += stride;
  }
  return {.limit = limit, .step = variate_at(1)};
}

using Layers = std::array<Layer, 1 << sign_shift>;

const Layers& layers() {
  static const Layers measured = [] {
    Layers all{};
    for (uint64_t index = 0; index < all.size(); ++index) all[index] = measure_layer(index);
    return all;
  }();
  return measured;
}

inline double standard_normal(BitGenerator& source, const Layers& ziggurat) {
  const uint64_t bits = source.next_uint64(source.state);
  const Layer& layer = ziggurat[bits % ziggurat.size()];
  const uint64_t position = (bits >> position_shift) % position_count;
  if (position >= layer.limit) [[unlikely]]
    return library_normal(bits, source);
  const double magnitude = static_cast<double>(position) * layer.step;
  return std::bit_cast<double>(std::bit_cast<uint64_t>(magnitude) | (bits >> sign_shift << 63));
}

double generator_standard_normal(BitGenerator& source) { return standard_normal(source, layers()); }
JITNEY_NATIVE(generator_standard_normal);

void generator_standard_normal_fill(BitGenerator& source, size_t count, double* out) {
  for (const Layers& ziggurat = layers(); double& item : std::span(out, count))
    item = standard_normal(source, ziggurat);
}
JITNEY_NATIVE(generator_standard_normal_fill);

double generator_normal(BitGenerator& source, double mean, double scale) {
  return mean + (scale * standard_normal(source, layers()));
}
JITNEY_NATIVE(generator_normal);

double generator_lognormal(BitGenerator& source, double mean, double sigma) {
  return std::exp(generator_normal(source, mean, sigma));
}
JITNEY_NATIVE(generator_lognormal);

} // namespace
} // namespace jitney::python
