// NumPy's elementwise functions that are not ufuncs. Those that are composed of others are in jitney/lib.

#include "frontend/arrays/creation.h"
#include "frontend/arrays/items.h"
#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/numbers/arithmetic.h"
#include "frontend/records/fixed_string.h"
#include "frontend/strings/string.h"
#include "frontend/ufuncs/loops.h"
#include "support/text.h"

#include <array>

namespace jitney::frontend {
namespace {

using ir::Op;

/// As `np.asarray` makes it: a Python number is no longer weak.
Value strong_operand(Emitter& e, const Value& value) {
  Value operand = as_ufunc_operand(e, value);
  if (operand && is_number(operand.type)) operand.type = with_origin(operand.type, Origin::numpy);
  return operand;
}

bool holds_strings(const Value& value) {
  return value.is(Kind::array) ? is_fixed_string(value.type->items[0]) : is_hashable_string(value.type);
}

Value choose_strings(Emitter& e, const Value& condition, const Value& a, const Value& b) {
  const Type dtype = common_item_type(e, a.type->items[0], b.type->items[0]);
  const Value chosen = elementwise(e, dtype, std::array{condition, a, b}, [dtype](Emitter& e, Args items) {
    return select_value(e, truth(e, items[0]), cast_item(e, items[1], dtype), cast_item(e, items[2], dtype));
  });
  return chosen.is(Kind::array) ? chosen : call_library(e, "numpy.asarray", {{chosen, {types::dtype(dtype)}}});
}

Value where(Emitter& e, Args args) {
  if (!args[1] && !args[2]) return call_library(e, "numpy.nonzero", {{args[0]}});
  if (!args[1] || !args[2]) e.refuse("numpy.where() needs either both or neither of x and y");
  const Value condition = as_ufunc_operand(e, args[0]);
  if (condition && holds_strings(args[1]) && holds_strings(args[2]))
    return choose_strings(e, condition, to_array(e, args[1]), to_array(e, args[2]));
  std::array choices{as_ufunc_operand(e, args[1]), as_ufunc_operand(e, args[2])};
  if (!condition || !choices[0] || !choices[1]) return {};
  const Type dtype = find_loop(e, "maximum", {item_type(choices[0]), item_type(choices[1])}).outputs[0];
  for (Value& choice : choices)
    if (is_number(choice.type) && is_number(dtype)) choice = fit_number(e, choice, dtype);
  const Value result = select_items(e, dtype, condition, choices[0], choices[1]);
  return result.is(Kind::array) ? result : call_library(e, "numpy.asarray", {{result}});
}

/// A Python int that lies beyond an integer dtype on its own side is no bound at all.
Value within_range(Emitter& e, const Value& bound, const Type& dtype, bool is_lower) {
  if (dtype->kind != Kind::integer || bound.type != types::python_int()) return bound;
  const unsigned value_bits = dtype->bits == 64 ? 63 : dtype->bits - dtype->is_signed;
  const auto highest = static_cast<int64_t>((uint64_t{1} << value_bits) - 1);
  return int_value(is_lower ? e.max(bound.leaf(), e.i64(dtype->is_signed ? -highest - 1 : 0))
                            : e.min(bound.leaf(), e.i64(highest)));
}

Value clip_at(Emitter& e, const Value& operand, const Value& bound, bool is_lower, const Value& out) {
  if (!bound.is_given()) return out.is_given() ? apply_ufunc(e, "maximum", {operand, operand}, out) : operand;
  auto clipped = [&](const Value& limit) {
    return apply_ufunc(e, is_lower ? "maximum" : "minimum",
                       {operand, within_range(e, limit, item_type(operand), is_lower)}, out);
  };
  if (!bound.is(Kind::optional)) return clipped(bound);
  return e.choose(
      bound.leaf(), [&] { return clipped(bound.items()[0]); },
      [&] { return apply_ufunc(e, "maximum", {operand, operand}, out); });
}

Value clip(Emitter& e, const Value& given, const Value& lower, const Value& upper, const Value& out) {
  Value operand = strong_operand(e, given);
  if (!operand) return {};
  if (!lower.is_given() && !upper.is_given()) return apply_ufunc(e, "positive", {operand}, out);
  // The three have one common type, so an int need not fit the array's dtype if the other bound is a float.
  if (upper.is(Kind::floating) && is_integral(item_type(operand)))
    operand = cast_operand(e, operand, with_origin(promote(item_type(operand), upper.type), Origin::numpy));
  const Value raised = clip_at(e, operand, lower, true, {});
  return raised ? clip_at(e, raised, upper, false, out) : raised;
}

/// Scales by a power of ten, rounds and scales back, in the items' own precision as NumPy does.
Value round_items(Emitter& e, const Value& operand, ir::Value decimals) {
  const Type dtype = item_type(operand);
  const Type real = is_integral(dtype) ? types::float64() : dtype->kind == Kind::complex ? part_type(dtype) : dtype;
  const ir::Value places = e.convert(Op::sitofp, e.emit(Op::abs, {decimals}), ir::Rep::f64);
  const Value scale = cast_number(e, {types::float64(), {e.math("pow", {e.real_like(places, 10), places})}}, real);
  const ir::Value scales_up = e.at_most(e.i64(0), decimals);
  const auto kernel = [=](Emitter& e, Args items) {
    auto rounded = [&](const Value& part, BinaryOperator there, BinaryOperator back) {
      const ir::Value whole = e.emit(Op::rint, {float_binary(e, there, part, scale).leaf()});
      return float_binary(e, back, {real, {whole}}, scale);
    };
    Value result = is_integral(dtype) ? cast_number(e, items[0], real) : items[0];
    for (ir::Value& leaf : result.leaves) {
      const Value part{real, {leaf}};
      leaf = e.select(scales_up, rounded(part, BinaryOperator::multiply, BinaryOperator::true_divide).leaf(),
                      rounded(part, BinaryOperator::true_divide, BinaryOperator::multiply).leaf());
    }
    return is_integral(dtype) ? select_value(e, scales_up, items[0], cast_number(e, result, dtype)) : result;
  };
  return elementwise(e, dtype, {&operand, 1}, kernel, dear);
}

Value round(Emitter& e, Args args) {
  const Value operand = strong_operand(e, args[0]);
  if (!operand || !is_number(item_type(operand))) return {};
  const ir::Value decimals = args[1] ? as_index(e, args[1], "decimals") : e.i64(0);
  const Kind kind = item_type(operand)->kind;
  if (kind == Kind::boolean) e.check(e.eq(decimals, e.i64(0)), "TypeError", "cannot round booleans to decimals");
  if (kind == Kind::boolean || e.function().as_integer(decimals) == 0)
    return apply_ufunc(e, kind == Kind::integer ? "positive" : "rint", {operand}, args[2]);
  const Value result = round_items(e, operand, decimals);
  return args[2].is_given() ? apply_ufunc(e, "positive", {result}, args[2]) : result;
}

const LibraryPart functions([](Library& library) {
  library.add("numpy.where", "condition, x=, y=", where);
  library.add_keeping_optionals("numpy.clip", "a, a_min=, a_max=, out=, *, min=, max=", [](Emitter& e, Args args) {
    if ((args[1] || args[2]) && (args[4] || args[5])) e.refuse("numpy.clip() got its bounds under both names");
    return clip(e, args[0], args[1] ? args[1] : args[4], args[2] ? args[2] : args[5], args[3]);
  });
  for (const std::string owner : {"ndarray", "number"}) {
    library.add_keeping_optionals(owner + ".clip", "self, min=, max=, out=", [](Emitter& e, Args args) {
      return clip(e, args[0], args[1], args[2], args[3]);
    });
    library.add(owner + ".round", "self, decimals=, out=", round);
  }
  library.add("numpy.round", "a, decimals=, out=", round);
  library.add("numpy.around", "a, decimals=, out=", round);
  for (const char* name : {"ndarray.conj", "ndarray.conjugate", "number.conj"})
    library.add(name, "self", [](Emitter& e, Args args) {
      return item_type(args[0])->kind == Kind::complex ? apply_ufunc(e, "conjugate", {args[0]}) : args[0];
    });
  for (const char* part : {"real", "imag"})
    library.add(cat("numpy.", part), "val", [part](Emitter& e, Args args) {
      const Value operand = as_ufunc_operand(e, args[0]);
      return operand ? get_attribute(e, operand, part) : operand;
    });
  for (const bool wanted : {true, false})
    library.add_keeping_optionals(
        wanted ? "numpy.iscomplexobj" : "numpy.isrealobj", "x", [wanted](Emitter& e, Args args) {
          const bool is_optional = args[0].is(Kind::optional);
          const Value operand = as_ufunc_operand(e, is_optional ? args[0].items()[0] : args[0]);
          const ir::Value is_complex = e.both(e.i1(operand && item_type(operand)->kind == Kind::complex),
                                              is_optional ? args[0].leaf() : e.i1(true));
          return bool_value(wanted ? is_complex : e.negate(is_complex));
        });
  library.add("numpy.isscalar", "element", [](Emitter& e, Args args) {
    const std::string name = class_name(args[0].type);
    return bool_value(
        e.i1(name == "number" || name == "str" || name == "bytes" || name == "datetime64" || name == "timedelta64"));
  });
});

} // namespace
} // namespace jitney::frontend
