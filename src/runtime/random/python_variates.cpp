// The functions of Python's `random` module. Each rounds where CPython's does, so the results agree to the last bit.
// Compiled code has checked the parameters.

#include "runtime/natives.h"
#include "runtime/random/twister.h"

#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

namespace jitney::runtime {
namespace {

using std::numbers::pi;

/// Up to 64 bits, from the top of each word, and with the low word first.
uint64_t python_getrandbits(Twister& source, int64_t count) {
  if (count == 0) return 0;
  if (count <= 32) return source.word() >> (32 - count);
  const uint64_t low = source.word();
  return low | (uint64_t{source.word() >> (64 - count)} << 32);
}
JITNEY_NATIVE(python_getrandbits);

/// In [0, last]. CPython draws as many bits as the number of choices has, which is 65 for the whole range.
uint64_t python_up_to(Twister& source, uint64_t last) {
  const int count = 64 - std::countl_zero(last + 1);
  while (true) {
    const uint64_t drawn = python_getrandbits(source, count > 0 ? count : 64);
    if (count > 0 ? drawn <= last : python_getrandbits(source, 1) == 0) return drawn;
  }
}
JITNEY_NATIVE(python_up_to);

void python_seed(Twister& source, uint64_t magnitude) {
  const std::array key{static_cast<uint32_t>(magnitude), static_cast<uint32_t>(magnitude >> 32)};
  source.seed(std::span(key).first(key[1] == 0 ? 1 : 2));
}
JITNEY_NATIVE(python_seed);

double python_random(Twister& source) { return source.unit(); }
JITNEY_NATIVE(python_random);

double python_uniform(Twister& source, double a, double b) { return a + ((b - a) * source.unit()); }
JITNEY_NATIVE(python_uniform);

/// `peak` is the mode as a fraction of the way from `low` to `high`.
double python_triangular(Twister& source, double low, double high, double peak) {
  const double u = source.unit();
  if (low == high) return low;
  return u > peak ? high + ((low - high) * std::sqrt((1 - u) * (1 - peak)))
                  : low + ((high - low) * std::sqrt(u * peak));
}
JITNEY_NATIVE(python_triangular);

double exponential(Twister& source) { return -std::log(1 - source.unit()); }

double python_expovariate(Twister& source, double rate) { return exponential(source) / rate; }
JITNEY_NATIVE(python_expovariate);

double python_paretovariate(Twister& source, double alpha) { return std::pow(1 - source.unit(), -1 / alpha); }
JITNEY_NATIVE(python_paretovariate);

double python_weibullvariate(Twister& source, double scale, double shape) {
  return scale * std::pow(exponential(source), 1 / shape);
}
JITNEY_NATIVE(python_weibullvariate);

/// Box and Muller's transform.
double python_gauss(Twister& source, double mean, double deviation) {
  if (const std::optional<double> spare = std::exchange(source.spare_normal, {})) return mean + (*spare * deviation);
  const double angle = source.unit() * (2 * pi);
  const double radius = std::sqrt(2 * exponential(source));
  source.spare_normal = std::sin(angle) * radius;
  return mean + (std::cos(angle) * radius * deviation);
}
JITNEY_NATIVE(python_gauss);

/// Kinderman and Monahan's ratio of uniforms.
double python_normalvariate(Twister& source, double mean, double deviation) {
  constexpr double width = 1.7155277699214135; // sqrt(8 / e)
  while (true) {
    const double numerator = width * (source.unit() - 0.5);
    const double denominator = 1 - source.unit();
    if (const double z = numerator / denominator; z * z / 4 <= -std::log(denominator)) return mean + (z * deviation);
  }
}
JITNEY_NATIVE(python_normalvariate);

double python_lognormvariate(Twister& source, double mean, double deviation) {
  return std::exp(python_normalvariate(source, mean, deviation));
}
JITNEY_NATIVE(python_lognormvariate);

/// Best and Fisher's method.
double python_vonmisesvariate(Twister& source, double mean, double concentration) {
  if (concentration <= 1e-6) return 2 * pi * source.unit();
  const double half = 0.5 / concentration;
  const double r = half + std::sqrt(1 + (half * half));
  if (std::isnan(r)) return r;
  while (true) {
    const double z = std::cos(pi * source.unit());
    const double d = z / (r + z);
    if (const double u = source.unit(); u >= 1 - (d * d) && u > (1 - d) * std::exp(d)) continue;
    const double offset = std::acos(((1 / r) + z) / (1 + (1 / r * z)));
    const double angle = std::fmod(source.unit() > 0.5 ? mean + offset : mean - offset, 2 * pi);
    return angle < 0 ? angle + (2 * pi) : angle;
  }
}
JITNEY_NATIVE(python_vonmisesvariate);

/// Cheng's algorithm GB.
double gamma_above_one(Twister& source, double shape) {
  const double root = std::sqrt((2 * shape) - 1);
  while (true) {
    const double u = source.unit();
    if (u <= 1e-7 || u >= 0.9999999) continue;
    const double z = u * u * (1 - source.unit());
    const double logit = std::log(u / (1 - u)) / root;
    const double x = shape * std::exp(logit);
    const double bound = shape - std::log(4.0) + ((shape + root) * logit) - x;
    if (bound + (1 + std::log(4.5)) - (4.5 * z) >= 0 || bound >= std::log(z)) return x;
  }
}

/// Ahrens and Dieter's algorithm GS.
double gamma_below_one(Twister& source, double shape) {
  const double top = (std::numbers::e + shape) / std::numbers::e;
  while (true) {
    const double p = top * source.unit();
    const double x = p <= 1 ? std::pow(p, 1 / shape) : -std::log((top - p) / shape);
    if (source.unit() <= (p <= 1 ? std::exp(-x) : std::pow(x, shape - 1))) return x;
  }
}

double python_gammavariate(Twister& source, double shape, double scale) {
  if (!std::isfinite(shape)) return shape * scale;
  if (shape == 1) return exponential(source) * scale;
  return (shape > 1 ? gamma_above_one(source, shape) : gamma_below_one(source, shape)) * scale;
}
JITNEY_NATIVE(python_gammavariate);

double python_betavariate(Twister& source, double alpha, double beta) {
  const double first = python_gammavariate(source, alpha, 1);
  return first == 0 ? 0 : first / (first + python_gammavariate(source, beta, 1));
}
JITNEY_NATIVE(python_betavariate);

} // namespace
} // namespace jitney::runtime
