// median, percentile and quantile. A precompiled routine finds the two items that each result lies between.

#include "frontend/arrays/axes.h"
#include "frontend/arrays/copying.h"
#include "frontend/arrays/creation.h"
#include "frontend/conversion.h"
#include "frontend/numbers/arithmetic.h"
#include "frontend/reductions/lanes.h"
#include "frontend/reductions/reduce.h"
#include "frontend/times/time.h"
#include "runtime/ordering.h"
#include "support/text.h"

#include <array>

namespace jitney::frontend {
namespace {

using ir::Op;
using runtime::QuantileMethod;
using enum BinaryOperator;

struct Question {
  Value array, axis, keepdims;
  /// Of float64.
  Array fractions;
  QuantileMethod method;
  bool skips_nan;
  bool needs_items = false;
  bool is_percent = false;
};

/// The low items, the high items, and how far the results lie from the one towards the other.
std::array<Value, 3> bracket(Emitter& e, const Question& question) {
  const Array array(question.array);
  const bool keeps = constant_flag(e, question.keepdims, "keepdims");
  size_t kept_count = 0;
  const std::vector<Value> arranged =
      with_axes(e, question.axis, array.rank(), [&](Axes axes) {
        Shape numbers;
        for (int64_t k = 0; k < std::ssize(array.shape); ++k) numbers.push_back(e.i64(k));
        Shape order = axes.outside(numbers);
        kept_count = order.size();
        for (ir::Value axis : axes.inside(numbers)) order.push_back(axis);
        const Shape kept = axes.outside(array.shape);
        return tuple_value({permuted(e, array, order).value(),
                            int_tuple_value(keeps ? axes.interleave(Shape(axes.size(), e.i64(1)), kept) : kept)});
      }).items();
  const Array items = duplicate(e, arranged[0], Layout::c);
  const ir::Value length = size_of(e, Indexes(items.shape).subspan(kept_count));
  if (question.needs_items) e.check(e.ne(length, e.i64(0)), "IndexError", "an empty array has no quantiles");
  const Array& fractions = question.fractions;
  Shape shape = fractions.shape;
  for (ir::Value extent : arranged[1].leaves) shape.push_back(known_extent(e, extent));
  const Array lows = scratch_array(e, array.dtype, shape);
  const Array highs = scratch_array(e, array.dtype, shape);
  const Array weights = scratch_array(e, types::float64(), shape);
  call_routine(e, "bracket_quantiles",
               {describe_lanes(e, array.dtype, size_of(e, Indexes(items.shape).first(kept_count)), length, e.i64(1)),
                items.data, fractions.data, size_of(e, fractions.shape), e.i64(static_cast<int64_t>(question.method)),
                e.i64(question.skips_nan), e.i64(question.is_percent), lows.data, highs.data, weights.data},
               {items, fractions, lows, highs, weights});
  return {lows.value(), highs.value(), weights.value()};
}

/// NumPy rounds it towards zero.
Value halfway_in_time(Emitter& e, Args items) {
  const ir::Value sum = e.add(items[0].leaf(), items[1].leaf());
  const ir::Value half = e.emit(Op::ashr, {e.add(sum, e.emit(Op::lshr, {sum, e.i64(63)})), e.i64(1)});
  const ir::Value middle = e.select(truth(e, items[2]), half, items[0].leaf());
  return {items[0].type, {e.select(is_nan(e, items[2]), e.i64(not_a_time), middle)}};
}

Value median(Emitter& e, Args args, bool skips_nan) {
  const Type& item = args[0].type->items[0];
  if (!is_number(item) && !timedelta_family().has(item)) return {};
  const Type dtype = is_integral(item) ? types::float64() : item;
  const Array half = scratch_copy(e, {types::float64(), {e.function().real(ir::Rep::f64, 0.5)}}, types::float64());
  const auto brackets = bracket(e, {args[0], args[1], args[4], half, QuantileMethod::midpoint, skips_nan});
  const Value result = elementwise(e, dtype, brackets, [dtype](Emitter& e, Args items) {
    if (is_time(dtype)) return halfway_in_time(e, items);
    const Value low = cast_number(e, items[0], dtype);
    Value middle = item_binary(e, add, low, cast_number(e, items[1], dtype));
    for (ir::Value& part : middle.leaves)
      part = e.emit(Op::fmul, {part, e.convert(Op::fconvert, items[2].leaf(), e.rep(part))});
    return select_value(e, truth(e, items[2]), middle, low);
  });
  return deliver(e, result, args[2]);
}

QuantileMethod method_named(Emitter& e, const Value& name) {
  if (!name) return QuantileMethod::linear;
  if (!name.is(Kind::text)) e.refuse("method= must be a constant string");
#define X(method)                                                                                                      \
  if (name.type->text == #method) return QuantileMethod::method;
  JITNEY_QUANTILE_METHODS(X)
#undef X
  e.check(e.i1(false), "ValueError", "not a valid method for quantiles");
  return QuantileMethod::linear;
}

/// From whichever end is nearer, so that both ends are exact.
Value interpolate(Emitter& e, Args items, const Type& dtype) {
  const Value span = cast_number(e, item_binary(e, subtract, items[1], items[0]), dtype);
  const ir::Value weight = items[2].leaf();
  const ir::Value is_high = e.emit(Op::fle, {e.real_like(weight, 0.5), weight});
  const Value signed_weight{types::float64(),
                            {e.select(is_high, e.emit(Op::fsub, {weight, e.real_like(weight, 1)}), weight)}};
  return item_binary(e, add, cast_number(e, select_value(e, is_high, items[1], items[0]), dtype),
                     item_binary(e, multiply, span, cast_number(e, signed_weight, dtype)));
}

Value quantile(Emitter& e, Args args, bool is_percent, bool skips_nan) {
  const Type& item = args[0].type->items[0];
  if (!is_number(item) || item->kind == Kind::complex) e.refuse("quantiles need an array of real numbers");
  Value q = is_number(args[1].type) ? args[1] : to_array(e, args[1]);
  if (is_percent) q = binary(e, true_divide, q, int_value(e.i64(100)));
  const Type q_type = q.is(Kind::array) ? q.type->items[0] : q.type;
  if (!is_number(q_type) || q_type->kind == Kind::complex) e.refuse(cat("q must be real, not ", describe(q_type)));
  const QuantileMethod method = method_named(e, args[5]);
  const bool picks = method <= QuantileMethod::nearest || (method == QuantileMethod::linear && is_integral(q_type));
  if (item->kind == Kind::boolean && !picks) e.refuse("cannot interpolate between booleans");
  const auto brackets = bracket(e, {args[0], args[2], args[6], scratch_copy(e, q, types::float64()), method, skips_nan,
                                    !skips_nan || (picks && is_integral(item)), is_percent});
  const Type dtype = picks ? item : promote(item, is_integral(q_type) ? types::python_float() : q_type);
  const Value result = elementwise(e, dtype, brackets, [=](Emitter& e, Args items) {
    if (!picks) return interpolate(e, items, dtype);
    return is_integral(dtype) ? items[0]
                              : select_value(e, is_nan(e, items[2]), cast_number(e, items[2], dtype), items[0]);
  });
  return deliver(e, result, args[3]);
}

const LibraryPart quantiles([](Library& library) {
  for (const bool skips_nan : {false, true}) {
    const std::string prefix = skips_nan ? "nan" : "";
    add_array_function(library, prefix + "median", "a, axis=, out=, overwrite_input=, keepdims=",
                       [=](Emitter& e, Args args) { return median(e, args, skips_nan); });
    for (const bool is_percent : {false, true})
      add_array_function(library, prefix + (is_percent ? "percentile" : "quantile"),
                         "a, q, axis=, out=, overwrite_input=, method=, keepdims=", [=](Emitter& e, Args args) {
                           return quantile(e, args, is_percent, skips_nan);
                         });
  }
});

} // namespace
} // namespace jitney::frontend
