#pragma once

#include <cstdint>
#include <map>
#include <string_view>

namespace jitney::ir {

/// What a module's constant points to, for a device that needs a copy of it.
struct DeviceData {
  /// Empty for an owner, which means nothing there.
  std::string_view bytes;
  /// Of the address, within the bytes.
  int64_t offset = 0;
  /// A string for `printf`, not an array.
  bool is_text = false;
};

/// By the index of the constant.
using DeviceConstants = std::map<int64_t, DeviceData>;

} // namespace jitney::ir
