#pragma once

#include <string_view>

namespace jitney::runtime {

/// Makes a function or variable known to compiled code by name. Define one at namespace scope.
///
/// Compiled code passes and receives 64-bit integers, floats and pointers. A native function throws nothing: it calls
/// `set_error` and tells its caller through its result.
class Native {
public:
  Native(const char* name, const void* address) noexcept;

  /// Null for an unknown name.
  static const void* find(std::string_view name);

private:
  const char* name_;
  const void* address_;
  const Native* next_;
};

} // namespace jitney::runtime

/// Registers `function` under its own name.
#define JITNEY_NATIVE(function)                                                                                        \
  static const ::jitney::runtime::Native native_##function(#function, reinterpret_cast<const void*>(&(function)))
