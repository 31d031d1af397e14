#pragma once

#include "bytecode/flow_graph.h"
#include "frontend/promotion.h"
#include "runtime/errors.h"

#include <optional>
#include <stdexcept>

namespace jitney::frontend {

struct Options {
  enum class Inline : uint8_t { automatic, always, never };

  /// ir::Flags for operations on floats.
  uint16_t fast_math = 0;
  /// Division by zero gives NumPy's result and does not raise.
  bool numpy_errors = false;
  bool check_bounds = true;
  bool parallel = false;
  /// Debuggers and profilers are told the lines that machine code comes from.
  bool debug = false;
  Inline inlining = Inline::automatic;
  std::vector<std::pair<std::string, Type>> locals;
};

struct ParsedCode {
  HostRef object;
  bytecode::Code code;
  bytecode::FlowGraph graph;
  std::vector<HostRef> constants;
  std::shared_ptr<const runtime::SourceFunction> source;
  /// Part of Jitney's library: always inlined, and left out of errors and tracebacks.
  bool is_library = false;
};

struct HostFunction {
  /// The undecorated function.
  HostRef object;
  const ParsedCode* code = nullptr;
  /// A function that is not decorated takes its caller's.
  std::optional<Options> options;
  /// If there are any, it accepts no others.
  std::vector<Signature> signatures;
  /// For each parameter; null where there is none.
  std::vector<HostRef> defaults;
  /// The content of each cell; null for an empty one.
  std::vector<HostRef> closure;
};

/// A value outside compiled code, with each leaf in the low bytes of a slot.
struct Frozen {
  Type type;
  std::vector<uint64_t> slots;
  /// Owns what the slots point to.
  std::shared_ptr<const void> storage;
};

/// An argument as an `@overload` sees it.
struct TypedArgument {
  /// Empty for a positional one.
  std::string name;
  Type type;
  /// Of an integer or a bool, if it is constant.
  std::optional<int64_t> literal;
};

/// A call from compiled code back into Python. The module holds one for each such place.
struct HostCall {
  HostRef callee;
  /// The names of the last arguments.
  std::vector<std::string> keywords;
  std::vector<Type> arguments;
  Type result;
};

/// All that the compiler asks about Python objects. Answers hold for one compilation, as do the references returned.
/// A Python error that the user's code is to blame for is thrown as a HostError.
class Host {
public:
  Host() = default;
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  virtual ~Host() = default;

  virtual const Frozen& freeze(const HostRef& object) = 0;
  virtual const ParsedCode& code(const HostRef& code_object) = 0;
  virtual const HostFunction& function(const HostRef& callable) = 0;
  /// Both are null if there is no such name.
  virtual HostRef global(const HostRef& function, const std::string& name) = 0;
  virtual HostRef attribute(const HostRef& object, const std::string& name) = 0;
  /// Like "builtins.print".
  virtual HostRef import(const std::string& dotted_name) = 0;
  /// Calls a function now, on values that are known now.
  virtual HostRef evaluate(const HostRef& callee, std::span<const Frozen> arguments) = 0;
  /// The class that a value of this type has in Python.
  virtual HostRef class_of(const Type& type) = 0;

  enum class Role : uint8_t { function, method, attribute };

  /// Whether a method or an attribute of this name is registered for the type.
  virtual bool has_overload(Role role, const Type& owner, const std::string& name) = 0;
  /// The function that an `@overload` offers for these arguments, or null. `callee` is for Role::function, and `name`
  /// for the others.
  virtual HostRef overload(Role role, const HostRef& callee, const std::string& name,
                           std::span<const TypedArgument> arguments) = 0;
};

class HostError : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

} // namespace jitney::frontend
