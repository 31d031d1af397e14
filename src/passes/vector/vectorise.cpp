// Chooses the loops, and connects each twin to its original.

#include "passes/remarks.h"
#include "passes/vector/twins.h"
#include "support/text.h"

#include <algorithm>
#include <utility>

namespace jitney::passes {
namespace {

using namespace ir;
constexpr uint32_t most_levels = 5;

class Vectoriser {
public:
  Vectoriser(Function& function, const Machine& machine)
      : function_(function), loops_(function), maker_(function, loops_, machine) {}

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
             cat(twin.lanes, " lanes", twin.has_ordered_sum ? ", which its sum adds up in order" : "",
                 twin.resumption ? "; the iterations around a rare event run one by one" : ""));
      if (twin.is_complete) bypassed.push_back(twin.loop);
      if (twin.resumption) {
        twin.resumption->connect(loops_, twin.loop, twin.first_block, twin.bailed_out, twin.entry, twin.lanes);
      } else {
        function_.blocks[loops_.preheader(twin.loop)].edges[0] = {twin.entry};
        function_.terminator(loops_.loops()[twin.loop].header).flags |= remainder;
      }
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

  /// The innermost loop, unless an enclosing one escapes what holds that back. Speculation is the last resort.
  std::optional<Twin> best_twin(uint32_t innermost) {
    std::vector<uint32_t> nest{innermost};
    for (uint32_t loop = loops_.loops()[innermost].parent;
         loop != no_node && nest.size() < most_levels && !tried_.contains(loop); loop = loops_.loops()[loop].parent)
      nest.push_back(loop);
    auto is_final = [&](const Twin& twin) { return nest.size() == 1 || twin.gain_to_beat == 0; };
    std::optional<Twin> inner = maker_.attempt(innermost, Liberty::none, is_final);
    if (inner && is_final(*inner)) return inner;
    auto is_better = [&](const Twin& twin) {
      return !inner || (twin.gain > inner->gain_to_beat && !(inner->folds_lanes && twin.folds_lanes));
    };
    for (uint32_t loop : std::span(nest).subspan(1)) {
      tried_.insert(loop);
      const std::optional<Twin> outer =
          maker_.attempt(loop, Liberty::none, [&](const Twin& twin) { return is_better(twin) && !twin.minds_edges; });
      if (!outer || !is_better(*outer)) continue;
      if (!outer->minds_edges) return outer;
      const std::optional<Twin> away_from_edges = maker_.attempt(loop, Liberty::to_speculate);
      return away_from_edges ? away_from_edges : maker_.attempt(loop, Liberty::none);
    }
    if (inner) return maker_.attempt(innermost, Liberty::none);
    if (std::optional<Twin> twin = maker_.attempt(innermost, Liberty::to_scan)) return twin;
    for (uint32_t loop : nest)
      if (std::optional<Twin> twin = maker_.attempt(loop, Liberty::to_speculate)) return twin;
    return std::nullopt;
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
    for (BlockId block = twin.first_block; block <= twin.entry; ++block)
      for (Edge& edge : function_.blocks[block].edges)
        if (edge.target == loop.header) edge.target = caller;
  }

  Function& function_;
  const LoopAnalysis loops_;
  TwinMaker maker_;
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
