#include "frontend/reductions/axes.h"

#include "frontend/arrays/axes.h"
#include "frontend/builtins/slices.h"
#include "frontend/displays.h"
#include "frontend/library.h"
#include "frontend/operations.h"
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

/// For jitney.lib: a slice along an axis that need not be constant.
const LibraryPart sections([](Library& library) {
  library.add("ndarray._section", "self, axis, start, stop", [](Emitter& e, Args args) {
    const Array array(args[0]);
    const ir::Value axis = axis_position(e, args[1], array.rank());
    const Selection chosen =
        select_by_slice(e, make_slice(e, args[2], args[3], none_value()), entry_at(e, array.shape, axis));
    return section(e, array, axis, chosen.start, chosen.length).value();
  });
});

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

Value with_axes(Emitter& e, const Value& axis, size_t rank, FunctionRef<Value(Axes)> body) {
  if (!axis.is_given()) return body(Axes::all(rank));
  if (rank == 0 && !static_items(axis)) {
    axis_position(e, axis, 1);
    return body({});
  }
  const std::vector<ir::Value> named = axis_positions(e, axis, rank);
  ir::Value bits = e.i64(0);
  for (ir::Value position : named) bits = e.either(bits, e.emit(Op::shl, {e.i64(1), position}));
  if (named.size() >= rank) return body(Axes::all(rank));
  // After an axis that is known to be wrong, any others will do to give the result a type.
  if (!e.is_reachable()) return body(Axes::all(named.size()));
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
