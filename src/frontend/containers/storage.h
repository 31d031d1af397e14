#pragma once

// How containers keep their items: a word for each leaf.

#include "frontend/emitter.h"
#include "runtime/containers/items.h"

namespace jitney::frontend {

inline constexpr int64_t word_size = sizeof(runtime::Word);

/// Nothing if a reference lies past the words that a layout can mark.
std::optional<runtime::ItemLayout> layout_of(std::span<const ir::Rep> leaves);
/// The same as arguments for a native function. Refuses instead.
std::vector<ir::Value> layout_arguments(Emitter& e, std::span<const ir::Rep> leaves);

/// The address of a field that lies `offset` bytes past the object's Managed header.
ir::Value field_address(Emitter& e, ir::Value object, size_t offset);

/// The words of one item. `owner` is the container.
struct Stored {
  Type type;
  ir::Value address;
  ir::Value owner;

  /// Ends the path if the type is `never`: such a container is empty.
  [[nodiscard]] Value load(Emitter& e) const;
  /// As `load`, and the words give up their references.
  [[nodiscard]] Value take(Emitter& e) const;
  /// For words that hold nothing yet.
  void initialise(Emitter& e, const Value& item) const;
  void replace(Emitter& e, const Value& item) const;
};

/// Calls a native function that gives null or false once it has set an error.
ir::Value call_checked(Emitter& e, const char* name, ir::Rep result, std::vector<ir::Value> arguments);

} // namespace jitney::frontend
