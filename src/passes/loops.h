#pragma once

#include "ir/module.h"
#include "support/function_ref.h"

namespace jitney::passes {

/// For a function whose blocks are in reverse post-order, as `simplify` leaves them.
bool has_loops(const ir::Function& function);

/// Gives each loop a preheader: a block that only jumps to the header, and is the only way in.
void add_preheaders(ir::Function& function);

/// A loop whose `counter` goes up by one from a start that is not negative, and is tested against `count` in the
/// header.
struct CountedLoop {
  ir::Value counter;
  ir::Value start;
  ir::Value count;
};

/// The dominators and loops of a function that has preheaders. Any change to the edges makes it stale.
class LoopAnalysis {
public:
  explicit LoopAnalysis(const ir::Function& function);

  const ir::Function& function;
  const DominatorTree tree;
  const LoopForest forest;

  [[nodiscard]] const std::vector<Loop>& loops() const { return forest.loops(); }
  [[nodiscard]] ir::BlockId preheader(uint32_t loop) const { return tree.parent(loops()[loop].header); }
  /// The loop that the block heads, or `no_node`.
  [[nodiscard]] uint32_t headed_by(ir::BlockId block) const;
  [[nodiscard]] const std::optional<CountedLoop>& counted(uint32_t loop) const { return counted_[loop]; }
  [[nodiscard]] bool is_defined_in(ir::Value value, uint32_t loop) const {
    return !function.is_constant(value) && forest.contains(loop, function.block_of(value));
  }
  template <class Visit>
  void for_each_instruction(uint32_t loop, const Visit& visit) const {
    for (ir::BlockId block : loops()[loop].nodes)
      for (ir::InstructionId id : function.blocks[block].instructions) visit(function.instruction(id));
  }
  /// Whether it is left only from its header.
  [[nodiscard]] bool has_one_exit(uint32_t loop) const;
  /// Whether every iteration that completes runs the block.
  [[nodiscard]] bool always_runs(ir::BlockId block, uint32_t loop) const;

  struct Incoming {
    ir::BlockId from;
    const ir::Edge* edge;
  };

  /// A loop's preheader comes first.
  [[nodiscard]] const std::vector<Incoming>& incoming(ir::BlockId block) const { return incoming_[block]; }
  /// What the edge passes for a parameter of its target.
  [[nodiscard]] ir::Value argument(const Incoming& incoming, ir::Value parameter) const {
    return incoming.edge->arguments[positions_[parameter.id]];
  }

private:
  [[nodiscard]] std::optional<CountedLoop> recognise(uint32_t loop) const;

  std::vector<std::vector<Incoming>> incoming_;
  std::vector<uint32_t> positions_;
  std::vector<std::optional<CountedLoop>> counted_;
};

/// Makes the values that the chosen loops define reach the rest of the function only as arguments of the edges that
/// leave them. Outer loops come first. It takes a sweep of the function, so a pass closes all its loops at once.
void close_loops(ir::Function& function, const LoopAnalysis& loops, std::span<const uint32_t> chosen);

struct RegionCopy {
  /// In the order of the originals.
  std::vector<ir::BlockId> blocks;
  /// The copy's edges that leave it. They still have the targets of the originals.
  std::vector<ir::Edge*> exits;
  std::vector<ir::Edge> original_exits;
};

/// Copies blocks, given in reverse post-order, into the same function or another one. `from_outside` is asked once
/// about each value that they use and do not define.
RegionCopy copy_region(const ir::Function& source, std::span<const ir::BlockId> region, ir::Function& target,
                       FunctionRef<ir::Value(ir::Value)> from_outside);

/// Copies a closed region into a new deferred function of the module, and gives a new block that calls it and then goes
/// where the region would have gone. The block takes the parameters of the region's first block.
ir::BlockId outline_copy(ir::Module& module, ir::Function& function, std::span<const ir::BlockId> region);

} // namespace jitney::passes
