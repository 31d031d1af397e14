#include "passes/linear.h"

namespace jitney::passes {
namespace {
// With these, no sum of products that the analysis forms can leave 128 bits.
constexpr Wide largest_factor = Wide{1} << 40;
constexpr Wide largest_constant = Wide{1} << 84;
constexpr size_t most_terms = 12;

bool exceeds(Wide value, Wide limit) { return value > limit || value < -limit; }
} // namespace

int64_t Linear::factor_of(ir::Value value) const {
  const auto found = std::ranges::find(terms, value, &Term::value);
  return found == terms.end() ? 0 : found->factor;
}

Linear Linear::plus(const Linear& other, Wide times) const {
  Linear sum;
  sum.is_lost = is_lost || other.is_lost || exceeds(times, largest_factor);
  if (sum.is_lost) return sum;
  sum.constant = constant + (other.constant * times);
  sum.terms.reserve(terms.size() + other.terms.size());
  auto mine = terms.begin();
  for (const Term& term : other.terms) {
    while (mine != terms.end() && mine->rank < term.rank) sum.terms.push_back(*mine++);
    const Wide factor = (term.factor * times) + (mine != terms.end() && mine->rank == term.rank ? mine++->factor : 0);
    sum.is_lost |= exceeds(factor, largest_factor);
    if (factor != 0) sum.terms.push_back({term.rank, term.value, static_cast<int64_t>(factor)});
  }
  sum.terms.insert(sum.terms.end(), mine, terms.end());
  sum.is_lost |= exceeds(sum.constant, largest_constant) || sum.terms.size() > most_terms;
  return sum;
}

} // namespace jitney::passes
