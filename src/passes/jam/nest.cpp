#include "passes/jam/nest.h"

#include <algorithm>

namespace jitney::passes {
namespace {

using namespace ir;
using Phase = Nest::Phase;

constexpr size_t most_accesses = 32;

bool is_plain(const LoopAnalysis& loops, uint32_t loop) {
  const BlockId header = loops.loops()[loop].header;
  const Block& block = loops.function.blocks[header];
  return loops.counted(loop) && loops.function.is_constant(loops.counted(loop)->start) && loops.has_one_exit(loop) &&
         block.instructions.size() == 1 && block.edges[0].arguments.empty() &&
         !(loops.function.terminator(header).flags & remainder);
}

bool has_the_shape(const LoopAnalysis& loops, uint32_t inner) {
  const uint32_t outer = loops.loops()[inner].parent;
  return loops.loops()[inner].innermost && outer != no_node && is_plain(loops, inner) && is_plain(loops, outer) &&
         loops.always_runs(loops.loops()[inner].header, outer) &&
         std::ranges::all_of(loops.loops()[outer].nodes, [&](BlockId block) {
           return loops.forest.loop_of(block) == outer || loops.forest.loop_of(block) == inner;
         });
}

/// An error must find memory as the rows in their own order would have left it. A check that fails in the first phase
/// can send the whole group back to the original loop, as long as that phase stores nothing. So can the schedule's
/// test, which must follow that phase if the rows differ in length.
bool errors_keep_their_place(const Nest& nest) {
  const Function& function = nest.loops->function;
  auto stores = [&](Phase phase) {
    return std::ranges::any_of(nest.tracks,
                               [&](const Nest::Track& each) { return each.access.is_store && each.phase == phase; });
  };
  bool holds = nest.has_equal_rows() || !stores(Phase::before);
  nest.loops->for_each_instruction(nest.outer, [&](const Instruction& each) {
    holds &= each.op != Op::catch_ && !is_opaque(each) && !(each.effects() & allocates) &&
             std::ranges::none_of(each.results, [&](Value result) {
               return function[result].lanes > 1 || function.rep(result) == Rep::ref;
             });
    if (!(each.effects() & raises) || each.op == Op::poll) return;
    const Phase phase = nest.phase_of(each.block);
    holds &= !stores(Phase::before) && (phase == Phase::before ? each.op == Op::check || each.op == Op::check_bounds
                                                               : phase == Phase::after && !stores(Phase::inside));
  });
  return holds;
}

bool is_used_early(const Nest& nest, Value variable) {
  const Function& function = nest.loops->function;
  auto has_it = [&](const std::vector<Value>& values) { return std::ranges::count(values, variable) > 0; };
  return std::ranges::any_of(std::span(nest.loops->loops()[nest.outer].nodes).subspan(1), [&](BlockId id) {
    const Block& block = function.blocks[id];
    return nest.phase_of(id) != Phase::after && (std::ranges::any_of(block.edges, has_it, &Edge::arguments) ||
                                                 std::ranges::any_of(block.instructions, [&](InstructionId each) {
                                                   return has_it(function.instruction(each).operands);
                                                 }));
  });
}

std::optional<Nest::Path> path_of(const Nest& nest, const Nest::Track& track) {
  const LoopAnalysis& loops = *nest.loops;
  Nest::Path path{.origin = Polynomial(loops.function, track.access.address)};
  if (track.phase == Phase::inside) path.per_step = path.origin.take_factor_of(loops.counted(nest.inner)->counter);
  path.per_row = path.origin.take_factor_of(loops.counted(nest.outer)->counter);
  auto changes = [&](Value value) { return loops.is_defined_in(value, nest.outer); };
  if (path.origin.mentions(changes) || path.per_row.mentions(changes) || path.per_step.mentions(changes))
    return std::nullopt;
  return path;
}

} // namespace

Phase Nest::phase_of(BlockId block) const {
  if (loops->forest.contains(inner, block)) return Phase::inside;
  return loops->tree.dominates(loops->loops()[inner].header, block) ? Phase::after : Phase::before;
}

std::optional<Nest> Nest::around(const LoopAnalysis& loops, uint32_t inner) {
  if (!has_the_shape(loops, inner)) return std::nullopt;
  Nest nest{.loops = &loops, .outer = loops.loops()[inner].parent, .inner = inner};
  for (const Access& access : memory_use(loops, nest.outer).accesses) {
    if (access.rep == Rep::ref || loops.is_defined_in(access.owner, nest.outer)) return std::nullopt;
    nest.tracks.push_back({access, nest.phase_of(access.instruction->block)});
  }
  if (nest.tracks.size() > most_accesses || !errors_keep_their_place(nest)) return std::nullopt;
  for (Value variable : loops.function.blocks[loops.loops()[nest.outer].header].parameters) {
    std::optional<Recurrence>& found = nest.variables.emplace_back(find_recurrence(loops, nest.outer, variable));
    if (found && found->kind == Recurrence::Kind::induction) continue;
    if (!is_used_early(nest, variable))
      found.reset();
    else if (!found || found->kind != Recurrence::Kind::reduction)
      return std::nullopt;
  }
  for (Track& track : nest.tracks) track.path = path_of(nest, track);
  return nest;
}

} // namespace jitney::passes
