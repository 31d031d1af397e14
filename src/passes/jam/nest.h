#pragma once

#include "passes/aliasing.h"
#include "passes/polynomial.h"
#include "passes/vector/recurrences.h"

namespace jitney::passes {

/// A counted loop around one other, several of whose iterations could run side by side. An iteration of the outer loop
/// is a row, and one of the inner loop a step.
struct Nest {
  /// The parts of a row, in relation to the inner loop.
  enum class Phase : uint8_t { before, inside, after };

  /// An address as `origin + row * per_row + step * per_step`.
  struct Path {
    Polynomial origin;
    Polynomial per_row;
    Polynomial per_step;
  };

  struct Track {
    Access access;
    Phase phase;
    std::optional<Path> path;
  };

  /// Nothing unless the loop is the inner one of such a nest.
  static std::optional<Nest> around(const LoopAnalysis& loops, uint32_t inner);

  [[nodiscard]] Phase phase_of(ir::BlockId block) const;
  [[nodiscard]] bool has_equal_rows() const { return !loops->is_defined_in(loops->counted(inner)->count, outer); }

  const LoopAnalysis* loops;
  uint32_t outer;
  uint32_t inner;
  /// For each parameter of the outer header: an induction, a reduction, or nothing if only `after` uses it.
  std::vector<std::optional<Recurrence>> variables;
  /// In the order of the code.
  std::vector<Track> tracks;
};

} // namespace jitney::passes
