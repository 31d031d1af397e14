#pragma once

#include "support/position.h"

#include <cstdint>
#include <string>
#include <vector>

namespace jitney::bytecode {

struct Variable {
  enum class Storage : uint8_t { local, cell, free };

  std::string name;
  /// A parameter that an inner function captures is one variable, stored in a cell.
  Storage storage = Storage::local;
};

/// What the compiler reads from a code object. Constants stay with the interpreter and are named by index.
struct Code {
  /// 10 for CPython 3.10, and so on.
  int minor_version = 0;
  std::string name;
  std::string filename;
  int first_line = 0;

  /// Includes the positional-only parameters.
  uint32_t positional_count = 0;
  uint32_t positional_only_count = 0;
  uint32_t keyword_only_count = 0;
  bool has_star_args = false;
  bool has_star_keywords = false;
  bool is_generator = false;
  bool is_async = false;

  /// Parameters first, in the order of `co_varnames`; free variables last, in the order of the closure.
  std::vector<Variable> variables;
  /// `co_names`: globals and attributes.
  std::vector<std::string> names;
  uint32_t constant_count = 0;
  /// The index in `variables` of each of `co_cellvars` and then `co_freevars`.
  std::vector<uint32_t> cells;

  std::vector<uint8_t> bytes;
  std::vector<uint8_t> exception_table;
  /// One for each two-byte code unit.
  std::vector<Position> positions;
};

} // namespace jitney::bytecode
