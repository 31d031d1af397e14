#pragma once

#include "frontend/value.h"

#include <memory>

namespace jitney::frontend {

/// Names a variable of the program being compiled, the same each time that its code is compiled.
class Slot {
public:
  enum class Class : uint8_t {
    /// A local variable. Where the state lacks it, it is unbound.
    local,
    /// A cell, or a value on its way to a merge. Where the state lacks it, it is out of scope.
    scoped,
    /// As `scoped`, but its type is fixed, so that no loop has to be compiled twice to learn it.
    scratch,
  };

  Slot() = default;
  Slot(uint64_t key, Class kind) : bits_((key << 2) | static_cast<uint64_t>(kind)) {}

  [[nodiscard]] Class kind() const { return static_cast<Class>(bits_ & 3); }
  auto operator<=>(const Slot&) const = default;

private:
  uint64_t bits_ = 0;
};

struct Binding {
  /// Absent if the variable is certainly unbound.
  Value value;
  /// An i1 if it may be unbound; absent if it is certainly bound.
  ir::Value bound;

  bool operator==(const Binding&) const = default;
};

/// What each variable holds at one point of the program. Copies share their bindings.
class State {
public:
  using Entry = std::pair<Slot, std::shared_ptr<const Binding>>;

  /// Null if the state lacks it.
  [[nodiscard]] const Binding* find(Slot slot) const;
  void set(Slot slot, Binding binding);
  void erase(Slot slot);

  /// In the order of their first assignment, which keeps the IR the same from one process to the next.
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

private:
  std::vector<Entry> entries_;
};

} // namespace jitney::frontend
