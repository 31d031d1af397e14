// searchsorted, interp, and the functions that list where an array is true.

#include "frontend/arrays/axes.h"
#include "frontend/arrays/copying.h"
#include "frontend/arrays/creation.h"
#include "frontend/arrays/reshaping.h"
#include "frontend/conversion.h"
#include "frontend/numbers/arithmetic.h"
#include "frontend/records/fixed_string.h"
#include "frontend/reductions/lanes.h"
#include "frontend/reductions/reduce.h"
#include "frontend/times/time.h"
#include "frontend/ufuncs/ufunc.h"

#include <array>

namespace jitney::frontend {
namespace {

using ir::Op;

/// Few enough that their values and positions stay in the first cache.
constexpr int64_t searches_at_once = 256;

/// NumPy's order for sorting two items of one type, in which NaN and NaT are last.
ir::Value sorts_before(Emitter& e, const Value& a, const Value& b) {
  // Less one, the lowest count wraps round to the highest.
  if (is_time(a.type)) return e.less(e.sub(a.leaf(), e.i64(1)), e.sub(b.leaf(), e.i64(1)));
  if (is_integral(a.type)) return scalar_compare(e, Comparison::less, a, b).leaf();
  auto is_number = [&](ir::Value x) { return e.emit(Op::feq, {x, x}); };
  auto before = [&](ir::Value x, ir::Value y) { return e.both(e.negate(e.emit(Op::fle, {y, x})), is_number(x)); };
  ir::Value result = before(a.leaves.back(), b.leaves.back());
  if (!a.is(Kind::complex)) return result;
  result = e.either(before(a.leaves[0], b.leaves[0]), e.both(e.negate(before(b.leaves[0], a.leaves[0])), result));
  // Which parts are NaN comes first, the real one before the imaginary one.
  for (const int part : {1, 0})
    result = e.select(e.eq(is_number(a.leaves[part]), is_number(b.leaves[part])), result, is_number(a.leaves[part]));
  return result;
}

/// A binary search without branches. Its steps depend only on the length, so many searches can advance together, and
/// none waits for its own loads.
struct Search {
  Array sorted;
  Type common;
  ir::Value is_right;

  /// Calls `step` with each distance to try. They add up to the length.
  void for_each_step(Emitter& e, FunctionRef<void(ir::Value)> step) const {
    const ir::Value length = sorted.shape[0];
    Variable remaining(e, int_value(length));
    e.for_range(
        e.sub(e.i64(64), e.emit(Op::leading_zeros, {length})),
        [&](ir::Value) {
          const ir::Value rest = e.emit(Op::lshr, {remaining.leaf(), e.i64(1)});
          step(e.sub(remaining.leaf(), rest));
          remaining.set(rest);
        },
        ir::bounded);
  }

  [[nodiscard]] ir::Value advance(Emitter& e, ir::Value position, ir::Value distance, const Value& sought) const {
    const ir::Value onward = e.add(position, distance);
    const Value item = cast_number(e, sorted.load(e, std::array{e.sub(onward, e.i64(1))}), common);
    const Value value = cast_number(e, sought, common);
    return e.select(e.select(is_right, e.negate(sorts_before(e, value, item)), sorts_before(e, item, value)), onward,
                    position);
  }
};

Value search_for_each(Emitter& e, const Search& search, const Value& values) {
  const Array sought(values.type->rank == 1 ? values : raveled(e, values));
  const Array result = allocate_array(e, types::int64(), Array(values).shape, Layout::c, true);
  const Array positions(raveled(e, result.value()));
  const ir::Value count = sought.shape[0];
  const ir::Value batch = e.i64(searches_at_once);
  e.for_range(e.emit(Op::udiv, {e.add(count, e.i64(searches_at_once - 1)), batch}), [&](ir::Value number) {
    const ir::Value first = e.mul(number, batch);
    search.for_each_step(e, [&](ir::Value distance) {
      e.for_range(
          e.min(e.sub(count, first), batch),
          [&](ir::Value k) {
            const std::array at{e.add(first, k)};
            positions.store(
                e, at,
                {types::int64(), {search.advance(e, positions.load(e, at).leaf(), distance, sought.load(e, at))}});
          },
          ir::bounded | ir::independent);
    });
  });
  return result.value();
}

Value searchsorted(Emitter& e, Args args) {
  if (args[0].type->rank != 1) e.refuse("searchsorted() needs a 1-d array to search in");
  if (is_fixed_string(args[0].type->items[0])) return {};
  const Value values = as_plain_number(e, is_time(args[1].type) ? args[1] : as_operand(e, args[1]));
  const Type& value_type = values.is(Kind::array) ? values.type->items[0] : values.type;
  const Type& item = args[0].type->items[0];
  if (is_time(item) ? item->family != value_type->family : !is_number(item) || !is_number(value_type)) return {};
  auto side_is = [&](const char* name) {
    return truth(e, compare(e, Comparison::equal, args[2], {types::text(name)}));
  };
  const ir::Value is_right = args[2] ? side_is("right") : e.i1(false);
  if (args[2]) e.check(e.either(is_right, side_is("left")), "ValueError", "search side must be 'left' or 'right'");
  const Array sorted(args[3].is_given() ? call_library(e, "jitney.lib.sorting.in_order_of", {{args[0], args[3]}})
                                        : args[0]);
  const Search search{
      sorted, is_time(item) ? find_loop(e, "maximum", {item, value_type}).outputs[0] : promote(item, value_type),
      is_right};
  if (values.is(Kind::array)) return search_for_each(e, search, values);
  Variable position(e, {types::int64(), {e.i64(0)}});
  search.for_each_step(e,
                       [&](ir::Value distance) { position.set(search.advance(e, position.leaf(), distance, values)); });
  return position.get();
}

/// Leaves periodic data to jitney.lib.
Value interp(Emitter& e, Args args) {
  if (args[5].is_given()) return {};
  auto is_complex = [&](const Value& items) {
    return truth(e, call_library(e, "numpy.iscomplexobj", {{items}})) == e.i1(true);
  };
  if (is_complex(args[0])) e.refuse("interp() needs real points to interpolate at");
  const Type dtype = is_complex(args[2]) ? types::complex(128) : types::float64();
  auto as_row = [&](const Value& items, const Type& item) {
    const Value row = call_library(e, "numpy.asarray", {{items, {types::dtype(item)}}});
    if (row.type->rank != 1) e.refuse("interp() needs 1-d arrays of knots and of their values");
    return in_layout(e, row, Layout::c);
  };
  const Array knots = as_row(args[1], types::float64());
  const Array values = as_row(args[2], dtype);
  const ir::Value count = knots.shape[0];
  e.check(e.eq(count, values.shape[0]), "ValueError", "fp and xp are not of the same length.");
  const Array points = scratch_copy(e, args[0], dtype);
  const ir::Value size = size_of(e, points.shape);
  e.when(e.ne(size, e.i64(0)), [&] {
    e.check(e.ne(count, e.i64(0)), "ValueError", "array of sample points is empty");
    std::vector<ir::Value> beyond;
    for (const auto& [given, end] : {std::pair{args[3], e.i64(0)}, {args[4], e.sub(count, e.i64(1))}}) {
      const Value value = given.is_given() ? given : values.load(e, std::array{end});
      for (ir::Value part : value.is(Kind::complex) && dtype->kind == Kind::complex
                                ? cast_number(e, value, dtype).leaves
                                : cast_number(e, {types::float64(), {as_double(e, value)}}, dtype).leaves)
        beyond.push_back(part);
    }
    e.call_native(dtype->kind == Kind::complex ? "interpolate_complex" : "interpolate_reals", {},
                  {points.data, size, knots.data, values.data, count, stack_table(e, beyond)}, ir::reads | ir::writes,
                  std::array{points.owner, knots.owner, values.owner});
  });
  return as_plain_number(e, points.value());
}

/// A row of indexes for each axis.
Array list_true(Emitter& e, const Value& array) {
  const Type& boolean = types::boolean(Origin::numpy);
  const Array mask = in_layout(e,
                               array.type->items[0] == boolean
                                   ? array
                                   : call_method(e, array, "astype", {{{types::dtype(boolean)}, {types::text("C")}}}),
                               Layout::c);
  const ir::Value rank = e.i64(std::ssize(mask.shape));
  const ir::Value count = known_extent(
      e, e.call_native("count_true", ir::Rep::i64, {mask.data, size_of(e, mask.shape)}, ir::reads, {&mask.owner, 1}));
  Array indexes = allocate_array(e, types::int64(), {rank, count});
  if (mask.rank() > 0)
    e.call_native("list_true", {}, {mask.data, stack_table(e, mask.shape), rank, indexes.data, count},
                  ir::reads | ir::writes, std::array{mask.owner, indexes.owner});
  return indexes;
}

Value nonzero(Emitter& e, Args args) {
  if (args[0].type->rank == 0)
    e.refuse("Calling nonzero on 0d arrays is not allowed. Use np.atleast_1d(scalar).nonzero() instead.");
  const Value indexes = list_true(e, args[0]).value();
  std::vector<Value> rows;
  rows.reserve(args[0].type->rank);
  for (int64_t axis = 0; axis < args[0].type->rank; ++axis)
    rows.push_back(get_item(e, indexes, int_value(e.i64(axis))));
  return tuple_value(rows);
}

const LibraryPart searching([](Library& library) {
  add_array_method(library, "searchsorted", "a, v, side=, sorter=", searchsorted);
  library.add("numpy.interp", "x, xp, fp, left=, right=, period=", interp);
  add_array_method(library, "nonzero", "a", nonzero);
  add_array_function(library, "flatnonzero", "a", [](Emitter& e, Args args) {
    const Value flat = args[0].type->rank == 1 ? args[0] : raveled(e, args[0]);
    return raveled(e, list_true(e, flat).value());
  });
  add_array_function(library, "argwhere", "a",
                     [](Emitter& e, Args args) { return transposed(list_true(e, args[0])).value(); });
});

} // namespace
} // namespace jitney::frontend
