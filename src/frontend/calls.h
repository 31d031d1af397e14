#pragma once

#include "frontend/emitter.h"

namespace jitney::frontend {

/// Where a cell or free variable lives: in the state, or frozen in a function that Python made.
struct Cell {
  Slot slot;
  bool is_frozen = false;
  /// Null for an empty frozen cell.
  HostRef content;
};

/// A function with bytecode, ready to be inlined.
struct Closure {
  const ParsedCode* code = nullptr;
  /// The function whose globals it uses.
  HostRef globals;
  const Options* options = nullptr;
  /// `locals=` is for the decorated function alone, not for those that take over its other options.
  bool declares_locals = false;
  std::vector<Cell> cells;
  /// For each parameter; absent where there is none.
  std::vector<Value> defaults;
};

/// An inner function or a lambda, as a value.
struct InnerFunction final : Payload {
  explicit InnerFunction(Closure closure) : closure(std::move(closure)) {}

  Closure closure;

  [[nodiscard]] const char* class_name() const override { return "function"; }
};

struct Parameters {
  /// Positional ones, then keyword-only ones.
  std::vector<std::string> names;
  size_t positional = 0;
  size_t positional_only = 0;
  bool has_star_args = false;
  bool has_star_keywords = false;
};

/// Gives a value for each name, absent where the call has none; then the tuple for `*args` and the mapping for
/// `**kwargs`, if there are such parameters. Refuses arguments that match no parameter.
std::vector<Value> bind_arguments(Emitter& e, const std::string& callee, const Parameters& parameters,
                                  Arguments arguments);

/// Calls anything callable.
Value call(Emitter& e, const Value& callee, Arguments arguments);

/// Emits a function's body in place, given a value for each parameter.
Value emit_body(Emitter& e, const HostFunction& function, const Options& options, std::vector<Value> arguments);

/// Calls what an `@overload` offers for the arguments. Absent if nothing is offered.
Value call_overload(Emitter& e, Host::Role role, const HostRef& callee, const std::string& name,
                    const Arguments& arguments);

/// Calls back into Python at run time, with the GIL. The result must be of the given type, unless that is `object`.
Value call_host(Emitter& e, HostRef callee, const Arguments& arguments, const Type& result);

/// Calls a Python function, like "operator.add", during compilation. Absent unless all the arguments are known.
Value evaluate(Emitter& e, const std::string& function, std::span<const Value> arguments);

} // namespace jitney::frontend
