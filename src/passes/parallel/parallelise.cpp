#include "passes/parallel/permit.h"
#include "passes/passes.h"
#include "passes/vector/recurrences.h"

#include <algorithm>
#include <utility>

namespace jitney::passes {
namespace {

using namespace ir;

/// One loop whose body becomes a function of a range of iterations.
class Region {
public:
  Region(Function& function, const LoopAnalysis& loops, uint32_t loop)
      : function_(function), loops_(loops), loop_(loop), header_(loops.loops()[loop].header) {}

  /// Null if it can run in parallel. Then the module has its functions, and the preheader what the call will need.
  const char* prepare(Module& module) {
    if (!loops_.counted(loop_) || function_.blocks[header_].instructions.size() > 1 || !gather_blocks())
      return "it can be left early";
    std::optional<std::vector<Recurrence>> found = find_recurrences(loops_, loop_, Reordering::any);
    if (!found) return "a variable depends on earlier iterations, and is not a reduction";
    recurrences_ = std::move(*found);

    Function outlined;
    const std::vector<Value> inputs = fill(outlined);
    const Function flat = flattened(module, outlined);
    const Body body(flat, function_, inputs);
    Independence independence = check_independence(module, body);
    if (independence.obstacle) return independence.obstacle;

    const CountedLoop& counted = *loops_.counted(loop_);
    Builder builder(function_, loops_.preheader(loop_));
    const Value total = builder.sub(builder.max(counted.count, counted.start), counted.start);
    call_ = {.op = Op::call,
             .flags = parallel,
             .operands = {builder.i64(0), total, emit_permit(builder, loops_, header_, body, independence, total)},
             .immediate = std::ssize(module.functions),
             .site = silent_site};
    call_.operands.insert(call_.operands.end(), inputs.begin(), inputs.end());
    if (loops_.loops()[loop_].innermost && (function_.terminator(header_).flags & bounded)) call_.flags |= bounded;
    runtime::LoopPlan plan{.site = function_.terminator(header_).site, .arrays = std::move(independence.arrays)};
    for (const Recurrence& each : recurrences_)
      if (each.kind != Recurrence::Kind::induction)
        plan.results.push_back({std::string(each.operation), rep_name(function_.rep(each.variable))});
    call_.text = plan.text();

    outlined.terminator(outlined.blocks[0].edges[0].target).flags &= ~parallel;
    module.functions.push_back(std::move(outlined));
    if (!independence.footprints.empty()) add_inspectors(module, body, independence);
    return nullptr;
  }

  /// Puts the call in the loop's place.
  void replace(const Module& module) {
    Builder builder(function_, loops_.preheader(loop_));
    const Value total = call_.operands[1];
    const std::vector<Value> partials = builder.append(call_, module.functions[call_.immediate].results).results;

    std::vector<Value> finals;
    finals.reserve(recurrences_.size());
    for (auto partial = partials.begin(); const Recurrence& each : recurrences_)
      finals.push_back(each.kind == Recurrence::Kind::induction
                           ? builder.add(each.initial, builder.mul(total, each.step))
                           : fold_in(builder, each, *partial++));
    builder.jump(header_, std::move(finals));
    Builder(function_, header_).terminate(Op::jump, {}, {function_.blocks[header_].edges[1]});
  }

private:
  /// They follow the body, in the order of runtime::Inspection.
  static void add_inspectors(Module& module, const Body& body, const Independence& independence) {
    const uint32_t site = module.sites->sites.size();
    module.sites->sites.push_back({.failure = {.name = "RuntimeError", .message = "an index cannot be foreseen"}});
    for (const runtime::Inspection detail : {runtime::Inspection::spans, runtime::Inspection::items})
      module.functions.push_back(make_inspector(body, independence.written, independence.footprints, detail, site));
  }

  /// The loop's blocks, and those outside it that it enters only to raise.
  bool gather_blocks() {
    const BlockId first = function_.blocks[header_].edges[0].target;
    blocks_ = {header_};
    for (BlockId block : loops_.tree.order())
      if (loops_.tree.dominates(first, block)) blocks_.push_back(block);
    return std::ranges::all_of(std::span(blocks_).subspan(1), [&](BlockId block) {
      return function_.terminator(block).op != Op::return_ &&
             std::ranges::all_of(function_.blocks[block].edges, [&](const Edge& edge) {
               return edge.target == header_ || loops_.tree.dominates(first, edge.target);
             });
    });
  }

  static Value fold_in(Builder& builder, const Recurrence& reduction, Value partial) {
    const std::string_view name = reduction.operation;
    if (name == "flt" || name == "fgt" || identity_of(builder, reduction) == reduction.initial) return partial;
    return builder.emit(
        {.op = *op_named(name), .operands = {reduction.initial, partial}, .site = reduction.link->site});
  }

  /// The body takes the first iteration, one past the last, a word for the runtime, and then the inputs that this
  /// returns. Only its outermost loop is flagged `parallel`.
  std::vector<Value> fill(Function& body) {
    body.name = function_.name;
    body.is_deferred = true;
    Builder builder(body, body.add_block());
    const Value begin = body.add_parameter(0, Rep::i64);
    const Value end = body.add_parameter(0, Rep::i64);
    body.add_parameter(0, Rep::i64);
    std::vector<Value> inputs;
    auto input = [&](Value outside) {
      if (function_.is_constant(outside)) return body.constant(function_.rep(outside), function_[outside].bits);
      const size_t index = std::ranges::find(inputs, outside) - inputs.begin();
      if (index == inputs.size()) {
        const Value parameter = body.add_parameter(0, function_.rep(inputs.emplace_back(outside)));
        if (function_[outside].is_extent) body.mark_extent(parameter);
      }
      return body.blocks[0].parameters[runtime::first_input_slot + index];
    };
    // A sum may take any order in the copy, but must keep its own if the loop stays serial after all.
    std::vector<std::pair<uint16_t*, uint16_t>> ordered;
    for (const Recurrence& each : recurrences_)
      if (each.operation == "fadd" || each.operation == "fmul") {
        uint16_t& flags = function_.instruction(function_[each.link->result()].owner).flags;
        ordered.emplace_back(&flags, std::exchange(flags, flags | allow_reassociation));
      }
    const RegionCopy copy = copy_region(function_, blocks_, body, input);
    for (const auto& [flags, before] : ordered) *flags = before;
    const CountedLoop& counted = *loops_.counted(loop_);
    std::vector<Value> starting;
    std::vector<Value> results;
    for (Recurrence each : recurrences_) {
      each.initial = input(each.initial);
      if (each.kind != Recurrence::Kind::induction)
        results.push_back(body.blocks[copy.blocks[0]].parameters[starting.size()]);
      starting.push_back(
          each.kind == Recurrence::Kind::induction
              ? builder.emit(Op::add, {each.initial, builder.mul(builder.max(begin, builder.i64(0)), input(each.step))})
              : identity_of(builder, each));
    }
    body.terminator(copy.blocks[0]).operands[1] =
        builder.min(builder.add(input(counted.start), end), input(counted.count));
    builder.jump(copy.blocks[0], std::move(starting));
    for (BlockId block : std::span(copy.blocks).subspan(1)) body.terminator(block).flags &= ~parallel;
    *copy.exits[0] = {body.add_block()};
    for (Value result : results) body.results.push_back(body.rep(result));
    Builder(body, copy.exits[0]->target).terminate(Op::return_, std::move(results), {});
    return inputs;
  }

  Function& function_;
  const LoopAnalysis& loops_;
  uint32_t loop_;
  BlockId header_;
  std::vector<BlockId> blocks_;
  std::vector<Recurrence> recurrences_;
  Instruction call_;
};

} // namespace

bool asks_for_threads(const Function& function) {
  return std::ranges::any_of(function.blocks, [&](const Block& block) {
    return !block.edges.empty() && (function.instruction(block.instructions.back()).flags & parallel);
  });
}

void parallelise(Module& module, Function& function) {
  if (!asks_for_threads(function)) return;
  form_selects(function);
  add_preheaders(function);
  const LoopAnalysis loops(function);
  std::vector<Region> chosen;
  std::vector<bool> is_covered(loops.loops().size());
  for (uint32_t loop = 0; loop < is_covered.size(); ++loop) {
    const Loop& about = loops.loops()[loop];
    is_covered[loop] = about.parent != no_node && is_covered[about.parent];
    if (is_covered[loop] || !(function.terminator(about.header).flags & parallel)) continue;
    Region region(function, loops, loop);
    const char* obstacle = region.prepare(module);
    const Instruction& header = function.terminator(about.header);
    if (header.site != no_site) module.parallel_notes.emplace_back(header.site, obstacle ? obstacle : "");
    is_covered[loop] = !obstacle;
    if (!obstacle) chosen.push_back(std::move(region));
  }
  // What is left lies within the chosen loops.
  for (const Block& block : function.blocks)
    if (!block.edges.empty()) function.instruction(block.instructions.back()).flags &= ~parallel;
  for (Region& region : chosen) region.replace(module);
  simplify(function);
}

} // namespace jitney::passes
