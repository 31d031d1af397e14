// The rare and the long ways of scalar arithmetic.

#include "runtime/errors.h"
#include "runtime/natives.h"

#include <bit>
#include <charconv>
#include <cmath>
#include <complex>

namespace jitney::runtime {
namespace {

using Wide = __int128;
using Complex = std::complex<double>;

Wide widen(int64_t bits, int64_t is_signed) { return is_signed ? Wide{bits} : Wide{static_cast<uint64_t>(bits)}; }
uint64_t magnitude(Wide value) { return static_cast<uint64_t>(value < 0 ? -value : value); }

double divide_exactly(int64_t a_bits, int64_t a_signed, int64_t b_bits, int64_t b_signed) {
  const Wide a = widen(a_bits, a_signed);
  const Wide b = widen(b_bits, b_signed);
  if (a == 0 || b == 0) return static_cast<double>(a) / static_cast<double>(b);
  // A quotient of 64 bits or more, made odd if inexact, rounds as the exact one does.
  const int scale = 64 + std::countl_zero(magnitude(a));
  const unsigned __int128 scaled = static_cast<unsigned __int128>(magnitude(a)) << scale;
  const double quotient =
      std::ldexp(static_cast<double>((scaled / magnitude(b)) | (scaled % magnitude(b) != 0)), -scale);
  return (a < 0) != (b < 0) ? -quotient : quotient;
}
JITNEY_NATIVE(divide_exactly);

/// Has the sign of `integer - real`.
double compare_exactly(int64_t bits, int64_t is_signed, double real) {
  const Wide integer = widen(bits, is_signed);
  const auto rounded = static_cast<double>(integer);
  return rounded == real ? static_cast<double>(integer - static_cast<Wide>(real)) : rounded - real;
}
JITNEY_NATIVE(compare_exactly);

void set_float_to_int_error(double real) {
  if (std::isnan(real)) return set_error("ValueError", "cannot convert float NaN to integer");
  if (std::isinf(real)) return set_error("OverflowError", "cannot convert float infinity to integer");
  Ref<Error> error(new Error);
  error->failure = {.name = "OverflowError", .message = "Python int does not fit in 64 bits", .is_limit = true};
  set_error(std::move(error));
}
JITNEY_NATIVE(set_float_to_int_error);

/// NumPy's rounding.
template <class Real>
Real round_by_scaling(Real value, int64_t digits) {
  const auto scale = static_cast<Real>(std::pow(10.0, std::fabs(static_cast<double>(digits))));
  return digits >= 0 ? std::rint(value * scale) / scale : std::rint(value / scale) * scale;
}
const Native round_scaled("round_scaled", reinterpret_cast<const void*>(&round_by_scaling<double>));
const Native round_scaled_float("round_scaled_float", reinterpret_cast<const void*>(&round_by_scaling<float>));

/// CPython's rounding, of the exact decimal value.
double round_exactly(double value, int64_t digits) {
  if (!std::isfinite(value) || value == 0 || digits > 323) return value;
  char text[800];
  char* end = nullptr;
  if (digits >= 0) {
    end = std::to_chars(text, std::end(text), value, std::chars_format::fixed, static_cast<int>(digits)).ptr;
  } else {
    const double whole = std::trunc(std::fabs(value));
    const int64_t kept = std::to_chars(text, std::end(text), whole, std::chars_format::fixed, 0).ptr - text + digits;
    if (kept <= 0)
      return std::copysign(
          kept == 0 && std::fabs(value) > 5 * std::pow(10.0, -digits - 1) ? std::pow(10.0, -digits) : 0, value);
    end = std::to_chars(text, std::end(text), value, std::chars_format::scientific, static_cast<int>(kept - 1)).ptr;
  }
  double rounded = std::copysign(INFINITY, value);
  std::from_chars(text, end, rounded);
  return rounded;
}
JITNEY_NATIVE(round_exactly);

/// The multiplier that stands in for a division; see passes/invariants.cpp.
uint64_t reciprocal_of(uint64_t divisor, int64_t shift) {
  return static_cast<uint64_t>((static_cast<unsigned __int128>(1) << (63 + shift)) / divisor) + 1;
}
JITNEY_NATIVE(reciprocal_of);

int64_t binary_exponent(double value) {
  int exponent = 0;
  std::frexp(value, &exponent);
  return std::isfinite(value) ? exponent : 0;
}
JITNEY_NATIVE(binary_exponent);

/// Negative if there is none.
Wide modular_inverse(Wide value, Wide modulus) {
  Wide factor = 1;
  Wide other_factor = 0;
  for (Wide other = modulus; other != 0;) {
    factor = std::exchange(other_factor, factor - (value / other * other_factor));
    value = std::exchange(other, value % other);
  }
  return value == 1 ? (factor + modulus) % modulus : -1;
}

bool modular_power(int64_t* result, int64_t base_bits, int64_t base_signed, int64_t exponent_bits,
                   int64_t exponent_signed, int64_t modulus_bits, int64_t modulus_signed) {
  const Wide signed_modulus = widen(modulus_bits, modulus_signed);
  const Wide exponent = widen(exponent_bits, exponent_signed);
  const uint64_t modulus = magnitude(signed_modulus);
  if (modulus == 0) {
    set_error("ValueError", "pow() 3rd argument cannot be 0");
    return false;
  }
  Wide base = ((widen(base_bits, base_signed) % modulus) + modulus) % modulus;
  if (exponent < 0) base = modular_inverse(base, modulus);
  if (base < 0) {
    set_error("ValueError", "base is not invertible for the given modulus");
    return false;
  }
  auto times = [&](unsigned __int128 a, uint64_t b) { return static_cast<uint64_t>(a * b % modulus); };
  uint64_t power = 1 % modulus;
  auto square = static_cast<uint64_t>(base);
  for (uint64_t bits = magnitude(exponent); bits != 0; bits >>= 1, square = times(square, square))
    if (bits & 1) power = times(power, square);
  *result = static_cast<int64_t>(signed_modulus < 0 && power != 0 ? power - modulus : power);
  return true;
}
JITNEY_NATIVE(modular_power);

/// Small whole exponents are multiplied out, so that 1j ** 2 is exactly -1.
void complex_pow(Complex* result, double real, double imaginary, double exponent_real, double exponent_imaginary) {
  Complex base(real, imaginary);
  if (exponent_imaginary == 0 && exponent_real == std::trunc(exponent_real) && std::fabs(exponent_real) <= 100) {
    Complex power = 1;
    for (auto bits = static_cast<unsigned>(std::fabs(exponent_real)); bits != 0; bits >>= 1, base *= base)
      if (bits & 1) power *= base;
    *result = exponent_real < 0 ? 1.0 / power : power;
  } else if (base == 0.0) {
    *result = exponent_real > 0 ? Complex() : Complex(NAN, NAN);
  } else {
    const double angle = std::arg(base);
    const double length = std::pow(std::abs(base), exponent_real) / std::exp(angle * exponent_imaginary);
    const double phase =
        (angle * exponent_real) + (exponent_imaginary == 0 ? 0 : exponent_imaginary * std::log(std::abs(base)));
    *result = {length * std::cos(phase), length * std::sin(phase)};
  }
}
JITNEY_NATIVE(complex_pow);

double complex_exp_part(double real, double imaginary, bool is_imaginary) {
  const Complex whole = std::exp(Complex(real, imaginary));
  return is_imaginary ? whole.imag() : whole.real();
}
JITNEY_NATIVE(complex_exp_part);

#define JITNEY_COMPLEX(name)                                                                                           \
  void complex_##name(Complex* result, double real, double imaginary) {                                                \
    *result = std::name(Complex(real, imaginary));                                                                     \
  }                                                                                                                    \
  JITNEY_NATIVE(complex_##name)

JITNEY_COMPLEX(acos);
JITNEY_COMPLEX(acosh);
JITNEY_COMPLEX(asin);
JITNEY_COMPLEX(asinh);
JITNEY_COMPLEX(atan);
JITNEY_COMPLEX(atanh);
JITNEY_COMPLEX(cos);
JITNEY_COMPLEX(cosh);
JITNEY_COMPLEX(log);
JITNEY_COMPLEX(log10);
JITNEY_COMPLEX(sin);
JITNEY_COMPLEX(sinh);
JITNEY_COMPLEX(sqrt);
JITNEY_COMPLEX(tan);
JITNEY_COMPLEX(tanh);

} // namespace
} // namespace jitney::runtime
