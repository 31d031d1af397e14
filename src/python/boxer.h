#pragma once

#include "frontend/family.h"
#include "python/values.h"

namespace jitney::python {

/// Carries the values of a frontend::Family between Python and compiled code. Define one object at namespace scope.
/// Its functions have the contracts of those in values.h.
class Boxer {
public:
  explicit Boxer(const frontend::Family& family) noexcept;
  Boxer(const Boxer&) = delete;
  Boxer& operator=(const Boxer&) = delete;
  virtual ~Boxer() = default;

  const frontend::Family& family;
  const Boxer* const next;

  static const Boxer* first();
  /// Throws frontend::HostError if the type's family has none.
  static const Boxer& of(const Type& type);

  /// Asked about everything but None, arrays and Python's own numbers and tuples. No type if it is not of this family.
  [[nodiscard]] virtual Type type_of(nb::handle object, Role role) const = 0;
  [[nodiscard]] virtual bool has_type(nb::handle object, const Type& type) const {
    return type_of(object, Role::argument) == type;
  }
  virtual void unbox(nb::handle object, const Type& type, uint64_t* slots, Role role) const = 0;
  [[nodiscard]] virtual nb::object box(const Type& type, const uint64_t* slots) const = 0;
  [[nodiscard]] virtual nb::object class_of(const Type& type) const = 0;

  // For types that can be an array's dtype.
  [[nodiscard]] virtual Type item_type_of(nb::handle /*dtype*/) const { return {}; }
  [[nodiscard]] virtual nb::object dtype_object(const Type& /*item*/) const { return {}; }
};

} // namespace jitney::python
