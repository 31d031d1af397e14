// Chooses the loops and their widths, and connects each twin to its original.

#include "passes/ranges.h"
#include "passes/remarks.h"
#include "passes/vector/resumption.h"
#include "support/text.h"

#include <algorithm>
#include <utility>

namespace jitney::passes {
namespace {

using namespace ir;
using Tail = Widener::Tail;

constexpr double least_gain = 1.4;
constexpr double least_gain_of_speculation = 2;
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
  /// How many times faster than the original it is thought to be.
  double gain;
  /// What the twin of a loop around it must gain to take its place; 0 if none is worth trying.
  double gain_to_beat;
  bool splits_sum;
  bool minds_edges;
  bool has_ordered_sum;
  unsigned lanes;
  BlockId bailed_out;
  std::optional<Resumption> resumption;
};

enum class Liberty : uint8_t {
  none,
  /// See Widener::Choices::speculates.
  to_speculate,
  /// That, and Recurrence::Kind::scan.
  to_scan,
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
             cat(twin.lanes, " lanes", twin.has_ordered_sum ? ", which its sum adds up in order" : "",
                 twin.resumption ? "; the iterations around a rare event run one by one" : ""));
      if (twin.is_complete) bypassed.push_back(twin.loop);
      if (twin.resumption)
        twin.resumption->connect(loops_, twin.loop, twin.first_block, twin.bailed_out, twin.entry, twin.lanes);
      else
        function_.blocks[loops_.preheader(twin.loop)].edges[0] = {twin.entry};
      if (!twin.resumption) function_.terminator(loops_.loops()[twin.loop].header).flags |= remainder;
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

  /// The innermost loop, unless an enclosing one escapes what holds that back. Speculation is the last resort.
  std::optional<Twin> best_twin(uint32_t innermost) {
    std::vector<uint32_t> nest{innermost};
    for (uint32_t loop = loops_.loops()[innermost].parent;
         loop != no_node && nest.size() < most_levels && !tried_.contains(loop); loop = loops_.loops()[loop].parent)
      nest.push_back(loop);
    auto is_final = [&](const Twin& twin) { return nest.size() == 1 || twin.gain_to_beat == 0; };
    std::optional<Twin> inner = attempt(innermost, Liberty::none, is_final);
    if (inner && is_final(*inner)) return inner;
    auto is_better = [&](const Twin& twin) {
      return !inner || (twin.gain > inner->gain_to_beat && !(inner->splits_sum && twin.splits_sum));
    };
    for (uint32_t loop : std::span(nest).subspan(1)) {
      tried_.insert(loop);
      const std::optional<Twin> outer =
          attempt(loop, Liberty::none, [&](const Twin& twin) { return is_better(twin) && !twin.minds_edges; });
      if (!outer || !is_better(*outer)) continue;
      if (!outer->minds_edges) return outer;
      const std::optional<Twin> away_from_edges = attempt(loop, Liberty::to_speculate);
      return away_from_edges ? away_from_edges : attempt(loop, Liberty::none);
    }
    if (inner) return attempt(innermost, Liberty::none);
    if (std::optional<Twin> twin = attempt(innermost, Liberty::to_scan)) return twin;
    for (uint32_t loop : nest)
      if (std::optional<Twin> twin =
              worth_speculating_.contains(loop) ? attempt(loop, Liberty::to_speculate) : std::nullopt)
        return twin;
    return std::nullopt;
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
  [[nodiscard]] unsigned lanes_for(uint32_t loop, const Widener::Report& report, const Variables& variables) const {
    const bool accumulates = variables.has(Recurrence::Kind::reduction);
    const bool is_innermost = loops_.loops()[loop].innermost;
    unsigned registers = 1;
    if (!report.calls_math && !report.has_ordered_sum && (accumulates || !is_innermost))
      registers = report.size <= 12 && !is_innermost ? 4 : report.size <= 40 ? 2 : 1;
    // A few wide values, such as a count of bytes, need not hold the narrow ones back.
    while (registers < 4 && !report.calls_math && 2 * registers * report.item_bytes <= report.size * report.widest_item)
      registers *= 2;
    if (variables.has(Recurrence::Kind::cursor) || report.has_speculated)
      registers = std::min(registers, is_innermost || report.minds_edges ? 1U : 2U);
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

  std::optional<Twin> attempt(uint32_t loop, Liberty liberty) {
    return attempt(loop, liberty, [](const Twin&) { return true; });
  }

  /// A twin that is not wanted is dropped again, and can only tell what it was like.
  std::optional<Twin> attempt(uint32_t loop, Liberty liberty, FunctionRef<bool(const Twin&)> is_wanted) {
    if (const char* obstacle = find_obstacle(loop)) return decline(loop, obstacle);
    std::optional<Variables> variables = sort_variables(loops_, loop, machine_, liberty == Liberty::to_scan);
    if (liberty == Liberty::to_scan && !(variables && variables->has(Recurrence::Kind::scan))) return std::nullopt;
    const bool speculates = liberty != Liberty::none;
    if (!variables) return decline(loop, "a variable depends on earlier iterations, in a way that lanes cannot share");
    worth_speculating_.insert(loop);
    if (!speculates && (variables->has(Recurrence::Kind::steady) || variables->has(Recurrence::Kind::cursor)))
      return std::nullopt;
    const size_t block_count = function_.blocks.size();
    Packing packing(function_, loops_, [&]() -> const Ranges& { return ranges(); }, loop);
    const std::optional<Resumption> resumption =
        speculates ? std::optional(Resumption(function_, *variables)) : std::nullopt;
    Widener::Choices choices{.lanes = machine_.vector_bytes / 8,
                             .tail = machine_.has_masks ? Tail::all_masked : Tail::left_over,
                             .delays_stores = liberty == Liberty::to_scan,
                             .speculates = speculates,
                             .packed = packing.loads};
    std::optional<Twin> twin = widen(loop, *variables, choices);
    if (twin && resumption) {
      twin->resumption = resumption;
      twin->is_complete = false;
    }
    if (!twin || !is_wanted(*twin)) {
      function_.blocks.resize(block_count);
      packing.undo();
    }
    return twin;
  }

  /// Tries until the choices settle.
  std::optional<Twin> widen(uint32_t loop, const Variables& variables, Widener::Choices& choices) {
    const size_t block_count = function_.blocks.size();
    for (bool width_is_chosen = false;; function_.blocks.resize(block_count)) {
      Widener widener(function_, loops_, loop, variables, machine_, choices);
      const Widener::Outcome outcome = widener.run();
      if (outcome == Widener::Outcome::choices_changed) continue;
      const Widener::Report& report = widener.report;
      const char* slower = "it would not be faster";
      if (outcome == Widener::Outcome::impossible || (report.size == 0 && widener.steps.empty()))
        return decline(loop, report.obstacle ? report.obstacle : slower);
      if (!std::exchange(width_is_chosen, true)) {
        choices.lanes = lanes_for(loop, report, variables);
        if (machine_.has_masks && is_bound_by_memory(loop, widener, choices.lanes)) choices.tail = Tail::one_masked;
        // Without a mask, evenly spaced items are moved one by one. In an inner loop, that pays for the scalar tail.
        const bool is_strided = report.walks_several_rows && !report.calls_math;
        if (is_strided) choices.lanes = std::min(choices.lanes, 8U);
        if (is_strided || report.shuns_masks || variables.has(Recurrence::Kind::scan) ||
            (choices.speculates && (report.minds_edges || (loops_.loops()[loop].innermost && !report.calls_math))))
          choices.tail = Tail::left_over;
        continue;
      }
      if (report.vector_cost * (choices.speculates ? least_gain_of_speculation : least_gain) >
          report.scalar_cost * choices.lanes) {
        // Without a mask, evenly spaced items can be moved one by one, which is cheaper than a gather.
        if (!report.has_strided_access || std::exchange(choices.tail, Tail::left_over) == Tail::left_over)
          return decline(loop, slower);
        choices.lanes = std::min(choices.lanes, 8U);
        continue;
      }
      // Lanes past an exit read on, which is safe only in a loop that walks memory that is known to be there.
      if (report.ends_early && !(function_.terminator(loops_.loops()[loop].header).flags & bounded) &&
          !widener.steps.empty())
        return decline(loop, "it can end early, and lanes would read past that point");
      if (std::optional<Twin> twin = connect(loop, widener, variables.recurrences, choices)) return twin;
      if (!choices.speculates || !set_stores_aside(loop, widener, choices))
        return decline(loop, "an iteration may use memory that another one writes");
    }
  }

  /// Whether it stores along the row of an item that all lanes read. Had that been shown to be another item, it would
  /// be in a register by now; so a test before the loop would probably fail.
  [[nodiscard]] bool stores_may_hit_uniform_load(uint32_t loop, const Widener& widener) const {
    for (const auto& [store, step] : widener.steps)
      for (const auto& [load, load_step] : widener.steps) {
        const Instruction* one = function_.definition(store.address, Op::offset);
        const Instruction* other = function_.definition(load.address, Op::offset);
        if (store.is_store && !load.is_store && one && other && one->operands[0] == other->operands[0] && step &&
            function_.as_integer(step) == byte_size(store.rep) && store.rep == load.rep &&
            !loops_.is_defined_in(load.address, loop) && loops_.loops()[loop].innermost)
          return true;
      }
    return false;
  }

  /// Returns whether there were any that only some iterations make.
  bool set_stores_aside(uint32_t loop, const Widener& widener, Widener::Choices& choices) const {
    const size_t before = choices.set_aside.size();
    for (const auto& [access, step] : widener.steps)
      if (access.is_store && !loops_.always_runs(access.instruction->block, loop))
        choices.set_aside.insert(access.instruction->block);
    return choices.set_aside.size() > before;
  }

  std::optional<Twin> connect(uint32_t loop, const Widener& widener, std::span<const Recurrence> recurrences,
                              const Widener::Choices& choices) {
    Builder builder(function_, function_.add_block());
    const Widener::Report& report = widener.report;
    const Value harmless = order_is_harmless(builder, loops_, loop, recurrences, widener, choices);
    if (function_.as_integer(harmless) == 0 || (!choices.speculates && stores_may_hit_uniform_load(loop, widener)))
      return std::nullopt;
    Value can_run = harmless;
    for (const PackedLoad& load : choices.packed)
      can_run =
          builder.both(can_run, builder.ne(builder.convert(Op::bitcast, load.owner, Rep::ptr), builder.zero(Rep::ptr)));
    Edge original{loops_.loops()[loop].header};
    for (const Recurrence& each : recurrences) original.arguments.push_back(each.initial);
    if (function_.is_constant(can_run))
      builder.jump(widener.entry);
    else
      builder.terminate(Op::branch, {can_run}, {{widener.entry}, original}, choices.packed.empty() ? 0 : likely);
    const double gain = report.scalar_cost * choices.lanes / report.vector_cost;
    // With fastmath a sum may be split among lanes, but then ends by adding them up, which a loop around it need not.
    const bool splits_sum = std::ranges::any_of(recurrences, [](const Recurrence& each) {
      return each.kind == Recurrence::Kind::reduction && (each.link->flags & allow_contraction);
    });
    const double gain_to_beat = report.has_ordered_sum || report.ends_early ? 1
                                : splits_sum                                ? gain / 2
                                : report.has_strided_access                 ? gain
                                                                            : 0;
    const bool may_be_needed = report.can_bail_out || !choices.packed.empty();
    return Twin{.loop = loop,
                .entry = builder.block(),
                .first_block = widener.entry,
                .finished = widener.finished,
                .is_complete = choices.tail != Tail::left_over,
                .is_rarely_needed = function_.is_constant(harmless) && !report.ends_early && may_be_needed,
                .gain = gain,
                .gain_to_beat = gain_to_beat,
                .splits_sum = splits_sum,
                .minds_edges = report.minds_edges,
                .has_ordered_sum = report.has_ordered_sum,
                .lanes = choices.lanes,
                .bailed_out = widener.bailed_out};
  }

  const Ranges& ranges() {
    if (!ranges_) ranges_.emplace(loops_);
    return *ranges_;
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
  const Machine& machine_;
  const LoopAnalysis loops_;
  std::optional<Ranges> ranges_;
  std::set<uint32_t> tried_;
  std::set<uint32_t> worth_speculating_;
  std::set<uint32_t> twinned_;
};

} // namespace

void vectorise(Module& module, Function& function, const Machine& machine) {
  if (machine.vector_bytes == 0 || !has_loops(function)) return;
  add_preheaders(function);
  Vectoriser(function, machine).run(module);
}

} // namespace jitney::passes
