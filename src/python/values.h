#pragma once

// Python objects as typed values, and back. One table-driven routine serves every compiled function.

#include "frontend/type.h"
#include "python/claims.h"
#include "python/objects.h"

#include <stdexcept>

namespace jitney::python {

using frontend::Type;
using frontend::TypeInfo;

/// Its message completes "cannot use ...".
class UnsupportedValue : public std::runtime_error {
public:
  explicit UnsupportedValue(const std::string& what, const char* advice = "")
      : std::runtime_error(what), advice(advice) {}

  const char* advice;
};

enum class Role : uint8_t {
  /// It may differ from call to call, so it cannot be frozen: an object without a type is unsupported.
  argument,
  /// Any object will do; its arrays are read-only.
  constant,
};

Type type_of(nb::handle object, Role role);

/// Whether `type_of` would give this type for an argument. Quick for the common ones.
bool has_type(PyObject* object, const Type& type);

/// Writes the leaves of an object that has the type, or that a declaration converts to it. The caller owns the
/// references among them; if it throws, there are none.
void unbox(nb::handle object, const Type& type, uint64_t* slots, Role role = Role::argument);

/// Borrows the references among the leaves.
nb::object box(const Type& type, const uint64_t* slots);

void release_leaves(const Type& type, const uint64_t* slots);

/// The deleter of a frozen value's storage.
struct ReleaseLeaves {
  Type type;
  std::vector<uint64_t> slots;
  void operator()(const void* /*unused*/) const { release_leaves(type, slots.data()); }
};

/// The class that values of the type have in Python.
nb::object class_of(const Type& type);

} // namespace jitney::python
