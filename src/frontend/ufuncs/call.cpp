// Calling a ufunc: operands, broadcasting, `out=` and `where=`.

#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/numbers/arithmetic.h"
#include "frontend/times/time.h"
#include "frontend/ufuncs/error_state.h"
#include "frontend/ufuncs/loops.h"
#include "support/text.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace jitney::frontend {
namespace {

bool is_ufunc(Emitter& e, const HostRef& object) { return bool(e.host.attribute(object, "resolve_dtypes")); }
bool is_python_int(const Value& value) { return value.is(Kind::integer) && value.type->origin == Origin::python; }
bool is_huge_int(const Value& value) { return value.is(Kind::constant) && value.type->text == "int"; }

std::optional<Comparison> comparison_of(const Ufunc& ufunc) {
  for (int k = 0; k < comparison_count; ++k)
    if (ufunc.name == names_of(static_cast<Comparison>(k)).ufunc) return static_cast<Comparison>(k);
  return std::nullopt;
}

/// A constant past 64 bits acts as a float next to floats, and lies beyond all integers in a comparison.
Value replace_huge_int(Emitter& e, const Ufunc& ufunc, const Value& huge, Args operands) {
  Value real = evaluate(e, "builtins.float", {&huge, 1});
  const bool meets_integers = std::ranges::any_of(operands, [](const Value& x) { return is_integral(item_type(x)); });
  if (meets_integers && comparison_of(ufunc))
    real.leaves = {e.emit(ir::Op::copysign, {e.real_like(real.leaf(), INFINITY), real.leaf()})};
  else if (meets_integers && ufunc.name != "divide")
    e.check(e.i1(false), "OverflowError", "Python int too large to convert to C long");
  return real;
}

/// Integers compare exactly with any Python int, yet at their own width: one that does not fit settles every item.
UfuncLoop compare_with_python_int(Comparison op, const Type& dtype, bool int_is_left) {
  const Type& truth_type = types::boolean(Origin::numpy);
  UfuncLoop loop{.outputs = {truth_type}, .cost = cheap, .can_fuse = true};
  loop.kernel = [=](Emitter& e, Args items) {
    const Comparison oriented = int_is_left ? mirrored(op) : op;
    const Value& item = items[int_is_left];
    const Value& wide = items[!int_is_left];
    const Value narrow = cast_number(e, wide, dtype);
    return select_value(e, scalar_compare(e, Comparison::equal, narrow, wide).leaf(),
                        scalar_compare(e, oriented, item, narrow),
                        scalar_compare(e, oriented, e.placeholder(dtype), wide));
  };
  return loop;
}

std::string constant_text(Emitter& e, const Value& value, const char* name) {
  if (!value.is(Kind::text)) e.refuse(cat(name, "= must be a constant string"));
  return value.type->text;
}

UfuncLoop choose_loop(Emitter& e, const Ufunc& ufunc, Args operands, const UfuncOptions& options) {
  LoopRequest request;
  if (options.dtype.is_given()) request.dtype = as_dtype(e, options.dtype);
  if (options.casting) request.casting = constant_text(e, options.casting, "casting");
  for (const Value& out : options.out) request.outputs.push_back(out.is_given() ? item_type(out) : Type{});
  for (const Value& operand : operands) request.inputs.push_back(item_type(operand));
  if (!request.dtype && std::ranges::all_of(request.inputs, [](const Type& t) { return t->origin != Origin::numpy; }))
    for (Type& input : request.inputs) input = with_origin(input, Origin::numpy);

  if (const std::optional<Comparison> op = comparison_of(ufunc))
    for (const size_t k : {0, 1}) {
      const Type other = request.inputs[1 - k];
      if (request.inputs[k]->origin != Origin::python || !is_python_int(operands[k]) || other->kind != Kind::integer)
        continue;
      UfuncLoop loop = compare_with_python_int(*op, other, k == 0);
      loop.inputs = request.inputs;
      return loop;
    }
  return resolve_loop(e, ufunc, request);
}

/// For a kernel that may raise or write, and so must run here and now.
Value apply_at_once(Emitter& e, const UfuncLoop& loop, Args operands, const Value& where) {
  std::vector<Reader> readers;
  Shape shape;
  for (const Value& operand : operands) readers.emplace_back(e, operand);
  readers.emplace_back(e, where ? where : bool_value(e.i1(true)));
  for (const Reader& reader : readers) shape = broadcast_shapes(e, shape, reader.shape);
  for (Reader& reader : readers) reader = reader.broadcast_to(e, shape);
  auto item_at = [&](Indexes indexes) {
    std::vector<Value> items;
    for (const Reader& reader : std::span(readers).first(operands.size())) items.push_back(reader(e, indexes));
    return e.choose(
        readers.back()(e, indexes).leaf(), [&] { return loop(e, items); },
        [&] { return e.placeholder(loop.outputs[0]); });
  };
  if (shape.empty()) return item_at({});
  const Array result = allocate_array(e, loop.outputs[0], shape);
  for_each_index(e, shape, Layout::c, [&](Indexes indexes) { result.store(e, indexes, item_at(indexes)); });
  return result.value();
}

std::vector<Value> apply_loop(Emitter& e, const UfuncLoop& loop, Args operands, const Value& where) {
  if (!loop.kernel) return call_inner_loop(e, loop, operands);
  if (!loop.can_fuse) return {apply_at_once(e, loop, operands, where)};
  // A constant power is a few multiplications.
  const bool is_small_power = loop.name == "power" && e.known(operands[1]) && !is_integral(loop.inputs[1]) &&
                              e.function().as_real(operands[1].leaf()) == 2;
  std::vector<Value> results;
  for (const Type& dtype : loop.outputs) {
    const auto kernel = [loop, k = results.size()](Emitter& e, Args items) {
      const Value result = loop(e, items);
      return result.is(Kind::tuple) ? result.items()[k] : result;
    };
    results.push_back(elementwise(e, dtype, operands, kernel, is_small_power ? cheap : loop.cost));
  }
  return results;
}

Value as_mask(Emitter& e, const Value& where) {
  if (!where || (where.is(Kind::boolean) && e.known_integer(where) == 1)) return {};
  const Value mask = as_ufunc_operand(e, where);
  if (!mask || (where.is(Kind::array) && item_type(mask)->kind != Kind::boolean))
    e.refuse(cat("where= must be booleans, not ", describe(where.type)));
  return cast_operand(e, mask, types::boolean(Origin::numpy));
}

} // namespace

Value as_ufunc_operand(Emitter& e, const Value& given) {
  const Value value = present(e, given);
  if (value.is(Kind::enumeration) && value.type->is_signed) return as_plain_number(e, value);
  if (static_items(value) || value.is(Kind::range) || class_name(value.type) == "list")
    return as_ufunc_operand(e, call_library(e, "numpy.asarray", {{value}}));
  return is_number(item_type(value)) || is_time(item_type(value)) ? value : Value{};
}

Value fit_operand(Emitter& e, const Value& operand, const Type& to) {
  if (is_python_int(operand) && is_number(to)) return fit_number(e, operand, to);
  return operand.is(Kind::array) ? operand : cast_number(e, operand, to);
}

Value cast_operand(Emitter& e, const Value& operand, const Type& to) {
  if (item_type(operand) == to) return operand;
  return elementwise(e, to, {&operand, 1}, [to](Emitter& e, Args items) { return cast_number(e, items[0], to); });
}

Value select_items(Emitter& e, const Type& dtype, const Value& condition, const Value& a, const Value& b) {
  return elementwise(e, dtype, std::array{condition, a, b}, [dtype](Emitter& e, Args items) {
    return select_value(e, truth(e, items[0]), cast_number(e, items[1], dtype), cast_number(e, items[2], dtype));
  });
}

void check_operands(Emitter& e, const UfuncLoop& loop, Args operands, const Value& where) {
  if (loop.name != "power" || loop.inputs[1]->kind != Kind::integer || !item_type(operands[1])->is_signed) return;
  const Value is_negative = apply_ufunc(e, "less", {operands[1], int_value(e.i64(0))});
  const Reader offends(e, where ? apply_ufunc(e, "logical_and", {is_negative, where}) : is_negative);
  Variable any(e, bool_value(e.i1(false)));
  for_each_index(e, offends.shape, offends.layout,
                 [&](Indexes indexes) { any.set(e.either(any.leaf(), offends(e, indexes).leaf())); });
  const ir::Value is_empty =
      e.eq(size_of(e, operands[0].is(Kind::array) ? Array(operands[0]).shape : Shape{}), e.i64(0));
  e.check(e.either(e.negate(any.leaf()), is_empty), "ValueError",
          "Integers to negative integer powers are not allowed.");
}

Value store_output(Emitter& e, const Value& out, const Value& result, const Value& where) {
  if (!out.is(Kind::array)) e.refuse(cat("out= must be an array, not ", describe(out.type)));
  const Type& dtype = item_type(out);
  const Value source = where ? select_items(e, dtype, where, result, out) : cast_operand(e, result, dtype);
  e.check(e.i1(source.type->rank <= out.type->rank), "ValueError",
          "non-broadcastable output operand: it has fewer dimensions than the inputs");
  assign(e, Array(out), source);
  return out;
}

Value call_ufunc(Emitter& e, const Ufunc& ufunc, std::vector<Value> operands, UfuncOptions options) {
  for (Value& operand : operands)
    if (is_huge_int(operand)) operand = replace_huge_int(e, ufunc, operand, operands);
  for (Value& operand : operands) {
    operand = as_ufunc_operand(e, operand);
    if (!operand) return {};
  }
  options.out.resize(ufunc.outputs);
  for (Value& out : options.out) {
    if (out.is_given()) out = present(e, out);
    if (out.is_given() && !out.is(Kind::array)) e.refuse(cat("out= must be an array, not ", describe(out.type)));
  }
  const Value where = as_mask(e, options.where);
  const UfuncLoop loop = choose_loop(e, ufunc, operands, options);
  std::optional<FloatWatch> watch;
  std::vector<Value> results;
  if (needs_watching(e, loop)) {
    if (where || options.dtype.is_given())
      e.refuse("inside numpy.errstate() with 'raise', a ufunc takes neither where= nor dtype= in compiled code");
    results = watch.emplace(e).run(loop, std::move(operands));
  } else {
    for (size_t k = 0; k < operands.size(); ++k) operands[k] = fit_operand(e, operands[k], loop.inputs[k]);
    check_operands(e, loop, operands, where);
    results = apply_loop(e, loop, operands, where);
  }
  for (size_t k = 0; k < results.size(); ++k) {
    Value& result = results[k];
    if (options.out[k].is_given()) {
      result = store_output(e, options.out[k], result, where);
      continue;
    }
    if (where) result = select_items(e, loop.outputs[k], where, result, e.placeholder(loop.outputs[k]));
    if (result.is(Kind::array) && options.order.is_given())
      result = call_library(e, "numpy.asarray", {{result, none_value(), options.order}});
  }
  if (watch) watch->raise_if_seen(loop);
  return results.size() == 1 ? results[0] : tuple_value(results);
}

Value apply_ufunc(Emitter& e, const std::string& name, std::vector<Value> operands, const Value& out) {
  return call_ufunc(e, Ufunc(e, name), std::move(operands), {.out = {out}});
}

Value try_ufunc(Emitter& e, const Value& callee, const Arguments& arguments) {
  const HostRef& object = callee.type->object;
  if (const HostRef self = e.host.attribute(object, "__self__"); self && is_ufunc(e, self))
    return call_ufunc_method(e, Ufunc(e, e.constant(self)), callee.type->text, arguments);
  if (!is_ufunc(e, object)) return {};
  const bool is_generalized = e.known_integer(evaluate(e, "jitney.core.ufunc_loops.is_generalized", {&callee, 1})) == 1;
  if (is_generalized && !evaluate(e, "jitney.core.ufunc_loops.kernel_of", {&callee, 1}).is_given()) return {};
  const Ufunc ufunc(e, callee);
  const std::string name = describe(callee.type);
  const size_t given = arguments.positional.size();
  if (given < ufunc.inputs || given > ufunc.inputs + ufunc.outputs)
    e.refuse(cat(name, "() takes from ", ufunc.inputs, " to ", ufunc.inputs + ufunc.outputs,
                 " positional arguments, but got ", given));
  const auto first_output = arguments.positional.begin() + static_cast<ptrdiff_t>(ufunc.inputs);
  const std::vector<Value> named = bind_arguments(
      e, name, {.names = {"out", "where", "dtype", "casting", "order", "subok"}}, {{}, arguments.keywords});
  UfuncOptions options{{first_output, arguments.positional.end()}, named[1], named[2], named[3], named[4]};
  if (named[0].is_given()) {
    if (!options.out.empty()) e.refuse(cat(name, "() got `out` both by position and by keyword"));
    options.out = named[0].is(Kind::tuple) ? named[0].items() : std::vector{named[0]};
    if (options.out.size() != ufunc.outputs) e.refuse(cat(name, "() needs ", ufunc.outputs, " array(s) in out="));
  }
  std::vector<Value> operands(arguments.positional.begin(), first_output);
  if (!is_generalized) return call_ufunc(e, ufunc, std::move(operands), std::move(options));
  if (arguments.keywords.size() > bool(named[0])) e.refuse(cat(name, "() takes no keyword but out= in compiled code"));
  operands.insert(operands.end(), options.out.begin(), options.out.end());
  return call_generalized(e, ufunc, std::move(operands));
}

} // namespace jitney::frontend
