#pragma once

#include "frontend/emitter.h"

namespace jitney::frontend {

using Keywords = std::vector<std::pair<std::string, Value>>;

struct Display : Payload {
  /// The place that wrote it, or 0 if that cannot make a real container instead.
  uint64_t key;
  /// The loop that it was begun in. A comprehension adds to it in another.
  uint32_t loop;

  Display(uint64_t key, uint32_t loop) : key(key), loop(loop) {}
};

/// A list that is written out and never changed, as in `np.array([x, y])` or `f(*a, b)`. It takes no memory. Any other
/// use gives up that shortcut, and the function is compiled again with a real list in its place.
struct ListDisplay final : Display {
  ListDisplay(std::vector<Value> items, uint32_t loop, uint64_t key = 0)
      : Display(key, loop), items(std::move(items)) {}

  std::vector<Value> items;

  [[nodiscard]] const char* class_name() const override { return "list display"; }
};

/// The same for a dict whose keys are constant strings, as for `**kwargs`.
struct KeywordDisplay final : Display {
  explicit KeywordDisplay(Keywords items, uint32_t loop = 0, uint64_t key = 0)
      : Display(key, loop), items(std::move(items)) {}

  Keywords items;

  [[nodiscard]] const char* class_name() const override { return "dict display"; }
};

/// The family of the container that a display stands for; null for other types.
const Family* display_family(const Type& type);
/// A container with the items of a display, for reading only. Other values pass unchanged.
Value as_real(Emitter& e, const Value& value);
/// Gives up the shortcut for the displays in a type.
void give_up_displays(Emitter& e, const Type& type);
/// For a value that is changed, stored or returned: gives up its displays, and has containers in their place.
Value in_memory(Emitter& e, const Value& value);

/// The items of a tuple or a list display. Nothing for other values.
std::optional<std::vector<Value>> static_items(const Value& value);

/// For `*value` and `**value`.
std::vector<Value> spread_items(Emitter& e, const Value& value);
Keywords spread_keywords(Emitter& e, const Value& value);

/// The type that Python code sees: a list display shows as a list, or as a tuple if its items have no one type.
Type shown_type(const Value& value);

/// A value that can be boxed; refuses what exists only during compilation.
Value for_python(Emitter& e, const Value& value);

} // namespace jitney::frontend
