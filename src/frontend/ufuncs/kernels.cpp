// The one table of the ufunc loops that are emitted inline.

#include "frontend/conversion.h"
#include "frontend/numbers/arithmetic.h"
#include "frontend/numbers/half.h"
#include "frontend/numbers/remainder.h"
#include "frontend/ufuncs/loops.h"

#include <numbers>

namespace jitney::frontend {
namespace {

using ir::Op;
using Leaf = ir::Value;

/// Of a division or a square root, and of an operation that takes a few instructions.
constexpr unsigned slow = 12;
constexpr unsigned several = 3;

struct Entry {
  /// The kinds of dtype that the kernel takes: b, i (of either sign), f and c.
  std::string_view kinds;
  unsigned cost;
  Kernel kernel;
};

using Table = std::unordered_map<std::string_view, Entry>;

Value like(const Value& model, Leaf leaf) { return {model.type, {leaf}}; }

Kernel instruction(Op op) {
  return [op](Emitter& e, Args x) { return is_integral(x[0].type) ? x[0] : like(x[0], e.real(op, {x[0].leaf()})); };
}

Kernel scaled_by(double factor) {
  return [factor](Emitter& e, Args x) {
    return like(x[0], e.real(Op::fmul, {x[0].leaf(), e.real_like(x[0].leaf(), factor)}));
  };
}

Kernel test(Leaf (*holds)(Emitter&, const Value&)) {
  return [holds](Emitter& e, Args x) { return bool_value(holds(e, x[0])); };
}

Kernel logical(Op op) {
  return [op](Emitter& e, Args x) { return bool_value(e.emit(op, {truth(e, x[0]), truth(e, x[1])})); };
}

Kernel extreme(bool is_maximum, bool skips_nan) {
  return [=](Emitter& e, Args x) {
    const Leaf a = x[0].leaf();
    const Leaf b = x[1].leaf();
    if (x[0].is(Kind::boolean)) return like(x[0], is_maximum ? e.either(a, b) : e.both(a, b));
    if (x[0].is(Kind::integer) && x[0].type->is_signed) return like(x[0], is_maximum ? e.max(a, b) : e.min(a, b));
    if (x[0].is(Kind::integer)) return like(x[0], e.emit(is_maximum ? Op::umax : Op::umin, {a, b}));
    const Comparison strict = is_maximum ? Comparison::greater : Comparison::less;
    const Comparison lax = is_maximum ? Comparison::greater_equal : Comparison::less_equal;
    const Leaf first_wins = scalar_compare(e, x[0].is(Kind::complex) ? lax : strict, x[0], x[1]).leaf();
    return select_value(e, e.either(first_wins, is_nan(e, x[skips_nan ? 1 : 0])), x[0], x[1]);
  };
}

Value negative(Emitter& e, Args x) {
  return is_integral(x[0].type) ? like(x[0], e.sub(e.integer_like(x[0].leaf(), 0), x[0].leaf()))
                                : scalar_unary(e, UnaryOperator::negative, x[0]);
}

Value sign(Emitter& e, Args x) {
  const Leaf a = x[0].leaf();
  if (x[0].is(Kind::floating)) {
    const Leaf zero = e.real_like(a, 0);
    return like(x[0], e.select(e.emit(Op::flt, {zero, e.emit(Op::fabs, {a})}),
                               e.emit(Op::copysign, {e.real_like(a, 1), a}), e.emit(Op::fadd, {a, zero})));
  }
  const Leaf one = e.integer_like(a, 1);
  return like(x[0], x[0].type->is_signed ? e.max(e.min(a, one), e.integer_like(a, -1)) : e.emit(Op::umin, {a, one}));
}

Value sign_bit(Emitter& e, Args x) {
  const Leaf bits = e.convert(Op::bitcast, x[0].leaf(), ir::integer_rep(x[0].type->bits));
  return bool_value(e.less(bits, e.integer_like(bits, 0)));
}

Value magnitude(Emitter& e, const Value& integer) {
  return {types::integer(integer.type->bits, false), scalar_abs(e, integer).leaves};
}

/// The remainder that has the sign of the dividend.
Value truncated_remainder(Emitter& e, Args x) {
  const Leaf a = x[0].leaf();
  if (x[0].is(Kind::floating)) return like(x[0], float_remainder(e, a, x[1].leaf()));
  const Leaf rest = integer_binary(e, BinaryOperator::remainder, magnitude(e, x[0]), magnitude(e, x[1])).leaf();
  const Leaf zero = e.integer_like(a, 0);
  return like(x[0], x[0].type->is_signed ? e.select(e.less(a, zero), e.sub(zero, rest), rest) : rest);
}

/// Of the magnitudes, by the binary algorithm. It starts with one division by the first, which is all that a
/// reduction needs once its result has settled.
Value common_divisor(Emitter& e, Args x) {
  const Type& wide = types::integer(64, false);
  const Leaf first = cast_number(e, magnitude(e, x[0]), wide).leaf();
  const Leaf second = cast_number(e, magnitude(e, x[1]), wide).leaf();
  const Leaf zero = e.i64(0);
  auto twos_in = [&](Leaf n) {
    return e.both(e.emit(Op::popcount, {e.both(e.sub(n, e.i64(1)), e.emit(Op::bit_xor, {n, e.i64(-1)}))}), e.i64(63));
  };
  auto odd_part = [&](Leaf n) { return e.emit(Op::lshr, {n, twos_in(n)}); };
  // A number has the same divisor with 0 as with itself.
  const Leaf a = e.select(e.eq(first, zero), second, first);
  const Leaf rest = e.emit(Op::urem, {second, e.emit(Op::umax, {a, e.i64(1)})});
  auto by_steps = [&] {
    Variable pair(e, tuple_value({Value{wide, {odd_part(a)}}, Value{wide, {odd_part(rest)}}}));
    Label done;
    e.repeat([&] {
      const std::vector<Leaf> now = pair.get().leaves;
      e.go_to_if(e.eq(now[0], now[1]), done);
      const Leaf least = e.emit(Op::umin, {now[0], now[1]});
      const Leaf apart = e.sub(e.emit(Op::umax, {now[0], now[1]}), least);
      pair.set({least, e.emit(Op::lshr, {apart, twos_in(e.sub(now[0], now[1]))})});
    });
    e.bind(done);
    return Value{wide, {e.emit(Op::shl, {pair.get().leaves[0], twos_in(e.either(a, rest))})}};
  };
  const Value divisor = e.choose(e.ne(rest, zero), by_steps, [&] { return Value{wide, {a}}; });
  return cast_number(e, divisor, types::integer(x[0].type->bits, false));
}

Value common_multiple(Emitter& e, Args x) {
  const Value factor = integer_binary(e, BinaryOperator::floor_divide, magnitude(e, x[0]), common_divisor(e, x));
  return integer_binary(e, BinaryOperator::multiply, factor, magnitude(e, x[1]));
}

Value heaviside(Emitter& e, Args x) {
  const Leaf a = x[0].leaf();
  const Leaf zero = e.real_like(a, 0);
  const Leaf step = e.select(e.emit(Op::flt, {a, zero}), zero, e.select(is_nan(e, x[0]), a, e.real_like(a, 1)));
  return like(x[0], e.select(e.emit(Op::feq, {a, zero}), x[1].leaf(), step));
}

/// `scale` turns a natural logarithm into one of the base that `exponential` has.
Kernel log_of_sum(const char* exponential, double scale) {
  return [=](Emitter& e, Args x) {
    const Leaf a = x[0].leaf();
    const Leaf b = x[1].leaf();
    const Leaf apart = e.emit(Op::fabs, {e.emit(Op::fsub, {a, b})});
    const Leaf rise = e.math("log1p", {e.math(exponential, {e.emit(Op::fneg, {apart})})});
    // Equal infinities are no distance apart, although their difference is NaN.
    const Leaf added = e.select(e.emit(Op::feq, {a, b}), e.real_like(a, std::numbers::ln2 * scale),
                                e.emit(Op::fmul, {rise, e.real_like(a, scale)}));
    return like(x[0], e.emit(Op::fadd, {e.select(e.emit(Op::flt, {a, b}), b, a), added}));
  };
}

Value split_at_point(Emitter& e, Args x) {
  const Leaf a = x[0].leaf();
  const Leaf whole = e.emit(Op::ftrunc, {a});
  const Leaf fraction = e.select(e.emit(Op::feq, {a, whole}), e.real_like(a, 0), e.emit(Op::fsub, {a, whole}));
  return tuple_value({like(x[0], e.emit(Op::copysign, {fraction, a})), like(x[0], whole)});
}

Value power(Emitter& e, Args x) {
  // NumPy takes the square root here, which differs from C's pow at -0 and -inf.
  if (x[1].is(Kind::floating) && e.function().as_real(x[1].leaf()) == 0.5)
    return like(x[0], e.real(Op::sqrt, {x[0].leaf()}));
  return item_binary(e, BinaryOperator::power, x[0], x[1]);
}

void add_operators(Table& table) {
  using enum BinaryOperator;
  auto add_binary = [&](BinaryOperator op, unsigned cost) {
    table[names_of(op).ufunc] = {"bifc", cost, [op](Emitter& e, Args x) { return item_binary(e, op, x[0], x[1]); }};
  };
  for (BinaryOperator op : {add, subtract, multiply, left_shift, right_shift, bit_and, bit_or, bit_xor})
    add_binary(op, cheap);
  add_binary(true_divide, slow);
  add_binary(floor_divide, dear);
  add_binary(remainder, dear);
  table["power"] = table["float_power"] = {"if", dear, frontend::power};
  table["divmod"] = {"if", dear, [](Emitter& e, Args x) {
                       return tuple_value(
                           {item_binary(e, floor_divide, x[0], x[1]), item_binary(e, remainder, x[0], x[1])});
                     }};
  table["square"] = {"ifc", cheap, [](Emitter& e, Args x) { return item_binary(e, multiply, x[0], x[0]); }};
  table["reciprocal"] = {"f", slow, [](Emitter& e, Args x) {
                           return item_binary(e, true_divide, like(x[0], e.real_like(x[0].leaf(), 1)), x[0]);
                         }};
  for (int k = 0; k < comparison_count; ++k) {
    const auto op = static_cast<Comparison>(k);
    table[names_of(op).ufunc] = {"bifc", cheap, [op](Emitter& e, Args x) { return scalar_compare(e, op, x[0], x[1]); }};
  }
  table["negative"] = {"ifc", cheap, negative};
  table["positive"] = {"ifc", free_cost, [](Emitter&, Args x) { return x[0]; }};
  table["invert"] = {"bi", cheap, [](Emitter& e, Args x) { return scalar_unary(e, UnaryOperator::invert, x[0]); }};
  table["absolute"] = table["fabs"] = {"bifc", cheap, [](Emitter& e, Args x) { return scalar_abs(e, x[0]); }};
}

void add_transcendental(Table& table) {
  for (const std::string_view name :
       {"arccos", "arccosh", "arcsin", "arcsinh", "arctan", "arctan2", "arctanh", "cbrt", "cos",  "cosh", "exp",
        "exp2",   "expm1",   "hypot",  "log",     "log10",  "log1p",   "log2",    "sin",  "sinh", "tan",  "tanh"}) {
    const std::string in_c = name.starts_with("arc") ? "a" + std::string(name.substr(3)) : std::string(name);
    table[name] = {"f", dear, [in_c](Emitter& e, Args x) {
                     return like(x[0], x.size() == 1 ? e.math(in_c, {x[0].leaf()})
                                                     : e.math(in_c, {x[0].leaf(), x[1].leaf()}));
                   }};
  }
  table["exp"] = {"fc", dear, [of_real = table["exp"].kernel](Emitter& e, Args x) {
                    return x[0].is(Kind::complex) ? complex_function(e, "exp", {x[0]}) : of_real(e, x);
                  }};
  table["logaddexp"] = {"f", 2 * dear, log_of_sum("exp", 1)};
  table["logaddexp2"] = {"f", 2 * dear, log_of_sum("exp2", std::numbers::log2e)};
}

Table make_table() {
  Table table{
      {"bitwise_count",
       {"i", cheap, [](Emitter& e, Args x) { return like(x[0], e.emit(Op::popcount, {magnitude(e, x[0]).leaf()})); }}},
      {"ceil", {"bif", cheap, instruction(Op::ceil)}},
      {"conjugate", {"ifc", cheap, [](Emitter& e, Args x) { return call_method(e, x[0], "conjugate", {}); }}},
      {"copysign",
       {"f", cheap, [](Emitter& e, Args x) { return like(x[0], e.emit(Op::copysign, {x[0].leaf(), x[1].leaf()})); }}},
      {"floor", {"bif", cheap, instruction(Op::floor)}},
      {"fmax", {"bifc", several, extreme(true, true)}},
      {"fmin", {"bifc", several, extreme(false, true)}},
      {"fmod", {"if", dear, truncated_remainder}},
      {"gcd", {"i", 2 * dear, common_divisor}},
      {"heaviside", {"f", several, heaviside}},
      {"isfinite", {"bifc", cheap, test(is_finite)}},
      {"isinf", {"bifc", cheap, test(is_infinite)}},
      {"isnan", {"bifc", cheap, test(is_nan)}},
      {"lcm", {"i", 2 * dear, common_multiple}},
      {"logical_and", {"bifc", cheap, logical(Op::bit_and)}},
      {"logical_not", {"bifc", cheap, [](Emitter& e, Args x) { return bool_value(e.negate(truth(e, x[0]))); }}},
      {"logical_or", {"bifc", cheap, logical(Op::bit_or)}},
      {"logical_xor", {"bifc", cheap, logical(Op::bit_xor)}},
      {"maximum", {"bifc", several, extreme(true, false)}},
      {"minimum", {"bifc", several, extreme(false, false)}},
      {"modf", {"f", several, split_at_point}},
      {"rint", {"f", cheap, instruction(Op::rint)}},
      {"sign", {"if", several, sign}},
      {"signbit", {"f", cheap, sign_bit}},
      {"sqrt", {"f", slow, instruction(Op::sqrt)}},
      {"trunc", {"bif", cheap, instruction(Op::ftrunc)}},
  };
  table["degrees"] = table["rad2deg"] = {"f", cheap, scaled_by(180 / std::numbers::pi)};
  table["radians"] = table["deg2rad"] = {"f", cheap, scaled_by(std::numbers::pi / 180)};
  add_operators(table);
  add_transcendental(table);
  return table;
}

} // namespace

void find_kernel(UfuncLoop& loop) {
  static const Table& table = *new Table(make_table());
  const auto found = table.find(loop.name);
  const Type& input = loop.inputs[0];
  if (found == table.end() || !is_number(input) || !is_number(loop.inputs.back())) return;
  const Entry& entry = found->second;
  const char kind = "bifc"[static_cast<int>(input->kind) - static_cast<int>(Kind::boolean)];
  if (entry.kinds.find(kind) == std::string_view::npos) return;
  loop.can_fuse = true;
  loop.cost = kind != 'c' ? entry.cost : loop.name == "absolute" ? dear : several * entry.cost;
  loop.kernel = [&entry, outputs = loop.outputs](Emitter& e, Args given) {
    // As in NumPy, float16 is computed as float32 and rounded once.
    std::vector<Value> items(given.begin(), given.end());
    for (Value& item : items)
      if (is_half(item.type)) item.type = types::floating(32);
    const Value result = entry.kernel(e, items);
    if (outputs.size() == 1) return cast_number(e, result, outputs[0]);
    const std::vector<Value> both = result.items();
    return tuple_value({cast_number(e, both[0], outputs[0]), cast_number(e, both[1], outputs[1])});
  };
}

} // namespace jitney::frontend
