#pragma once

#include "frontend/emitter.h"

namespace jitney::frontend {

using Keywords = std::vector<std::pair<std::string, Value>>;

/// A list that is written out and never changed, as in `np.array([x, y])` or `f(*a, b)`. It takes no memory.
struct ListDisplay final : Payload {
  ListDisplay(std::vector<Value> items, uint32_t loop) : items(std::move(items)), loop(loop) {}

  std::vector<Value> items;
  /// The loop that it was begun in. A comprehension adds to it in another.
  uint32_t loop;

  [[nodiscard]] const char* class_name() const override { return "list display"; }
};

/// The same for a dict whose keys are constant strings, as for `**kwargs`.
struct KeywordDisplay final : Payload {
  explicit KeywordDisplay(Keywords items, uint32_t loop = 0) : items(std::move(items)), loop(loop) {}

  Keywords items;
  uint32_t loop;

  [[nodiscard]] const char* class_name() const override { return "dict display"; }
};

/// The items of a tuple or a list display. Nothing for other values.
std::optional<std::vector<Value>> static_items(const Value& value);

/// For `*value` and `**value`.
std::vector<Value> spread_items(Emitter& e, const Value& value);
Keywords spread_keywords(Emitter& e, const Value& value);

/// The type that Python code sees: a list display shows as a tuple.
Type shown_type(const Value& value);

/// A value that can be boxed; refuses what exists only during compilation.
Value for_python(Emitter& e, const Value& value);

} // namespace jitney::frontend
