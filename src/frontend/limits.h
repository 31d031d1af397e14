#pragma once

// The sizes past which a program is refused. docs/limits.md states them.

#include "frontend/compile_error.h"

namespace jitney::frontend {

inline constexpr size_t max_bytecode_size = size_t{4} << 20;
inline constexpr size_t max_variables = 20'000;
/// Values and blocks of one function's IR, with all that is inlined into it.
inline constexpr size_t max_function_size = 2'000'000;
inline constexpr size_t max_call_depth = 64;
inline constexpr size_t max_inlining_depth = 100;
inline constexpr uint32_t max_type_depth = 100;
/// Of one type, counting those inside its items.
inline constexpr uint32_t max_type_parts = 100'000;
/// What one step of the front end may need, with the Python code that it runs.
inline constexpr size_t least_stack_room = size_t{48} << 10;

/// It becomes a TypingError, as a CompileError does. But it ends the compilation at once: trying other paths and other
/// types, each of which runs into the limit again, could take for ever.
class LimitExceeded : public std::runtime_error {
public:
  LimitExceeded(const std::string& problem, std::string advice)
      : std::runtime_error(problem), details(new CompileError::Details{std::move(advice)}) {}

  /// The innermost emitter that it passes adds the places.
  std::shared_ptr<CompileError::Details> details;
};

} // namespace jitney::frontend
