#include "passes/vector/twins.h"

#include "passes/remarks.h"

#include <algorithm>
#include <utility>

namespace jitney::passes {
namespace {

using namespace ir;
using Tail = Widener::Tail;

constexpr double least_gain = 1.4;
constexpr double least_gain_of_speculation = 2;
constexpr unsigned fewest_lanes_of_scan = 8;
constexpr unsigned most_lanes = 64;
constexpr size_t most_instructions = 1500;

class Search {
public:
  Search(Function& function, const LoopAnalysis& loops, const Machine& machine)
      : function_(function), loops_(loops), machine_(machine) {}

  [[nodiscard]] std::nullopt_t decline(uint32_t loop, const char* reason) const {
    remark(loops_, loop, "not vectorised", reason);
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
        // AVX2's masks halve the speed. But the loops of a deep nest are short, and much of them would be left over.
        if (machine_.vector_bytes == 32 && !report.needs_mask_registers && levels_inside(loop) >= 3)
          choices.tail = Tail::all_masked;
        // Without a mask, evenly spaced items are moved one by one. In an inner loop, that pays for the scalar tail.
        const bool is_strided = report.walks_several_rows && !report.calls_math;
        if (is_strided) choices.lanes = std::min(choices.lanes, 8U);
        if (is_strided || report.shuns_masks || variables.has(Recurrence::Kind::scan) ||
            (choices.speculates && (report.minds_edges || (loops_.loops()[loop].innermost && !report.calls_math))))
          choices.tail = Tail::left_over;
        const bool tail_is_dear = choices.lanes >= 8 || report.calls_math || !loops_.loops()[loop].innermost;
        if (choices.tail == Tail::left_over && tail_is_dear && !choices.speculates && can_repeat(loop, variables))
          choices.tail = Tail::overlapping;
        continue;
      }
      if (variables.has(Recurrence::Kind::scan) && choices.lanes < fewest_lanes_of_scan) return decline(loop, slower);
      if (report.vector_cost * (choices.speculates ? least_gain_of_speculation : least_gain) >
          report.scalar_cost * choices.lanes) {
        // Without a mask, evenly spaced items can be moved one by one, which is cheaper than a gather.
        if (!report.has_strided_access || std::exchange(choices.tail, Tail::left_over) <= Tail::overlapping)
          return decline(loop, slower);
        choices.lanes = std::min(choices.lanes, 8U);
        continue;
      }
      // Lanes past an exit read on, which is safe only in a loop that walks memory that is known to be there.
      const bool may_end = report.ends_early || (choices.speculates && !loops_.has_one_exit(loop));
      if (may_end && !(function_.terminator(loops_.loops()[loop].header).flags & bounded) && !widener.steps.empty())
        return decline(loop, "it can end early, and lanes would read past that point");
      if (std::optional<Twin> twin = connect(loop, widener, variables.recurrences, choices)) return twin;
      if (!choices.speculates || !set_stores_aside(loop, widener, choices))
        return decline(loop, "an iteration may use memory that another one writes");
    }
  }

private:
  /// Small bodies that wait for their own last result get several registers' worth of lanes, to work side by side.
  [[nodiscard]] unsigned lanes_for(uint32_t loop, const Widener::Report& report, const Variables& variables) const {
    const bool accumulates = variables.has(Recurrence::Kind::reduction);
    const bool is_innermost = loops_.loops()[loop].innermost;
    unsigned registers = 1;
    if (!report.calls_math && !report.has_ordered_sum && (accumulates || !is_innermost))
      registers = report.size <= (machine_.has_masks ? 12U : 5U) && !is_innermost ? 4 : report.size <= 40 ? 2 : 1;
    // A few wide values, such as a count of bytes, need not hold the narrow ones back.
    while (registers < 4 && !report.calls_math && 2 * registers * report.item_bytes <= report.size * report.widest_item)
      registers *= 2;
    if (variables.has(Recurrence::Kind::cursor) || report.has_speculated)
      registers = std::min(registers, is_innermost || (report.minds_edges && machine_.has_masks) ? 1U : 2U);
    unsigned lanes = std::min(registers * machine_.vector_bytes / report.widest_item, most_lanes);
    if (const std::optional<int64_t> count = function_.as_integer(loops_.counted(loop)->count))
      while (lanes > 4 && lanes / (machine_.has_masks ? 2 : 1) >= *count + !machine_.has_masks) lanes /= 2;
    return lanes;
  }

  /// Whether an iteration that runs twice does no harm.
  [[nodiscard]] bool can_repeat(uint32_t loop, const Variables& variables) const {
    const MemoryUse use = memory_use(loops_, loop);
    const Aliasing aliasing(loops_);
    // A ufunc's loop calls its owners disjoint although each step may write over what it has read.
    const BlockId header = loops_.loops()[loop].header;
    const BlockId around = function_.terminator(header).flags & independent ? loops_.preheader(loop) : header;
    for (const Access& store : use.accesses)
      for (const Access& load : use.accesses)
        if (store.is_store && !load.is_store && aliasing.may_overlap(store.owner, load.owner, around)) return false;
    return std::ranges::all_of(variables.recurrences,
                               [](const Recurrence& each) { return each.kind == Recurrence::Kind::induction; });
  }

  [[nodiscard]] unsigned levels_inside(uint32_t loop) const {
    unsigned deepest = 0;
    for (uint32_t inner = loop + 1; inner < loops_.loops().size(); ++inner)
      if (loops_.loops()[inner].parent == loop) deepest = std::max(deepest, 1 + levels_inside(inner));
    return deepest;
  }

  [[nodiscard]] bool is_bound_by_memory(uint32_t loop, const Widener& widener, unsigned lanes) const {
    return loops_.loops()[loop].innermost && !widener.report.calls_math &&
           widener.report.size <= 6 * widener.steps.size() &&
           function_.as_integer(loops_.counted(loop)->count).value_or(INT64_MAX) >= lanes;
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
    const bool reduces = std::ranges::count(recurrences, Recurrence::Kind::reduction, &Recurrence::kind) > 0;
    // Any reduction ends by folding its lanes, which a short loop never makes up for.
    const double gain_to_beat = report.has_ordered_sum || report.ends_early ? 1
                                : splits_sum                                ? gain / 2
                                : report.has_strided_access                 ? gain
                                : reduces                                   ? gain * 0.7
                                                                            : 0;
    const bool may_be_needed = report.can_bail_out || !choices.packed.empty();
    return Twin{.loop = loop,
                .entry = builder.block(),
                .first_block = widener.entry,
                .finished = widener.finished,
                .is_complete = choices.tail > Tail::overlapping,
                .is_rarely_needed = function_.is_constant(harmless) && !report.ends_early && may_be_needed,
                .gain = gain,
                .gain_to_beat = gain_to_beat,
                .folds_lanes = splits_sum || (reduces && !report.has_strided_access && gain_to_beat != 1),
                .minds_edges = report.minds_edges,
                .has_ordered_sum = report.has_ordered_sum,
                .lanes = choices.lanes,
                .bailed_out = widener.bailed_out};
  }

  Function& function_;
  const LoopAnalysis& loops_;
  const Machine& machine_;
};

} // namespace

std::optional<Twin> TwinMaker::attempt(uint32_t loop, Liberty liberty, FunctionRef<bool(const Twin&)> is_wanted) {
  Search search(function_, loops_, machine_);
  if (const char* obstacle = search.find_obstacle(loop)) return search.decline(loop, obstacle);
  std::optional<Variables> variables = sort_variables(loops_, loop, machine_, liberty == Liberty::to_scan);
  if (liberty == Liberty::to_scan && !(variables && variables->has(Recurrence::Kind::scan))) return std::nullopt;
  const bool speculates = liberty != Liberty::none;
  if (!variables)
    return search.decline(loop, "a variable depends on earlier iterations, in a way that lanes cannot share");
  if (!speculates && (variables->has(Recurrence::Kind::steady) || variables->has(Recurrence::Kind::cursor)))
    return std::nullopt;
  const size_t block_count = function_.blocks.size();
  Packing packing(
      function_, loops_, [&]() -> const Ranges& { return ranges_ ? *ranges_ : ranges_.emplace(loops_); }, loop);
  const std::optional<Resumption> resumption =
      speculates ? std::optional(Resumption(function_, *variables)) : std::nullopt;
  Widener::Choices choices{.lanes = machine_.vector_bytes / 8,
                           .tail = machine_.has_masks ? Tail::all_masked : Tail::left_over,
                           .delays_stores = liberty == Liberty::to_scan,
                           .speculates = speculates,
                           .packed = packing.loads};
  std::optional<Twin> twin = search.widen(loop, *variables, choices);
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

} // namespace jitney::passes
