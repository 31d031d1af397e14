#include "ir/builder.h"
#include "passes/parallel/independence.h"
#include "passes/passes.h"
#include "passes/vector/recurrences.h"
#include "support/text.h"

#include <algorithm>

namespace jitney::passes {
namespace {

using namespace ir;

/// One loop whose body becomes a function of a range of iterations.
class Region {
public:
  Region(Function& function, const LoopAnalysis& loops, uint32_t loop)
      : function_(function), loops_(loops), loop_(loop), header_(loops.loops()[loop].header) {}

  /// Null if it can run in parallel.
  const char* find_obstacle(const Module& module, const Ranges& ranges) {
    if (!loops_.counted(loop_) || function_.blocks[header_].instructions.size() > 1 || !gather_blocks())
      return "it can be left early";
    std::optional<std::vector<Recurrence>> found = find_recurrences(loops_, loop_, Reordering::any);
    if (!found) return "a variable depends on earlier iterations, and is not a reduction";
    recurrences_ = std::move(*found);
    independence_ = check_independence(module, ranges, loop_);
    return independence_.obstacle;
  }

  void outline(Module& module) {
    for (const Recurrence& each : recurrences_)
      if (each.operation == "fadd" || each.operation == "fmul")
        function_.instruction(function_[each.link->result()].owner).flags |= allow_reassociation;
    Function& body = module.functions.emplace_back();
    body.name = function_.name;
    body.is_deferred = true;
    const std::vector<Value> inputs = fill(body);

    const CountedLoop& counted = *loops_.counted(loop_);
    Builder builder(function_, loops_.preheader(loop_));
    const Value total = builder.sub(builder.max(counted.count, counted.start), counted.start);
    Value may_spread = builder.i1(true);
    for (const auto& [owner, other] : independence_.must_be_apart)
      may_spread = builder.both(may_spread, builder.negate(builder.emit(Op::owners_overlap, {owner, other})));
    Instruction call{.op = Op::call,
                     .flags = parallel,
                     .operands = {builder.i64(0), total, may_spread},
                     .immediate = std::ssize(module.functions) - 1,
                     .site = silent_site};
    call.operands.insert(call.operands.end(), inputs.begin(), inputs.end());
    if (loops_.loops()[loop_].innermost && (function_.terminator(header_).flags & bounded)) call.flags |= bounded;
    for (const Recurrence& each : recurrences_)
      if (each.kind != Recurrence::Kind::induction)
        call.text += cat(each.operation, " ", rep_name(function_.rep(each.variable)), " ");
    const std::vector<Value> partials = builder.append(std::move(call), body.results).results;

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

  /// The body takes the first iteration, one past the last, a flag for the runtime, and then the inputs that this
  /// returns.
  std::vector<Value> fill(Function& body) {
    Builder builder(body, body.add_block());
    const Value begin = body.add_parameter(0, Rep::i64);
    const Value end = body.add_parameter(0, Rep::i64);
    body.add_parameter(0, Rep::i1);
    std::vector<Value> inputs;
    auto input = [&](Value outside) {
      if (function_.is_constant(outside)) return body.constant(function_.rep(outside), function_[outside].bits);
      const size_t index = std::ranges::find(inputs, outside) - inputs.begin();
      if (index == inputs.size()) {
        const Value parameter = body.add_parameter(0, function_.rep(inputs.emplace_back(outside)));
        if (function_[outside].is_extent) body.mark_extent(parameter);
      }
      return body.blocks[0].parameters[3 + index];
    };
    const RegionCopy copy = copy_region(function_, blocks_, body, input);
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
    for (BlockId block : copy.blocks) body.terminator(block).flags &= ~parallel;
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
  Independence independence_;
};

} // namespace

void parallelise(Module& module, Function& function) {
  auto asks = [&](const Block& block) {
    return (function.instruction(block.instructions.back()).flags & parallel) != 0;
  };
  if (std::ranges::none_of(function.blocks, asks)) return;
  form_selects(function);
  add_preheaders(function);
  const LoopAnalysis loops(function);
  const Ranges ranges(loops);
  std::vector<Region> chosen;
  std::vector<bool> is_covered(loops.loops().size());
  for (uint32_t loop = 0; loop < is_covered.size(); ++loop) {
    const Loop& about = loops.loops()[loop];
    is_covered[loop] = about.parent != no_node && is_covered[about.parent];
    if (is_covered[loop] || !asks(function.blocks[about.header])) continue;
    Region region(function, loops, loop);
    const char* obstacle = region.find_obstacle(module, ranges);
    Instruction& header = function.terminator(about.header);
    if (header.site != no_site) module.parallel_notes.emplace_back(header.site, obstacle ? obstacle : "");
    header.flags &= ~parallel;
    is_covered[loop] = !obstacle;
    if (!obstacle) chosen.push_back(std::move(region));
  }
  for (Region& region : chosen) region.outline(module);
  simplify(function);
}

} // namespace jitney::passes
