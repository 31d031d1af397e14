// This file alone is compiled for AVX-512, so that vectors are passed in registers. It must use no inline function that
// other files use too: the linker might keep this file's copy.

#ifdef __x86_64__

#include "runtime/guarded_math.h"

#include <cfloat>
#include <cstring>
#include <utility>

namespace jitney::runtime {
namespace {

struct Range {
  double low = -DBL_MAX;
  double high = DBL_MAX;
};

constexpr double infinity = __builtin_inf();
constexpr double below_one = 1 - (DBL_EPSILON / 2);

/// The ranges are those of the first argument.
struct Function {
  const char* name;
  Range usual;
  /// Outside it, the result is NaN.
  Range domain{-infinity, infinity};
};

// clang-format off
constexpr Function functions[] = {
    {"atan"}, {"atan2"}, {"cos"}, {"sin"}, {"tan"}, {"asinh"}, {"tanh"}, {"cbrt"}, {"pow", {DBL_MIN}},
    {"cosh", {-700, 700}}, {"sinh", {-700, 700}}, {"exp", {-700, 700}}, {"exp2", {-1000, 1000}}, {"expm1", {-700, 700}},
    {"acos", {-1, 1}, {-1, 1}}, {"asin", {-1, 1}, {-1, 1}},
    {"acosh", {1}, {1, infinity}}, {"atanh", {-below_one, below_one}, {-1, 1}},
    {"log", {DBL_MIN}, {0, infinity}}, {"log10", {DBL_MIN}, {0, infinity}}, {"log2", {DBL_MIN}, {0, infinity}},
    {"log1p", {-below_one}, {-1, infinity}},
};
// clang-format on

constexpr size_t count = sizeof(functions) / sizeof(Function);

[[gnu::noinline]] __m512d lane_by_lane(const GuardedMath& math, Range domain, __mmask8 is_usual, __m512d x, __m512d y) {
  const __mmask8 is_outside = _mm512_cmp_pd_mask(x, _mm512_set1_pd(domain.low), _CMP_LT_OQ) |
                              _mm512_cmp_pd_mask(x, _mm512_set1_pd(domain.high), _CMP_GT_OQ);
  const __m512d nan = _mm512_set1_pd(__builtin_nan(""));
  const __m512d general =
      (is_usual | is_outside) == 0xFF ? nan : _mm512_mask_mov_pd(math.general(x, y), is_outside, nan);
  if (is_usual == 0) return general;
  // The other lanes repeat a usual argument.
  const __m512d usual = _mm512_set1_pd(x[__builtin_ctz(is_usual)]);
  return _mm512_mask_mov_pd(general, is_usual, math.fast(_mm512_mask_mov_pd(usual, is_usual, x), y));
}

template <size_t k>
struct Guarded {
  static __m512d call(__m512d x, __m512d y) {
    const __mmask8 is_high_enough = _mm512_cmp_pd_mask(x, _mm512_set1_pd(functions[k].usual.low), _CMP_GE_OQ);
    const __mmask8 is_usual =
        _mm512_mask_cmp_pd_mask(is_high_enough, x, _mm512_set1_pd(functions[k].usual.high), _CMP_LE_OQ);
    return is_usual == 0xFF ? math.fast(x, y) : lane_by_lane(math, functions[k].domain, is_usual, x, y);
  }

  static inline constinit GuardedMath math{functions[k].name, call};
};

template <size_t... k>
GuardedMath* find_among(const char* name, std::index_sequence<k...> /*all*/) {
  GuardedMath* const all[] = {&Guarded<k>::math...};
  for (GuardedMath* each : all)
    if (std::strcmp(each->name, name) == 0) return each;
  return nullptr;
}

} // namespace

GuardedMath* find_guarded_math(const char* name) { return find_among(name, std::make_index_sequence<count>()); }

} // namespace jitney::runtime

#endif
