#include "ir/builder.h"
#include "passes/aliasing.h"
#include "passes/checks.h"
#include "passes/passes.h"
#include "passes/ranges.h"
#include "passes/remarks.h"

#include <algorithm>
#include <utility>

namespace jitney::passes {
namespace {

using namespace ir;

constexpr size_t most_instructions = 200;
constexpr int most_levels = 3;

/// A comparison that comes out otherwise in one iteration than in all the rest.
struct EdgeTest {
  InstructionId instruction;
  bool is_about_last;
  bool usually_holds;
};

struct Peeling {
  uint32_t loop;
  std::vector<EdgeTest> tests;

  [[nodiscard]] bool takes(bool last) const { return std::ranges::count(tests, last, &EdgeTest::is_about_last) > 0; }
};

bool is_comparison(const Function& function, const Instruction& each) {
  return each.op >= Op::eq && each.op <= Op::sle && function.rep(each.operands[0]) == Rep::i64;
}

/// Of `difference` with 0, where that changes by `slope` with each iteration away from the edge. Gives the usual
/// outcome.
std::optional<bool> if_only_the_edge_differs(Op op, const Linear& difference, int64_t slope) {
  if (difference.is_lost || !difference.terms.empty()) return std::nullopt;
  auto holds = [&](int away) {
    const Wide value = difference.constant + (Wide{slope} * away);
    return op == Op::eq ? value == 0 : op == Op::ne ? value != 0 : op == Op::slt ? value < 0 : value <= 0;
  };
  // Equality holds only once.
  const bool is_odd_one = op > Op::ne || difference.constant == 0;
  return is_odd_one && holds(0) != holds(1) ? std::optional(holds(1)) : std::nullopt;
}

class Finder {
public:
  explicit Finder(const LoopAnalysis& loops) : loops_(loops), function_(loops.function) {}

  std::vector<EdgeTest> tests_in(uint32_t loop) {
    std::vector<EdgeTest> found;
    if (!is_worth_a_look(loop)) return found;
    if (!ranges_) ranges_.emplace(loops_);
    const CountedLoop& counted = *loops_.counted(loop);
    const Linear counter = ranges_->form(counted.counter);
    const Linear iterations_left = count_if_entered(counted.count) - counter - 1;
    bool saves_much = false;
    for (BlockId block : loops_.loops()[loop].nodes)
      for (InstructionId id : function_.blocks[block].instructions) {
        const Instruction& test = function_.instruction(id);
        if (!is_comparison(function_, test)) continue;
        const Linear difference = ranges_->form(test.operands[0]) - ranges_->form(test.operands[1]);
        const int64_t slope = difference.factor_of(counted.counter);
        if (slope != 1 && slope != -1) continue;
        const size_t before = found.size();
        if (const auto usual = if_only_the_edge_differs(test.op, difference.plus(counter, -slope), slope))
          found.push_back({id, false, *usual});
        if (const auto usual = if_only_the_edge_differs(test.op, difference.plus(iterations_left, slope), -slope))
          found.push_back({id, true, *usual});
        saves_much |= found.size() > before && loops_.loops()[loops_.forest.loop_of(block)].innermost;
      }
    return saves_much ? found : std::vector<EdgeTest>{};
  }

private:
  [[nodiscard]] Linear count_if_entered(Value count) const {
    const Instruction* range = function_.definition(count, Op::range_length);
    const int64_t step = range ? function_.as_integer(range->operands[2]).value_or(0) : 0;
    if (step != 1 && step != -1) return ranges_->form(count);
    return (ranges_->form(range->operands[1]) - ranges_->form(range->operands[0])) * step;
  }

  [[nodiscard]] bool depends_on(Value value, Value counter, int depth = 3) const {
    const Instruction* made = function_.definition(value);
    if (value == counter || !made || depth == 0) return value == counter;
    return made->op != Op::load &&
           std::ranges::any_of(made->operands, [&](Value each) { return depends_on(each, counter, depth - 1); });
  }

  [[nodiscard]] bool is_worth_a_look(uint32_t loop) const {
    const std::optional<CountedLoop>& counted = loops_.counted(loop);
    const BlockId header = loops_.loops()[loop].header;
    if (!counted || function_.as_integer(counted->start) != 0 || function_.blocks[header].instructions.size() > 1 ||
        (function_.terminator(header).flags & remainder) || !loops_.has_one_exit(loop) ||
        !(function_[counted->count].is_extent || function_.definition(counted->count, Op::range_length) ||
          function_.as_integer(counted->count) > 0))
      return false;
    size_t size = 0;
    bool branches_by_counter = false;
    bool calls = false;
    loops_.for_each_instruction(loop, [&](const Instruction& each) {
      ++size;
      calls |= is_opaque(each);
      branches_by_counter |= (each.op == Op::branch || each.op == Op::select) && !(each.flags & likely) &&
                             depends_on(each.operands[0], counted->counter);
    });
    return branches_by_counter && !calls && size <= most_instructions;
  }

  const LoopAnalysis& loops_;
  const Function& function_;
  std::optional<Ranges> ranges_;
};

/// The loop must be closed.
class Peeler : Builder {
public:
  Peeler(Function& function, const LoopAnalysis& loops, uint32_t loop)
      : Builder(function, loops.preheader(loop)), loop_(loops.loops()[loop]), counted_(*loops.counted(loop)),
        variables_(function.blocks[loop_.header].parameters),
        counter_(std::ranges::find(variables_, counted_.counter) - variables_.begin()) {}

  void run(const Peeling& peeling) {
    const BlockId preheader = block();
    const Value count = counted_.count;
    const Value last = emit(Op::sub, {count, i64(1)}, exact);
    const Value start = i64(peeling.takes(false) ? 1 : 0);
    if (peeling.takes(false)) {
      const std::vector<Value> initial = function().blocks[preheader].edges[0].arguments;
      std::vector<Value> after = run_once_if(less(i64(0), count), initial);
      after[counter_] = start;
      jump(loop_.header, after);
    }
    settle(peeling, false);
    // Whatever reads the counter after the loop finds it at the count.
    Edge exit = function().blocks[loop_.header].edges[1];
    const BlockId done = function().add_block();
    move_to(done);
    std::vector<Value> at_end = variables_;
    at_end[counter_] = last;
    if (peeling.takes(true)) at_end = run_once_if(less(start, count), at_end);
    at_end[counter_] = count;
    for (Value& argument : exit.arguments)
      if (const auto variable = std::ranges::find(variables_, argument); variable != variables_.end())
        argument = at_end[variable - variables_.begin()];
    jump(exit.target, exit.arguments);
    function().blocks[loop_.header].edges[1] = {done};
    settle(peeling, true);
    if (peeling.takes(true)) function().terminator(loop_.header).operands[1] = last;
  }

private:
  void settle(const Peeling& peeling, bool last) {
    for (const EdgeTest& test : peeling.tests)
      if (test.is_about_last == last)
        replace_by(function(), function().instruction(test.instruction), i1(test.usually_holds));
  }

  /// Goes on after a copy of the body, and gives the variables there.
  std::vector<Value> run_once_if(Value condition, const std::vector<Value>& before) {
    const RegionCopy copy = copy_region(function(), loop_.nodes, function(), [](Value outside) { return outside; });
    const BlockId start = copy.blocks[0];
    const BlockId end = function().add_block();
    for (Value variable : variables_) function().add_parameter(end, rep(variable));
    for (BlockId block : std::span(copy.blocks).subspan(1)) {
      for (Edge& edge : function().blocks[block].edges)
        if (edge.target == start) edge.target = end;
      // A loop along an edge is little of the work, and not worth the time that optimising it would take.
      if (function().terminator(block).op == Op::loop) function().terminator(block).flags |= remainder;
    }
    terminate(Op::branch, {condition}, {{start, before}, {end, before}});
    move_to(start);
    terminate(Op::jump, {}, {function().blocks[start].edges[0]});
    move_to(end);
    return function().blocks[end].parameters;
  }

  const Loop& loop_;
  const CountedLoop counted_;
  const std::vector<Value> variables_;
  const size_t counter_;
};

} // namespace

void peel_edges(Function& function) {
  for (int level = 0; level < most_levels && has_loops(function); ++level) {
    add_preheaders(function);
    const LoopAnalysis loops(function);
    Finder finder(loops);
    std::vector<Peeling> peelings;
    std::vector<uint32_t> chosen;
    std::vector<bool> is_taken(loops.loops().size());
    for (uint32_t loop = 0; loop < loops.loops().size(); ++loop) {
      const uint32_t parent = loops.loops()[loop].parent;
      if (is_taken[loop] = parent != no_node && is_taken[parent]; is_taken[loop]) continue;
      std::vector<EdgeTest> tests = finder.tests_in(loop);
      if (tests.empty()) continue;
      is_taken[loop] = true;
      chosen.push_back(loop);
      peelings.push_back({loop, std::move(tests)});
      remark(loops, loop, "peeled", "its first or last iteration runs apart, so that the others need not test for it");
    }
    if (chosen.empty()) return;
    close_loops(function, loops, chosen);
    for (const Peeling& peeling : peelings) Peeler(function, loops, peeling.loop).run(peeling);
    simplify(function);
  }
}

} // namespace jitney::passes
