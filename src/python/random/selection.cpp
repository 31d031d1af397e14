// Shuffles, choices, and the distributions whose parameter is a vector. These check their own parameters.

#include "python/random/samplers.h"
#include "runtime/errors.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>
#include <vector>

namespace jitney::python {
namespace {

Twister& as_twister(BitGenerator& source) { return static_cast<Twister&>(source); }

bool refuse(const char* message) {
  runtime::set_error("ValueError", message);
  return false;
}

template <class Work>
bool with_memory(const Work& work) {
  try {
    return work();
  } catch (const std::exception&) {
    runtime::set_error("MemoryError", "Unable to allocate memory for a random sample");
    return false;
  }
}

/// Kahan's.
double accurate_sum(std::span<const double> terms) {
  double sum = 0;
  double lost = 0;
  for (const double term : terms) {
    const double next = sum + (term - lost);
    lost = (next - sum) - (term - lost);
    sum = next;
  }
  return sum;
}

/// Both interfaces shuffle with masked rejection.
uint64_t swap_partner(BitGenerator& source, int64_t is_legacy, uint64_t last) {
  return is_legacy ? as_twister(source).up_to(last) : random_interval(for_numpy(source), last);
}
JITNEY_NATIVE(swap_partner);

struct Axis {
  int64_t extent;
  int64_t stride;
};

void swap_blocks(char* a, char* b, std::span<const Axis> axes, int64_t item_size) {
  if (axes.empty() || (axes.size() == 1 && axes[0].stride == item_size)) {
    std::swap_ranges(a, a + (axes.empty() ? item_size : axes[0].extent * item_size), b);
    return;
  }
  for (int64_t k = 0; k < axes[0].extent; ++k)
    swap_blocks(a + (k * axes[0].stride), b + (k * axes[0].stride), axes.subspan(1), item_size);
}

template <size_t Size>
void swap_bytes(char* a, char* b) {
  std::array<char, Size> held;
  std::memcpy(held.data(), a, Size);
  std::memmove(a, b, Size);
  std::memcpy(b, held.data(), Size);
}

/// Along the first of the axes.
void shuffle_array(BitGenerator& source, int64_t is_legacy, char* data, const Axis* axes, size_t rank,
                   int64_t item_size) {
  const Axis along = axes[0];
  auto shuffle = [&](auto swap) {
    for (int64_t k = along.extent - 1; k > 0; --k)
      swap(data + (k * along.stride), data + (static_cast<int64_t>(swap_partner(source, is_legacy, k)) * along.stride));
  };
  if (rank == 1 && item_size == 8) return shuffle([](char* a, char* b) { swap_bytes<8>(a, b); });
  if (rank == 1 && item_size == 4) return shuffle([](char* a, char* b) { swap_bytes<4>(a, b); });
  shuffle([&](char* a, char* b) {
    if (a != b) swap_blocks(a, b, {axes + 1, rank - 1}, item_size);
  });
}
JITNEY_NATIVE(shuffle_array);

int64_t lemire_up_to(BitGenerator& source, int64_t last) {
  return static_cast<int64_t>(random_bounded_uint64(for_numpy(source), 0, last, 0, false));
}

/// Settles only the last `count` places.
void shuffle_tail(BitGenerator& source, std::span<int64_t> items, int64_t count) {
  for (int64_t k = std::ssize(items) - 1; k >= std::max<int64_t>(std::ssize(items) - count, 1); --k)
    std::swap(items[k], items[lemire_up_to(source, k)]);
}

/// Floyd's algorithm.
void choose_few(BitGenerator& source, int64_t population, std::span<int64_t> out) {
  std::vector<int64_t> table(std::bit_ceil(2 * out.size()), -1);
  auto insert = [&](int64_t index) {
    size_t at = index & (table.size() - 1);
    while (table[at] != -1 && table[at] != index) at = (at + 1) & (table.size() - 1);
    return std::exchange(table[at], index) != index;
  };
  for (int64_t last = population - std::ssize(out); int64_t& chosen : out) {
    chosen = lemire_up_to(source, last);
    if (!insert(chosen)) insert(chosen = last);
    ++last;
  }
}

bool choose_distinct(BitGenerator& source, int64_t is_legacy, int64_t population, int64_t shuffles, int64_t count,
                     int64_t* out) {
  return with_memory([&] {
    if (!is_legacy && (population <= 10'000 || count <= population / (shuffles ? 50 : 20))) {
      choose_few(source, population, std::span(out, count));
      if (shuffles) shuffle_tail(source, std::span(out, count), count);
      return true;
    }
    std::vector<int64_t> all(population);
    std::iota(all.begin(), all.end(), 0);
    const Axis axis{.extent = population, .stride = sizeof(int64_t)};
    if (is_legacy)
      shuffle_array(source, is_legacy, reinterpret_cast<char*>(all.data()), &axis, 1, sizeof(int64_t));
    else
      shuffle_tail(source, all, count);
    std::copy_n(is_legacy ? all.begin() : all.end() - count, count, out);
    return true;
  });
}
JITNEY_NATIVE(choose_distinct);

/// With replacement. The weights are not negative, and some are positive.
void choose_by_weight(BitGenerator& source, std::span<const double> weights, std::span<int64_t> out) {
  std::vector<double> cumulative(weights.size());
  std::partial_sum(weights.begin(), weights.end(), cumulative.begin());
  for (const double total = cumulative.back(); double& each : cumulative) each /= total;
  for (int64_t& chosen : out) {
    // A binary search without branches, which random keys would defeat.
    const double u = source.next_double(source.state);
    chosen = 0;
    for (int64_t length = std::ssize(cumulative); length > 1; length -= length / 2)
      chosen += static_cast<int64_t>(cumulative[chosen + (length / 2) - 1] <= u) * (length / 2);
  }
}

bool choose_weighted(BitGenerator& source, const double* chances, size_t population, double tolerance, int64_t replaces,
                     int64_t count, int64_t* out) {
  const std::span p(chances, population);
  const double sum = accurate_sum(p);
  if (std::isnan(sum)) return refuse("probabilities contain NaN");
  if (std::ranges::any_of(p, [](double each) { return each < 0; })) return refuse("probabilities are not non-negative");
  if (std::abs(sum - 1) > tolerance) return refuse("probabilities do not sum to 1");
  if (!replaces && std::ranges::count_if(p, [](double each) { return each > 0; }) < count)
    return refuse("Fewer non-zero entries in p than size");
  return with_memory([&] {
    if (replaces) {
      choose_by_weight(source, p, std::span(out, count));
      return true;
    }
    // Each round draws all that are missing and keeps the first of each.
    std::vector<double> left(p.begin(), p.end());
    for (int64_t found = 0; found < count;) {
      const std::span round(out + found, count - found);
      choose_by_weight(source, left, round);
      for (const int64_t index : round)
        if (std::exchange(left[index], 0) > 0) out[found++] = index;
    }
    return true;
  });
}
JITNEY_NATIVE(choose_weighted);

/// `out` starts as zeros and has a row for each variate.
bool draw_multinomial(BitGenerator& source, int64_t is_legacy, const double* chances, size_t length, int64_t rows,
                      int64_t* out, int64_t trials) {
  const std::span p(chances, length);
  if (!std::ranges::all_of(p, [](double each) { return each >= 0 && each <= 1; }))
    return refuse("pvals < 0, pvals > 1 or pvals contains NaNs");
  if (p.empty()) return is_legacy || refuse("pvals must not be empty");
  if (accurate_sum(p.first(length - 1)) > 1 + 1e-12) return refuse("sum(pvals[:-1]) > 1.0");
  for (int64_t* row = out; row != out + (rows * length); row += length) {
    int64_t left = trials;
    double chance_left = 1;
    for (size_t k = 0; k + 1 < length && left > 0; chance_left -= p[k], left -= row[k++])
      if (const double share = p[k] / chance_left; p[k] > 0)
        row[k] = is_legacy ? legacy_binomial(as_twister(source), left, share) : generator_binomial(source, left, share);
    row[length - 1] = left;
  }
  return true;
}
JITNEY_NATIVE(draw_multinomial);

/// Gamma variates of small shapes all underflow, so `Generator` breaks a stick with beta variates instead.
void dirichlet_by_stick(BitGenerator& source, std::span<const double> alpha, std::span<double> out) {
  std::vector<double> from_here(alpha.size());
  std::partial_sum(alpha.rbegin(), alpha.rend(), from_here.rbegin());
  for (; !out.empty() && from_here[0] > 0; out = out.subspan(alpha.size())) {
    double stick = 1;
    for (size_t k = 0; k + 1 < alpha.size() && from_here[k] > 0; ++k) {
      const double share = random_beta(for_numpy(source), alpha[k], from_here[k + 1]);
      out[k] = stick * share;
      stick *= 1 - share;
    }
    out[alpha.size() - 1] = stick;
  }
}

/// `out` starts as zeros and has a row for each variate.
bool draw_dirichlet(BitGenerator& source, int64_t is_legacy, const double* shapes, size_t length, int64_t rows,
                    double* out) {
  const std::span alpha(shapes, length);
  if (std::ranges::any_of(alpha, [&](double each) { return is_legacy ? each <= 0 : each < 0; }))
    return refuse(is_legacy ? "alpha <= 0" : "alpha < 0");
  if (!is_legacy && std::ranges::all_of(alpha, [](double each) { return each < 0.1; }))
    return with_memory([&] {
      dirichlet_by_stick(source, alpha, {out, rows * length});
      return true;
    });
  for (double* row = out; row != out + (rows * length); row += length) {
    double sum = 0;
    for (size_t k = 0; k < length; sum += row[k++])
      row[k] = is_legacy ? legacy_standard_gamma(as_twister(source), alpha[k])
                         : random_standard_gamma(for_numpy(source), alpha[k]);
    for (double& share : std::span(row, length)) share *= 1 / sum;
  }
  return true;
}
JITNEY_NATIVE(draw_dirichlet);

} // namespace
} // namespace jitney::python
