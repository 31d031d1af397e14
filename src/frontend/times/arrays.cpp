// NumPy's reductions and `arange` for datetimes and timedeltas, in terms of ufuncs and of their counts.

#include "frontend/arrays/creation.h"
#include "frontend/conversion.h"
#include "frontend/operations.h"
#include "frontend/reductions/reduce.h"
#include "frontend/times/time.h"
#include "frontend/ufuncs/loops.h"
#include "support/text.h"

namespace jitney::frontend {
namespace {

/// The values under the names of the parameters that they were bound to, but for those that are absent.
Arguments by_name(const Value& array, Args rest, std::initializer_list<const char*> names) {
  Arguments arguments{{array, rest[0] ? rest[0] : none_value()}};
  for (size_t k = 1; const char* name : names)
    if (const Value& given = rest[k++]) arguments.keywords.emplace_back(name, given);
  return arguments;
}

Value reduce_with(Emitter& e, const char* ufunc, const Arguments& arguments) {
  return call_ufunc_method(e, Ufunc(e, ufunc), "reduce", arguments);
}

Value counts_of(Emitter& e, const Value& times) { return cast_operand(e, times, types::int64()); }

ir::Value size_of_result(Emitter& e, const Value& value) {
  return size_of(e, value.is(Kind::array) ? Array(value).shape : Shape{});
}

/// The arguments are a, axis, dtype, out, keepdims, initial and where. The plain case is two reductions of integers,
/// which vectorise.
Value total(Emitter& e, Args args) {
  const Type& dtype = item_type(args[0]);
  if (args[2].is_given() || args[3].is_given() || args[5] || args[6] || dtype->family != &timedelta_family())
    return reduce_with(e, "add", by_name(args[0], args.subspan(1), {"dtype", "out", "keepdims", "initial", "where"}));
  const std::vector<Value> options{args[1], args[4]};
  const Value sum = call_library(e, "numpy.sum", by_name(counts_of(e, args[0]), options, {"keepdims"}));
  const Value nats =
      call_library(e, "numpy.count_nonzero", by_name(apply_ufunc(e, "isnat", {args[0]}), options, {"keepdims"}));
  return select_items(e, dtype, nats, {dtype, {e.i64(not_a_time)}}, sum);
}

Value mean(Emitter& e, Args args) {
  const Value sum = total(e, std::vector<Value>{args[0], args[1], args[2], args[3], args[4], {}, {}});
  if (args[5]) e.refuse("the mean of timedeltas takes no where= in compiled code");
  const ir::Value count = e.emit(ir::Op::udiv, {size_of_result(e, args[0]), e.max(size_of_result(e, sum), e.i64(1))});
  return apply_ufunc(e, "divide", {sum, int_value(count)}, args[3]);
}

/// The arguments are a, axis, out, keepdims, initial and where. NaT is the lowest count, and becomes the highest when
/// one is subtracted from all; so the extremes of integers, which vectorise, serve all four ufuncs.
Value extreme(Emitter& e, Args args, const std::string& ufunc) {
  if (args[2].is_given() || args[4] || args[5])
    return reduce_with(e, ufunc.c_str(), by_name(args[0], args.subspan(1), {"out", "keepdims", "initial", "where"}));
  const Value turn = int_value(e.i64(ufunc == "maximum" || ufunc == "fmin"));
  const Value found = call_library(
      e, ufunc == "maximum" || ufunc == "fmax" ? "numpy.max" : "numpy.min",
      by_name(apply_ufunc(e, "subtract", {counts_of(e, args[0]), turn}), args.subspan(1), {"out", "keepdims"}));
  return cast_operand(e, apply_ufunc(e, "add", {found, turn}), item_type(args[0]));
}

Value spread(Emitter& e, Args args) {
  const std::vector<Value> arguments{args[0], args[1], {}, args[3], {}, {}};
  return apply_ufunc(e, "subtract", {extreme(e, arguments, "maximum"), extreme(e, arguments, "minimum")}, args[2]);
}

Value running_total(Emitter& e, Args args) {
  const Type& dtype = item_type(args[0]);
  if (!args[2].is_given() && !args[3].is_given() && dtype->family == &timedelta_family())
    // With a branch for NaT, each total waits only for the addition before it.
    return scan(e, args[0], args[1], dtype, {dtype, {e.i64(0)}}, [&](const Value& so_far, const Value& item) {
      const ir::Value nat = e.i64(not_a_time);
      return e.choose(
          e.ne(e.min(so_far.leaf(), item.leaf()), nat),
          [&] { return Value{dtype, {e.add(so_far.leaf(), item.leaf())}}; }, [&] { return Value{dtype, {nat}}; },
          ir::likely);
    });
  const bool is_flat = !args[1].is_given();
  Arguments arguments =
      by_name(is_flat ? call_method(e, args[0], "ravel", {}) : args[0], args.subspan(1), {"dtype", "out"});
  return call_ufunc_method(e, Ufunc(e, "add"), "accumulate", arguments);
}

/// The first NaT wins. It is the lowest count, and becomes the highest when one is subtracted from all.
Value position(Emitter& e, Args args, bool is_maximum) {
  const Value counts = counts_of(e, args[0]);
  const Value keys = is_maximum ? apply_ufunc(e, "subtract", {counts, int_value(e.i64(1))}) : counts;
  return call_library(e, is_maximum ? "numpy.argmax" : "numpy.argmin",
                      by_name(keys, args.subspan(1), {"out", "keepdims"}));
}

Value arange(Emitter& e, Args args) {
  if (!args[0] || !args[1].is_given() || !is_time(args[0].type) || args[0].type->family != args[1].type->family)
    return {};
  const Value step = args[2].is_given() ? args[2] : int_value(e.i64(1));
  const Type bounds = find_loop(e, "maximum", {args[0].type, args[1].type}).outputs[0];
  const Type dtype = as_dtype(e, args[3], find_loop(e, "add", {bounds, step.type}).outputs[0]);
  if (!is_time(dtype)) return {};
  Arguments counts;
  for (const Value& time : {cast_number(e, args[0], dtype), cast_number(e, args[1], dtype),
                            cast_number(e, step, time_type(timedelta_family(), unit_of(dtype)))}) {
    e.check(e.ne(time.leaf(), e.i64(not_a_time)), "ValueError", "arange: cannot use NaT (not-a-time) datetime values");
    counts.positional.push_back(int_value(time.leaf()));
  }
  e.check(truth(e, counts.positional[2]), "ValueError", "arange: step cannot be zero");
  return cast_operand(e, call_library(e, "numpy.arange", counts), dtype);
}

const LibraryPart time_arrays([](Library& library) {
  auto add = [&](std::initializer_list<const char*> names, const char* parameters, const Implementation& emit) {
    for (const char* name : names)
      library.add(name, parameters, [emit](Emitter& e, Args args) {
        if (!is_time(item_type(args[0]))) return Value{};
        std::vector<Value> given(args.begin(), args.end());
        given[0] = to_array(e, given[0]);
        return emit(e, given);
      });
  };
  auto by = [](const char* ufunc) { return [ufunc](Emitter& e, Args args) { return extreme(e, args, ufunc); }; };
  constexpr const char* of_extremes = "a, axis=, out=, keepdims=, initial=, where=";
  constexpr const char* of_positions = "a, axis=, out=, *, keepdims=";
  add({"numpy.min", "numpy.amin", "ndarray.min"}, of_extremes, by("minimum"));
  add({"numpy.max", "numpy.amax", "ndarray.max"}, of_extremes, by("maximum"));
  add({"numpy.nanmin"}, of_extremes, by("fmin"));
  add({"numpy.nanmax"}, of_extremes, by("fmax"));
  add({"numpy.argmin", "ndarray.argmin"}, of_positions, [](Emitter& e, Args args) { return position(e, args, false); });
  add({"numpy.argmax", "ndarray.argmax"}, of_positions, [](Emitter& e, Args args) { return position(e, args, true); });
  add({"numpy.sum", "ndarray.sum"}, "a, axis=, dtype=, out=, keepdims=, initial=, where=", total);
  for (const char* name : {"all", "any"})
    add({cat("numpy.", name).c_str(), cat("ndarray.", name).c_str()},
        "a, axis=, out=, keepdims=, *, where=", [name](Emitter& e, Args args) {
          return call_library(e, cat("numpy.", name),
                              by_name(counts_of(e, args[0]), args.subspan(1), {"out", "keepdims", "where"}));
        });
  add({"numpy.mean", "ndarray.mean"}, "a, axis=, dtype=, out=, keepdims=, *, where=", mean);
  add({"numpy.cumsum", "ndarray.cumsum"}, "a, axis=, dtype=, out=", running_total);
  add({"numpy.ptp"}, "a, axis=, out=, keepdims=", spread);
  library.add("numpy.arange", "start=, stop=, step=, dtype=", arange);
});

} // namespace
} // namespace jitney::frontend
