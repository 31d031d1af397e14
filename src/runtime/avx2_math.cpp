// This file alone is compiled for AVX2, so that vectors are passed in registers. It must use no inline function that
// other files use too: the linker might keep this file's copy.
//
// The polynomials interpolate at Chebyshev's nodes. Unusual lanes are replaced before any arithmetic, and comparisons
// are quiet, so that no floating-point exception is raised that the function itself would not raise.

#include "runtime/avx2_math.h"

#ifdef __x86_64__

#include <cfloat>
#include <cstdint>
#include <cstring>
#include <immintrin.h>

namespace jitney::runtime {
namespace {

struct Doubles {
  using Real = double;
  using Vector = __m256d;
  using Bits [[gnu::vector_size(32)]] = uint64_t;
  static constexpr int fraction_bits = 52;
  static constexpr Real smallest = DBL_MIN;
  static constexpr Real largest = DBL_MAX;
  static constexpr Real widest_exponent = 700;
  /// The first part has so few bits that its products with exponents are exact.
  static constexpr Real ln2[] = {0x1.62e42fefa2p-1, 0x1.9ef35793c7673p-41};
  /// (exp(r) - 1 - r) / r**2
  static constexpr Real exp_series[] = {0x1p-1,
                                        0x1.5555555555557p-3,
                                        0x1.5555555555556p-5,
                                        0x1.11111111100dcp-7,
                                        0x1.6c16c16c162d4p-10,
                                        0x1.a01a01abe7fe1p-13,
                                        0x1.a01a01a6d889cp-16,
                                        0x1.71de0231960ebp-19,
                                        0x1.27e4db646b17ep-22,
                                        0x1.af4de97ca4194p-26,
                                        0x1.1f730349868cep-29};
  /// (2 atanh(s) - 2 s) / s**3, in powers of s**2
  static constexpr Real log_series[] = {0x1.5555555555555p-1, 0x1.9999999999a38p-2, 0x1.2492492476c87p-2,
                                        0x1.c71c720160b47p-3, 0x1.745cf901605f7p-3, 0x1.3b1c360763b8ap-3,
                                        0x1.0fbe83c2cbcf3p-3, 0x1.0c04595972ab8p-3};

  static Vector all(Real x) { return _mm256_set1_pd(x); }
  static Vector fma(Vector a, Vector b, Vector c) { return _mm256_fmadd_pd(a, b, c); }
  static Vector at_most(Vector a, Vector b) { return _mm256_cmp_pd(a, b, _CMP_LE_OQ); }
  static Vector choose(Vector sign, Vector a, Vector b) { return _mm256_blendv_pd(b, a, sign); }
  static bool is_full(Vector mask) { return _mm256_movemask_pd(mask) == 0xF; }
};

struct Floats {
  using Real = float;
  using Vector = __m256;
  using Bits [[gnu::vector_size(32)]] = uint32_t;
  static constexpr int fraction_bits = 23;
  static constexpr Real smallest = FLT_MIN;
  static constexpr Real largest = FLT_MAX;
  static constexpr Real widest_exponent = 86;
  static constexpr Real ln2[] = {0x1.62e4p-1F, 0x1.7f7d1cp-20F};
  static constexpr Real exp_series[] = {0x1p-1F,       0x1.555556p-3F,  0x1.5554eap-5F,
                                        0x1.1110ep-7F, 0x1.6d4324p-10F, 0x1.a124f2p-13F};
  static constexpr Real log_series[] = {0x1.555556p-1F, 0x1.9999ecp-2F, 0x1.245c4p-2F, 0x1.ddcf72p-3F};

  static Vector all(Real x) { return _mm256_set1_ps(x); }
  static Vector fma(Vector a, Vector b, Vector c) { return _mm256_fmadd_ps(a, b, c); }
  static Vector at_most(Vector a, Vector b) { return _mm256_cmp_ps(a, b, _CMP_LE_OQ); }
  static Vector choose(Vector sign, Vector a, Vector b) { return _mm256_blendv_ps(b, a, sign); }
  static bool is_full(Vector mask) { return _mm256_movemask_ps(mask) == 0xFF; }
};

/// Each function sets `is_usual` for the lanes in which its result holds.
template <class Kind>
struct Kernels : Kind {
  using Kind::all, Kind::fma, Kind::at_most, Kind::choose, Kind::ln2, Kind::fraction_bits;
  using typename Kind::Bits, typename Kind::Real, typename Kind::Vector;

  /// Adding it rounds to an integer, which is then in the low bits.
  static constexpr Real rounder = Real{3} * static_cast<Real>(uint64_t{1} << (fraction_bits - 1));

  static Bits bits(Vector x) { return __builtin_bit_cast(Bits, x); }
  static Vector real(Bits x) { return __builtin_bit_cast(Vector, x); }
  static Vector both(Vector a, Vector b) { return real(bits(a) & bits(b)); }
  static Vector magnitude(Vector x) { return real(bits(x) & ~bits(all(-0.0))); }

  /// The even and the odd terms do not wait for each other.
  template <size_t count>
  static Vector series(const Real (&factors)[count], Vector x) {
    const Vector square = x * x;
    Vector sums[2];
#pragma GCC unroll 16
    for (size_t k = count; k-- > 0;)
      sums[k % 2] = k + 2 >= count ? all(factors[k]) : fma(sums[k % 2], square, all(factors[k]));
    return fma(sums[1], x, sums[0]);
  }

  static Vector exp_of_sum(Vector x, Vector tail) {
    const Vector shifted = fma(x, all(static_cast<Real>(0x1.71547652b82fep0)), all(rounder));
    const Vector twos = shifted - rounder;
    const Vector high = fma(twos, all(-ln2[0]), x);
    const Vector low = fma(twos, all(-ln2[1]), tail);
    const Vector r = high + low;
    const Vector result = Real{1} + (high + fma(r * r, series(Kind::exp_series, r), low));
    return real(bits(result) + (bits(shifted) << fraction_bits));
  }

  static Vector exp(Vector x, Vector /*y*/, Vector& is_usual) {
    is_usual = at_most(magnitude(x), all(Kind::widest_exponent));
    return exp_of_sum(both(x, is_usual), all(-0.0));
  }

  /// Gives m between the roots of 1/2 and 2, such that x is `m * 2**twos`.
  static Vector split(Vector x, Vector& twos, Vector& is_usual) {
    is_usual = both(at_most(all(Kind::smallest), x), at_most(x, all(Kind::largest)));
    const Bits one = bits(all(1));
    const Bits biased = (bits(x) + (one - bits(all(static_cast<Real>(0x1.6a09e667f3bcdp-1))))) >> fraction_bits;
    twos = real(biased + (bits(all(rounder)) - (one >> fraction_bits))) - rounder;
    return real(bits(x) + one - (biased << fraction_bits));
  }

  /// With f = m - 1 and s = f / (2 + f), log(m) is 2 atanh(s), and 2 s is `f - f**2 / 2 + s f**2 / 2`.
  static Vector log(Vector x, Vector /*y*/, Vector& is_usual) {
    Vector twos;
    const Vector f = split(x, twos, is_usual) - Real{1};
    const Vector s = f / (f + Real{2});
    const Vector z = s * s;
    const Vector half_square = f * f * Real{0.5};
    const Vector small = fma(s, fma(z, series(Kind::log_series, z), half_square), twos * ln2[1]);
    return fma(twos, all(ln2[0]), f - (half_square - small));
  }
};

struct DoubleKernels : Kernels<Doubles> {
  /// The logarithm is carried in two parts, to about 63 bits.
  static Vector pow(Vector x, Vector y, Vector& is_usual) {
    static constexpr double two_thirds[] = {0x1.5555555555555p-1, 0x1.5555555555555p-55};
    static constexpr double from_fifth_power[] = {0x1.999999999999ap-2, 0x1.2492492492521p-2, 0x1.c71c71c6eaa1p-3,
                                                  0x1.745d177a96056p-3, 0x1.3b1395d2190c1p-3, 0x1.1118c7e4b0917p-3,
                                                  0x1.df7cc8e5fa539p-4, 0x1.e02e6fff27908p-4};
    Vector twos;
    const Vector m = split(x, twos, is_usual);
    const Vector divisor = m + 1;
    const Vector inverse = 1 / divisor;
    const Vector s = (m - 1) * inverse;
    const Vector s_tail = fma(-s, m - (divisor - 1), fma(-s, divisor, m - 1)) * inverse;
    const Vector z = s * s;
    const Vector cube = z * s;
    const Vector cube_tail = fma(fma(s, s, -z), s, fma(z, s, -cube));
    const Vector third = cube * two_thirds[0];
    Vector tail =
        fma(cube, all(two_thirds[1]), fma(cube_tail, all(two_thirds[0]), fma(cube, all(two_thirds[0]), -third)));
    tail = fma(s_tail + s_tail, fma(z, z, z) + 1, fma(twos, all(ln2[1]), tail));
    Vector sum = twos * ln2[0];
    const Vector terms[] = {s + s, third, cube * z * series(from_fifth_power, z)};
#pragma GCC unroll 3
    for (const Vector& term : terms) {
      const Vector next = sum + term;
      tail += (sum - next) + term;
      sum = next;
    }
    is_usual = both(is_usual, at_most(magnitude(y), all(0x1p30)));
    y = both(y, is_usual);
    is_usual = both(is_usual, at_most(magnitude(y * sum), all(128)));
    y = both(y, is_usual);
    return exp_of_sum(y * sum, fma(y, tail, fma(y, sum, -(y * sum))));
  }

  /// The sine of |x| plus so many quarter turns.
  static Vector wave(Vector x, uint64_t quarters, Vector& is_usual) {
    static constexpr double half_pi[] = {0x1.921fb54442d18p0, 0x1.1a62633145c07p-54};
    static constexpr double sine_series[] = {-0x1.5555555555555p-3, 0x1.111111111111p-7,    -0x1.a01a01a019937p-13,
                                             0x1.71de3a54607a5p-19, -0x1.ae64541295cdfp-26, 0x1.61217ee5cca1bp-33,
                                             -0x1.ab17bdcbd3414p-41};
    static constexpr double cosine_series[] = {0x1.5555555555555p-5,   -0x1.6c16c16c16967p-10, 0x1.a01a019f4e9b4p-16,
                                               -0x1.27e4fa17bf139p-22, 0x1.1eeb68cd22f56p-29,  -0x1.907d8f29fe831p-37};
    is_usual = at_most(magnitude(x), all(0x1p20));
    x = both(magnitude(x), is_usual);
    const Vector shifted = fma(x, all(0x1.45f306dc9c883p-1), all(rounder));
    const Vector turns = shifted - rounder;
    const Vector rough = fma(turns, all(-half_pi[0]), x);
    const Vector r = fma(turns, all(-half_pi[1]), rough);
    const Vector tail = fma(turns, all(-half_pi[1]), rough - r);
    // Very near a multiple of a quarter turn, two parts of pi are too few.
    is_usual = both(is_usual, at_most(turns * 0x1p-40, magnitude(r)));
    const Vector z = r * r;
    const Vector first_terms = fma(z, all(-0.5), all(1));
    const Vector sine = r + fma(r * z, series(sine_series, z), tail * first_terms);
    const Vector lost = fma(r * -0.5, r, 1 - first_terms);
    const Vector cosine = first_terms + fma(z * z, series(cosine_series, z), fma(-r, tail, lost));
    const Bits quadrant = bits(shifted) + quarters;
    return real(bits(choose(real(quadrant << 63), cosine, sine)) ^ ((quadrant >> 1) << 63));
  }

  static Vector sin(Vector x, Vector /*y*/, Vector& is_usual) {
    return real(bits(wave(x, 0, is_usual)) ^ bits(both(x, all(-0.0))));
  }

  static Vector cos(Vector x, Vector /*y*/, Vector& is_usual) { return wave(x, 1, is_usual); }
};

/// Arguments are passed in registers, so this also serves for the functions that ignore the second.
template <class Kind, auto kernel>
struct Guarded {
  using Vector = typename Kind::Vector;

  static inline Vector (*general)(Vector, Vector) = nullptr;

  [[gnu::noinline]] static Vector mend(Vector x, Vector y, Vector result, Vector is_usual) {
    return Kind::choose(is_usual, result, general(x, y));
  }

  [[gnu::flatten]] static Vector call(Vector x, Vector y) {
    Vector is_usual;
    const Vector result = kernel(x, y, is_usual);
    return Kind::is_full(is_usual) ? result : mend(x, y, result, is_usual);
  }

  static const void* before(const void* given) {
    // Once, as other threads may be calling it.
    [[maybe_unused]] static const bool is_set =
        (general = reinterpret_cast<decltype(general)>(const_cast<void*>(given)));
    return reinterpret_cast<const void*>(call);
  }
};

} // namespace

const void* with_avx2_math(const char* name, const void* general) {
  static constexpr struct {
    const char* name;
    const void* (*before)(const void*);
  } functions[] = {
      {"expd4", Guarded<Doubles, DoubleKernels::exp>::before}, {"logd4", Guarded<Doubles, DoubleKernels::log>::before},
      {"powd4", Guarded<Doubles, DoubleKernels::pow>::before}, {"sind4", Guarded<Doubles, DoubleKernels::sin>::before},
      {"cosd4", Guarded<Doubles, DoubleKernels::cos>::before}, {"expf8", Guarded<Floats, Kernels<Floats>::exp>::before},
      {"logf8", Guarded<Floats, Kernels<Floats>::log>::before}};
  for (const auto& each : functions)
    if (std::strcmp(each.name, name) == 0) return each.before(general);
  return general;
}

} // namespace jitney::runtime

#else

const void* jitney::runtime::with_avx2_math(const char* /*name*/, const void* general) { return general; }

#endif
