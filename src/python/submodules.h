#pragma once

#include <nanobind/nanobind.h>

#include <string>

namespace jitney::python {

/// Declares a submodule of `jitney._core` that is filled when first imported, so that `import jitney` does not pay for
/// it. Define one at namespace scope; Python reaches it with `from jitney._core import name`.
class LazySubmodule {
public:
  using Fill = void (*)(nanobind::module_&);

  LazySubmodule(const char* name, Fill fill) noexcept;

  /// Raises AttributeError for an unknown name.
  static nanobind::module_ load(const nanobind::module_& parent, const std::string& name);

private:
  [[nodiscard]] nanobind::module_ fill_once(const nanobind::module_& parent) const;

  const char* name_;
  Fill fill_;
  const LazySubmodule* next_;
};

} // namespace jitney::python
