#pragma once

#include "python/containers/contents.h"

namespace jitney::python {

/// The state of a `jitney.typed.List`, `Dict` or `Set`. The native container's `context` points back at the Python
/// object for as long as that lives, so a container has one identity in Python. Using it takes Exclusive.
struct Typed {
  explicit Typed(Type type) : type(std::move(type)) {}
  Typed(const Typed&) = delete;
  Typed& operator=(const Typed&) = delete;
  ~Typed();

  Type type;
  /// Null until the type of the items is known.
  Native native;

  void adopt(nb::handle self, const Type& known, Native container);

private:
  void* object_ = nullptr;
};

/// Null for any other object.
Typed* typed_state(nb::handle object);
nb::object typed_class(const Type& type);
nb::object box_typed(const Type& type, const Native& native);

/// The name in the compiler's library of a class or function of `jitney.typed`; empty for any other object.
std::string typed_builtin_name(nb::handle object);

} // namespace jitney::python
