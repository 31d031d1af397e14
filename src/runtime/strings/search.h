#pragma once

#include "runtime/strings/string.h"

#include <vector>

namespace jitney::runtime {

/// A whole string to look for in texts of one width.
class Needle {
public:
  Needle(Text needle, int width);
  Needle(const Needle&) = delete;
  Needle& operator=(const Needle&) = delete;
  ~Needle() = default;

  /// The first match that starts at `from` or later, and the last match. Both are -1 if there is none.
  [[nodiscard]] int64_t find(Text haystack, int64_t from = 0) const;
  [[nodiscard]] int64_t find_last(Text haystack) const;

private:
  Text text_;
  /// Holds the characters if they had to be converted.
  uint32_t short_copy_[16];
  std::vector<uint32_t> long_copy_;
  bool is_too_wide_ = false;
};

bool texts_equal(Text a, Text b);

} // namespace jitney::runtime
