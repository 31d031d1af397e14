#pragma once

// NumPy's datetime64 and timedelta64. Each is one i64 that counts its unit, and the lowest value is NaT.

#include "frontend/family.h"

namespace jitney::frontend {

struct TimeUnit {
  /// Numbered as in NumPy's C API.
  enum Base : uint8_t { years, months, weeks, days = 4, nanoseconds = 10, attoseconds = 13, generic };

  Base base = generic;
  int32_t multiple = 1;
};

const Family& datetime_family();
const Family& timedelta_family();

Type time_type(const Family& family, TimeUnit unit);
TimeUnit unit_of(const Type& time);

inline bool is_time(const Type& type) { return datetime_family().has(type) || timedelta_family().has(type); }

inline constexpr int64_t not_a_time = INT64_MIN;

} // namespace jitney::frontend
