#pragma once

#include <cstdint>
#include <string>

namespace jitney {

/// What the compiler did at one place in the user's code, for `explain`.
struct Remark {
  /// In the module's table.
  uint32_t site;
  /// A word or two, such as "vectorised".
  std::string outcome;
  /// How or why; may be empty.
  std::string detail;
};

} // namespace jitney
