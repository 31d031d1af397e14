#pragma once

#include "bytecode/code.h"
#include "bytecode/dialect.h"
#include "support/dominators.h"

#include <span>

namespace jitney::bytecode {

/// A CPython instruction, without its caches and its EXTENDED_ARG prefixes.
struct RawInstruction {
  const Rule* rule;
  uint32_t argument;
  uint32_t offset;
  /// The index of the instruction that it jumps to or sets up as a handler.
  uint32_t target = no_node;
  /// The index of the region that the exception table puts it in.
  uint32_t region = no_node;
  bool is_target = false;
};

/// Code whose exceptions go to one handler.
struct Region {
  /// The index of the handler's first instruction.
  uint32_t target = no_node;
  /// How much of the stack the handler keeps.
  uint32_t depth = 0;
  bool pushes_offset = false;
  /// The enclosing region under a block stack.
  uint32_t parent = no_node;
  /// Under a block stack, the body of the handler at `target`. No code leaves it by an exception: the interpreter does.
  bool is_handler_body = false;
};

struct Decoded {
  std::vector<RawInstruction> instructions;
  std::vector<Region> regions;
};

Decoded decode(const Code& code, const Dialect& dialect);

/// Expands `co_linetable` to one position for each code unit.
std::vector<Position> decode_positions(std::span<const uint8_t> table, const Code& code);

} // namespace jitney::bytecode
