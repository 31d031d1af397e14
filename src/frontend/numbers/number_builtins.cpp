// The builtins that take or make numbers, and the attributes of numbers.

#include "frontend/conversion.h"
#include "frontend/library.h"
#include "frontend/numbers/arithmetic.h"
#include "frontend/operations.h"
#include "frontend/records/fixed_string.h"
#include "support/text.h"

#include <array>

namespace jitney::frontend {
namespace {

using ir::Op;
using ir::Rep;

Value to_int(Emitter& e, const Value& argument) {
  const Value value = as_plain_number(e, argument);
  if (value.is(Kind::floating)) return float_to_int(e, value.leaf());
  if (!is_integral(value.type)) {
    const Value own = try_method(e, value, "__int__", {});
    return own ? own : try_method(e, value, "__index__", {});
  }
  return cast_number(e, value, types::integer(64, !is_uint64(value.type), Origin::python));
}

Value to_number(Emitter& e, const Value& argument, const Type& type, const char* method) {
  const Value value = as_plain_number(e, argument);
  if (!is_number(value.type)) {
    for (const char* each : {method, "__float__", "__index__"})
      if (const Value result = try_method(e, value, each, {}))
        return is_number(result.type) ? to_number(e, result, type, method) : result;
    return {};
  }
  return value.kind() <= type->kind ? cast_number(e, value, type) : Value{};
}

Value to_complex(Emitter& e, Args args) {
  const Type& type = types::python_complex();
  Value result = args[0] ? to_number(e, args[0], type, "__complex__") : e.placeholder(type);
  if (!result || !args[1]) return result;
  const Value other = to_number(e, args[1], type, "__complex__");
  if (!other) return {};
  if (args[1].is(Kind::complex)) result.leaves[0] = e.emit(Op::fsub, {result.leaves[0], other.leaves[1]});
  result.leaves[1] =
      args[0].is(Kind::complex) ? e.emit(Op::fadd, {result.leaves[1], other.leaves[0]}) : other.leaves[0];
  return result;
}

Value round(Emitter& e, Args args) {
  const Value value = as_plain_number(e, args[0]);
  if (!is_number(value.type) || value.is(Kind::complex)) return {};
  if (!args[1].is_given())
    return value.is(Kind::floating) ? float_to_int(e, e.emit(Op::rint, {value.leaf()})) : to_int(e, value);
  const ir::Value digits = as_index(e, args[1], "the number of digits");
  if (is_integral(value.type))
    return call_library(e, "jitney.lib.builtins.round_integer",
                        {{value.is(Kind::boolean) ? to_int(e, value) : value, int_value(digits)}});
  if (value.type->bits == 16) return call_library(e, "numpy.round", {{value, int_value(digits)}});
  const char* routine = value.type->origin == Origin::python ? "round_exactly"
                        : value.type->bits == 32             ? "round_scaled_float"
                                                             : "round_scaled";
  return {value.type, {e.call_native(routine, e.rep(value.leaf()), {value.leaf(), digits}, ir::pure)}};
}

Value pow(Emitter& e, Args args) {
  if (!args[2].is_given()) return binary(e, BinaryOperator::power, args[0], args[1]);
  std::vector<ir::Value> arguments{e.stack_slot(sizeof(int64_t))};
  for (const Value& value : args) {
    if (!is_integral(value.type)) return {};
    arguments.insert(arguments.end(), {cast_number(e, value, types::int64()).leaf(), e.i64(value.type->is_signed)});
  }
  e.check_native(e.call_native("modular_power", Rep::i1, arguments));
  return {types::integer(64, !is_uint64(args[2].type), Origin::python),
          {e.load(Rep::i64, arguments[0], e.zero(Rep::ref))}};
}

/// `np.float32(x)` and the like.
Value construct_scalar(Emitter& e, Args args) {
  const Type& type = args[0].type->items[0];
  if (!is_number(type)) {
    const Value item = args[1] ? as_plain_number(e, args[1]) : Value{};
    return item && (item.type == type || can_hold_string(type, item.type)) ? item : Value{};
  }
  if (!args[1]) return e.placeholder(type);
  const Value value = args[1].is(Kind::enumeration) ? args[1].items()[0] : args[1];
  if (class_name(value.type) == "str" && type->kind == Kind::boolean) return {type, {truth(e, value)}};
  if (class_name(value.type) == "str")
    return fit_number(e,
                      call_method(e, value,
                                  is_integral(type)              ? "__int__"
                                  : type->kind == Kind::floating ? "__float__"
                                                                 : "__complex__",
                                  {}),
                      type);
  if (!is_number(value.type)) {
    const Value array = call_library(e, "numpy.asarray", {{value, args[0]}});
    return array.type->rank == 0 ? get_item(e, array, tuple_value(std::vector<Value>{})) : array;
  }
  if (value.is(Kind::floating) && value.type->origin == Origin::python && !is_uint64(type))
    return fit_number(e, value, type);
  return convert_to_declared(e, value, type);
}

/// Of `min` and `max` with several arguments: a later one wins only if it is strictly better.
Value extreme(Emitter& e, Args args, Comparison better) {
  const std::vector<Value> candidates = args[2].items();
  if (candidates.size() < 2 || args[0].is_given() || args[1]) return {};
  Value best = present(e, candidates[0]);
  for (const Value& candidate : std::span(candidates).subspan(1)) {
    const Value other = present(e, candidate);
    const Type common = unify(best.type, other.type);
    if (common->kind == Kind::integer && common->is_signed && !is_uint64(best.type) && !is_uint64(other.type))
      best = {common,
              {e.emit(better == Comparison::less ? Op::smin : Op::smax,
                      {widen(e, best, common).leaf(), widen(e, other, common).leaf()})}};
    else
      best = select_value(e, truth(e, compare(e, better, other, best)), other, best);
  }
  return best;
}

Value part(Emitter& e, const Value& number, int index) {
  if (number.is(Kind::complex)) return {part_type(number.type), {number.leaves[index]}};
  const Value real = number.type == types::boolean() ? to_int(e, number) : number;
  return index == 0 ? real : e.placeholder(real.type);
}

/// A Python int that is past 64 bits, such as 2**64, is a constant that only a few operations can use.
bool is_huge_int(const Value& value) { return value.is(Kind::constant) && value.type->text == "int"; }

Value with_huge_int(Emitter& e, BinaryOperator op, const Value& left, const Value& right) {
  const bool is_left = is_huge_int(left);
  const Value& huge = is_left ? left : right;
  const Value& other = is_left ? right : left;
  if (!is_huge_int(huge)) return {};
  const std::string function = cat("operator.__", names_of(op).stem, "__");
  if (Value folded =
          is_integral(other.type) || is_huge_int(other) ? evaluate(e, function, std::array{left, right}) : Value{})
    return folded;
  const Value real = evaluate(e, "builtins.float", {&huge, 1});
  if (op == BinaryOperator::remainder && !is_left && is_integral(other.type) &&
      e.known_integer(evaluate(e, "operator.eq", std::array{huge, real})) == 1 &&
      e.function().as_real(real.leaf()) == 0x1p64)
    return binary(e, BinaryOperator::bit_and, other, {types::integer(64, false, Origin::python), {e.i64(-1)}});
  if (is_integral(other.type) && op != BinaryOperator::true_divide)
    e.refuse("this Python int does not fit in 64 bits", "Use a float, or keep the arithmetic within 64 bits.");
  return is_left ? binary(e, op, real, other) : binary(e, op, other, real);
}

const LibraryPart number_builtins([](Library& library) {
  library.add_keeping_optionals("builtins.bool", "x=", [](Emitter& e, Args args) {
    return bool_value(args[0] ? truth(e, args[0]) : e.i1(false));
  });
  library.add("builtins.int", "x=, base=", [](Emitter& e, Args args) {
    return args[1]   ? try_method(e, args[0], "__int__", {{args[1]}})
           : args[0] ? to_int(e, args[0])
                     : int_value(e.i64(0));
  });
  library.add("builtins.float", "x=", [](Emitter& e, Args args) {
    if (is_huge_int(args[0])) return evaluate(e, "builtins.float", args);
    return args[0] ? to_number(e, args[0], types::python_float(), "__float__") : e.placeholder(types::python_float());
  });
  library.add("builtins.complex", "real=, imag=", to_complex);
  library.add("builtins.abs", "x", [](Emitter& e, Args args) {
    const Value value = args[0].is(Kind::enumeration) ? as_plain_number(e, args[0]) : args[0];
    return is_number(value.type) ? scalar_abs(e, value) : try_method(e, value, "__abs__", {});
  });
  library.add("builtins.round", "number, ndigits=", round);
  library.add("builtins.pow", "base, exp, mod=", pow);
  library.add("builtins.divmod", "a, b", [](Emitter& e, Args args) {
    return tuple_value({binary(e, BinaryOperator::floor_divide, args[0], args[1]),
                        binary(e, BinaryOperator::remainder, args[0], args[1])});
  });
  library.add_keeping_optionals("builtins.min", "*args, key=, default=", [](Emitter& e, Args args) {
    return extreme(e, args, Comparison::less);
  });
  library.add_keeping_optionals("builtins.max", "*args, key=, default=", [](Emitter& e, Args args) {
    return extreme(e, args, Comparison::greater);
  });
  library.add("dtype.__call__", "self, value=", construct_scalar);

  library.add_attribute("number.real", [](Emitter& e, const Value& self) { return part(e, self, 0); });
  library.add_attribute("number.imag", [](Emitter& e, const Value& self) { return part(e, self, 1); });
  library.add_attribute("number.dtype", [](Emitter&, const Value& self) { return Value{types::dtype(self.type)}; });
  library.add("number.item", "self", [](Emitter& e, Args args) {
    const Value& self = args[0];
    if (self.is(Kind::boolean)) return bool_value(self.leaf());
    return self.is(Kind::integer)
               ? to_int(e, self)
               : cast_number(e, self, self.is(Kind::floating) ? types::python_float() : types::python_complex());
  });
  library.add("number.conjugate", "self", [](Emitter& e, Args args) {
    return args[0].is(Kind::complex) ? Value{args[0].type, {args[0].leaves[0], e.emit(Op::fneg, {args[0].leaves[1]})}}
                                     : part(e, args[0], 0);
  });
  for (const char* owner : {"number", "tuple"})
    library.add(cat(owner, ".__hash__"), "self",
                [](Emitter& e, Args args) { return call_library(e, "builtins.hash", {{args[0]}}); });
  library.add("number.is_integer", "self", [](Emitter& e, Args args) {
    if (args[0].is(Kind::complex)) return Value{};
    const ir::Value real = as_double(e, args[0]);
    return bool_value(e.both(is_finite(e, args[0]), e.emit(Op::feq, {e.emit(Op::floor, {real}), real})));
  });
  auto count_bits = [](Op op) {
    return [op](Emitter& e, Args args) {
      if (!is_integral(args[0].type)) return Value{};
      const ir::Value wide = cast_number(e, args[0], types::int64()).leaf();
      const ir::Value count = e.emit(op, {args[0].type->is_signed ? e.emit(Op::abs, {wide}) : wide});
      return int_value(op == Op::popcount ? count : e.sub(e.i64(64), count));
    };
  };
  library.add("number.bit_count", "self", count_bits(Op::popcount));
  library.add("number.bit_length", "self", count_bits(Op::leading_zeros));

  for (int k = 0; k < binary_operator_count; ++k) {
    const auto op = static_cast<BinaryOperator>(k);
    library.add(cat("constant.__", names_of(op).stem, "__"), "self, other",
                [op](Emitter& e, Args args) { return with_huge_int(e, op, args[0], args[1]); });
    library.add(cat("constant.__r", names_of(op).stem, "__"), "self, other",
                [op](Emitter& e, Args args) { return with_huge_int(e, op, args[1], args[0]); });
  }
});

} // namespace
} // namespace jitney::frontend
