#include "frontend/builtins/slices.h"

#include "frontend/conversion.h"
#include "frontend/extensions/extensions.h"
#include "frontend/iterators.h"
#include "frontend/library.h"
#include "frontend/operations.h"

#include <array>

namespace jitney::frontend {
namespace {

using ir::Op;

/// `adjust` of the part, or `otherwise` if it is None.
ir::Value part_or(Emitter& e, const Value& part, ir::Value otherwise, FunctionRef<ir::Value(ir::Value)> adjust) {
  if (part.is(Kind::none)) return otherwise;
  return part.is(Kind::optional) ? e.select(part.leaves[0], adjust(part.leaves[1]), otherwise) : adjust(part.leaf());
}

struct Bounds {
  ir::Value start, stop, step;
};

Bounds bounds_of(Emitter& e, std::span<const Value> parts, ir::Value extent) {
  const ir::Value step = part_or(e, parts[2], e.i64(1), [](ir::Value given) { return given; });
  e.check(e.ne(step, e.i64(0)), "ValueError", "slice step cannot be zero");
  const ir::Value backwards = e.less(step, e.i64(0));
  const ir::Value lowest = e.select(backwards, e.i64(-1), e.i64(0));
  const ir::Value highest = e.add(extent, lowest);
  auto clamp = [&](ir::Value index) { return e.min(e.max(e.emit(Op::wrap_index, {index, extent}), lowest), highest); };
  return {part_or(e, parts[0], e.select(backwards, highest, lowest), clamp),
          part_or(e, parts[1], e.select(backwards, lowest, highest), clamp), step};
}

/// For slices like `[1:-1]` and `[2:]`. Those that leave off equally many get the same IR value as their length.
std::optional<Selection> trim_ends(Emitter& e, std::span<const Value> parts, ir::Value extent) {
  const std::optional<int64_t> start = parts[0].is(Kind::none) ? 0 : e.known_integer(parts[0]);
  const std::optional<int64_t> stop = parts[1].is(Kind::none) ? 0 : e.known_integer(parts[1]);
  if (!parts[2].is(Kind::none) || !start || !stop || *start < 0 || *start > INT32_MAX || *stop < INT32_MIN ||
      (*stop >= 0 && !parts[1].is(Kind::none)))
    return std::nullopt;
  return Selection{e.i64(*start), e.i64(1),
                   e.max(e.emit(Op::add, {extent, e.i64(*stop - *start)}, ir::exact), e.i64(0))};
}

ir::Value length_of(Emitter& e, const Value& range) {
  return e.emit({.op = Op::range_length, .operands = range.leaves});
}

Value item_of(Emitter& e, const Value& range, ir::Value position) {
  return int_value(e.emit(Op::range_item, {range.leaves[0], range.leaves[1], range.leaves[2], position}));
}

ir::Value range_bound(Emitter& e, const Value& value) {
  // Libraries that were written for Numba pass floats. Numba cuts off any fraction, which would hide a mistake.
  if (value.is(Kind::floating) && stands_in_for_numba(e)) {
    const ir::Value real = as_double(e, value);
    const ir::Value whole = float_to_int(e, real).leaf();
    e.check(e.emit(Op::feq, {e.convert(Op::sitofp, whole, ir::Rep::f64), real}), "TypeError",
            "range() takes a float only if it is a whole number");
    return whole;
  }
  return is_uint64(value.type) ? checked(e, Op::sign_checked, {value.leaf()})
                               : as_index(e, value, "an argument of range()");
}

Value make_range(Emitter& e, Args args) {
  const ir::Value first = range_bound(e, args[0]);
  if (!args[1]) return {types::range(), {e.i64(0), first, e.i64(1)}};
  Value range{types::range(), {first, range_bound(e, args[1]), args[2] ? range_bound(e, args[2]) : e.i64(1)}};
  e.check(e.ne(range.leaves[2], e.i64(0)), "ValueError", "range() arg 3 must not be zero");
  return range;
}

Value iterate_range(Emitter& e, const Value& range, uint16_t flags) {
  return make_iterator(
      e, {length_of(e, range), [range](Emitter& e, ir::Value position) { return item_of(e, range, position); }, flags});
}

Value range_contains(Emitter& e, Args args) {
  if (!is_integral(args[1].type)) return {};
  const ir::Value item = as_index(e, args[1]);
  const ir::Value start = args[0].leaves[0];
  const ir::Value stop = args[0].leaves[1];
  const ir::Value step = args[0].leaves[2];
  const ir::Value backwards = e.less(step, e.i64(0));
  const ir::Value within = e.select(backwards, e.both(e.at_most(item, start), e.less(stop, item)),
                                    e.both(e.at_most(start, item), e.less(item, stop)));
  const ir::Value distance = e.select(backwards, e.sub(start, item), e.sub(item, start));
  return bool_value(e.both(within, e.eq(e.emit(Op::urem, {distance, e.emit(Op::abs, {step})}), e.i64(0))));
}

const LibraryPart ranges_and_slices([](Library& library) {
  library.add("builtins.range", "start, stop=, step=", make_range);
  library.add("jitney.prange", "start, stop=, step=", [](Emitter& e, Args args) {
    const Value range = make_range(e, args);
    return e.options().parallel ? iterate_range(e, range, ir::parallel) : range;
  });
  library.add("range.__iter__", "self", [](Emitter& e, Args args) { return iterate_range(e, args[0], 0); });
  library.add("range.__len__", "self", [](Emitter& e, Args args) {
    const ir::Value length = length_of(e, args[0]);
    e.check(e.less(length, e.i64(INT64_MAX)), "OverflowError", "this range has too many items for len()");
    return int_value(length);
  });
  library.add("range.__bool__", "self",
              [](Emitter& e, Args args) { return bool_value(e.less(e.i64(0), length_of(e, args[0]))); });
  library.add("range.__contains__", "self, item", range_contains);
  library.add("range.__getitem__", "self, index", [](Emitter& e, Args args) {
    if (!is_integral(args[1].type)) return Value{};
    return item_of(
        e, args[0],
        position_of(e, args[1], call_method(e, args[0], "__len__", {}).leaf(), "range object index out of range"));
  });

  library.add_keeping_optionals("builtins.slice", "start, stop=, step=", [](Emitter& e, Args args) {
    return args[1] ? make_slice(e, args[0], args[1], args[2] ? args[2] : none_value())
                   : make_slice(e, none_value(), args[0], none_value());
  });
  library.add("slice.indices", "self, length", [](Emitter& e, Args args) {
    const ir::Value extent = as_index(e, args[1], "the length");
    e.check(e.at_most(e.i64(0), extent), "ValueError", "length should not be negative");
    const Bounds bounds = bounds_of(e, args[0].items(), extent);
    return int_tuple_value(std::array{bounds.start, bounds.stop, bounds.step});
  });
  for (size_t k = 0; const std::string part : {"start", "stop", "step"}) {
    library.add_attribute("range." + part, [k](Emitter&, const Value& self) { return int_value(self.leaves[k]); });
    library.add_attribute("slice." + part, [k](Emitter&, const Value& self) { return self.items()[k]; });
    ++k;
  }
});

} // namespace

Selection select_by_slice(Emitter& e, const Value& slice, ir::Value extent) {
  const std::vector<Value> parts = slice.items();
  if (const std::optional<Selection> trimmed = trim_ends(e, parts, extent)) return *trimmed;
  const Bounds bounds = bounds_of(e, parts, extent);
  return {bounds.start, bounds.step, e.emit(Op::range_length, {bounds.start, bounds.stop, bounds.step})};
}

ir::Value position_of(Emitter& e, const Value& index, ir::Value extent, std::string message) {
  const ir::Value given = as_index(e, index);
  // The check is unsigned, so a uint64 needs no clamp, which would hide from the passes how it steps.
  const ir::Value position = is_uint64(index.type) ? index.leaf()
                             : index.is(Kind::integer) && !index.type->is_signed
                                 ? given
                                 : e.emit(Op::wrap_index, {given, extent});
  if (e.options().check_bounds)
    e.emit_raising({.op = Op::check_bounds, .operands = {position, extent, given}},
                   {.name = "IndexError", .message = std::move(message)});
  return position;
}

} // namespace jitney::frontend
