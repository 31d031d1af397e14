#include "frontend/written_out.h"

#include "frontend/displays.h"
#include "frontend/family.h"

namespace jitney::frontend {
namespace {

/// `items` has the `shown_type`, then the list's items, or the dict's keys and values in turn.
const Family written_list("written list");
const Family written_dict("written dict");
/// `items` has the integer's type, and `parameter` its value.
const Family written_integer("written integer");

Type item_type(const Emitter& e, const Value& item) {
  const std::optional<int64_t> known = e.known_integer(item);
  return known ? written_integer.make({.items = {item.type}, .parameter = *known}) : type_with_items(e, item);
}

} // namespace

Type type_with_items(const Emitter& e, const Value& value) {
  std::vector<Type> items{shown_type(value)};
  if (const auto* list = value.payload<ListDisplay>()) {
    for (const Value& item : list->items) items.push_back(item_type(e, item));
    return written_list.make({.items = std::move(items)});
  }
  const auto* dict = value.payload<KeywordDisplay>();
  if (!dict) return items[0];
  for (const auto& [key, item] : dict->items) items.insert(items.end(), {types::text(key), item_type(e, item)});
  return written_dict.make({.items = std::move(items)});
}

} // namespace jitney::frontend
