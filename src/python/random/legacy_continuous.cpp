#include "python/random/samplers.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace jitney::python {
namespace {

using std::numbers::pi;

JITNEY_SAMPLER(legacy_gumbel, random_gumbel);
JITNEY_SAMPLER(legacy_laplace, random_laplace);
JITNEY_SAMPLER(legacy_logistic, random_logistic);
JITNEY_SAMPLER(legacy_triangular, random_triangular);

double legacy_random(Twister& source) { return source.unit(); }
JITNEY_NATIVE(legacy_random);

void legacy_random_fill(Twister& source, size_t count, double* out) { source.fill_units({out, count}); }
JITNEY_NATIVE(legacy_random_fill);

double legacy_uniform(Twister& source, double low, double high) { return low + ((high - low) * source.unit()); }
JITNEY_NATIVE(legacy_uniform);

double square_norm(double x, double y) { return (x * x) + (y * y); }
bool is_inside_circle(double square) { return square < 1 && square > 0; }
double polar_stretch(double square) { return std::sqrt(-2 * std::log(square) / square); }

/// Marsaglia's polar method.
double legacy_standard_normal(Twister& source) {
  if (const std::optional<double> spare = std::exchange(source.spare_normal, {})) return *spare;
  while (true) {
    const double x = (2 * source.unit()) - 1;
    const double y = (2 * source.unit()) - 1;
    if (!is_inside_circle(square_norm(x, y))) continue;
    const double stretch = polar_stretch(square_norm(x, y));
    source.spare_normal = stretch * x;
    return stretch * y;
  }
}
JITNEY_NATIVE(legacy_standard_normal);

/// Works in stages, so that neither a rejection nor the latency of one logarithm holds up the next pair.
void legacy_standard_normal_fill(Twister& source, size_t count, double* out) {
  double* const end = out + count;
  if (source.spare_normal && out != end) *out++ = legacy_standard_normal(source);
  while (end - out >= 2) {
    double* const block_end = out + std::min<ptrdiff_t>((end - out) & ~1, 256);
    for (double* pair = out; pair != block_end;) {
      pair[1] = (2 * source.unit()) - 1;
      pair[0] = (2 * source.unit()) - 1;
      pair += 2 * static_cast<ptrdiff_t>(is_inside_circle(square_norm(pair[1], pair[0])));
    }
    for (; out != block_end; out += 2) {
      const double stretch = polar_stretch(square_norm(out[1], out[0]));
      out[0] *= stretch;
      out[1] *= stretch;
    }
  }
  if (out != end) *out = legacy_standard_normal(source);
}
JITNEY_NATIVE(legacy_standard_normal_fill);

double legacy_normal(Twister& source, double mean, double scale) {
  return mean + (scale * legacy_standard_normal(source));
}
JITNEY_NATIVE(legacy_normal);

double legacy_lognormal(Twister& source, double mean, double sigma) {
  return std::exp(legacy_normal(source, mean, sigma));
}
JITNEY_NATIVE(legacy_lognormal);

double legacy_standard_cauchy(Twister& source) {
  const double numerator = legacy_standard_normal(source);
  return numerator / legacy_standard_normal(source);
}
JITNEY_NATIVE(legacy_standard_cauchy);

double legacy_standard_exponential(Twister& source) { return -std::log(1 - source.unit()); }
JITNEY_NATIVE(legacy_standard_exponential);

void legacy_standard_exponential_fill(Twister& source, size_t count, double* out) {
  for (double& item : std::span(out, count)) item = legacy_standard_exponential(source);
}
JITNEY_NATIVE(legacy_standard_exponential_fill);

double legacy_exponential(Twister& source, double scale) { return scale * legacy_standard_exponential(source); }
JITNEY_NATIVE(legacy_exponential);

double legacy_pareto(Twister& source, double a) { return std::exp(legacy_standard_exponential(source) / a) - 1; }
JITNEY_NATIVE(legacy_pareto);

double legacy_weibull(Twister& source, double a) {
  return a == 0 ? 0 : std::pow(legacy_standard_exponential(source), 1 / a);
}
JITNEY_NATIVE(legacy_weibull);

double legacy_power(Twister& source, double a) {
  return std::pow(1 - std::exp(-legacy_standard_exponential(source)), 1 / a);
}
JITNEY_NATIVE(legacy_power);

double legacy_rayleigh(Twister& source, double scale) { return scale * std::sqrt(-2 * std::log1p(-source.unit())); }
JITNEY_NATIVE(legacy_rayleigh);

/// Rejection from an exponential power distribution.
double gamma_below_one(Twister& source, double shape) {
  while (true) {
    const double u = source.unit();
    const double allowance = legacy_standard_exponential(source);
    const bool is_in_tail = u > 1 - shape;
    const double excess = is_in_tail ? -std::log((1 - u) / shape) : 0;
    const double x = std::pow(is_in_tail ? 1 - shape + (shape * excess) : u, 1 / shape);
    if (x <= allowance + excess) return x;
  }
}

/// Marsaglia and Tsang's method.
double gamma_above_one(Twister& source, double shape) {
  const double d = shape - (1.0 / 3);
  const double c = 1 / std::sqrt(9 * d);
  while (true) {
    const double x = legacy_standard_normal(source);
    const double root = 1 + (c * x);
    if (root <= 0) continue;
    const double cube = root * root * root;
    const double u = source.unit();
    if (u < 1 - (0.0331 * (x * x) * (x * x)) || std::log(u) < (0.5 * x * x) + (d * (1 - cube + std::log(cube))))
      return d * cube;
  }
}

double legacy_gamma(Twister& source, double shape, double scale) {
  return scale * legacy_standard_gamma(source, shape);
}
JITNEY_NATIVE(legacy_gamma);

double legacy_chisquare(Twister& source, double df) { return legacy_gamma(source, df / 2, 2); }
JITNEY_NATIVE(legacy_chisquare);

double legacy_noncentral_chisquare(Twister& source, double df, double noncentrality) {
  if (noncentrality == 0) return legacy_chisquare(source, df);
  if (df > 1) {
    const double central = legacy_chisquare(source, df - 1);
    const double shifted = legacy_standard_normal(source) + std::sqrt(noncentrality);
    return central + (shifted * shifted);
  }
  const auto mixture = static_cast<double>(random_poisson(for_numpy(source), noncentrality / 2));
  const double drawn = legacy_chisquare(source, df + (2 * mixture));
  return std::isnan(noncentrality) ? noncentrality : drawn;
}
JITNEY_NATIVE(legacy_noncentral_chisquare);

double legacy_noncentral_f(Twister& source, double numerator_df, double denominator_df, double noncentrality) {
  const double numerator = legacy_noncentral_chisquare(source, numerator_df, noncentrality) * denominator_df;
  return numerator / (legacy_chisquare(source, denominator_df) * numerator_df);
}
JITNEY_NATIVE(legacy_noncentral_f);

double legacy_f(Twister& source, double numerator_df, double denominator_df) {
  return legacy_noncentral_f(source, numerator_df, denominator_df, 0);
}
JITNEY_NATIVE(legacy_f);

double legacy_standard_t(Twister& source, double df) {
  const double numerator = std::sqrt(df / 2) * legacy_standard_normal(source);
  return numerator / std::sqrt(legacy_standard_gamma(source, df / 2));
}
JITNEY_NATIVE(legacy_standard_t);

/// Jöhnk's method.
double beta_of_small_shapes(Twister& source, double a, double b) {
  while (true) {
    const double u = source.unit();
    const double v = source.unit();
    const double x = std::pow(u, 1 / a);
    const double sum = x + std::pow(v, 1 / b);
    if (sum > 1) continue;
    if (sum > 0) return x / sum;
    // Both powers have underflowed.
    const double log_x = std::log(u) / a;
    const double log_y = std::log(v) / b;
    const double larger = std::max(log_x, log_y);
    return std::exp(log_x - larger - std::log(std::exp(log_x - larger) + std::exp(log_y - larger)));
  }
}

double legacy_beta(Twister& source, double a, double b) {
  if (a <= 1 && b <= 1) return beta_of_small_shapes(source, a, b);
  const double first = legacy_standard_gamma(source, a);
  return first / (first + legacy_standard_gamma(source, b));
}
JITNEY_NATIVE(legacy_beta);

/// Michael, Schucany and Haas's choice between two roots.
double legacy_wald(Twister& source, double mean, double scale) {
  const double normal = legacy_standard_normal(source);
  const double y = mean * normal * normal;
  const double root = mean + (mean / (2 * scale) * (y - std::sqrt((4 * scale * y) + (y * y))));
  return source.unit() <= mean / (mean + root) ? root : mean * mean / root;
}
JITNEY_NATIVE(legacy_wald);

/// Best and Fisher's method.
double legacy_vonmises(Twister& source, double mean, double kappa) {
  if (kappa < 1e-8) return pi * ((2 * source.unit()) - 1);
  const double tau = 1 + std::sqrt(1 + (4 * kappa * kappa));
  const double rho = (tau - std::sqrt(2 * tau)) / (2 * kappa);
  const double r = kappa < 1e-5 ? (1 / kappa) + kappa : (1 + (rho * rho)) / (2 * rho);
  if (std::isnan(r)) return r;
  while (true) {
    const double z = std::cos(pi * source.unit());
    const double cosine = (1 + (r * z)) / (r + z);
    const double c = kappa * (r - cosine);
    if (const double u = source.unit(); (c * (2 - c)) - u >= 0 || std::log(c / u) + 1 - c >= 0) {
      const double angle = mean + (source.unit() < 0.5 ? -std::acos(cosine) : std::acos(cosine));
      const double wrapped = std::fmod(std::abs(angle) + pi, 2 * pi) - pi;
      return angle < 0 ? -wrapped : wrapped;
    }
  }
}
JITNEY_NATIVE(legacy_vonmises);

} // namespace

double legacy_standard_gamma(Twister& source, double shape) {
  if (shape == 0) return 0;
  if (shape == 1) return legacy_standard_exponential(source);
  return shape < 1 ? gamma_below_one(source, shape) : gamma_above_one(source, shape);
}
JITNEY_NATIVE(legacy_standard_gamma);

} // namespace jitney::python
