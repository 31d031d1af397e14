#pragma once

#include <cstdint>

namespace jitney {

/// A span of source text. Lines count from 1, columns in UTF-8 bytes from 0; -1 is unknown.
struct Position {
  int32_t line = -1;
  int32_t end_line = -1;
  int32_t column = -1;
  int32_t end_column = -1;

  bool operator==(const Position&) const = default;
};

} // namespace jitney
