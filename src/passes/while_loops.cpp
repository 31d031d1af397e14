#include "ir/builder.h"
#include "passes/passes.h"
#include "passes/ranges.h"

#include <utility>

namespace jitney::passes {
namespace {

using namespace ir;

/// A loop that goes on while a variable, which changes by a constant step, has not reached a limit.
struct Candidate {
  uint32_t loop;
  /// The header, or the latch where CPython repeats the test.
  BlockId test;
  size_t staying_edge;
  Value start;
  Value limit;
  int64_t step;
  bool includes_limit;
};

std::optional<Candidate> recognise(const Ranges& ranges, uint32_t loop, BlockId block) {
  const LoopAnalysis& loops = ranges.loops;
  const Function& function = loops.function;
  const BlockId header = loops.loops()[loop].header;
  const Instruction& branch = function.terminator(block);
  const Instruction* test = branch.op == Op::branch ? function.definition(branch.operands[0]) : nullptr;
  if (!test || (test->op != Op::slt && test->op != Op::sle) || function.rep(test->operands[0]) != Rep::i64)
    return std::nullopt;
  const std::vector<Edge>& edges = function.blocks[block].edges;
  const bool stays_if_true = loops.forest.contains(loop, edges[0].target);
  if (stays_if_true == loops.forest.contains(loop, edges[1].target)) return std::nullopt;
  const bool is_at_end = edges[!stays_if_true].target == header;
  if (is_at_end ? loops.incoming(header).size() != 2 : block != header) return std::nullopt;

  const size_t side = loops.is_defined_in(test->operands[0], loop) ? 0 : 1;
  const Value limit = test->operands[1 - side];
  const bool goes_up = (side == 0) == stays_if_true;
  const bool includes_limit = (test->op == Op::sle) == stays_if_true;
  for (Value variable : function.blocks[header].parameters) {
    const std::optional<Interval> step = ranges.intervals.step(variable);
    const Value tested = is_at_end ? loops.argument(loops.incoming(header)[1], variable) : variable;
    if (tested != test->operands[side] || loops.is_defined_in(limit, loop) || !step || step->low != step->high ||
        step->low == 0 || step->magnitude() > INT32_MAX || (step->low > 0) != goes_up ||
        (includes_limit && step->magnitude() > 1 && ranges.intervals[limit].magnitude() >= INT64_MAX))
      continue;
    const Value start = loops.argument(loops.incoming(header)[0], variable);
    const Linear room = ((ranges.form(limit) - ranges.form(start)) * (goes_up ? 1 : -1)) - !includes_limit;
    if (is_at_end && !ranges.proves(room, {loops.preheader(loop), UINT32_MAX})) continue;
    // Either the start or the limit has to be moved by one, so that the limit is excluded.
    if (includes_limit && ranges.intervals[start].magnitude() >= INT64_MAX &&
        ranges.intervals[limit].magnitude() >= INT64_MAX)
      continue;
    return Candidate{loop, block, !stays_if_true, start, limit, static_cast<int64_t>(step->low), includes_limit};
  }
  return std::nullopt;
}

/// The exit at the end of an iteration, as one at the start of the next. Nothing if it needs a value that is not handed
/// on.
std::optional<Edge> exit_from_header(const Function& function, const Loop& loop, const Candidate& candidate) {
  const std::vector<Edge>& edges = function.blocks[candidate.test].edges;
  const std::vector<Value>& next = edges[candidate.staying_edge].arguments;
  Edge exit = edges[1 - candidate.staying_edge];
  for (Value& argument : exit.arguments) {
    if (function.is_constant(argument) || std::ranges::count(loop.nodes, function.block_of(argument)) == 0) continue;
    const auto handed_on = std::ranges::find(next, argument);
    if (handed_on == next.end()) return std::nullopt;
    argument = function.blocks[loop.header].parameters[handed_on - next.begin()];
  }
  return exit;
}

void convert(Function& function, const Loop& loop, BlockId preheader, const Candidate& candidate, Value count) {
  Builder builder(function, candidate.test);
  const Edge staying = function.blocks[candidate.test].edges[candidate.staying_edge];
  std::vector<Edge> edges{staying, function.blocks[candidate.test].edges[1 - candidate.staying_edge]};
  std::vector<BlockId> latches = loop.latches;
  if (staying.target == loop.header) {
    const std::optional<Edge> exit = exit_from_header(function, loop, candidate);
    if (!exit) return;
    builder.terminate(Op::jump, {}, {staying});
    const BlockId body = function.add_block();
    function.blocks[body].instructions = std::exchange(function.blocks[loop.header].instructions, {});
    function.blocks[body].edges = function.blocks[loop.header].edges;
    for (InstructionId id : function.blocks[body].instructions) function.instruction(id).block = body;
    std::ranges::replace(latches, loop.header, body);
    edges = {{body}, *exit};
  }
  const Value counter = function.add_parameter(loop.header, Rep::i64);
  function.blocks[preheader].edges[0].arguments.push_back(builder.i64(0));
  builder.move_to(loop.header);
  builder.terminate(Op::loop, {counter, count}, std::move(edges));
  for (BlockId latch : latches) {
    builder.move_to(latch);
    const Value next = builder.emit(Op::add, {counter, builder.i64(1)}, exact);
    for (Edge& edge : function.blocks[latch].edges)
      if (edge.target == loop.header) edge.arguments.push_back(next);
  }
}

/// A poll that stands alone between a test and the next iteration goes before the test.
void move_polls_ahead(Function& function) {
  const Adjacency predecessors = reversed(function.successors());
  for (BlockId id = 0; id < function.blocks.size(); ++id)
    for (Edge& edge : function.blocks[id].edges) {
      const Block& next = function.blocks[edge.target];
      if (function.terminator(id).op != Op::branch || predecessors[edge.target].size() != 1 ||
          !next.parameters.empty() || next.instructions.size() != 2 || next.edges.size() != 1 ||
          function.terminator(next.edges[0].target).op == Op::loop ||
          function.instruction(next.instructions[0]).op != Op::poll)
        continue;
      Builder(function, id).emit(function.instruction(next.instructions[0]));
      edge = Edge(next.edges[0]);
    }
  function.reorder_blocks(reverse_post_order(function.successors(), 0));
}

} // namespace

void count_while_loops(Function& function) {
  if (!has_loops(function)) return;
  move_polls_ahead(function);
  add_preheaders(function);
  const LoopAnalysis loops(function);
  std::optional<Ranges> ranges;
  std::vector<std::pair<Candidate, Value>> chosen;
  for (uint32_t loop = 0; loop < loops.loops().size(); ++loop) {
    if (loops.counted(loop) || !loops.loops()[loop].innermost) continue;
    if (!ranges) ranges.emplace(loops);
    std::optional<Candidate> found = recognise(*ranges, loop, loops.loops()[loop].header);
    if (!found) found = recognise(*ranges, loop, loops.loops()[loop].latches[0]);
    if (found) chosen.emplace_back(*found, Value{});
  }
  for (auto& [candidate, count] : chosen) {
    Builder builder(function, loops.preheader(candidate.loop));
    const Value unit = builder.i64(!candidate.includes_limit ? 0 : candidate.step > 0 ? 1 : -1);
    const bool moves_start = ranges->intervals[candidate.limit].magnitude() >= INT64_MAX;
    const Value start = moves_start ? builder.emit(Op::sub, {candidate.start, unit}, exact) : candidate.start;
    const Value stop = moves_start ? candidate.limit : builder.emit(Op::add, {candidate.limit, unit}, exact);
    // Not folded: as an instruction, it follows what converting an earlier loop does to its operands.
    const Rep result = Rep::i64;
    count =
        builder.append({.op = Op::range_length, .operands = {start, stop, builder.i64(candidate.step)}}, {&result, 1})
            .result();
  }
  std::vector<uint32_t> tested_at_end;
  for (const auto& [candidate, count] : chosen)
    if (function.blocks[candidate.test].edges[candidate.staying_edge].target == loops.loops()[candidate.loop].header)
      tested_at_end.push_back(candidate.loop);
  close_loops(function, loops, tested_at_end);
  for (const auto& [candidate, count] : chosen)
    convert(function, loops.loops()[candidate.loop], loops.preheader(candidate.loop), candidate, count);
  if (!chosen.empty()) simplify(function);
}

} // namespace jitney::passes
