#include "frontend/arrays/items.h"

#include "frontend/conversion.h"
#include "frontend/extensions/extensions.h"
#include "frontend/family.h"
#include "frontend/numbers/numba_scalars.h"
#include "frontend/operations.h"
#include "frontend/records/fixed_string.h"
#include "frontend/records/record.h"
#include "frontend/strings/string.h"
#include "frontend/times/time.h"
#include "support/text.h"

#include <algorithm>

namespace jitney::frontend {

bool is_dtype_type(const Type& type) {
  return is_number(type) || is_record(type) || is_fixed_string(type) ||
         (type->family && !extension_family().has(type) && std::ranges::count(type->leaves, ir::Rep::ref) == 0);
}

bool is_item(const Type& type) { return is_dtype_type(type) || is_hashable_string(type); }

Type dtype_for(Emitter& e, const Type& value) {
  if (is_record(value)) return record_with_access(value, true);
  if (value->kind == Kind::text)
    return fixed_string_type('U', std::max<int64_t>(*e.function().as_integer(string_length(e, {value})), 1));
  if (is_hashable_string(value))
    e.refuse("the length of these strings is not known at compile time", "Give a dtype such as 'U16' or 'S16'.");
  if (!is_item(value)) e.refuse(cat("an array cannot hold ", describe(value)));
  return is_number(value) ? with_origin(value, Origin::numpy) : value;
}

Type common_item_type(Emitter& e, const Type& a, const Type& b) {
  if (is_number(a) && is_number(b)) return promote(a, b);
  Type common = unify(a, b);
  if (!is_item(common)) e.refuse(cat("no dtype holds both ", describe(a), " and ", describe(b)));
  return common;
}

Value cast_item(Emitter& e, const Value& item, const Type& dtype) {
  if (item.type == dtype) return item;
  if (can_hold_string(dtype, item.type)) return cut_to_fit(e, item, dtype);
  if (is_record(item.type) && dtype_for(e, item.type) == dtype) return {dtype, item.leaves};
  if (is_hashable_string(item.type) && dtype->kind == Kind::boolean) return {dtype, {truth(e, item)}};
  auto is_count = [](const Type& type) { return is_number(type) || is_time(type); };
  return is_count(item.type) && is_count(dtype) ? cast_number(e, item, dtype) : convert_to_declared(e, item, dtype);
}

void require_cast(Emitter& e, const Type& from, const Type& to, const Value& casting) {
  if (!casting) return;
  if (!casting.is(Kind::text)) e.refuse("casting= must be a constant string");
  e.check(truth(e, call_library(e, "numpy.can_cast", {{{types::dtype(from)}, {types::dtype(to)}, casting}})),
          "TypeError",
          cat("cannot cast ", describe(from), " to ", describe(to), " by the rule '", casting.type->text, "'"));
}

Value fit_item(Emitter& e, const Value& value, const Type& dtype) {
  if (is_number(value.type) && is_number(dtype))
    return fit_number(e, has_numba_scalars(e) ? Value{with_origin(value.type, Origin::numpy), value.leaves} : value,
                      dtype);
  if (is_record(dtype) && (value.is(Kind::tuple) || is_item(value.type)) && value.type->object != dtype->object)
    return make_record(e, dtype, value);
  if (is_fixed_string(dtype) && is_number(value.type)) {
    const Value text = call_library(e, "builtins.str", {{value}});
    return cast_item(e, can_hold_string(dtype, text.type) ? text : call_method(e, text, "encode", {}), dtype);
  }
  if (is_fixed_string(dtype) && is_string(value.type) && !can_hold_string(dtype, value.type))
    return cast_item(e, call_method(e, value, "encode", {{{types::text("ascii")}}}), dtype);
  return is_item(value.type) ? cast_item(e, value, dtype) : Value{};
}

Value python_item(Emitter& e, const Value& item) {
  return is_hashable_string(item.type) ? item : call_method(e, item, "item", {});
}

} // namespace jitney::frontend
