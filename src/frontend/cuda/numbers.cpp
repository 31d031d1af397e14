// Operations on bits, and `math` as a kernel has it.

#include "frontend/arrays/array.h"
#include "frontend/conversion.h"
#include "frontend/cuda/device.h"
#include "frontend/library.h"
#include "frontend/operations.h"
#include "support/text.h"

#include <algorithm>

namespace jitney::frontend::cuda {
namespace {

using ir::Op;
using ir::Rep;

bool is_single(const Value& value) { return value.is(Kind::floating) && value.type->bits <= 32; }

/// Those that the hardware approximates.
bool has_fast_form(std::string_view name) {
  constexpr std::array names{"sin", "cos", "tan", "exp", "log", "log2", "log10", "pow"};
  return std::ranges::find(names, name) != names.end();
}

ir::Value single_function(Emitter& e, const std::string& name, std::vector<ir::Value> operands) {
  if (name == "sqrt") return e.real(Op::sqrt, {operands[0]});
  if (name == "fabs") return e.emit(Op::fabs, {operands[0]});
  if (name == "copysign") return e.emit(Op::copysign, {operands[0], operands[1]});
  const bool is_fast = (e.options().fast_math & ir::allow_approximation) && has_fast_form(name);
  return e.call_native(cat("__nv_", is_fast ? "fast_" : "", name == "gamma" ? "tgamma" : name, "f"), Rep::f32,
                       std::move(operands), ir::pure);
}

/// Of float32 arguments, the result is a float32: most devices are many times slower with float64.
void add_math(Library& library, const std::string& name, size_t arity) {
  library.add("cuda.math." + name, "*args", [=](Emitter& e, Args args) {
    const std::vector<Value> given = args[0].items();
    if (given.size() != arity || !std::ranges::all_of(given, is_single))
      return (*find_builtin("math." + name))(e, {given});
    return Value{types::floating(32), {single_function(e, name, args[0].leaves)}};
  });
}

void add_bits(Library& library, const char* name, Value (*operation)(Emitter&, const Value&)) {
  library.add(name, "x", [operation](Emitter& e, Args args) {
    return args[0].is(Kind::integer) ? operation(e, args[0]) : Value{};
  });
}

Value count_value(Emitter& e, ir::Value count) { return int_value(e.convert(Op::zext, count, Rep::i64)); }

const LibraryPart numbers([](Library& library) {
  for (const char* name :
       {"acos",  "acosh", "asin",  "asinh",  "atan", "atanh", "cbrt",  "cos",  "cosh", "erf",  "erfc", "exp", "exp2",
        "expm1", "fabs",  "gamma", "lgamma", "log",  "log10", "log1p", "log2", "sin",  "sinh", "sqrt", "tan", "tanh"})
    add_math(library, name, 1);
  for (const char* name : {"atan2", "copysign", "fmod", "hypot", "nextafter", "pow", "remainder"})
    add_math(library, name, 2);
  library.add("cuda.cbrt", "x",
              [](Emitter& e, Args args) { return (*find_builtin("cuda.math.cbrt"))(e, {{args[0]}}); });
  library.add("cuda.fma", "a, b, c", [](Emitter& e, Args args) {
    if (std::ranges::all_of(args, is_single))
      return Value{types::floating(32), {e.emit(Op::fma, {args[0].leaf(), args[1].leaf(), args[2].leaf()})}};
    return Value{types::float64(),
                 {e.emit(Op::fma, {as_double(e, args[0]), as_double(e, args[1]), as_double(e, args[2])})}};
  });
  library.add("cuda.selp", "a, b, c",
              [](Emitter& e, Args args) { return select_value(e, truth(e, args[0]), args[1], args[2]); });

  add_bits(library, "cuda.popc",
           [](Emitter& e, const Value& x) { return count_value(e, e.emit(Op::popcount, {x.leaf()})); });
  add_bits(library, "cuda.clz",
           [](Emitter& e, const Value& x) { return count_value(e, e.emit(Op::leading_zeros, {x.leaf()})); });
  add_bits(library, "cuda.ffs", [](Emitter& e, const Value& x) {
    const ir::Value zero = e.integer_like(x.leaf(), 0);
    const ir::Value lowest = e.both(x.leaf(), e.sub(zero, x.leaf()));
    return count_value(e, e.sub(e.integer_like(zero, x.type->bits), e.emit(Op::leading_zeros, {lowest})));
  });
  add_bits(library, "cuda.brev", [](Emitter& e, const Value& x) {
    const Rep rep = e.rep(x.leaf());
    return Value{with_origin(x.type, Origin::numpy),
                 {e.call_native(cat("llvm.bitreverse.", rep_name(rep)), rep, {x.leaf()}, ir::pure)}};
  });

  // For jitney/lib/device.py. The types must be exactly those of the function.
  library.add("cuda._libdevice", "name, result, *args", [](Emitter& e, Args args) {
    const Type result = as_dtype(e, args[1]);
    return Value{result, {e.call_native("__nv_" + args[0].type->text, result->leaves[0], args[2].leaves, ir::pure)}};
  });
});

} // namespace
} // namespace jitney::frontend::cuda
