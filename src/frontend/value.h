#pragma once

#include "frontend/type.h"

#include <span>
#include <utility>

namespace jitney::frontend {

/// A Python value during compilation: its type and the IR values that it consists of. Without a type, it is an absent
/// argument or an operation that does not apply.
struct Value {
  Type type;
  std::vector<ir::Value> leaves;

  explicit operator bool() const { return bool(type); }
  bool operator==(const Value&) const = default;

  [[nodiscard]] Kind kind() const { return type->kind; }
  [[nodiscard]] bool is(Kind kind) const { return type && type->kind == kind; }
  /// Given, and not None.
  [[nodiscard]] bool is_given() const { return type && type->kind != Kind::none; }
  /// The only leaf of a scalar.
  [[nodiscard]] ir::Value leaf() const { return leaves.front(); }

  /// The items of a tuple or a slice; what an optional, an enum member or a bound method holds.
  [[nodiscard]] std::vector<Value> items() const;

  template <class T>
  [[nodiscard]] const T* payload() const {
    return type ? dynamic_cast<const T*>(type->payload.get()) : nullptr;
  }
};

struct Arguments {
  std::vector<Value> positional;
  std::vector<std::pair<std::string, Value>> keywords;
};

inline Value none_value() { return {types::none()}; }
inline Value bool_value(ir::Value leaf) { return {types::boolean(), {leaf}}; }
inline Value int_value(ir::Value leaf) { return {types::python_int(), {leaf}}; }

/// A value whose leaves are those of its items, of the kind and class that `shell` gives.
Value compose(TypeInfo shell, std::span<const Value> items);
inline Value tuple_value(std::span<const Value> items) { return compose({.kind = Kind::tuple}, items); }
inline Value tuple_value(std::initializer_list<Value> items) { return compose({.kind = Kind::tuple}, items); }
Value int_tuple_value(std::span<const ir::Value> items);

template <class T, class... Fields>
Value make_transient(Fields&&... fields) {
  return {types::transient(std::make_shared<const T>(std::forward<Fields>(fields)...))};
}

std::vector<Type> types_of(std::span<const Value> values);
/// As in a call: "(int64, axis=none)".
std::string describe(const Arguments& arguments);

} // namespace jitney::frontend
