#include "python/random/samplers.h"

#include <algorithm>
#include <cmath>

namespace jitney::python {
namespace {

double real(int64_t number) { return static_cast<double>(number); }

/// What does not fit becomes the lowest value, as NumPy's casts make it on x86-64.
int64_t whole(double number) { return std::abs(number) < 0x1p63 ? static_cast<int64_t>(number) : INT64_MIN; }

JITNEY_SAMPLER(legacy_poisson, random_poisson);

int64_t legacy_negative_binomial(Twister& source, double n, double p) {
  return random_poisson(for_numpy(source), (1 - p) / p * legacy_standard_gamma(source, n));
}
JITNEY_NATIVE(legacy_negative_binomial);

int64_t legacy_geometric(Twister& source, double p) {
  if (p >= 1.0 / 3) return random_geometric_search(for_numpy(source), p);
  return whole(std::ceil(std::log1p(-source.unit()) / std::log(1 - p)));
}
JITNEY_NATIVE(legacy_geometric);

/// Kemp's algorithm LK.
int64_t legacy_logseries(Twister& source, double p) {
  while (true) {
    const double v = source.unit();
    if (v >= p) return 1;
    const double q = 1 - std::exp(std::log(1 - p) * source.unit());
    if (v > q * q) return v >= q ? 1 : 2;
    if (const int64_t drawn = whole(1 + (std::log(v) / std::log(q))); drawn >= 1) return drawn;
  }
}
JITNEY_NATIVE(legacy_logseries);

/// Devroye's rejection from a Pareto distribution.
int64_t legacy_zipf(Twister& source, double a) {
  const double b = std::pow(2, a - 1);
  if (std::isinf(b)) return 1;
  while (true) {
    const double x = std::floor(std::pow(1 - source.unit(), -1 / (a - 1)));
    const double v = source.unit();
    if (x > 0x1p63 || x < 1) continue;
    if (const double t = std::pow(1 + (1 / x), a - 1); v * x * (t - 1) / (b - 1) <= t / b) return whole(x);
  }
}
JITNEY_NATIVE(legacy_zipf);

/// How many of the `rare` items a sample holds, drawn one by one.
int64_t hypergeometric_by_steps(Twister& source, int64_t rare, int64_t total, int64_t sample) {
  int64_t left = rare;
  for (int64_t k = 0; k < sample && left > 0; ++k) left -= whole(source.unit() + (real(left) / real(total - k)));
  return rare - left;
}

/// The same by Stadlober's ratio of uniforms, for `taken` items: the sample or the rest, whichever is smaller.
int64_t hypergeometric_by_ratio(Twister& source, int64_t rare, int64_t total, int64_t sample, int64_t taken) {
  auto log_weight = [&](double k) {
    return random_loggam(k + 1) + random_loggam(real(rare) - k + 1) + random_loggam(real(taken) - k + 1) +
           random_loggam(real(total - rare - taken) + k + 1);
  };
  const double share = real(rare) / real(total);
  const double centre = (real(taken) * share) + 0.5;
  const double deviation =
      std::sqrt((real(total - taken) * real(sample) * share * (1 - share) / real(total - 1)) + 0.5);
  const double width = (1.7155277699214135 * deviation) + 0.8989161620588988; // sqrt(8 / e) and 3 - 2 sqrt(3 / e)
  const double at_mode = log_weight(std::floor(real(taken + 1) * real(rare + 1) / (real(total) + 2)));
  const double end = std::min(real(std::min(taken, rare)) + 1, std::floor(centre + (16 * deviation)));
  while (true) {
    const double u = source.unit();
    const double x = centre + (width * (source.unit() - 0.5) / u);
    if (x < 0 || x >= end) continue;
    const double t = at_mode - log_weight(std::floor(x));
    if ((u * (4 - u)) - 3 <= t || (u * (u - t) < 1 && 2 * std::log(u) <= t)) return whole(x);
  }
}

int64_t legacy_hypergeometric(Twister& source, int64_t good, int64_t bad, int64_t sample) {
  const int64_t total = good + bad;
  const bool is_small = sample <= 10;
  const int64_t taken = is_small ? sample : std::min(sample, total - sample);
  const int64_t rare = is_small ? hypergeometric_by_steps(source, std::min(good, bad), total, sample)
                                : hypergeometric_by_ratio(source, std::min(good, bad), total, sample, taken);
  const int64_t good_taken = good > bad ? taken - rare : rare;
  return taken < sample ? good - good_taken : good_taken;
}
JITNEY_NATIVE(legacy_hypergeometric);

/// Kachitvichyanukul and Schmeiser's algorithms BINV and BTPE, for p <= 1/2.
class Binomial {
public:
  /// Successive draws mostly have the same parameters, so the last set-up is kept.
  int64_t draw(Twister& source, int64_t trials, double p) {
    const bool is_small = real(trials) * p <= 30;
    if (real(trials) != n_ || p != p_) {
      n_ = real(trials);
      p_ = p;
      q_ = 1 - p;
      is_small ? prepare_inversion() : prepare_rejection();
    }
    return whole(is_small ? by_inversion(source) : by_rejection(source));
  }

private:
  void prepare_inversion() {
    chance_of_none_ = std::exp(n_ * std::log(q_));
    most_ = std::min(n_, (n_ * p_) + (10 * std::sqrt((n_ * p_ * q_) + 1)));
  }

  double by_inversion(Twister& source) const {
    while (true) {
      double u = source.unit();
      double chance = chance_of_none_;
      for (int64_t k = 0; real(k) <= most_; ++k) {
        if (u <= chance) return real(k);
        u -= chance;
        chance = (n_ - real(k)) * p_ * chance / (real(k + 1) * q_);
      }
    }
  }

  void prepare_rejection() {
    const double peak = (n_ * p_) + p_;
    mode_ = std::floor(peak);
    triangle_ = std::floor((2.195 * std::sqrt(n_ * p_ * q_)) - (4.6 * q_)) + 0.5;
    left_ = mode_ + 0.5 - triangle_;
    right_ = mode_ + 0.5 + triangle_;
    height_ = 0.134 + (20.5 / (15.3 + mode_));
    auto rate = [](double slope) { return slope * (1 + (slope / 2)); };
    left_rate_ = rate((peak - left_) / (peak - (left_ * p_)));
    right_rate_ = rate((right_ - peak) / (right_ * q_));
    with_parallelograms_ = triangle_ * (1 + (2 * height_));
    with_left_tail_ = with_parallelograms_ + (height_ / left_rate_);
    area_ = with_left_tail_ + (height_ / right_rate_);
  }

  double by_rejection(Twister& source) const {
    while (true) {
      const double u = source.unit() * area_;
      const double v = source.unit();
      if (u <= triangle_) return std::floor(mode_ + 0.5 - (triangle_ * v) + u);
      if (u <= with_parallelograms_) {
        const double x = left_ + ((u - triangle_) / height_);
        const double level = (v * height_) + 1 - (std::abs(mode_ - x + 0.5) / triangle_);
        if (level <= 1 && accepts(std::floor(x), level)) return std::floor(x);
      } else if (u <= with_left_tail_) {
        const double k = std::floor(left_ + (std::log(v) / left_rate_));
        if (k >= 0 && accepts(k, v * (u - with_parallelograms_) * left_rate_)) return k;
      } else {
        const double k = std::floor(right_ - (std::log(v) / right_rate_));
        if (k <= n_ && accepts(k, v * (u - with_left_tail_) * right_rate_)) return k;
      }
    }
  }

  /// Whether the level is below the chance of `k` successes, relative to that of the mode.
  [[nodiscard]] bool accepts(double k, double level) const {
    const double variance = n_ * p_ * q_;
    const double distance = std::abs(k - mode_);
    if (distance <= 20 || distance >= (variance / 2) - 1) {
      const double odds = p_ / q_;
      double ratio = 1;
      for (int64_t j = whole(std::min(k, mode_)) + 1; j <= whole(std::max(k, mode_)); ++j) {
        const double step = (odds * (n_ + 1) / real(j)) - odds;
        ratio = k > mode_ ? ratio * step : ratio / step;
      }
      return level <= ratio;
    }
    const double slack = distance / variance * ((((distance * ((distance / 3) + 0.625)) + (1.0 / 6)) / variance) + 0.5);
    const double normal = -distance * distance / (2 * variance);
    const double log_level = std::log(level);
    if (log_level < normal - slack || log_level > normal + slack) return log_level < normal;
    const double rest_at_mode = n_ + 1 - mode_;
    const double rest = n_ - k + 1;
    return log_level <= ((mode_ + 0.5) * std::log((mode_ + 1) / (k + 1))) +
                            ((n_ - mode_ + 0.5) * std::log(rest_at_mode / rest)) +
                            ((k - mode_) * std::log(rest * p_ / ((k + 1) * q_))) + stirling(mode_ + 1) +
                            stirling(rest_at_mode) + stirling(k + 1) + stirling(rest);
  }

  /// Stirling's series starts with 13860, but the frozen stream has 13680, and adds all four corrections.
  static double stirling(double x) {
    const double square = x * x;
    return (13680 - ((462 - ((132 - ((99 - (140 / square)) / square)) / square)) / square)) / x / 166320;
  }

  double n_ = -1, p_ = 0, q_ = 0;
  double chance_of_none_ = 0, most_ = 0;
  double mode_ = 0, left_ = 0, right_ = 0, height_ = 0, left_rate_ = 0, right_rate_ = 0;
  /// The envelope's areas, accumulated.
  double triangle_ = 0, with_parallelograms_ = 0, with_left_tail_ = 0, area_ = 0;
};

} // namespace

int64_t legacy_binomial(Twister& source, int64_t trials, double p) {
  constinit thread_local Binomial binomial;
  return p <= 0.5 ? binomial.draw(source, trials, p) : trials - binomial.draw(source, trials, 1 - p);
}
JITNEY_NATIVE(legacy_binomial);

} // namespace jitney::python
