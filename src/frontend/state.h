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
  [[nodiscard]] uint64_t bits() const { return bits_; }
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

/// What each variable holds at one point of the program.
///
/// It is a trie whose copies share their nodes, so a branch or a merge costs as much as the variables that it changes,
/// however many others there are. Lists of slots are in the order of first assignment, which keeps the IR the same from
/// one process to the next.
class State {
public:
  /// Null if the state lacks it.
  [[nodiscard]] const Binding* find(Slot slot) const;
  void set(Slot slot, Binding binding);
  void erase(Slot slot);
  /// Only those among the last few dozen slots to have been added.
  [[nodiscard]] std::vector<Slot> slots(Slot::Class kind) const;
  /// The slots that have been set or erased since the states parted. Those of earlier states come first.
  static std::vector<Slot> differences(std::span<const State* const> states);

  struct Node;

private:
  std::shared_ptr<Node> root_;
  uint32_t assignments_ = 0;
};

} // namespace jitney::frontend
