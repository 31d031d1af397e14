// The proleptic Gregorian calendar. Days and months count from January 1970.

#include "runtime/natives.h"

#include <chrono>

namespace jitney::runtime {
namespace {

using namespace std::chrono;

// The calendar repeats after 400 years, which brings any date into the range of the standard library's.
constexpr int64_t days_per_cycle = 146'097;
constexpr int64_t months_per_cycle = 4800;
constexpr year_month epoch = 1970y / January;

int64_t first_day_of_month(int64_t month) {
  const sys_days within((epoch + months(month % months_per_cycle)) / 1);
  // Unsigned, as NumPy wraps where a date is too far off for the finer unit.
  return static_cast<int64_t>((static_cast<uint64_t>(month / months_per_cycle) * days_per_cycle) +
                              within.time_since_epoch().count());
}
JITNEY_NATIVE(first_day_of_month);

int64_t month_of_day(int64_t day) {
  const year_month_day within{sys_days(days(day % days_per_cycle))};
  return (day / days_per_cycle * months_per_cycle) + (within.year() / within.month() - epoch).count();
}
JITNEY_NATIVE(month_of_day);

} // namespace
} // namespace jitney::runtime
