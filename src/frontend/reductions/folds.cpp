#include "frontend/reductions/folds.h"

#include "frontend/conversion.h"
#include "frontend/numbers/arithmetic.h"
#include "frontend/reductions/lanes.h"
#include "support/text.h"

#include <array>
#include <cmath>

namespace jitney::frontend {
namespace {

using ir::Op;
using Item = Fold::Item;

Value flag(ir::Value leaf) { return {types::boolean(Origin::numpy), {leaf}}; }
Value counter(ir::Value leaf) { return {types::int64(), {leaf}}; }

Value counted(Emitter& e, const Value& count, ir::Value condition) {
  return counter(e.add(count.leaf(), e.convert(Op::zext, condition, ir::Rep::i64)));
}

/// A flag that is an integer as wide as the items' parts. As a vector it needs no mask register, whose updates are
/// slow.
Value wide_flag(Emitter& e, const Type& dtype, ir::Value condition) {
  const ir::Rep rep = ir::integer_rep(bit_width(dtype->leaves[0]));
  return {types::integer(bit_width(rep), true), {e.convert(Op::sext, condition, rep)}};
}

Value raised_if(Emitter& e, const Value& wide, ir::Value condition) {
  return {wide.type, {e.either(wide.leaf(), e.convert(Op::sext, condition, e.rep(wide.leaf())))}};
}

/// The item as a `dtype`, or `neutral` if it is left out.
Value included(Emitter& e, const Item& item, const Type& dtype, const Value& neutral) {
  return select_value(e, item.is_included, cast_number(e, cast_number(e, item.value, dtype), neutral.type), neutral);
}

/// Single precision is summed in double, which is more accurate than pairwise summation.
Type summing_type(const Type& dtype) {
  return is_integral(dtype) ? dtype : dtype->kind == Kind::complex ? types::complex(128) : types::float64();
}

Value add_in_any_order(Emitter& e, Value total, const Value& item) {
  if (is_integral(total.type)) return item_binary(e, BinaryOperator::add, total, item);
  for (size_t k = 0; k < total.leaves.size(); ++k)
    total.leaves[k] = e.emit(Op::fadd, {total.leaves[k], item.leaves[k]}, ir::allow_reassociation);
  return total;
}

/// The value that every other one of the type is at least as extreme as.
Value least_extreme(Emitter& e, Extreme extreme, const Type& dtype) {
  const bool is_top = extreme == Extreme::least;
  const ir::Rep rep = dtype->leaves[0];
  if (dtype->kind == Kind::boolean) return flag(e.i1(is_top));
  if (dtype->kind != Kind::integer)
    return {dtype, Shape(dtype->leaves.size(), e.function().real(rep, is_top ? INFINITY : -INFINITY))};
  const int64_t lowest = dtype->is_signed ? INT64_MIN >> (64 - dtype->bits) : 0;
  return {dtype, {e.function().constant(rep, is_top ? ~lowest : lowest)}};
}

/// False if either is NaN.
ir::Value beats(Emitter& e, Extreme extreme, const Value& item, const Value& best) {
  return scalar_compare(e, extreme == Extreme::least ? Comparison::less : Comparison::greater, item, best).leaf();
}

/// Whether the item takes the place of the best so far, where the first NaN beats all.
ir::Value displaces(Emitter& e, Extreme extreme, const Value& item, const Value& best) {
  return e.both(e.either(beats(e, extreme, item, best), is_nan(e, item)), e.negate(is_nan(e, best)));
}

/// A real NaN is passed over.
Value more_extreme(Emitter& e, Extreme extreme, const Value& best, const Value& item) {
  const bool is_least = extreme == Extreme::least;
  const ir::Value a = best.leaf();
  const ir::Value b = item.leaf();
  switch (best.kind()) {
  case Kind::boolean: return flag(is_least ? e.both(a, b) : e.either(a, b));
  case Kind::integer:
    if (best.type->is_signed) return {best.type, {is_least ? e.min(a, b) : e.max(a, b)}};
    return {best.type, {e.emit(is_least ? Op::umin : Op::umax, {a, b})}};
  case Kind::floating:
    return {best.type,
            {e.select(e.emit(Op::flt, {is_least ? b : a, is_least ? a : b}, ir::allow_reassociation), b, a)}};
  default: return select_value(e, displaces(e, extreme, item, best), item, best);
  }
}

Value nan_if(Emitter& e, ir::Value condition, Value number) {
  if (!is_integral(number.type))
    for (ir::Value& part : number.leaves) part = e.select(condition, e.real_like(part, NAN), part);
  return number;
}

std::string no_identity(Extreme extreme) {
  return cat("zero-size array to reduction operation ", extreme == Extreme::least ? "minimum" : "maximum",
             " which has no identity");
}

/// `any` looks for a true item, and `all` for a false one.
Fold search_fold(Emitter& e, bool sought) {
  return {
      .dtype = types::boolean(Origin::numpy),
      .start = {flag(e.i1(!sought))},
      .step =
          [sought](Emitter& e, const Accumulators& state, const Item& item) {
            const ir::Value value = e.select(item.is_included, truth(e, item.value), e.i1(!sought));
            return Accumulators{flag(e.emit(sought ? Op::bit_or : Op::bit_and, {state[0].leaf(), value}))};
          },
      .is_settled = [sought](Emitter& e, const Accumulators& state) { return e.eq(state[0].leaf(), e.i1(sought)); }};
}

} // namespace

Value number_of(Emitter& e, int64_t value, const Type& type) { return cast_number(e, counter(e.i64(value)), type); }

Fold sum_fold(Emitter& e, const Type& dtype, const Value& initial) {
  const Value zero = number_of(e, 0, summing_type(dtype));
  Fold fold{.dtype = dtype, .start = {zero}, .sums_in_blocks = !is_integral(dtype) && zero.type == dtype};
  fold.step = [=](Emitter& e, const Accumulators& state, const Item& item) {
    return Accumulators{add_in_any_order(e, state[0], included(e, item, dtype, zero))};
  };
  if (initial || zero.type != dtype)
    fold.finish = [=](Emitter& e, const Accumulators& state, ir::Value) {
      return cast_number(e, initial ? add_in_any_order(e, state[0], cast_number(e, initial, zero.type)) : state[0],
                         dtype);
    };
  return fold;
}

// Floats are multiplied in NumPy's order: in another, 1e200 * 1e-200 * 1e200 * 1e-200 could overflow.
Fold product_fold(Emitter& e, const Type& dtype, const Value& initial) {
  const Value one = number_of(e, 1, dtype);
  return {.dtype = dtype,
          .start = {initial ? initial : one},
          .step = [=](Emitter& e, const Accumulators& state, const Item& item) {
            return Accumulators{item_binary(e, BinaryOperator::multiply, state[0], included(e, item, dtype, one))};
          }};
}

Fold mean_fold(Emitter& e, const Type& dtype, bool is_masked, ir::Value lost) {
  Fold fold = sum_fold(e, dtype);
  if (is_masked) {
    fold.start.push_back(counter(e.i64(0)));
    fold.step = [add = fold.step](Emitter& e, const Accumulators& state, const Item& item) {
      return Accumulators{add(e, state, item)[0], counted(e, state[1], item.is_included)};
    };
  }
  fold.finish = [=](Emitter& e, const Accumulators& state, ir::Value count) {
    ir::Value divisor = as_double(e, is_masked ? state[1] : counter(count));
    if (e.function().as_real(lost) != 0) {
      divisor = e.emit(Op::fsub, {divisor, lost});
      divisor = e.select(e.emit(Op::flt, {divisor, e.zero(ir::Rep::f64)}), e.zero(ir::Rep::f64), divisor);
    }
    Value mean = is_integral(dtype) ? cast_number(e, state[0], types::float64()) : state[0];
    for (ir::Value& part : mean.leaves) part = e.emit(Op::fdiv, {part, divisor});
    return cast_number(e, mean, dtype);
  };
  return fold;
}

Fold extreme_fold(Emitter& e, Extreme extreme, const Type& dtype, const Value& initial, Included which) {
  const Value neutral = least_extreme(e, extreme, dtype);
  const bool tracks_nan = dtype->kind == Kind::floating && which != Included::no_nan;
  const bool may_find_none = which != Included::all && !initial && !is_integral(dtype);
  Fold fold{.dtype = dtype, .start = {initial ? initial : neutral}, .empty_error = initial ? "" : no_identity(extreme)};
  if (tracks_nan && !may_find_none) {
    Fold keeping_nan = fold;
    keeping_nan.step = [=](Emitter& e, const Accumulators& state, const Item& item) {
      const Value value = included(e, item, dtype, neutral);
      // As one choice between the old value and the new, it would become a masked store, which is slow on AMD's cores.
      const Value best = select_value(e, beats(e, extreme, value, state[0]), value, state[0]);
      return Accumulators{select_value(e, is_nan(e, value), value, best)};
    };
    fold.in_memory = std::make_shared<const Fold>(std::move(keeping_nan));
  }
  if (tracks_nan) fold.start.push_back(wide_flag(e, dtype, is_nan(e, fold.start[0])));
  if (may_find_none) fold.start.push_back(wide_flag(e, dtype, e.i1(false)));
  fold.step = [=](Emitter& e, Accumulators state, const Item& item) {
    const Value value = included(e, item, dtype, neutral);
    state[0] = more_extreme(e, extreme, state[0], value);
    if (tracks_nan) state[1] = raised_if(e, state[1], is_nan(e, value));
    if (may_find_none) state.back() = raised_if(e, state.back(), item.is_included);
    return state;
  };
  if (fold.start.size() > 1)
    fold.finish = [=](Emitter& e, const Accumulators& state, ir::Value) {
      return nan_if(e,
                    e.either(tracks_nan ? truth(e, state[1]) : e.i1(false),
                             may_find_none ? e.negate(truth(e, state.back())) : e.i1(false)),
                    state[0]);
    };
  return fold;
}

Fold position_fold(Emitter& e, Extreme extreme, const Type& dtype) {
  return {.dtype = types::int64(),
          .start = {counter(e.i64(0)), least_extreme(e, extreme, dtype)},
          .step =
              [=](Emitter& e, const Accumulators& state, const Item& item) {
                const ir::Value is_better = displaces(e, extreme, item.value, state[1]);
                return Accumulators{counter(e.select(is_better, item.position, state[0].leaf())),
                                    select_value(e, is_better, item.value, state[1])};
              },
          .finish = [](Emitter&, const Accumulators& state, ir::Value) { return state[0]; },
          .is_ordered = true,
          .find_decisive =
              [=](Emitter& e, const Array& row) {
                const Array position = scratch_array(e, types::int64(), {});
                find_positions(e, extreme, row, position);
                return position.load(e, {}).leaf();
              },
          .empty_error =
              cat("attempt to get ", extreme == Extreme::least ? "argmin" : "argmax", " of an empty sequence")};
}

void find_positions(Emitter& e, Extreme extreme, const Array& rows, const Array& positions) {
  e.call_native("find_extremes", {},
                {describe_lanes(e, rows, e.i64(std::ssize(rows.shape) - 1)), rows.data, positions.data,
                 e.i64(extreme == Extreme::greatest)},
                ir::reads | ir::writes, std::array{rows.owner, positions.owner});
}

Fold spread_fold(Emitter& e, const Type& dtype) {
  Fold fold = extreme_fold(e, Extreme::greatest, dtype, {}, Included::all);
  fold.in_memory = nullptr;
  fold.start.push_back(least_extreme(e, Extreme::least, dtype));
  fold.step = [raise = fold.step](Emitter& e, const Accumulators& before, const Item& item) {
    Accumulators state = raise(e, before, item);
    state.back() = more_extreme(e, Extreme::least, state.back(), item.value);
    return state;
  };
  fold.finish = [greatest = fold.finish](Emitter& e, const Accumulators& state, ir::Value count) {
    return item_binary(e, BinaryOperator::subtract, greatest ? greatest(e, state, count) : state[0], state.back());
  };
  return fold;
}

Fold any_fold(Emitter& e) { return search_fold(e, true); }
Fold all_fold(Emitter& e) { return search_fold(e, false); }

Fold nonzero_count_fold(Emitter& e) {
  return {.dtype = types::int64(),
          .start = {counter(e.i64(0))},
          .step = [](Emitter& e, const Accumulators& state, const Item& item) {
            return Accumulators{counted(e, state[0], e.both(item.is_included, truth(e, item.value)))};
          }};
}

} // namespace jitney::frontend
