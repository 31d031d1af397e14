#pragma once

#include "passes/ranges.h"
#include "runtime/loop_plan.h"

namespace jitney::passes {

/// Whether it has a loop that `parallelise` has yet to judge.
bool asks_for_threads(const ir::Function& function);

/// A copy of an outlined loop that is only analysed, never run. Its calls are inlined where that is possible, and it
/// takes for granted that different inputs do not overlap. Only its outermost loop is flagged `parallel`.
ir::Function flattened(const ir::Module& module, ir::Function outlined);

/// What the analyses of one parallel loop share.
class Body {
public:
  /// `function` is flattened, and `inputs` are the values of `caller` that its last parameters stand for.
  Body(const ir::Function& function, const ir::Function& caller, std::span<const ir::Value> inputs);

  const ir::Function& function;
  const ir::Function& caller;
  const LoopAnalysis loops;
  const Ranges ranges;
  /// `no_node` if inlining has shown that it does not repeat.
  const uint32_t loop;

  [[nodiscard]] ir::Value counter() const { return loops.counted(loop)->counter; }
  [[nodiscard]] bool contains(ir::Value value) const { return loops.is_defined_in(value, loop); }
  /// Whether it may take more than one value in a run of the loop.
  [[nodiscard]] bool varies(ir::Value value) const { return varies_[value.id]; }
  /// Whether it is computed from the loop's index.
  [[nodiscard]] bool moves(ir::Value value) const { return moves_[value.id]; }
  /// Whether it is memory, or the owner of memory, that the iteration has made for itself.
  [[nodiscard]] bool is_own(ir::Value origin) const;
  /// The position of a parameter of the function.
  [[nodiscard]] std::optional<size_t> slot_of(ir::Value value) const;
  /// The caller's value for an input; none for anything else.
  [[nodiscard]] ir::Value outside(ir::Value value) const;

private:
  std::span<const ir::Value> inputs_;
  std::vector<bool> varies_, moves_;
};

/// What a value may stand for, through the parameters of the blocks of a loop, or with `no_node` of all but the entry.
std::vector<ir::Value> origins_of(const LoopAnalysis& loops, ir::Value value, uint32_t within);
/// The address without its offsets.
ir::Value root_of(const ir::Function& function, ir::Value address);

} // namespace jitney::passes
