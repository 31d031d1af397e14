#pragma once

// Lanes that read `x[j, k]` for several j would each need a load of their own. If they read it again and again, as when
// all rows are compared with all others, they read a transposed copy instead, which is made before the loops.

#include "passes/loops.h"

namespace jitney::passes {

struct PackedLoad {
  const ir::Instruction* load;
  /// The original's indexes. The row goes up by one from lane to lane.
  ir::Value row;
  ir::Value column;
  /// Of the copy, which holds column after column. The owner is null if it was not worth making, or too large.
  ir::Value owner;
  ir::Value data;
  ir::Value pitch;
};

class Ranges;

/// Emits the copies that would serve a twin of the loop.
class Packing {
public:
  /// `ranges` is made when it is first needed.
  Packing(ir::Function& function, const LoopAnalysis& loops, FunctionRef<const Ranges&()> ranges, uint32_t loop);

  std::vector<PackedLoad> loads;

  /// Takes the copies out again.
  void undo();

private:
  ir::Function& function_;
  /// Blocks, and how many instructions they had.
  std::vector<std::pair<ir::BlockId, size_t>> sizes_;
};

} // namespace jitney::passes
