#include "frontend/ufuncs/error_state.h"

#include "frontend/conversion.h"
#include "frontend/numbers/arithmetic.h"
#include "frontend/ufuncs/loops.h"
#include "support/hash.h"
#include "support/text.h"

#include <algorithm>
#include <cfenv>

namespace jitney::frontend {
namespace {

using ir::Op;

struct FloatError {
  int64_t flag;
  const char* words;
};

/// In the order of errstate's parameters, in which NumPy also tests them.
constexpr FloatError float_errors[] = {{FE_DIVBYZERO, "divide by zero"},
                                       {FE_OVERFLOW, "overflow"},
                                       {FE_UNDERFLOW, "underflow"},
                                       {FE_INVALID, "invalid value"}};

// Each block that is open has a variable, with the flags that raise inside it as a constant.

Slot slot_at(size_t depth) { return {mix(reinterpret_cast<uintptr_t>(&float_errors), depth), Slot::Class::scoped}; }

size_t open_blocks(const Emitter& e) {
  size_t count = 0;
  while (e.state.find(slot_at(count))) ++count;
  return count;
}

int64_t raising_flags(const Emitter& e) {
  const size_t count = open_blocks(e);
  return count == 0 ? 0 : e.known_integer(e.state.find(slot_at(count - 1))->value).value_or(FE_ALL_EXCEPT);
}

void open_block(Emitter& e, int64_t flags) { e.state.set(slot_at(open_blocks(e)), {int_value(e.i64(flags))}); }
void close_block(Emitter& e) { e.state.erase(slot_at(open_blocks(e) - 1)); }

/// For operations that cannot fail, or that `errstate` does not govern.
Value unwatched(Emitter& e, FunctionRef<Value()> emit) {
  open_block(e, 0);
  Value result = emit();
  close_block(e);
  return result;
}

[[noreturn]] void refuse_unwatched(const Emitter& e) {
  e.refuse("inside numpy.errstate() with 'raise', compiled code can do arithmetic only by ufunc calls and by "
           "operators on arrays and floats",
           "Move this out of the `with` block.");
}

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

/// NumPy's own compositions silence errors in ways that ours do not repeat.
bool is_in_library(const Emitter& e) { return !e.inlining.empty() && e.inlining.back()->is_library; }

bool may_signal(const Emitter& e, const ir::Instruction& instruction) {
  switch (instruction.op) {
  case Op::fadd:
  case Op::fsub:
  case Op::fmul:
  case Op::fdiv:
  case Op::fma:
  case Op::sqrt:
  case Op::math:
  case Op::fptosi:
  case Op::fptoui:
  case Op::call: return true;
  case Op::fconvert: return e.rep(instruction.result()) == ir::Rep::f32;
  case Op::call_native:
    return instruction.text.starts_with("complex_") || is_among(instruction.text, {"run_gufunc", "run_inner_loop"});
  default: return false;
  }
}

/// The settings of one call of `np.errstate`. Compiled code gives no warnings, so 'warn' goes on as 'ignore' does.
struct ErrorState final : Payload {
  ErrorState(int64_t mentioned, int64_t raising) : mentioned(mentioned), raising(raising) {}

  int64_t mentioned;
  int64_t raising;

  [[nodiscard]] const char* class_name() const override { return "errstate"; }
};

Value error_state(Emitter& e, Args args) {
  int64_t mentioned = 0;
  int64_t raising = 0;
  for (size_t k = 1; const FloatError& error : float_errors) {
    const Value& action = args[k].is_given() ? args[k] : args[0];
    ++k;
    if (!action.is_given()) continue;
    if (!action.is(Kind::text) || !is_among(action.type->text, {"ignore", "warn", "raise"}))
      e.refuse("numpy.errstate() takes only the constants 'ignore', 'warn' and 'raise' in compiled code");
    mentioned |= error.flag;
    if (action.type->text == "raise") raising |= error.flag;
  }
  return make_transient<ErrorState>(mentioned, raising);
}

const LibraryPart error_states([](Library& library) {
  library.add("numpy.errstate", "*, all=, divide=, over=, under=, invalid=", error_state);
  library.add("errstate.__enter__", "self", [](Emitter& e, Args args) {
    const ErrorState& settings = *args[0].payload<ErrorState>();
    open_block(e, (raising_flags(e) & ~settings.mentioned) | settings.raising);
    return none_value();
  });
  library.add_keeping_optionals("errstate.__exit__", "self, *exception", [](Emitter& e, Args) {
    close_block(e);
    return none_value();
  });
});

} // namespace

bool raises_float_errors(const Emitter& e) { return raising_flags(e) != 0; }

void refuse_if_unwatched(Emitter& e, const ir::Instruction& instruction) {
  if (may_signal(e, instruction) && raises_float_errors(e)) refuse_unwatched(e);
}

Value watched_scalar_binary(Emitter& e, BinaryOperator op, const Value& left, const Value& right) {
  using enum BinaryOperator;
  if (left.type->origin == Origin::python && right.type->origin == Origin::python)
    return unwatched(e, [&] { return scalar_binary(e, op, left, right); });
  if (is_in_library(e) || op == matrix_multiply) return scalar_binary(e, op, left, right);
  if (!is_integral(left.type) || !is_integral(right.type) || op == true_divide || op == floor_divide || op == remainder)
    return apply_ufunc(e, names_of(op).ufunc, {left, right});
  // NumPy's scalar integers report an overflow, although its ufuncs do not.
  if ((op == add || op == subtract || op == multiply) && (raising_flags(e) & FE_OVERFLOW)) refuse_unwatched(e);
  return scalar_binary(e, op, left, right);
}

bool needs_watching(const Emitter& e, const UfuncLoop& loop) {
  if (!raises_float_errors(e) || is_in_library(e) || loop.index < 0 || (loop.kernel && loop.name.empty())) return false;
  if (!loop.kernel || is_among(loop.name, {"floor_divide", "remainder", "divmod", "fmod"})) return true;
  const Kind kind = loop.outputs[0]->kind;
  return (kind == Kind::floating || kind == Kind::complex) &&
         !is_among(loop.name, {"maximum", "minimum", "fmax", "fmin"});
}

FloatWatch::FloatWatch(Emitter& e) : e_(e), flags_(e.stack_slot(sizeof(int64_t))) {}

std::vector<Value> FloatWatch::run(const UfuncLoop& loop, std::vector<Value> operands) {
  const bool overflow_raises = (raising_flags(e_) & FE_OVERFLOW) != 0;
  auto emit = [&] {
    for (size_t k = 0; k < operands.size(); ++k) {
      const Value given = std::exchange(operands[k], fit_operand(e_, operands[k], loop.inputs[k]));
      if (overflow_raises && is_number(given.type) && is_number(operands[k].type))
        e_.check(e_.eq(is_finite(e_, given), is_finite(e_, operands[k])), "FloatingPointError",
                 "overflow encountered in cast");
    }
    check_operands(e_, loop, operands);
    return tuple_value(call_inner_loop(e_, loop, operands, flags_));
  };
  return unwatched(e_, emit).items();
}

void FloatWatch::raise_if_seen(const UfuncLoop& loop) {
  const ir::Value seen = e_.load(ir::Rep::i64, flags_, e_.zero(ir::Rep::ref));
  for (const FloatError& error : float_errors)
    if (raising_flags(e_) & error.flag)
      e_.check(e_.eq(e_.both(seen, e_.i64(error.flag)), e_.i64(0)), "FloatingPointError",
               cat(error.words, " encountered in ", loop.name.empty() ? "a ufunc" : loop.name));
}

} // namespace jitney::frontend
