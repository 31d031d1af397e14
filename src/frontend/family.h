#pragma once

#include "frontend/value.h"

#include <optional>

namespace jitney::frontend {

class Emitter;

/// Defines a family of types that the core does not know, such as lists or datetimes. Their kind is Kind::family.
/// Define one object at namespace scope, give the library its methods, and python/ a Boxer.
class Family {
public:
  explicit Family(const char* name) noexcept;
  Family(const Family&) = delete;
  Family& operator=(const Family&) = delete;
  virtual ~Family() = default;

  /// The `class_name` of its types.
  const char* const name;
  const Family* const next;

  static const Family* first();
  /// A type of this family with the given items, object, text and parameter.
  [[nodiscard]] Type make(TypeInfo info = {}) const;
  [[nodiscard]] bool has(const Type& type) const { return type && type->family == this; }

  /// By default, one reference.
  [[nodiscard]] virtual std::vector<ir::Rep> leaves(const TypeInfo& type) const;
  [[nodiscard]] virtual std::string describe(const Type& type) const;

  /// Every family is asked about two types that the core cannot unify. No type means no opinion.
  [[nodiscard]] virtual Type unify(const Type& a, const Type& b) const;
  /// `to` is of this family, and `from` is another type.
  [[nodiscard]] virtual std::optional<unsigned> conversion_cost(const Type& from, const Type& to) const;
  /// Carries out what those two allow. By default it keeps the leaves.
  virtual Value convert(Emitter& e, const Value& value, const Type& to) const;

  // For types that can be an array's dtype. By default, an item is its leaves, side by side.
  [[nodiscard]] virtual int64_t item_size(const Type& type) const;
  /// Absent for the default.
  virtual Value load(Emitter& e, const Type& type, ir::Value address, ir::Value owner) const;
  /// False for the default.
  virtual bool store(Emitter& e, const Value& item, ir::Value address, ir::Value owner) const;
};

} // namespace jitney::frontend
