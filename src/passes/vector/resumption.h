#pragma once

#include "passes/vector/widener.h"

namespace jitney::passes {

/// Lets a twin that bails out in ordinary runs take over again. The original loop runs for a short stretch, which
/// doubles as long as the twin does not get far; so data that keeps surprising the twin costs little more than without
/// it.
class Resumption {
public:
  /// Adds the block at which the twin starts each time, and makes its parameters the variables' initial values.
  Resumption(ir::Function& function, Variables& variables);

  /// The twin is made of the blocks from its entry up to `gate`, which chooses between it and the original.
  void connect(const LoopAnalysis& loops, uint32_t loop, ir::BlockId twin_entry, ir::BlockId bailed_out,
               ir::BlockId gate, unsigned lanes) const;

private:
  ir::Function* function_;
  ir::BlockId start_;
};

} // namespace jitney::passes
