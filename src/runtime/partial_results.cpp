#include "runtime/partial_results.h"

#include <algorithm>
#include <cstring>
#include <limits>

namespace jitney::runtime {
namespace {

/// `Apply` takes the earlier result by reference and the later one, and may return whether it has overflowed.
template <class T, class Identity, class Apply>
void use(Gatherer& gatherer, Identity /*identity*/, Apply /*apply*/) {
  static constexpr T identity = Identity{}();
  gatherer.item_size = sizeof(T);
  gatherer.clear = [](void* items, int64_t count) {
    for (int64_t k = 0; k < count; ++k) std::memcpy(static_cast<T*>(items) + k, &identity, sizeof(T));
  };
  gatherer.fold = [](void* earlier, const void* later, int64_t count) {
    bool overflows = false;
    for (int64_t k = 0; k < count; ++k) {
      T a;
      T b;
      std::memcpy(&b, static_cast<const T*>(later) + k, sizeof b);
      // Between the items of a view lies memory that is not the loop's to write.
      if (std::memcmp(&b, &identity, sizeof b) == 0) continue; // NOLINT(bugprone-suspicious-memory-comparison)
      std::memcpy(&a, static_cast<T*>(earlier) + k, sizeof a);
      if constexpr (std::is_void_v<decltype(Apply{}(a, b))>)
        Apply{}(a, b);
      else
        overflows |= Apply{}(a, b);
      std::memcpy(static_cast<T*>(earlier) + k, &a, sizeof a);
    }
    return !overflows;
  };
}

template <class T>
void use_extreme(Gatherer& gatherer, bool keeps_least) {
  using Limits = std::numeric_limits<T>;
  if (keeps_least)
    use<T>(
        gatherer, [] { return Limits::has_infinity ? Limits::infinity() : Limits::max(); },
        [](T& a, T b) { a = std::min(a, b); });
  else
    use<T>(
        gatherer, [] { return Limits::has_infinity ? -Limits::infinity() : Limits::min(); },
        [](T& a, T b) { a = std::max(a, b); });
}

template <class Real>
void use_floats(Gatherer& gatherer, std::string_view operation) {
  if (operation == "fadd") return use<Real>(gatherer, [] { return -0.0; }, [](Real& a, Real b) { a += b; });
  if (operation == "fmul") return use<Real>(gatherer, [] { return 1; }, [](Real& a, Real b) { a *= b; });
  use_extreme<Real>(gatherer, operation == "flt");
}

template <class Bits>
void use_integers(Gatherer& gatherer, std::string_view operation) {
  using Signed = std::make_signed_t<Bits>;
  auto zero = [] { return 0; };
  auto one = [] { return 1; };
  if (operation == "add") return use<Bits>(gatherer, zero, [](Bits& a, Bits b) { a += b; });
  if (operation == "mul") return use<Bits>(gatherer, one, [](Bits& a, Bits b) { a *= uint64_t{b}; });
  if (operation == "bit_or") return use<Bits>(gatherer, zero, [](Bits& a, Bits b) { a |= b; });
  if (operation == "bit_xor") return use<Bits>(gatherer, zero, [](Bits& a, Bits b) { a ^= b; });
  if (operation == "bit_and")
    return use<Bits>(gatherer, [] { return std::numeric_limits<Bits>::max(); }, [](Bits& a, Bits b) { a &= b; });
  if (operation == "add_checked")
    return use<Signed>(gatherer, zero, [](Signed& a, Signed b) { return __builtin_add_overflow(a, b, &a); });
  if (operation == "mul_checked")
    return use<Signed>(gatherer, one, [](Signed& a, Signed b) { return __builtin_mul_overflow(a, b, &a); });
  if (operation[0] == 's') return use_extreme<Signed>(gatherer, operation == "smin");
  use_extreme<Bits>(gatherer, operation == "umin");
}

} // namespace

Gatherer::Gatherer(const Gathering& gathering) {
  const std::string_view rep = gathering.rep;
  (rep == "f64"   ? use_floats<double>
   : rep == "f32" ? use_floats<float>
   : rep == "i64" ? use_integers<uint64_t>
   : rep == "i32" ? use_integers<uint32_t>
   : rep == "i16" ? use_integers<uint16_t>
                  : use_integers<uint8_t>)(*this, gathering.operation);
}

} // namespace jitney::runtime
