// Chooses the nests whose rows gain from running side by side.

#include "passes/forwarding.h"
#include "passes/jam/lockstep.h"
#include "passes/passes.h"
#include "passes/remarks.h"
#include "support/text.h"

#include <algorithm>
#include <unordered_map>

namespace jitney::passes {
namespace {

using namespace ir;
using Phase = Nest::Phase;

constexpr unsigned most_rows = 4;
/// In instructions, for all the rows of a group.
constexpr unsigned most_code = 320;
constexpr unsigned instructions_per_cycle = 4;
constexpr unsigned cycles_through_memory = 6;

unsigned latency_of(const Function& function, const Instruction& instruction) {
  switch (instruction.op) {
  case Op::math: return 50;
  case Op::fdiv:
  case Op::sqrt:
  case Op::udiv:
  case Op::urem:
  case Op::floor_div:
  case Op::floor_mod: return 13;
  case Op::load: return 5;
  case Op::fadd:
  case Op::fsub:
  case Op::fmul:
  case Op::fma:
  case Op::umul_high: return 3;
  case Op::mul: return function.is_constant(instruction.operands[1]) ? 1 : 3;
  case Op::flt:
  case Op::fle: return 2;
  default: return 1;
  }
}

/// By the values of the inner loop that depend on `source`: how many cycles after it they are ready.
std::unordered_map<uint32_t, unsigned> delays_after(const Nest& nest, Value source) {
  const LoopAnalysis& loops = *nest.loops;
  std::unordered_map<uint32_t, unsigned> delays{{source.id, 0}};
  auto follow = [&](Value from, Value to, unsigned latency) {
    if (delays.contains(from.id)) delays[to.id] = std::max(delays[to.id], delays[from.id] + latency);
  };
  for (BlockId block : std::span(loops.loops()[nest.inner].nodes).subspan(1)) {
    for (Value parameter : loops.function.blocks[block].parameters)
      for (const auto& edge : loops.incoming(block)) follow(loops.argument(edge, parameter), parameter, 0);
    for (InstructionId id : loops.function.blocks[block].instructions)
      if (const Instruction& each = loops.function.instruction(id); !each.results.empty())
        for (Value operand : each.operands) follow(operand, each.result(), latency_of(loops.function, each));
  }
  return delays;
}

/// How long a step must wait for the one before, through a variable or through memory.
unsigned cycles_between_steps(const Nest& nest) {
  const LoopAnalysis& loops = *nest.loops;
  const BlockId header = loops.loops()[nest.inner].header;
  unsigned longest = 0;
  for (Value variable : loops.function.blocks[header].parameters) {
    std::unordered_map<uint32_t, unsigned> delays = delays_after(nest, variable);
    for (const auto& latch : std::span(loops.incoming(header)).subspan(1))
      longest = std::max(longest, delays[loops.argument(latch, variable).id]);
  }
  for (const Nest::Track& load : nest.tracks)
    for (const Nest::Track& store : nest.tracks) {
      if (load.access.is_store || !store.access.is_store || load.phase != Phase::inside ||
          store.phase != Phase::inside || !load.path || !store.path ||
          load.path->origin.plus(load.path->per_step, 1) != store.path->origin)
        continue;
      const std::unordered_map<uint32_t, unsigned> delays = delays_after(nest, load.access.instruction->result());
      if (const auto delay = delays.find(store.access.instruction->operands[2].id); delay != delays.end())
        longest = std::max(longest, delay->second + cycles_through_memory);
    }
  return longest;
}

/// Without what only makes addresses.
unsigned work_in(const LoopAnalysis& loops, uint32_t loop) {
  unsigned work = 0;
  loops.for_each_instruction(loop, [&](const Instruction& each) {
    const bool is_free = each.op == Op::offset || each.op == Op::range_item || each.op == Op::jump ||
                         each.op == Op::poll || each.op == Op::flt ||
                         (each.op <= Op::sub && loops.function.is_constant(each.operands[1]));
    work += each.op == Op::math ? 40 : is_free ? 0 : 1;
  });
  return work;
}

unsigned rows_to_hide_waits(const Nest& nest) {
  const unsigned wait = cycles_between_steps(nest);
  const unsigned work = work_in(*nest.loops, nest.inner);
  if (wait < 3 || 2 * wait * instructions_per_cycle < 3 * work) return 0;
  return 2 * wait * instructions_per_cycle < 4 * work ? 2 : most_rows;
}

/// `c[j] += a[k] * b[k, j]`, where rows run over k: a group loads and stores each `c[j]` once.
unsigned rows_to_share_items(const Nest& nest) {
  const Function& function = nest.loops->function;
  const Loop& inner = nest.loops->loops()[nest.inner];
  if (inner.nodes.size() > 2 || function.blocks[inner.header].parameters.size() > 1 || !nest.has_equal_rows() ||
      work_in(*nest.loops, nest.inner) > 12)
    return 0;
  bool shares = false;
  for (const Nest::Track& track : nest.tracks) {
    if (track.phase != Phase::inside) continue;
    const Instruction* address = function.definition(track.access.address, Op::offset);
    if (!address || function.as_integer(address->operands[2]) != byte_size(track.access.rep)) return 0;
    if (track.access.is_store && !track.path) return 0;
    shares |= track.access.is_store && track.path->per_row.is_zero() && !track.path->per_step.is_zero();
  }
  return shares ? most_rows : 0;
}

/// Returns whether any nest was changed.
bool jam(Function& function, unsigned (*rows_for)(const Nest&), bool may_lag, const char* reason) {
  if (!has_loops(function)) return false;
  add_preheaders(function);
  const LoopAnalysis loops(function);
  std::vector<std::pair<Nest, Schedule>> chosen;
  for (uint32_t loop = 0; loop < loops.loops().size(); ++loop) {
    const std::optional<Nest> nest = Nest::around(loops, loop);
    unsigned rows = nest ? rows_for(*nest) : 0;
    if (rows == 0) continue;
    unsigned size = 0;
    loops.for_each_instruction(nest->outer, [&](const Instruction&) { ++size; });
    const int64_t count = function.as_integer(loops.counted(nest->outer)->count).value_or(most_rows);
    while (rows > 1 && (rows * size > most_code || rows > count)) rows /= 2;
    const std::optional<Schedule> schedule = rows > 1 ? Schedule::find(*nest, rows) : std::nullopt;
    if (!schedule || (schedule->lag > 0 && !may_lag)) continue;
    remark(loops, nest->outer, "jammed", cat(rows, " iterations run side by side, ", reason));
    chosen.emplace_back(*nest, *schedule);
  }
  for (const auto& [nest, schedule] : chosen) run_in_lockstep(function, nest, schedule);
  if (!chosen.empty()) simplify(function);
  return !chosen.empty();
}

void forward_between_rows(Function& function) {
  add_preheaders(function);
  const LoopAnalysis loops(function);
  if (forward_loads(function, loops, Aliasing(loops))) simplify(function);
}

} // namespace

void jam_to_share_items(Function& function) {
  if (jam(function, rows_to_share_items, false, "and share their loads and stores")) forward_between_rows(function);
}

void jam_to_hide_waits(Function& function) {
  if (jam(function, rows_to_hide_waits, true, "as each waits for its own last result")) forward_between_rows(function);
}

} // namespace jitney::passes
