#include "frontend/arrays/items.h"

#include "frontend/conversion.h"
#include "frontend/family.h"
#include "frontend/times/time.h"
#include "support/text.h"

#include <algorithm>

namespace jitney::frontend {

bool is_item(const Type& type) {
  return is_number(type) || (type->family && std::ranges::count(type->leaves, ir::Rep::ref) == 0);
}

Type common_item_type(Emitter& e, const Type& a, const Type& b) {
  if (is_number(a) && is_number(b)) return promote(a, b);
  Type common = unify(a, b);
  if (!is_item(common)) e.refuse(cat("no dtype holds both ", describe(a), " and ", describe(b)));
  return common;
}

Value cast_item(Emitter& e, const Value& item, const Type& dtype) {
  if (item.type == dtype) return item;
  auto is_count = [](const Type& type) { return is_number(type) || is_time(type); };
  return is_count(item.type) && is_count(dtype) ? cast_number(e, item, dtype) : convert_to_declared(e, item, dtype);
}

} // namespace jitney::frontend
