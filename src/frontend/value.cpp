#include "frontend/value.h"

#include "support/text.h"

namespace jitney::frontend {

std::vector<Value> Value::items() const {
  std::vector<Value> found;
  auto next = leaves.begin() + (kind() == Kind::optional);
  for (const Type& item : type->items) {
    found.push_back({item, {next, next + std::ssize(item->leaves)}});
    next += std::ssize(item->leaves);
  }
  return found;
}

Value compose(TypeInfo shell, std::span<const Value> items) {
  shell.items = types_of(items);
  Value whole{Type(std::move(shell))};
  for (const Value& item : items) whole.leaves.insert(whole.leaves.end(), item.leaves.begin(), item.leaves.end());
  return whole;
}

Value int_tuple_value(std::span<const ir::Value> items) {
  return {types::tuple({items.size(), types::python_int()}), {items.begin(), items.end()}};
}

std::vector<Type> types_of(std::span<const Value> values) {
  std::vector<Type> found;
  found.reserve(values.size());
  for (const Value& value : values) found.push_back(value.type);
  return found;
}

std::string describe(const Arguments& arguments) {
  return cat("(", join(arguments.positional, ", ", [](const Value& value) { return describe(value.type); }),
             arguments.positional.empty() || arguments.keywords.empty() ? "" : ", ",
             join(arguments.keywords, ", ",
                  [](const auto& entry) { return cat(entry.first, "=", describe(entry.second.type)); }),
             ")");
}

} // namespace jitney::frontend
