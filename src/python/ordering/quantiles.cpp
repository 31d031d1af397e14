// The items that quantiles lie between. The methods are those of Hyndman and Fan (1996), as NumPy rounds them.

#include "python/ordering/lanes.h"
#include "runtime/errors.h"
#include "runtime/natives.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstring>

namespace jitney::python {
namespace {

using runtime::QuantileMethod;

struct Place {
  int64_t low;
  int64_t high;
  /// How far from the low item towards the high one.
  double weight;
};

/// Counted from 0, with a fraction where it lies between two items. It may be out of range.
double virtual_rank(QuantileMethod method, double count, double q) {
  using enum QuantileMethod;
  auto plotted = [&](double alpha, double beta) { return (count * q) + (alpha + (q * (1 - alpha - beta))) - 1; };
  const double spanned = (count - 1) * q;
  const double stepped = (count * q) - 1;
  switch (method) {
  case inverted_cdf: return std::ceil(stepped);
  case closest_observation: return std::nearbyint(count * q) - 1;
  case lower: return std::floor(spanned);
  case higher: return std::ceil(spanned);
  case nearest: return std::nearbyint(spanned);
  case midpoint: return (std::floor(spanned) + std::ceil(spanned)) / 2;
  case averaged_inverted_cdf: return stepped;
  case linear: return spanned;
  case interpolated_inverted_cdf: return plotted(0, 1);
  case hazen: return plotted(0.5, 0.5);
  case weibull: return plotted(0, 0);
  case median_unbiased: return plotted(1.0 / 3, 1.0 / 3);
  default: return plotted(3.0 / 8, 3.0 / 8);
  }
}

Place place_of(QuantileMethod method, int64_t count, double q) {
  const double rank = virtual_rank(method, static_cast<double>(count), q);
  const double below = std::floor(rank);
  const auto low = static_cast<int64_t>(below);
  const double weight = method != QuantileMethod::averaged_inverted_cdf ? rank - below : rank == below ? 0.5 : 1;
  return {std::clamp<int64_t>(low, 0, count - 1), std::clamp<int64_t>(low + 1, 0, count - 1), weight};
}

template <class T, class Test>
int64_t count_where(const void* items, int64_t count, Test test) {
  return std::count_if(static_cast<const T*>(items), static_cast<const T*>(items) + count, test);
}

int64_t count_nans(ItemKind kind, const void* items, int64_t count) {
  auto is_nan = [](auto item) { return std::isnan(item); };
  auto has_nan = [](auto item) { return std::isnan(item.real()) || std::isnan(item.imag()); };
  switch (kind) {
  case ItemKind::float16: return count_where<uint16_t>(items, count, [](int bits) { return (bits & 0x7FFF) > 0x7C00; });
  case ItemKind::float32: return count_where<float>(items, count, is_nan);
  case ItemKind::float64: return count_where<double>(items, count, is_nan);
  case ItemKind::complex64: return count_where<std::complex<float>>(items, count, has_nan);
  case ItemKind::complex128: return count_where<std::complex<double>>(items, count, has_nan);
  case ItemKind::time: return count_where<int64_t>(items, count, [](int64_t time) { return time == INT64_MIN; });
  default: return 0;
  }
}

/// The lanes are innermost, and get reordered. Each result holds all lanes for the first `q`, then for the next. The
/// weight is NaN where the quantile is.
bool bracket_quantiles(const Lanes* lanes, char* items, const double* q, int64_t q_count, int64_t method_number,
                       int64_t skips_nan, int64_t is_percent, char* lows, char* highs, double* weights) {
  if (!std::all_of(q, q + q_count, [](double each) { return each >= 0 && each <= 1; })) {
    runtime::set_error("ValueError", is_percent ? "Percentiles must be in the range [0, 100]"
                                                : "Quantiles must be in the range [0, 1]");
    return false;
  }
  const auto kind = static_cast<ItemKind>(lanes->item_kind);
  const auto method = static_cast<QuantileMethod>(method_number);
  const int64_t size = lanes->item_size;
  const runtime::Ref<> scratch(runtime::allocate_buffer(2 * q_count * static_cast<int64_t>(sizeof(int64_t))));
  if (!had_memory(bool(scratch))) return false;
  const std::span ranks(static_cast<int64_t*>(scratch->data), 2 * q_count);
  for (int64_t lane = 0; lane < lanes->outer; ++lane, items += lanes->length * size) {
    const int64_t nans = count_nans(kind, items, lanes->length);
    const int64_t count = nans > 0 && !skips_nan ? 0 : lanes->length - nans;
    if (count > 0) {
      for (int64_t k = 0; k < q_count; ++k) {
        const Place place = place_of(method, count, q[k]);
        ranks[2 * k] = place.low;
        ranks[(2 * k) + 1] = place.high;
      }
      std::ranges::sort(ranks);
      if (!select_items(kind, items, lanes->length, ranks)) return false;
    }
    for (int64_t k = 0; k < q_count; ++k) {
      static constexpr char zero[sizeof(std::complex<double>)] = {};
      const Place place = count > 0 ? place_of(method, count, q[k]) : Place{0, 0, NAN};
      const char* source = count > 0 ? items : zero;
      const int64_t at = (k * lanes->outer) + lane;
      std::memcpy(lows + (at * size), source + (place.low * size), size);
      std::memcpy(highs + (at * size), source + (place.high * size), size);
      weights[at] = place.weight;
    }
  }
  return true;
}
JITNEY_NATIVE(bracket_quantiles);

} // namespace
} // namespace jitney::python
