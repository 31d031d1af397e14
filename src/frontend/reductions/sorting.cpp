// sort, argsort, lexsort, partition and argpartition.

#include "frontend/arrays/axes.h"
#include "frontend/arrays/copying.h"
#include "frontend/arrays/creation.h"
#include "frontend/arrays/reshaping.h"
#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/operations.h"
#include "frontend/records/fixed_string.h"
#include "frontend/reductions/lanes.h"
#include "frontend/reductions/reduce.h"
#include "support/text.h"

namespace jitney::frontend {
namespace {

/// Reorders a contiguous array along an axis; or, if it is given indexes, fills those.
using Order = FunctionRef<void(const Array& items, ir::Value lanes, const Array* indexes)>;

ir::Value as_i64(Emitter& e, ir::Value flag) { return e.convert(ir::Op::zext, flag, ir::Rep::i64); }

/// The last axis if there is no argument, and the only one of the flattened array for None.
ir::Value lane_axis(Emitter& e, const Value& axis, size_t rank) {
  return axis_position(e, axis.is_given() ? axis : int_value(e.i64(-1)), rank);
}

Value order_copy(Emitter& e, const Value& array, const Value& axis, Order order) {
  const bool is_flat = axis.is(Kind::none);
  const Value copy = duplicate(e, array, is_flat ? Layout::c : array.type->layout).value();
  const Array items(is_flat ? raveled(e, copy) : copy);
  order(items, describe_lanes(e, items, lane_axis(e, axis, items.rank())), nullptr);
  return items.value();
}

Value order_in_place(Emitter& e, const Value& array, const Value& axis, Order order) {
  if (axis.is(Kind::none)) e.refuse("to sort or partition in place, the axis must be an integer");
  const Array items(array);
  items.require_writable(e);
  if (items.layout == Layout::any)
    assign(e, items, order_copy(e, array, axis, order));
  else
    order(items, describe_lanes(e, items, lane_axis(e, axis, items.rank())), nullptr);
  return none_value();
}

Value order_indexes(Emitter& e, const Value& array, const Value& axis, Order order) {
  const Array items =
      axis.is(Kind::none) || array.type->rank == 0 ? Array(raveled(e, array)) : in_layout(e, array, Layout::c);
  const ir::Value lanes = describe_lanes(e, items, lane_axis(e, axis, items.rank()));
  const Array indexes = allocate_array(e, types::int64(), items.shape);
  order(items, lanes, &indexes);
  return indexes.value();
}

using Form = Value (*)(Emitter&, const Value& array, const Value& axis, Order);

ir::Value is_named(Emitter& e, const Value& text, std::initializer_list<const char*> names) {
  ir::Value found = e.i1(false);
  for (const char* name : names)
    found = e.either(found, truth(e, compare(e, Comparison::equal, text, {types::text(name)})));
  return found;
}

ir::Value wants_stable(Emitter& e, const Value& kind, const Value& stable) {
  if (!kind.is_given()) return stable ? truth(e, stable) : e.i1(false);
  e.check(e.i1(!stable.is_given()), "ValueError", "`kind` and `stable` parameters can't be provided at the same time");
  const ir::Value is_stable = is_named(e, kind, {"stable", "mergesort"});
  e.check(e.either(is_stable, is_named(e, kind, {"quicksort", "heapsort"})), "ValueError",
          "sort kind must be one of 'quicksort', 'mergesort', 'heapsort' and 'stable'");
  return is_stable;
}

void refuse_fields(Emitter& e, const Value& order) {
  if (order.is_given()) e.refuse("compiled code cannot sort by fields with order=", "Use np.lexsort on the fields.");
}

/// If it `refines`, the indexes already hold the order that is to decide between equal items.
void sort_lanes(Emitter& e, const Array& items, ir::Value lanes, const Array* indexes, ir::Value is_stable,
                ir::Value refines) {
  if (is_fixed_string(items.dtype))
    call_routine(e, "order_string_lanes", {lanes, items.data, indexes ? indexes->data : e.zero(ir::Rep::ptr), refines},
                 {items, indexes ? *indexes : items});
  else if (indexes)
    call_routine(e, "argsort_lanes", {lanes, items.data, indexes->data, is_stable, refines}, {items, *indexes});
  else
    call_routine(e, "sort_lanes", {lanes, items.data, is_stable}, {items});
}

template <Form form>
Value sort(Emitter& e, Args args) {
  refuse_fields(e, args[3]);
  const ir::Value is_stable = as_i64(e, wants_stable(e, args[2], args[4]));
  return form(e, args[0], args[1], [&](const Array& items, ir::Value lanes, const Array* indexes) {
    sort_lanes(e, items, lanes, indexes, is_stable, e.i64(0));
  });
}

template <Form form>
Value partition(Emitter& e, Args args) {
  refuse_fields(e, args[4]);
  if (is_fixed_string(args[0].type->items[0])) e.refuse("compiled code cannot partition strings", "Sort them.");
  if (args[3]) e.check(is_named(e, args[3], {"introselect"}), "ValueError", "select kind must be 'introselect'");
  const Value given = as_operand(e, args[1]);
  if ((given.is(Kind::array) ? given.type->items[0] : given.type)->kind != Kind::integer || given.type->rank > 1)
    e.refuse(cat("kth must be an integer or a sequence of integers, not ", describe(args[1].type)));
  const Array kth = scratch_copy(e, given, types::int64());
  return form(e, args[0], args[2], [&](const Array& items, ir::Value lanes, const Array* indexes) {
    call_routine(e, "partition_lanes",
                 {lanes, items.data, indexes ? indexes->data : e.zero(ir::Rep::ptr), kth.data, size_of(e, kth.shape)},
                 {items, kth, indexes ? *indexes : items});
  });
}

/// A stable sort by each key in turn.
Value lexsort(Emitter& e, Args args) {
  std::vector<Value> keys = static_items(args[0]).value_or(std::vector<Value>{});
  for (Value& key : keys) key = to_array(e, key);
  const Array stacked = keys.empty() ? Array(to_array(e, args[0])) : Array();
  if (keys.empty() && stacked.rank() < 2) e.refuse("lexsort() needs a sequence of keys that are arrays");
  if (keys.empty())
    e.check(e.ne(stacked.shape[0], e.i64(0)), "TypeError", "need sequence of keys with len > 0 in lexsort");
  const Array indexes = allocate_array(e, types::int64(),
                                       keys.empty() ? without_entry(e, stacked.shape, e.i64(0)) : Array(keys[0]).shape);
  const ir::Value axis = lane_axis(e, args[1], indexes.rank());
  auto sort_by = [&](const Value& key, ir::Value refines) {
    const Array items = in_layout(e, key, Layout::c);
    ir::Value fits = e.i1(items.rank() == indexes.rank());
    for (size_t k = 0; k < std::min(items.rank(), indexes.rank()); ++k)
      fits = e.both(fits, e.eq(items.shape[k], indexes.shape[k]));
    e.check(fits, "ValueError", "all keys need to be the same shape");
    sort_lanes(e, items, describe_lanes(e, items, axis), &indexes, e.i64(1), refines);
  };
  for (int64_t k = 0; const Value& key : keys) sort_by(key, e.i64(k++));
  if (keys.empty())
    e.for_range(stacked.shape[0], [&](ir::Value k) { sort_by(get_item(e, stacked.value(), int_value(k)), k); });
  return indexes.value();
}

const LibraryPart sorting([](Library& library) {
  constexpr const char* of_sorts = "a, axis=, kind=, order=, *, stable=";
  add_array_function(library, "sort", of_sorts, sort<order_copy>);
  library.add("ndarray.sort", of_sorts, sort<order_in_place>);
  add_array_method(library, "argsort", of_sorts, sort<order_indexes>);
  constexpr const char* of_partitions = "a, kth, axis=, kind=, order=";
  add_array_function(library, "partition", of_partitions, partition<order_copy>);
  library.add("ndarray.partition", of_partitions, partition<order_in_place>);
  add_array_method(library, "argpartition", of_partitions, partition<order_indexes>);
  library.add("numpy.lexsort", "keys, axis=", lexsort);
});

} // namespace
} // namespace jitney::frontend
