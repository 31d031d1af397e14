#pragma once

#include "passes/loops.h"

namespace jitney::passes {

/// A load or a store, of any kind.
struct Access {
  const ir::Instruction* instruction;
  ir::Value address;
  ir::Value owner;
  ir::Rep rep;
  bool is_store;
};

std::optional<Access> access_of(const ir::Function& function, const ir::Instruction& instruction);

/// Whether it may read or write memory other than as an Access.
bool is_opaque(const ir::Instruction& instruction);

/// How many bytes `address` is past `other`, if that is a constant.
std::optional<int64_t> distance(const ir::Function& function, ir::Value address, ir::Value other);

struct MemoryUse {
  std::vector<Access> accesses;
  /// Of those accesses, each once.
  std::vector<ir::Value> owners;
  bool is_opaque = false;

  [[nodiscard]] bool writes(ir::Value owner) const;
};

MemoryUse memory_use(const LoopAnalysis& loops, uint32_t loop);

class Aliasing {
public:
  explicit Aliasing(const LoopAnalysis& loops) : loops_(loops), function_(loops.function) {}

  /// For two owners that are both in use in the block.
  [[nodiscard]] bool may_overlap(ir::Value owner, ir::Value other, ir::BlockId block) const;
  /// For scalar accesses whose addresses are as they are in one pass through the block.
  [[nodiscard]] bool may_overlap(const Access& access, const Access& other, ir::BlockId block) const;

private:
  /// Whether it is a buffer that was allocated after the other value was defined.
  [[nodiscard]] bool is_newer(ir::Value owner, ir::Value other) const;

  const LoopAnalysis& loops_;
  const ir::Function& function_;
};

} // namespace jitney::passes
