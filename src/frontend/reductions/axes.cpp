#include "frontend/reductions/axes.h"

#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "support/text.h"

namespace jitney::frontend {
namespace {

using ir::Op;

constexpr size_t most_possibilities = 70;

/// Appends each way of adding `count` axes below `limit` to those chosen.
void list_possibilities(Emitter& e, Axes chosen, size_t count, size_t limit, std::vector<Axes>& found) {
  if (found.size() > most_possibilities) e.refuse("for an array of so many dimensions, the axes must be constants");
  if (count == 0) return found.push_back(chosen);
  for (size_t axis = count - 1; axis < limit; ++axis)
    list_possibilities(e, {chosen.bits | (uint64_t{1} << axis)}, count - 1, axis, found);
}

Value dispatch(Emitter& e, ir::Value bits, std::span<const Axes> possibilities, FunctionRef<Value(Axes)> body) {
  if (possibilities.size() == 1) return body(possibilities[0]);
  return e.choose(
      e.eq(bits, e.i64(static_cast<int64_t>(possibilities[0].bits))), [&] { return body(possibilities[0]); },
      [&] { return dispatch(e, bits, possibilities.subspan(1), body); });
}

} // namespace

Shape Axes::inside(Indexes values) const {
  Shape chosen;
  for (size_t axis = 0; axis < values.size(); ++axis)
    if (has(axis)) chosen.push_back(values[axis]);
  return chosen;
}

Shape Axes::interleave(Indexes inner, Indexes outer) const {
  Shape whole(inner.size() + outer.size());
  auto next_inner = inner.begin();
  auto next_outer = outer.begin();
  for (size_t axis = 0; axis < whole.size(); ++axis) whole[axis] = has(axis) ? *next_inner++ : *next_outer++;
  return whole;
}

ir::Value checked_axis(Emitter& e, const Value& axis, size_t rank) {
  const ir::Value count = e.i64(static_cast<int64_t>(rank));
  const ir::Value given = as_index(e, axis, "an axis");
  const ir::Value wrapped = e.select(e.less(given, e.i64(0)), e.add(given, count), given);
  const ir::Value exists = e.emit(Op::ult, {wrapped, count});
  if (e.function().as_integer(exists) == 1) return wrapped;
  const std::optional<int64_t> known = e.known_integer(axis);
  e.emit_raising(
      {.op = Op::check, .operands = {exists}},
      {.message = cat(known ? cat("axis ", *known) : "axis", " is out of bounds for array of dimension ", rank),
       .exception_class = e.host.import("numpy.exceptions.AxisError")});
  return known ? e.i64(0) : wrapped;
}

Value with_axes(Emitter& e, const Value& axis, size_t rank, FunctionRef<Value(Axes)> body) {
  if (!axis.is_given()) return body(Axes::all(rank));
  const std::optional<std::vector<Value>> items = static_items(axis);
  if (rank == 0 && !items) {
    checked_axis(e, axis, 1);
    return body({});
  }
  const std::vector<Value> named = items.value_or(std::vector{axis});
  ir::Value bits = e.i64(0);
  for (const Value& item : named) {
    const ir::Value bit = e.emit(Op::shl, {e.i64(1), checked_axis(e, item, rank)});
    e.check(e.eq(e.both(bits, bit), e.i64(0)), "ValueError", "duplicate value in 'axis'");
    bits = e.either(bits, bit);
  }
  if (named.size() >= rank) return body(Axes::all(rank));
  if (const std::optional<int64_t> known = e.function().as_integer(bits)) return body({static_cast<uint64_t>(*known)});
  std::vector<Axes> possibilities;
  list_possibilities(e, {}, named.size(), rank, possibilities);
  return dispatch(e, bits, possibilities, body);
}

bool constant_flag(Emitter& e, const Value& flag, const char* name) {
  if (!flag.is_given()) return false;
  const std::optional<int64_t> known = e.known_integer(flag);
  if (!known) e.refuse(cat(name, "= must be a constant, as the type of the result depends on it"));
  return *known != 0;
}

} // namespace jitney::frontend
