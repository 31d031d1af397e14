// NumPy's reductions and running totals, as functions, as methods and in their forms that skip NaN.

#include "frontend/conversion.h"
#include "frontend/library.h"
#include "frontend/numbers/arithmetic.h"
#include "frontend/reductions/folds.h"
#include "frontend/reductions/lanes.h"
#include "support/text.h"

#include <array>
#include <cmath>

namespace jitney::frontend {
namespace {

using ir::Op;

/// The arguments of a call, by name. Those that the function does not have are absent.
struct Request {
  Value a, axis, dtype, out, keepdims, initial, where, ddof, mean, correction;
  /// NaN counts as left out. It is already part of `where`.
  bool skips_nan = false;

  [[nodiscard]] const Type& item() const { return a.is(Kind::array) ? a.type->items[0] : a.type; }
};

Request read_request(std::string_view parameters, Args args) {
  static const std::unordered_map<std::string_view, Value Request::*> fields{
      {"a", &Request::a},         {"axis", &Request::axis},
      {"dtype", &Request::dtype}, {"out", &Request::out},
      {"where", &Request::where}, {"keepdims", &Request::keepdims},
      {"ddof", &Request::ddof},   {"initial", &Request::initial},
      {"mean", &Request::mean},   {"correction", &Request::correction}};
  Request request;
  for (const Value& argument : args) {
    parameters.remove_prefix(parameters.find_first_not_of("=, *"));
    const std::string_view name = parameters.substr(0, parameters.find_first_of("=,"));
    parameters.remove_prefix(name.size());
    if (argument.is_given() || name == "a") request.*fields.at(name) = argument;
  }
  return request;
}

Value numbers_among(Emitter& e, const Request& request) {
  const std::array operands{request.a, request.where ? as_operand(e, request.where) : bool_value(e.i1(true))};
  const Type& boolean = types::boolean(Origin::numpy);
  return elementwise(e, boolean, operands, [boolean](Emitter& e, Args items) {
    return Value{boolean, {e.both(e.negate(is_nan(e, items[0])), truth(e, items[1]))}};
  });
}

Value run(Emitter& e, const Request& request, const Fold& fold) {
  const bool keeps = constant_flag(e, request.keepdims, "keepdims");
  return with_axes(e, request.axis, request.a.type->rank,
                   [&](Axes axes) { return reduce(e, {request.a, axes, keeps, request.where}, fold); });
}

/// The type to compute in, if it is `natural` where the call says nothing.
Type working_type(Emitter& e, const Request& request, const Type& natural) {
  const bool has_out = request.out.is(Kind::array) && is_number(request.out.type->items[0]);
  return as_dtype(e, request.dtype, has_out ? promote(natural, request.out.type->items[0]) : natural);
}

Type total_type(Emitter& e, const Request& request) {
  const Type& item = request.item();
  return working_type(e, request,
                      is_integral(item) ? types::integer(64, item->is_signed || item->kind == Kind::boolean) : item);
}

Type mean_type(Emitter& e, const Request& request) {
  return working_type(e, request, is_integral(request.item()) ? types::float64() : request.item());
}

Value initial_value(Emitter& e, const Request& request, const Type& dtype) {
  if (!request.initial) return {};
  const Value number = as_plain_number(e, request.initial);
  if (!is_number(number.type)) e.refuse(cat("initial= must be a number, not ", describe(number.type)));
  return fit_number(e, number, dtype);
}

template <Fold (*make_fold)(Emitter&, const Type&, const Value&)>
Value total(Emitter& e, const Request& request) {
  const Type dtype = total_type(e, request);
  return run(e, request, make_fold(e, dtype, initial_value(e, request, dtype)));
}

template <Fold (*make_fold)(Emitter&)>
Value plain(Emitter& e, const Request& request) {
  return run(e, request, make_fold(e));
}

template <Extreme which>
Value extreme(Emitter& e, const Request& request) {
  e.check(e.i1(!request.where || request.initial || request.skips_nan), "ValueError",
          "min and max have no identity, so to use a where mask one has to specify 'initial'");
  const Included included = request.skips_nan ? Included::no_nan : request.where ? Included::some : Included::all;
  return run(e, request, extreme_fold(e, which, request.item(), initial_value(e, request, request.item()), included));
}

Value with_nan_replaced(Emitter& e, const Request& request, double replacement) {
  return elementwise(e, request.item(), {&request.a, 1}, [replacement](Emitter& e, Args items) {
    const Value other{types::float64(), {e.function().real(ir::Rep::f64, replacement)}};
    return select_value(e, is_nan(e, items[0]), cast_number(e, other, items[0].type), items[0]);
  });
}

/// Whether the axes are those of rows that lie in memory and may be long, so they can be searched where they are.
bool are_stored_rows(Emitter& e, const Value& operand, Axes axes) {
  if (!operand.is(Kind::array) || axes.size() != 1) return false;
  const Array array(operand);
  return axes.has(array.rank() - 1) && array.layout == Layout::c && !e.expressions.contains(array.data.id) &&
         !e.function().is_constant(array.shape.back());
}

template <Extreme which>
Value position(Emitter& e, const Request& request) {
  if (request.axis) as_index(e, request.axis, "an axis");
  Value operand = request.a;
  if (request.skips_nan) {
    const Value has_number = run(e, {.a = request.where, .axis = request.axis}, any_fold(e));
    e.check(truth(e, run(e, {.a = has_number}, all_fold(e))), "ValueError", "All-NaN slice encountered");
    operand = with_nan_replaced(e, request, which == Extreme::least ? INFINITY : -INFINITY);
  }
  const Fold fold = position_fold(e, which, request.item());
  const bool keeps = constant_flag(e, request.keepdims, "keepdims");
  return with_axes(e, request.axis, operand.type->rank, [&](Axes axes) {
    if (!are_stored_rows(e, operand, axes)) return reduce(e, {operand, axes, keeps}, fold);
    const Array rows(operand);
    e.check(e.ne(rows.shape.back(), e.i64(0)), "ValueError", fold.empty_error);
    Shape shape = axes.outside(rows.shape);
    if (keeps) shape.push_back(e.i64(1));
    const Array positions = scratch_array(e, types::int64(), shape);
    find_positions(e, which, rows, positions);
    return as_plain_number(e, positions.value());
  });
}

Value spread(Emitter& e, const Request& request) {
  return request.item()->kind == Kind::boolean ? Value{} : run(e, request, spread_fold(e, request.item()));
}

Value mean(Emitter& e, const Request& request) {
  return run(e, request, mean_fold(e, mean_type(e, request), bool(request.where), e.zero(ir::Rep::f64)));
}

Value squared_deviations(Emitter& e, const Value& operand, const Value& centre, const Type& dtype) {
  const Type real = dtype->kind == Kind::complex ? part_type(dtype) : dtype;
  return elementwise(e, real, std::array{operand, centre}, [=](Emitter& e, Args items) {
    const Value deviation =
        item_binary(e, BinaryOperator::subtract, cast_number(e, items[0], dtype), cast_number(e, items[1], dtype));
    Value sum;
    for (ir::Value part : deviation.leaves) {
      const Value square = item_binary(e, BinaryOperator::multiply, {real, {part}}, {real, {part}});
      sum = sum ? item_binary(e, BinaryOperator::add, sum, square) : square;
    }
    return sum;
  });
}

template <bool takes_root>
Value variance(Emitter& e, const Request& request) {
  const Type dtype = mean_type(e, request);
  if (is_integral(dtype)) e.refuse("the dtype of a variance must be a floating or complex type");
  if (request.ddof && request.correction)
    e.check(e.negate(truth(e, request.ddof)), "ValueError", "ddof and correction can't be provided simultaneously.");
  const Value& ddof = request.correction ? request.correction : request.ddof;
  const ir::Value zero = e.zero(ir::Rep::f64);
  const ir::Value lost = ddof ? as_double(e, ddof) : zero;
  const bool is_masked = bool(request.where);
  const bool keeps = constant_flag(e, request.keepdims, "keepdims");
  const bool is_real = dtype->kind == Kind::floating || !request.dtype;
  Fold fold = mean_fold(e, is_real && dtype->kind == Kind::complex ? part_type(dtype) : dtype, is_masked, lost);
  fold.finish = [lost, skips_nan = request.skips_nan, divide = fold.finish](Emitter& e, const Accumulators& state,
                                                                            ir::Value count) {
    Value result = divide(e, state, count);
    ir::Value& real = result.leaves[0];
    if (skips_nan) real = e.select(e.emit(Op::fle, {as_double(e, state[1]), lost}), e.real_like(real, NAN), real);
    if (takes_root) real = e.emit(Op::sqrt, {real});
    return result;
  };
  const size_t rank = request.a.type->rank;
  return with_axes(e, request.axis, rank, [&](Axes axes) {
    const Value centre = request.mean ? as_operand(e, request.mean)
                                      : reduce(e, {request.a, axes, axes.size() < rank, request.where},
                                               mean_fold(e, dtype, is_masked, zero));
    return reduce(
        e, {squared_deviations(e, request.a, centre, promote(request.item(), dtype)), axes, keeps, request.where},
        fold);
  });
}

template <BinaryOperator op>
Value running_total(Emitter& e, const Request& request) {
  const Type dtype = total_type(e, request);
  constexpr int64_t neutral = op == BinaryOperator::add ? 0 : 1;
  const Value operand = request.skips_nan ? with_nan_replaced(e, request, neutral) : request.a;
  // Adding 0.0 would lose the sign of -0.0, and multiplying by 1+0j would spoil an infinity.
  Value identity = dtype->kind == Kind::complex ? Value{} : number_of(e, neutral, dtype);
  if (dtype->kind == Kind::floating && neutral == 0) identity.leaves = {e.real_like(identity.leaf(), -0.0)};
  return scan(e, operand, request.axis, dtype, identity,
              [&](const Value& so_far, const Value& item) { return item_binary(e, op, so_far, item); });
}

enum Traits : uint8_t { has_method = 1, has_nan_form = 2, is_ordered = 4 };

struct Function {
  const char* name;
  const char* parameters;
  Value (*emit)(Emitter&, const Request&);
  unsigned traits;
};

Value apply(Emitter& e, const Function& function, Args args, bool skips_nan) {
  Request request = read_request(function.parameters, args);
  request.a = as_operand(e, request.a);
  if (!is_number(request.item())) return {};
  if (e.known_integer(request.where) == 1) request.where = {};
  if (!request.axis && !request.where && !request.mean && !constant_flag(e, request.keepdims, "keepdims"))
    request.a = flatten_if_contiguous(e, request.a, (function.traits & is_ordered) != 0);
  request.skips_nan = skips_nan && !is_integral(request.item());
  if (request.skips_nan) request.where = numbers_among(e, request);
  const Value result = function.emit(e, request);
  return result ? deliver(e, result, request.out) : result;
}

constexpr const char* of_totals = "a, axis=, dtype=, out=, keepdims=, initial=, where=";
constexpr const char* of_extremes = "a, axis=, out=, keepdims=, initial=, where=";
constexpr const char* of_positions = "a, axis=, out=, *, keepdims=";
constexpr const char* of_tests = "a, axis=, out=, keepdims=, *, where=";
constexpr const char* of_variances = "a, axis=, dtype=, out=, ddof=, keepdims=, *, where=, mean=, correction=";
constexpr const char* of_scans = "a, axis=, dtype=, out=";
constexpr unsigned usual = has_method | has_nan_form;

constexpr Function functions[] = {
    {"sum", of_totals, total<sum_fold>, usual},
    {"prod", of_totals, total<product_fold>, usual},
    {"min", of_extremes, extreme<Extreme::least>, usual},
    {"max", of_extremes, extreme<Extreme::greatest>, usual},
    {"amin", of_extremes, extreme<Extreme::least>, 0},
    {"amax", of_extremes, extreme<Extreme::greatest>, 0},
    {"argmin", of_positions, position<Extreme::least>, usual | is_ordered},
    {"argmax", of_positions, position<Extreme::greatest>, usual | is_ordered},
    {"any", of_tests, plain<any_fold>, has_method},
    {"all", of_tests, plain<all_fold>, has_method},
    {"count_nonzero", "a, axis=, *, keepdims=", plain<nonzero_count_fold>, 0},
    {"ptp", "a, axis=, out=, keepdims=", spread, 0},
    {"mean", "a, axis=, dtype=, out=, keepdims=, *, where=", mean, usual},
    {"var", of_variances, variance<false>, usual},
    {"std", of_variances, variance<true>, usual},
    {"cumsum", of_scans, running_total<BinaryOperator::add>, usual | is_ordered},
    {"cumprod", of_scans, running_total<BinaryOperator::multiply>, usual | is_ordered},
};

const LibraryPart reductions([](Library& library) {
  for (const Function& function : functions) {
    auto add = [&](const char* prefix, bool skips_nan) {
      library.add(cat(prefix, function.name), function.parameters,
                  [&function, skips_nan](Emitter& e, Args args) { return apply(e, function, args, skips_nan); });
    };
    add("numpy.", false);
    if (function.traits & has_method)
      for (const char* owner : {"ndarray.", "number."}) add(owner, false);
    if (function.traits & has_nan_form) add("numpy.nan", true);
  }
});

} // namespace
} // namespace jitney::frontend
