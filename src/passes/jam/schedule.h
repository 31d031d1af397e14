#pragma once

#include "passes/jam/nest.h"

namespace jitney::passes {

/// An order for a group of rows that keeps each load and store on its side of every store to the same place. First all
/// rows do their `before` phase. Then they take their steps in turn, each `lag` steps behind the one above. Last, one
/// row after the other, they take the steps that not all have, and do their `after` phase.
class Schedule {
public:
  static std::optional<Schedule> find(const Nest& nest, unsigned rows);

  /// An i1: what the order rests on holds for the group that starts at `first_row`.
  ir::Value emit_test(ir::Builder& builder, ir::Value first_row, ir::Value fewest_steps, ir::Value most_steps) const;

  unsigned rows;
  int64_t lag = 0;

private:
  using Track = Nest::Track;

  /// Some addresses were compared by row and step, which is right if no two such pairs give one address.
  struct Grid {
    Polynomial per_row;
    Polynomial per_step;
    /// The greatest offsets that were found, and the largest item.
    int64_t rows = 0;
    int64_t steps = 0;
    int64_t size = 0;
  };

  Schedule(unsigned rows, int64_t first_step) : rows(rows), first_step_(first_step) {}
  bool admit(const Track& a, const Track& b);
  bool admit_meeting(const Track& early, const Track& late, int64_t rows_later, int64_t steps_later);
  void note_grid(const Grid& grid);

  int64_t first_step_;
  std::vector<Grid> grids_;
  /// Those that must not share any memory.
  std::vector<std::pair<Track, Track>> apart_;
};

} // namespace jitney::passes
