// Chooses the loops and their widths, and connects each twin to its original.

#include "passes/remarks.h"
#include "passes/vector/widener.h"
#include "support/text.h"

#include <algorithm>
#include <utility>

namespace jitney::passes {
namespace {

using namespace ir;
using Tail = Widener::Tail;

constexpr double least_gain = 1.4;
constexpr unsigned most_lanes = 64;
constexpr uint32_t most_levels = 5;
constexpr size_t most_instructions = 1500;

struct Twin {
  uint32_t loop;
  BlockId entry;
  BlockId first_block;
  BlockId finished;
  /// Nothing is left for the original loop when the twin finishes.
  bool is_complete;
  /// The original loop runs only if something is amiss.
  bool is_rarely_needed;
  bool has_ordered_sum;
  unsigned lanes;
};

class Vectoriser {
public:
  Vectoriser(Function& function, const Machine& machine) : function_(function), machine_(machine), loops_(function) {}

  void run(Module& module) {
    std::vector<Twin> twins;
    for (uint32_t loop = 0; loop < loops_.loops().size(); ++loop) {
      if (loops_.loops()[loop].innermost && !is_inside_twin(loop))
        if (const std::optional<Twin> twin = best_twin(loop)) claim(twins.emplace_back(*twin).loop);
      if (is_inside_twin(loop)) remark(loops_, loop, "in lanes", "a loop around it is vectorised");
    }
    std::vector<uint32_t> bypassed;
    for (const Twin& twin : twins) {
      remark(loops_, twin.loop, "vectorised",
             cat(twin.lanes, " lanes", twin.has_ordered_sum ? ", which its sum adds up in order" : ""));
      if (twin.is_complete) bypassed.push_back(twin.loop);
      function_.blocks[loops_.preheader(twin.loop)].edges[0] = {twin.entry};
      function_.terminator(loops_.loops()[twin.loop].header).flags |= remainder;
    }
    close_loops(function_, loops_, bypassed);
    for (const Twin& twin : twins)
      if (twin.is_complete) bypass_original(module, twin);
    if (!twins.empty()) simplify(function_);
  }

private:
  /// The loop has a twin, so those around it cannot.
  void claim(uint32_t loop) {
    twinned_.insert(loop);
    for (; loop != no_node; loop = loops_.loops()[loop].parent) tried_.insert(loop);
  }

  [[nodiscard]] bool is_inside_twin(uint32_t loop) const {
    const uint32_t parent = loops_.loops()[loop].parent;
    return parent != no_node && (twinned_.contains(parent) || is_inside_twin(parent));
  }

  [[nodiscard]] std::nullopt_t decline(uint32_t loop, const char* reason) const {
    remark(loops_, loop, "not vectorised", reason);
    return std::nullopt;
  }

  /// The innermost loop, unless an enclosing one escapes what holds that back.
  std::optional<Twin> best_twin(uint32_t innermost) {
    const size_t block_count = function_.blocks.size();
    const std::optional<Twin> inner = attempt(innermost);
    if (inner && !inner->has_ordered_sum) return inner;
    function_.blocks.resize(block_count);
    uint32_t loop = loops_.loops()[innermost].parent;
    for (uint32_t level = 1; level < most_levels && loop != no_node; ++level, loop = loops_.loops()[loop].parent) {
      if (!tried_.insert(loop).second) break;
      if (const std::optional<Twin> outer = attempt(loop)) return outer;
    }
    return inner ? attempt(innermost) : std::nullopt;
  }

  /// Null if it is worth an attempt.
  [[nodiscard]] const char* find_obstacle(uint32_t loop) const {
    const BlockId header = loops_.loops()[loop].header;
    if (!loops_.counted(loop) || function_.blocks[header].instructions.size() > 1 ||
        (function_.terminator(header).flags & remainder))
      return "its number of iterations is not known when it starts";
    size_t size = 0;
    loops_.for_each_instruction(loop, [&](const Instruction&) { ++size; });
    return size <= most_instructions ? nullptr : "its body is too long";
  }

  /// Small bodies that wait for their own last result get several registers' worth of lanes, to work side by side.
  [[nodiscard]] unsigned lanes_for(uint32_t loop, const Widener::Report& report, bool accumulates) const {
    const bool is_innermost = loops_.loops()[loop].innermost;
    unsigned registers = 1;
    if (!report.calls_math && !report.has_ordered_sum && (accumulates || !is_innermost))
      registers = report.size <= 12 && !is_innermost ? 4 : report.size <= 40 ? 2 : 1;
    // A few wide values, such as a count of bytes, need not hold the narrow ones back.
    while (registers < 4 && !report.calls_math && 2 * registers * report.item_bytes <= report.size * report.widest_item)
      registers *= 2;
    unsigned lanes = std::min(registers * machine_.vector_bytes / report.widest_item, most_lanes);
    if (const std::optional<int64_t> count = function_.as_integer(loops_.counted(loop)->count))
      while (lanes > 4 && lanes / (machine_.has_masks ? 2 : 1) >= *count + !machine_.has_masks) lanes /= 2;
    return lanes;
  }

  [[nodiscard]] bool is_bound_by_memory(uint32_t loop, const Widener& widener, unsigned lanes) const {
    return loops_.loops()[loop].innermost && !widener.report.calls_math &&
           widener.report.size <= 6 * widener.steps.size() &&
           function_.as_integer(loops_.counted(loop)->count).value_or(INT64_MAX) >= lanes;
  }

  std::optional<Twin> attempt(uint32_t loop) {
    const char* obstacle = find_obstacle(loop);
    if (obstacle) return decline(loop, obstacle);
    const std::optional<std::vector<Recurrence>> recurrences = find_recurrences(loops_, loop);
    if (!recurrences)
      return decline(loop, "a variable depends on earlier iterations, in a way that lanes cannot share");
    const bool accumulates = std::ranges::count(*recurrences, Recurrence::Kind::reduction, &Recurrence::kind) > 0;
    const size_t block_count = function_.blocks.size();
    Widener::Choices choices{.lanes = machine_.vector_bytes / 8,
                             .tail = machine_.has_masks ? Tail::all_masked : Tail::left_over};
    for (bool width_is_chosen = false;; function_.blocks.resize(block_count)) {
      Widener widener(function_, loops_, loop, *recurrences, machine_, choices);
      const Widener::Outcome outcome = widener.run();
      if (outcome == Widener::Outcome::choices_changed) continue;
      const Widener::Report& report = widener.report;
      obstacle = report.obstacle ? report.obstacle : "it would not be faster";
      if (outcome == Widener::Outcome::impossible || (report.size == 0 && widener.steps.empty())) break;
      if (!std::exchange(width_is_chosen, true)) {
        choices.lanes = lanes_for(loop, report, accumulates);
        if (machine_.has_masks && is_bound_by_memory(loop, widener, choices.lanes)) choices.tail = Tail::one_masked;
        continue;
      }
      if (report.vector_cost * least_gain > report.scalar_cost * choices.lanes) {
        // Without a mask, evenly spaced items can be moved one by one, which is cheaper than a gather.
        if (!report.has_strided_access || std::exchange(choices.tail, Tail::left_over) == Tail::left_over) break;
        choices.lanes = std::min(choices.lanes, 8U);
        continue;
      }
      obstacle = "it can end early, and lanes would read past that point";
      // Lanes past an exit read on, which is safe only in a loop that walks memory that is known to be there.
      if (report.ends_early && !(function_.terminator(loops_.loops()[loop].header).flags & bounded) &&
          !widener.steps.empty())
        break;
      if (std::optional<Twin> twin = connect(loop, widener, *recurrences, choices)) return twin;
      obstacle = "an iteration may use memory that another one writes";
      break;
    }
    function_.blocks.resize(block_count);
    return decline(loop, obstacle);
  }

  std::optional<Twin> connect(uint32_t loop, const Widener& widener, std::span<const Recurrence> recurrences,
                              const Widener::Choices& choices) {
    Builder builder(function_, function_.add_block());
    const Value harmless = order_is_harmless(builder, loops_, loop, recurrences, widener.steps, choices);
    if (function_.as_integer(harmless) == 0) return std::nullopt;
    const Edge original = function_.blocks[loops_.preheader(loop)].edges[0];
    if (function_.is_constant(harmless))
      builder.jump(widener.entry);
    else
      builder.terminate(Op::branch, {harmless}, {{widener.entry}, original});
    return Twin{loop,
                builder.block(),
                widener.entry,
                widener.finished,
                choices.tail != Tail::left_over,
                function_.is_constant(harmless) && !widener.report.ends_early && widener.report.can_bail_out,
                widener.report.has_ordered_sum,
                choices.lanes};
  }

  /// Sends a finished twin straight to the loop's exit, and defers the original if it is hardly ever needed.
  void bypass_original(Module& module, const Twin& twin) {
    const Loop& loop = loops_.loops()[twin.loop];
    const std::vector<Value> variables = function_.blocks[loop.header].parameters;
    Edge exit = function_.blocks[loop.header].edges[1];
    Edge& finishing = function_.blocks[twin.finished].edges[0];
    for (Value& argument : exit.arguments)
      if (const auto variable = std::ranges::find(variables, argument); variable != variables.end())
        argument = finishing.arguments[variable - variables.begin()];
    finishing = std::move(exit);
    if (!twin.is_rarely_needed) return;
    const BlockId caller = outline_copy(module, function_, loop.nodes);
    for (BlockId block = twin.first_block; block < twin.entry; ++block)
      for (Edge& edge : function_.blocks[block].edges)
        if (edge.target == loop.header) edge.target = caller;
  }

  Function& function_;
  const Machine& machine_;
  const LoopAnalysis loops_;
  std::set<uint32_t> tried_;
  std::set<uint32_t> twinned_;
};

} // namespace

void vectorise(Module& module, Function& function, const Machine& machine) {
  if (machine.vector_bytes == 0 || !has_loops(function)) return;
  add_preheaders(function);
  Vectoriser(function, machine).run(module);
}

} // namespace jitney::passes
