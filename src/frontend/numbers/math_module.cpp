// The primitives of `math` and `cmath`. What is composed of them is in jitney/lib.

#include "frontend/conversion.h"
#include "frontend/library.h"
#include "frontend/numbers/arithmetic.h"
#include "support/text.h"

#include <numbers>

namespace jitney::frontend {
namespace {

using ir::Op;
using ir::Rep;

Value float_value(ir::Value leaf) { return {types::python_float(), {leaf}}; }

Value as_complex(Emitter& e, const Value& value) {
  return value.is(Kind::complex) ? cast_number(e, value, types::python_complex())
                                 : cast_number(e, float_value(as_double(e, value)), types::python_complex());
}

void add_real(Library& library, const char* name, std::function<ir::Value(Emitter&, ir::Value)> function) {
  library.add(cat("math.", name), "x", [function = std::move(function)](Emitter& e, Args args) {
    return float_value(function(e, as_double(e, args[0])));
  });
}

void add_rounding(Library& library, const char* name, Op op) {
  library.add(cat("math.", name), "x", [op](Emitter& e, Args args) {
    return is_integral(args[0].type) ? call_library(e, "builtins.int", {{args[0]}})
                                     : float_to_int(e, e.emit(op, {as_double(e, args[0])}));
  });
}

void add_test(Library& library, const char* name, ir::Value (*test)(Emitter&, const Value&)) {
  library.add(cat("math.", name), "x", [test](Emitter& e, Args args) {
    return bool_value(test(e, args[0].is(Kind::floating) ? args[0] : float_value(as_double(e, args[0]))));
  });
  library.add(cat("cmath.", name), "z",
              [test](Emitter& e, Args args) { return bool_value(test(e, as_complex(e, args[0]))); });
}

void add_math(Library& library) {
  for (const char* name : {"acos", "acosh", "asin",  "asinh",  "atan",  "atanh", "cbrt", "cos", "cosh", "erf", "erfc",
                           "exp",  "exp2",  "expm1", "lgamma", "log10", "log1p", "log2", "sin", "sinh", "tan", "tanh"})
    add_real(library, name, [name](Emitter& e, ir::Value x) { return e.math(name, {x}); });
  add_real(library, "gamma", [](Emitter& e, ir::Value x) { return e.math("tgamma", {x}); });
  add_real(library, "sqrt", [](Emitter& e, ir::Value x) { return e.real(Op::sqrt, {x}); });
  add_real(library, "fabs", [](Emitter& e, ir::Value x) { return e.emit(Op::fabs, {x}); });
  add_real(library, "degrees",
           [](Emitter& e, ir::Value x) { return e.real(Op::fmul, {x, e.real_like(x, 180 / std::numbers::pi)}); });
  add_real(library, "radians",
           [](Emitter& e, ir::Value x) { return e.real(Op::fmul, {x, e.real_like(x, std::numbers::pi / 180)}); });
  for (const char* name : {"atan2", "fmod", "nextafter", "remainder"})
    library.add(cat("math.", name), "x, y", [name](Emitter& e, Args args) {
      return float_value(e.math(name, {as_double(e, args[0]), as_double(e, args[1])}));
    });
  library.add("math.copysign", "x, y", [](Emitter& e, Args args) {
    return float_value(e.emit(Op::copysign, {as_double(e, args[0]), as_double(e, args[1])}));
  });
  library.add("math.fma", "x, y, z", [](Emitter& e, Args args) {
    return float_value(e.emit(Op::fma, {as_double(e, args[0]), as_double(e, args[1]), as_double(e, args[2])}));
  });
  library.add("math.pow", "x, y", [](Emitter& e, Args args) {
    return float_binary(e, BinaryOperator::power, float_value(as_double(e, args[0])),
                        float_value(as_double(e, args[1])));
  });
  library.add("math.log", "x, base=", [](Emitter& e, Args args) {
    auto log = [&](const Value& value) { return float_value(e.math("log", {as_double(e, value)})); };
    return args[1] ? binary(e, BinaryOperator::true_divide, log(args[0]), log(args[1])) : log(args[0]);
  });
  library.add("math.hypot", "*coordinates", [](Emitter& e, Args args) {
    ir::Value length;
    for (const Value& coordinate : args[0].items()) {
      const ir::Value x = as_double(e, coordinate);
      length = length ? e.math("hypot", {length, x}) : e.emit(Op::fabs, {x});
    }
    return float_value(length ? length : e.zero(Rep::f64));
  });
  library.add("math.ldexp", "x, i", [](Emitter& e, Args args) {
    return float_value(
        e.call_native("scalbln", Rep::f64, {as_double(e, args[0]), as_index(e, args[1], "the exponent")}, ir::pure));
  });
  library.add("math.frexp", "x", [](Emitter& e, Args args) {
    const ir::Value x = as_double(e, args[0]);
    const ir::Value exponent = e.call_native("binary_exponent", Rep::i64, {x}, ir::pure);
    return tuple_value({float_value(e.call_native("scalbln", Rep::f64, {x, e.sub(e.i64(0), exponent)}, ir::pure)),
                        int_value(exponent)});
  });
  library.add("math.modf", "x", [](Emitter& e, Args args) {
    const ir::Value x = as_double(e, args[0]);
    const ir::Value whole = e.emit(Op::ftrunc, {x});
    const ir::Value fraction = e.select(e.emit(Op::feq, {x, whole}), e.zero(Rep::f64), e.emit(Op::fsub, {x, whole}));
    return tuple_value({float_value(e.emit(Op::copysign, {fraction, x})), float_value(whole)});
  });
  add_rounding(library, "floor", Op::floor);
  add_rounding(library, "ceil", Op::ceil);
  add_rounding(library, "trunc", Op::ftrunc);
  add_test(library, "isnan", is_nan);
  add_test(library, "isinf", is_infinite);
  add_test(library, "isfinite", is_finite);
}

void add_cmath(Library& library) {
  for (const char* name : {"acos", "acosh", "asin", "asinh", "atan", "atanh", "cos", "cosh", "exp", "log10", "sin",
                           "sinh", "sqrt", "tan", "tanh"})
    library.add(cat("cmath.", name), "z",
                [name](Emitter& e, Args args) { return complex_function(e, name, {as_complex(e, args[0])}); });
  library.add("cmath.log", "z, base=", [](Emitter& e, Args args) {
    auto log = [&](const Value& value) { return complex_function(e, "log", {as_complex(e, value)}); };
    return args[1] ? binary(e, BinaryOperator::true_divide, log(args[0]), log(args[1])) : log(args[0]);
  });
}

const LibraryPart math_module([](Library& library) {
  add_math(library);
  add_cmath(library);
});

} // namespace
} // namespace jitney::frontend
