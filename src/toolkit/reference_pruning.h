#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace llvm {
class Function;
}

namespace jitney::toolkit {

/// Which decrefs an incref may cancel against.
enum class Pruning : uint8_t {
  /// One in the same block.
  Block,
  /// One in a later block that every path reaches.
  Diamond,
  /// Several, of which every path reaches exactly one.
  Fanout,
  /// The same, but a path may instead raise an exception, and so leak the reference.
  FanoutRaise,
};

/// Removes calls of `NRT_incref` and `NRT_decref` that cancel, and returns whether there were any. Bit `1 << kind` of
/// `subpasses` enables each kind of pruning. No search visits more than `block_limit` blocks.
bool prune_references(llvm::Function& function, unsigned subpasses, size_t block_limit);

/// The calls that each kind of pruning has removed in this process.
std::array<uint64_t, 4> pruned_calls();

} // namespace jitney::toolkit
