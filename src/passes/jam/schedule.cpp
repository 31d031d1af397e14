#include "passes/jam/schedule.h"

#include <algorithm>

namespace jitney::passes {
namespace {

using namespace ir;
using Phase = Nest::Phase;

/// In rows or steps. Accesses that lie further apart are tested at run time instead.
constexpr int64_t widest_offset = 8;
constexpr size_t most_tests = 10;

struct Offset {
  int64_t rows;
  int64_t steps;
};

/// The gap in whole rows and steps, with as few rows as can be.
std::optional<Offset> as_offset(const Polynomial& gap, const Polynomial& per_row, const Polynomial& per_step) {
  std::optional<Offset> best;
  for (int64_t rows = -widest_offset; rows <= widest_offset; ++rows)
    if (const std::optional<int64_t> steps = gap.plus(per_row, -rows).in_units_of(per_step);
        steps && *steps >= -widest_offset && *steps <= widest_offset &&
        (!best || std::abs(rows) + std::abs(*steps) < std::abs(best->rows) + std::abs(best->steps)))
      best = {rows, *steps};
  return best;
}

} // namespace

std::optional<Schedule> Schedule::find(const Nest& nest, unsigned rows) {
  Schedule schedule(rows, *nest.loops->function.as_integer(nest.loops->counted(nest.inner)->start));
  const Aliasing aliasing(*nest.loops);
  for (size_t k = 0; k < nest.tracks.size(); ++k)
    for (const Track& a : std::span(nest.tracks).first(k + 1)) {
      const Track& b = nest.tracks[k];
      if ((a.access.is_store || b.access.is_store) && (a.phase != b.phase || a.phase == Phase::inside) &&
          aliasing.may_overlap(a.access.owner, b.access.owner, nest.loops->loops()[nest.outer].header) &&
          !schedule.admit(a, b))
        return std::nullopt;
    }
  if (schedule.apart_.size() > most_tests || (schedule.lag > 0 && !nest.has_equal_rows())) return std::nullopt;
  return schedule;
}

bool Schedule::admit(const Track& a, const Track& b) {
  if (!a.path || !b.path) return false;
  const Polynomial& per_row = a.path->per_row;
  const Polynomial& per_step = (a.phase == Phase::inside ? a : b).path->per_step;
  const bool share_a_grid = per_row == b.path->per_row && (b.phase != Phase::inside || per_step == b.path->per_step);
  const std::optional<Offset> offset =
      share_a_grid ? as_offset(a.path->origin.plus(b.path->origin, -1), per_row, per_step) : std::nullopt;
  if (!offset) {
    apart_.emplace_back(a, b);
    return true;
  }
  note_grid({per_row, per_step, std::abs(offset->rows), std::abs(offset->steps),
             std::max(byte_size(a.access.rep), byte_size(b.access.rep))});
  // `b` comes to the place of `a` that many rows and steps later. If rows do not move it, any two of them meet.
  const bool rows_coincide = per_row.is_zero();
  return admit_meeting(a, b, rows_coincide ? 1 : offset->rows, offset->steps) &&
         admit_meeting(b, a, rows_coincide ? 1 : -offset->rows, -offset->steps);
}

bool Schedule::admit_meeting(const Track& early, const Track& late, int64_t rows_later, int64_t steps_later) {
  if (rows_later <= 0 || rows_later >= rows || early.phase < late.phase) return true;
  if (early.phase == Phase::inside && late.phase == Phase::inside) {
    lag = std::max(lag, (rows_later - 1 - steps_later) / rows_later);
    return !early.path->per_step.is_zero();
  }
  // The later row would come first, unless the meeting needs a step before the first one.
  return early.phase == Phase::inside ? -steps_later < first_step_
                                      : late.phase == Phase::inside && steps_later < first_step_;
}

void Schedule::note_grid(const Grid& grid) {
  for (Grid& known : grids_)
    if (known.per_row == grid.per_row && known.per_step == grid.per_step) {
      known.rows = std::max(known.rows, grid.rows);
      known.steps = std::max(known.steps, grid.steps);
      known.size = std::max(known.size, grid.size);
      return;
    }
  grids_.push_back(grid);
}

Value Schedule::emit_test(Builder& builder, Value first_row, Value fewest_steps, Value most_steps) const {
  Builder& b = builder;
  Value holds = b.i1(true);
  for (const Grid& grid : grids_) {
    const Value row = b.emit(Op::abs, {grid.per_row.emit(b)});
    const Value step = b.emit(Op::abs, {grid.per_step.emit(b)});
    auto nests = [&](const Polynomial& fine, Value small, Value count, const Polynomial& coarse, Value large) {
      if (fine.is_zero()) return b.i1(false);
      return b.both(b.at_most(b.i64(grid.size), small),
                    coarse.is_zero() ? b.i1(true) : b.at_most(b.mul(small, count), large));
    };
    holds = b.both(holds, b.either(nests(grid.per_step, step, b.add(most_steps, b.i64(grid.steps)), grid.per_row, row),
                                   nests(grid.per_row, row, b.i64(rows + grid.rows), grid.per_step, step)));
  }
  auto bounds = [&](const Track& track, Value steps) {
    const Value per_row = track.path->per_row.emit(b);
    const Value first = b.add(track.path->origin.emit(b), b.mul(first_row, per_row));
    const Value down = b.mul(per_row, b.i64(rows - 1));
    const Value along = b.mul(b.sub(steps, b.i64(1)), track.path->per_step.emit(b));
    auto corner = [&](Op op) {
      return b.add(first, b.add(b.emit(op, {down, b.i64(0)}), b.emit(op, {along, b.i64(0)})));
    };
    return std::pair(corner(Op::smin), b.add(corner(Op::smax), b.i64(byte_size(track.access.rep))));
  };
  for (const auto& [one, other] : apart_) {
    // Only the steps that all rows share come before the end of an earlier row.
    const Value steps = one.phase == Phase::after || other.phase == Phase::after ? fewest_steps : most_steps;
    const auto [start, end] = bounds(one, steps);
    const auto [other_start, other_end] = bounds(other, steps);
    const bool needs_a_step = one.phase == Phase::inside || other.phase == Phase::inside;
    const Value is_moot = b.both(b.i1(needs_a_step), b.at_most(steps, b.i64(first_step_)));
    holds = b.both(holds, b.either(is_moot, b.either(b.at_most(end, other_start), b.at_most(other_end, start))));
  }
  return holds;
}

} // namespace jitney::passes
