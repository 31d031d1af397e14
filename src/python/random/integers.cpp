// Bounded integers. `np.random` rejects masked draws, and `Generator` uses Lemire's multiplication.

#include "python/random/samplers.h"

#include <algorithm>
#include <bit>

namespace jitney::python {
namespace {

uint64_t mask_for(uint64_t last) { return last == 0 ? 0 : UINT64_MAX >> std::countl_zero(last); }

uint64_t legacy_up_to(Twister& source, uint64_t last) { return source.up_to(last); }
JITNEY_NATIVE(legacy_up_to);

uint64_t generator_up_to(bitgen_t* source, uint64_t last) { return random_bounded_uint64(source, 0, last, 0, false); }
JITNEY_NATIVE(generator_up_to);

/// What is left of a 32-bit draw, which the narrow integers of one call share. It starts as zeros.
struct Leftover {
  int count;
  uint32_t bits;
};

/// In [0, last], for integers of 1, 8 or 16 bits.
uint64_t narrow_up_to(bitgen_t* source, uint64_t last, int64_t width, int64_t is_legacy, Leftover& leftover) {
  auto draw = [&](auto* sampler) -> uint64_t {
    return sampler(source, 0, last, mask_for(last), is_legacy, &leftover.count, &leftover.bits);
  };
  if (width == 1) return draw(random_buffered_bounded_bool);
  return width == 8 ? draw(random_buffered_bounded_uint8) : draw(random_buffered_bounded_uint16);
}
JITNEY_NATIVE(narrow_up_to);

/// A rejected draw is overwritten by the next, which spares a branch that cannot be predicted.
template <class Item>
void fill_by_masking(Twister& source, uint64_t low, uint64_t last, int64_t count, Item* out) {
  const uint64_t mask = mask_for(last);
  for (int64_t k = 0; k < count;) {
    const uint64_t drawn = source.word() & mask;
    out[k] = low + drawn;
    k += drawn <= last;
  }
}

/// In [low, low + last].
void fill_integers(BitGenerator& source, uint64_t low, uint64_t last, int64_t width, int64_t is_legacy, int64_t count,
                   void* out) {
  auto fill = [&]<class Item>(void (*sampler)(bitgen_t*, Item, Item, npy_intp, bool, Item*)) {
    if (is_legacy && width >= 32 && last > 0 && last <= UINT32_MAX)
      fill_by_masking(static_cast<Twister&>(source), low, last, count, static_cast<Item*>(out));
    else
      sampler(for_numpy(source), low, last, count, is_legacy, static_cast<Item*>(out));
  };
  switch (width) {
  case 1: return fill(random_bounded_bool_fill);
  case 8: return fill(random_bounded_uint8_fill);
  case 16: return fill(random_bounded_uint16_fill);
  case 32: return fill(random_bounded_uint32_fill);
  default: return fill(random_bounded_uint64_fill);
  }
}
JITNEY_NATIVE(fill_integers);

} // namespace
} // namespace jitney::python
