// The types of datetimes and timedeltas, and conversion between their units.

#include "frontend/times/time.h"

#include "frontend/calls.h"
#include "frontend/conversion.h"
#include "frontend/numbers/arithmetic.h"
#include "support/text.h"

namespace jitney::frontend {
namespace {

using ir::Op;
using Wide = __int128;

constexpr int base_count = TimeUnit::generic + 1;

bool is_calendar(TimeUnit unit) { return unit.base <= TimeUnit::months; }

/// In attoseconds. Years and months have their mean lengths in the Gregorian calendar.
Wide length_of(TimeUnit unit) {
  constexpr int64_t seconds[] = {31'556'952, 2'629'746, 604'800, 0, 86'400, 3600, 60};
  constexpr int whole_seconds = std::size(seconds);
  Wide length = unit.base < whole_seconds ? seconds[unit.base] : 1;
  for (int base = std::max<int>(unit.base, whole_seconds); base < TimeUnit::attoseconds; ++base) length *= 1000;
  return length * unit.multiple;
}

/// Rounds down, as NumPy does.
ir::Value rescale(Emitter& e, ir::Value count, TimeUnit from, TimeUnit to) {
  Wide common = length_of(from);
  for (Wide rest = length_of(to); rest != 0;) common = std::exchange(rest, common % rest);
  const Wide numerator = length_of(from) / common;
  const Wide denominator = length_of(to) / common;
  if (std::max(numerator, denominator) > INT64_MAX) e.refuse("these units of time are too far apart to be converted");
  const ir::Value scaled = e.mul(count, e.i64(static_cast<int64_t>(numerator)));
  return denominator == 1 ? scaled : e.emit(Op::floor_div, {scaled, e.i64(static_cast<int64_t>(denominator))});
}

/// A date passes between months and days through the calendar.
ir::Value rescale_date(Emitter& e, ir::Value count, TimeUnit from, TimeUnit to) {
  if (is_calendar(from) == is_calendar(to)) return rescale(e, count, from, to);
  const TimeUnit near{is_calendar(from) ? TimeUnit::months : TimeUnit::days};
  const TimeUnit far{is_calendar(from) ? TimeUnit::days : TimeUnit::months};
  const ir::Value crossed = e.call_native(is_calendar(from) ? "first_day_of_month" : "month_of_day", ir::Rep::i64,
                                          {rescale(e, count, from, near)}, ir::pure);
  return rescale(e, crossed, far, to);
}

class TimeFamily final : public Family {
public:
  using Family::Family;

  [[nodiscard]] std::vector<ir::Rep> leaves(const TypeInfo& /*type*/) const override { return {ir::Rep::i64}; }

  [[nodiscard]] std::string describe(const Type& type) const override {
    constexpr const char* bases[] = {"Y", "M", "W", "", "D", "h", "m", "s", "ms", "us", "ns", "ps", "fs", "as"};
    const auto [base, multiple] = unit_of(type);
    return base == TimeUnit::generic ? name : cat(name, "[", multiple == 1 ? "" : cat(multiple), bases[base], "]");
  }

  [[nodiscard]] Type unify(const Type& a, const Type& b) const override {
    if (!has(a) || !has(b)) return {};
    return is_exact(a, b) ? b : is_exact(b, a) ? a : Type{};
  }

  [[nodiscard]] std::optional<unsigned> conversion_cost(const Type& from, const Type& to) const override {
    constexpr unsigned lossy = 1 << 16;
    if (!has(from)) return std::nullopt;
    return (is_exact(from, to) ? 1 : lossy) + std::abs(unit_of(to).base - unit_of(from).base);
  }

  Value convert(Emitter& e, const Value& value, const Type& to) const override {
    if (value.is(Kind::text)) return convert(e, parse(e, value), to);
    if (is_number(value.type))
      return {to, {e.select(is_nan(e, value), e.i64(not_a_time), cast_number(e, value, types::int64()).leaf())}};
    if (!is_time(value.type)) e.refuse(cat("cannot convert ", frontend::describe(value.type), " to ", describe(to)));
    const TimeUnit from = unit_of(value.type);
    if (!has(value.type) || from.base == TimeUnit::generic) return {to, value.leaves};
    if (unit_of(to).base == TimeUnit::generic)
      e.refuse(cat("cannot convert ", describe(value.type), " to a ", name, " without a unit"), "Name the unit.");
    const ir::Value count = value.leaf();
    const ir::Value converted = (is_date() ? rescale_date : rescale)(e, count, from, unit_of(to));
    return {to, {e.select(e.eq(count, e.i64(not_a_time)), count, converted)}};
  }

private:
  [[nodiscard]] bool is_date() const { return this == &datetime_family(); }

  Value parse(Emitter& e, const Value& text) const { return evaluate(e, cat("numpy.", name), {&text, 1}); }

  /// Whether every time of the one type is a whole number of the other's unit.
  [[nodiscard]] bool is_exact(const Type& from_type, const Type& to_type) const {
    const TimeUnit from = unit_of(from_type);
    const TimeUnit to = unit_of(to_type);
    if (from.base == TimeUnit::generic || to.base == TimeUnit::generic) return from.base == TimeUnit::generic;
    if (is_calendar(from) == is_calendar(to)) return length_of(from) % length_of(to) == 0;
    return is_date() && is_calendar(from) && length_of({TimeUnit::days}) % length_of(to) == 0;
  }
};

const TimeFamily datetimes("datetime64");
const TimeFamily timedeltas("timedelta64");

} // namespace

const Family& datetime_family() { return datetimes; }
const Family& timedelta_family() { return timedeltas; }

Type time_type(const Family& family, TimeUnit unit) {
  return family.make({.parameter = (int64_t{unit.multiple} * base_count) + unit.base});
}

TimeUnit unit_of(const Type& time) {
  return {static_cast<TimeUnit::Base>(time->parameter % base_count),
          static_cast<int32_t>(time->parameter / base_count)};
}

} // namespace jitney::frontend
