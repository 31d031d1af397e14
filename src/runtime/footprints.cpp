#include "runtime/footprints.h"

#include "runtime/errors.h"
#include "runtime/natives.h"

#include <algorithm>
#include <array>

namespace jitney::runtime {
namespace {

using Bits = std::vector<uint64_t>;

/// What an inspector has said about one part.
struct Claims {
  std::span<const int64_t> limits;
  std::vector<Footprints::Marks> marks;
  std::array<Footprints::Span, most_footprints> spans{};
  bool is_complete = true;
};

void claim_span(Claims* claims, size_t footprint, size_t array, int64_t writes, int64_t low, int64_t high) {
  Footprints::Span& span = claims->spans[footprint];
  span = {std::min(span.low, low), std::max(span.high, high), array, writes != 0};
}
JITNEY_NATIVE(claim_span);

[[gnu::noinline]] void mark_slowly(Claims& claims, size_t array, Bits& bits, int64_t low, int64_t high) try {
  if (low < 0 || high >= claims.limits[array]) {
    claims.is_complete &= claims.limits[array] == 0;
    return;
  }
  const size_t last = high / 64;
  if (last >= bits.size()) bits.resize(last + 1 + (last / 8));
  for (size_t word = low / 64; word <= last; ++word, low = 0)
    bits[word] |= (~uint64_t{0} << (low % 64)) & (~uint64_t{0} >> (word == last ? 63 - (high % 64) : 0));
} catch (const std::bad_alloc&) {
  claims.is_complete = false;
}

void claim_items(Claims* claims, size_t /*footprint*/, size_t array, int64_t writes, int64_t low, int64_t high) {
  Bits& bits = writes ? claims->marks[array].written : claims->marks[array].read;
  if (const uint64_t word = static_cast<uint64_t>(low) / 64; low == high && word < bits.size())
    bits[word] |= uint64_t{1} << (low & 63);
  else
    mark_slowly(*claims, array, bits, low, high);
}
JITNEY_NATIVE(claim_items);

// An inspector loads only from the memory of an owner, and foreign memory has no known start.

const void* owner_start(const Managed* owner) { return owner ? owner->data : nullptr; }
JITNEY_NATIVE(owner_start);

int64_t owner_size(const Managed* owner) { return owner && owner->data ? owner->size : 0; }
JITNEY_NATIVE(owner_size);

bool intersect(const Bits& a, const Bits& b) {
  uint64_t common = 0;
  for (size_t word = std::min(a.size(), b.size()); word-- > 0;) common |= a[word] & b[word];
  return common != 0;
}

void unite(Bits& all, Bits& more) {
  if (all.size() < more.size()) all.swap(more);
  for (size_t word = 0; word < more.size(); ++word) all[word] |= more[word];
}

} // namespace

bool Footprints::add_part(FunctionRef<bool(uint64_t)> inspect) {
  Claims claims{limits_, std::vector<Marks>(limits_.size())};
  if (!inspect(reinterpret_cast<uint64_t>(&claims))) {
    take_error();
    return false;
  }
  const std::scoped_lock lock(mutex_);
  return claims.is_complete && add(claims.spans) && add(claims.marks);
}

bool Footprints::add(std::span<const Span> spans) {
  const size_t others = spans_.size();
  for (const Span& span : spans) {
    if (span.low > span.high || limits_[span.array] == 0) continue;
    for (const Span& other : std::span(spans_).first(others))
      if (span.array == other.array && (span.writes || other.writes) && span.low <= other.high &&
          other.low <= span.high)
        return false;
    spans_.push_back(span);
  }
  return true;
}

bool Footprints::add(std::span<Marks> marks) {
  for (size_t array = 0; array < marks.size(); ++array) {
    Marks& own = marks[array];
    Marks& all = marks_[array];
    if (intersect(own.written, all.written) || intersect(own.written, all.read) || intersect(own.read, all.written))
      return false;
    unite(all.read, own.read);
    unite(all.written, own.written);
  }
  return true;
}

} // namespace jitney::runtime
