#pragma once

#include "frontend/arrays/array.h"

namespace jitney::frontend {

/// `array.ctypes`. A call that passes its `data` to C must keep its `owner` alive.
struct ArrayPointer final : Payload {
  explicit ArrayPointer(Array array) : array(std::move(array)) {}

  Array array;

  [[nodiscard]] const char* class_name() const override { return "ndarray.ctypes"; }
};

} // namespace jitney::frontend
