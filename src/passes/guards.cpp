#include "passes/aliasing.h"
#include "passes/checks.h"
#include "passes/guard_builder.h"
#include "passes/passes.h"
#include "passes/remarks.h"

namespace jitney::passes {
namespace {

using namespace ir;
using Use = Ranges::Use;

constexpr int steps_per_goal = 40;
constexpr size_t most_alternatives = 3;
constexpr size_t most_owner_pairs = 16;

struct Plan {
  Claim claim;
  std::vector<Instruction*> instructions;
  /// An overflow check costs little in a loop that has other checks, so alone it earns no guard there.
  bool removes_more_than_overflow = false;
  bool separates_owners = false;
};

bool is_overflow_check(const Instruction& instruction) {
  return instruction.op >= Op::add_checked && instruction.op <= Op::sign_checked;
}

bool is_signed_division(const Instruction& instruction) {
  return (instruction.op == Op::floor_div || instruction.op == Op::floor_mod) && !(instruction.flags & exact);
}

bool is_candidate(const Instruction& instruction) {
  return is_overflow_check(instruction) || instruction.op == Op::check || instruction.op == Op::check_bounds ||
         instruction.op == Op::wrap_index || instruction.op == Op::broadcast || instruction.op == Op::broadcast_index ||
         (instruction.op == Op::branch && (instruction.flags & likely)) || is_signed_division(instruction);
}

/// Whether the goal holds only if some value that it subtracts stays below `cap`, once the others are left out.
bool caps_at(const Linear& goal, Wide cap) {
  return std::ranges::any_of(
      goal.terms, [&](const Linear::Term& term) { return term.factor < 0 && goal.constant < cap * -term.factor; });
}

/// Finds for each check in a loop the outermost loop before which it can be known to pass.
class Planner {
public:
  Planner(Function& function, const Ranges& ranges)
      : plans(ranges.loops.loops().size()), function_(function), ranges_(ranges), loops_(ranges.loops) {}

  std::vector<Plan> plans;

  void run() {
    std::vector<bool> keeps_checks(plans.size());
    for (BlockId block : loops_.tree.order()) {
      const uint32_t innermost = loops_.forest.loop_of(block);
      if (innermost == no_node) continue;
      for (uint32_t position = 0; InstructionId id : function_.blocks[block].instructions) {
        at_ = {block, position++};
        Instruction& instruction = function_.instruction(id);
        if (!(is_candidate(instruction) && place(instruction, innermost)) && (instruction.effects() & raises) &&
            instruction.op != Op::poll)
          keeps_checks[innermost] = true;
      }
    }
    if (!function_.is_fallback) separate_owners();
    for (Plan& plan : plans) {
      auto frees_its_loop = [&](const Instruction* instruction) {
        const uint32_t loop = loops_.forest.loop_of(instruction->block);
        return loops_.counted(loop) &&
               (loops_.loops()[loop].innermost ? !keeps_checks[loop] : loops_.loops()[loop].parent != no_node);
      };
      if (!plan.removes_more_than_overflow && std::ranges::none_of(plan.instructions, frees_its_loop)) plan = {};
    }
  }

private:
  enum class Purpose : uint8_t { no_overflow, no_wrap, other };

  /// Whether a branch chooses the owner, and may choose the other one.
  [[nodiscard]] bool may_be(Value owner, Value other) const {
    const BlockId block = function_.block_of(owner);
    if (const Instruction* choice = function_.definition(owner))
      return choice->op == Op::select && std::ranges::count(choice->operands, other) > 0;
    return !function_.is_constant(owner) && loops_.headed_by(block) == no_node &&
           std::ranges::any_of(loops_.incoming(block),
                               [&](const auto& edge) { return loops_.argument(edge, owner) == other; });
  }

  /// Arguments seldom overlap, and knowing that they do not lets loads and stores pass each other.
  void separate_owners() {
    const Aliasing aliasing(loops_);
    std::vector<bool> settled(plans.size());
    for (uint32_t loop = 0; loop < plans.size(); ++loop) {
      const uint32_t parent = loops_.loops()[loop].parent;
      settled[loop] = parent != no_node && settled[parent];
      settled[loop] = settled[loop] || (function_.terminator(loops_.loops()[loop].header).flags & disjoint);
      if (settled[loop]) continue;
      const MemoryUse use = memory_use(loops_, loop);
      if (use.is_opaque ||
          std::ranges::any_of(use.owners, [&](Value owner) { return loops_.is_defined_in(owner, loop); }))
        continue;
      std::vector<Claim> claims;
      for (size_t k = 0; k < use.owners.size(); ++k)
        for (Value other : std::span(use.owners).first(k))
          if ((use.writes(other) || use.writes(use.owners[k])) &&
              aliasing.may_overlap(other, use.owners[k], loops_.loops()[loop].header))
            claims.push_back({.kind = Claim::Kind::apart, .owners = {other, use.owners[k]}});
      auto must_fail = [&](const Claim& claim) {
        return may_be(claim.owners.first, claim.owners.second) || may_be(claim.owners.second, claim.owners.first);
      };
      if (claims.size() > most_owner_pairs || std::ranges::any_of(claims, must_fail)) continue;
      settled[loop] = true;
      if (claims.empty()) continue;
      plans[loop].claim.parts.push_back({.parts = std::move(claims)});
      plans[loop].separates_owners = plans[loop].removes_more_than_overflow = true;
    }
  }

  bool place(Instruction& instruction, uint32_t innermost) {
    std::vector<uint32_t> nest;
    for (uint32_t loop = innermost; loop != no_node; loop = loops_.loops()[loop].parent) nest.push_back(loop);
    // A deferred copy runs because a guard failed: that of its outermost loop, perhaps for a check that seldom runs.
    if (function_.is_fallback) nest.pop_back();
    if (function_.is_fallback && !loops_.always_runs(at_.block, innermost) && !is_overflow_check(instruction))
      return false;
    for (auto loop = nest.rbegin(); loop != nest.rend(); ++loop) {
      loop_ = *loop;
      std::optional<Claim> claim = claim_for(instruction);
      if (!claim) continue;
      Plan& plan = plans[loop_];
      plan.claim.parts.push_back(std::move(*claim));
      plan.instructions.push_back(&instruction);
      plan.removes_more_than_overflow |= !is_overflow_check(instruction);
      return true;
    }
    return false;
  }

  bool is_invariant(Value value) {
    if (!loops_.is_defined_in(value, loop_)) return true;
    const uint64_t key = (uint64_t{loop_} << 32) | value.id;
    if (const auto known = invariant_.find(key); known != invariant_.end()) return known->second;
    const Instruction* made = function_.definition(value);
    return invariant_[key] = made && ranges_.is_speculable(*made) && are_invariant(made->operands);
  }

  bool are_invariant(std::span<const Value> values) {
    return std::ranges::all_of(values, [&](Value value) { return is_invariant(value); });
  }

  bool is_invariant(const Linear& form) {
    return std::ranges::all_of(form.terms, [&](const Linear::Term& term) { return is_invariant(term.value); });
  }

  std::optional<Claim> claim_for(const Instruction& instruction) {
    const std::span<const Value> operands = instruction.operands;
    Claim ordinary{.kind = Claim::Kind::ordinary, .instruction = &instruction};
    use_ = Use::tight_guard;
    purpose_ = Purpose::other;
    switch (instruction.op) {
    case Op::check:
    case Op::branch:
      if (function_.is_constant(operands[0])) return std::nullopt;
      if (is_invariant(operands[0])) return ordinary;
      if (instruction.op == Op::branch) use_ = Use::loose_guard;
      return claim_all(ranges_.goals_for(operands[0], true, at_));
    case Op::check_bounds: return are_invariant(operands) ? ordinary : claim_in_bounds(instruction);
    case Op::wrap_index: return are_invariant(operands) ? std::nullopt : claim_no_wrap(instruction);
    case Op::broadcast: return are_invariant(operands) ? std::optional(ordinary) : std::nullopt;
    case Op::broadcast_index:
      // Only where it runs for each item does the choice cost enough.
      return are_invariant(operands.subspan(1)) && !is_invariant(operands[0]) &&
                     loops_.is_defined_in(operands[0], loops_.forest.loop_of(at_.block))
                 ? std::optional(ordinary)
                 : std::nullopt;
    case Op::floor_div:
    case Op::floor_mod:
      return is_invariant(operands[1]) && !is_invariant(operands[0]) ? claim_all(Reduction{ranges_.form(operands[1])})
                                                                     : std::nullopt;
    case Op::sign_checked:
      return is_invariant(operands[0]) ? ordinary : claim_all(Reduction{ranges_.form(operands[0])});
    default: return is_invariant(instruction.result()) ? ordinary : claim_no_overflow(instruction);
    }
  }

  std::optional<Claim> claim_within(Value value, const Linear& lowest, const Linear& highest) {
    for (const Linear& form : {ranges_.form(value), ranges_.modular_form(value)})
      if (std::optional<Claim> claim = claim_all(Reduction{form - lowest, highest - form})) return claim;
    return std::nullopt;
  }

  /// An index like `i + 1 - n` is meant to wrap: to claim that it does not would cap n at a constant.
  std::optional<Claim> claim_no_wrap(const Instruction& wrap) {
    purpose_ = Purpose::no_wrap;
    const bool is_plausible = claim_all(Reduction{ranges_.form(wrap.operands[0])}) ||
                              claim_all(Reduction{ranges_.modular_form(wrap.operands[0])});
    purpose_ = Purpose::other;
    return is_plausible ? claim_within(wrap.operands[0], 0, ranges_.form(wrap.operands[1]) - 1) : std::nullopt;
  }

  std::optional<Claim> claim_in_bounds(const Instruction& check) {
    const Linear extent = ranges_.form(check.operands[1]);
    const Instruction* wrap = function_.definition(check.operands[0], Op::wrap_index);
    // A remainder wraps too, but by a period of its own.
    if (!wrap || wrap->operands[1] != check.operands[1]) return claim_within(check.operands[0], 0, extent - 1);
    std::optional<Claim> claim = claim_no_wrap(*wrap);
    return claim ? claim : claim_within(wrap->operands[0], extent * -1, extent - 1);
  }

  std::optional<Claim> claim_no_overflow(const Instruction& instruction) {
    if (instruction.flags & is_unsigned) return std::nullopt;
    use_ = Use::loose_guard;
    purpose_ = Purpose::no_overflow;
    auto within = [](const Linear& form, Wide limit) { return Reduction{form + limit, Linear(limit) - form}; };
    if (const std::optional<Linear> form = ranges_.unbounded_form(instruction))
      return claim_all(within(*form, INT64_MAX));
    if (instruction.op != Op::mul_checked) return std::nullopt;
    Reduction goals = within(ranges_.form(instruction.operands[0]), INT32_MAX);
    for (Linear& goal : within(ranges_.form(instruction.operands[1]), INT32_MAX)) goals.push_back(std::move(goal));
    return claim_all(goals);
  }

  std::optional<Claim> claim_all(const std::optional<Reduction>& goals) {
    budget_ = steps_per_goal;
    return goals ? reduce_all(*goals) : std::nullopt;
  }

  std::optional<Claim> reduce_all(const Reduction& goals) {
    Claim all;
    for (const Linear& goal : goals) {
      std::optional<Claim> part = reduce(goal);
      if (!part) return std::nullopt;
      all.parts.push_back(std::move(*part));
    }
    return all;
  }

  /// Replaces what changes in the loop by its bounds, until nothing does.
  std::optional<Claim> reduce(const Linear& goal) {
    if (goal.is_lost || --budget_ < 0) return std::nullopt;
    const Interval bounds = ranges_.intervals[goal];
    if (bounds.low >= 0) return Claim{};
    // A claim that only the most extreme values could meet would just send every run to the checked copy.
    if (bounds.high < 0 || goal.constant < -(Wide{1} << 46)) return std::nullopt;
    if (is_invariant(goal)) {
      if (ranges_.proves(goal, {loops_.preheader(loop_), UINT32_MAX})) return Claim{};
      if (is_implausible(goal)) return std::nullopt;
      return ranges_.proves(Linear(-1) - goal, at_) ? std::nullopt
                                                    : std::optional(Claim{.kind = Claim::Kind::linear, .form = goal});
    }
    if (std::optional<Claim> claim = reduce_product(goal)) return claim;
    Claim any{.kind = Claim::Kind::any};
    std::vector<Reduction> ways = ranges_.reductions(goal, at_, use_);
    for (const Reduction& way : ways) {
      if (any.parts.size() == most_alternatives ||
          (use_ == Use::loose_guard && &way == &ways.back() && !any.parts.empty()))
        break;
      std::optional<Claim> claim = reduce_all(way);
      if (claim && is_trivial(*claim)) return claim;
      if (claim) any.parts.push_back(std::move(*claim));
    }
    if (any.parts.size() <= 1) return any.parts.empty() ? std::nullopt : std::optional(any.parts[0]);
    return any;
  }

  /// Such a claim would fail in ordinary runs, where one before an inner loop would hold.
  [[nodiscard]] bool is_implausible(const Linear& goal) const {
    // Ordinary values are nowhere near overflowing, so a claim that rests on how they compare has lost its margin.
    if (purpose_ == Purpose::no_overflow) return caps_at(goal, 1 << 22);
    return std::ranges::all_of(goal.terms, [](const Linear::Term& term) { return term.factor < 0; }) &&
           caps_at(goal, purpose_ == Purpose::no_wrap ? INT32_MAX : 2);
  }

  static bool is_trivial(const Claim& claim) {
    return claim.kind == Claim::Kind::all && std::ranges::all_of(claim.parts, is_trivial);
  }

  /// A bound on the form that does not change in the loop: a lower one, or with a negative sign an upper one.
  std::optional<Linear> invariant_bound(const Linear& form, int sign) {
    Linear bound = form * sign;
    while (!bound.is_lost && !is_invariant(bound) && --budget_ >= 0) {
      const Linear::Term leading = bound.leading();
      const std::vector<Reduction> ways = ranges_.reductions(bound, at_, use_);
      // With a factor of one in the fact, the reduced goal is a bound itself and not a multiple of one.
      const auto way = std::ranges::find_if(
          ways, [&](const Reduction& goals) { return goals.size() == 1 && ranges_.proves(bound - goals[0], at_); });
      if (way == ways.end() || way->front().factor_of(leading.value) != 0) return std::nullopt;
      bound = way->front();
    }
    return !bound.is_lost && is_invariant(bound) ? std::optional(bound * sign) : std::nullopt;
  }

  /// For an index like `i * n + j`, where n does not change.
  std::optional<Claim> reduce_product(const Linear& goal) {
    const Linear::Term leading = goal.leading();
    const Instruction* product = function_.definition(leading.value);
    if (!product || (product->op != Op::mul && product->op != Op::mul_checked) || !ranges_.intervals.is_exact(*product))
      return std::nullopt;
    const size_t fixed = is_invariant(product->operands[0]) ? 0 : 1;
    if (!is_invariant(product->operands[fixed])) return std::nullopt;
    const Linear scale = ranges_.form(product->operands[fixed]);
    const std::optional<Linear> extreme =
        invariant_bound(ranges_.form(product->operands[1 - fixed]), leading.factor > 0 ? 1 : -1);
    const std::optional<Linear> rest = invariant_bound(goal.plus(ranges_.form(leading.value), -leading.factor), 1);
    std::optional<Claim> claim = extreme && rest ? reduce_all({scale}) : std::nullopt;
    if (!claim) return std::nullopt;
    if (!extreme->terms.empty()) {
      claim->parts.push_back(
          {.kind = Claim::Kind::linear, .form = *rest, .product = Claim::Product{leading.factor, *extreme, scale}});
      return claim;
    }
    std::optional<Claim> linear = reduce(rest->plus(scale * extreme->constant, leading.factor));
    if (linear) claim->parts.push_back(std::move(*linear));
    return linear ? claim : std::nullopt;
  }

  Function& function_;
  const Ranges& ranges_;
  const LoopAnalysis& loops_;
  std::unordered_map<uint64_t, bool> invariant_;
  Point at_{};
  uint32_t loop_ = no_node;
  Use use_ = Use::tight_guard;
  Purpose purpose_ = Purpose::other;
  int budget_ = 0;
};

/// The rows of a triangle end with an empty one, whose guard may fail. That is no reason to compile the fallback.
BlockId unless_empty(Function& function, const LoopAnalysis& loops, uint32_t loop, BlockId fallback) {
  const BlockId header = loops.loops()[loop].header;
  const uint32_t parent = loops.loops()[loop].parent;
  if (!loops.counted(loop) || function.blocks[header].instructions.size() > 1 || parent == no_node ||
      !loops.is_defined_in(loops.counted(loop)->count, parent))
    return fallback;
  const RegionCopy copy = copy_region(function, {&header, 1}, function, [](Value outside) { return outside; });
  Block& test = function.blocks[copy.blocks[0]];
  const std::vector<Value> limits = function.terminator(copy.blocks[0]).operands;
  std::vector<Edge> edges{{fallback, test.parameters}, test.edges[1]};
  Builder builder(function, copy.blocks[0]);
  builder.terminate(Op::branch, {builder.less(limits[0], limits[1])}, std::move(edges));
  return builder.block();
}

} // namespace

void guard_loops(Module& module, Function& function) {
  if (!has_loops(function)) return;
  add_preheaders(function);
  const LoopAnalysis loops(function);
  const Ranges ranges(loops);
  Planner planner(function, ranges);
  planner.run();

  // All guards are built while the analysis still holds. As branches, they then follow the changes to their values.
  std::vector<std::pair<uint32_t, Value>> guards;
  for (uint32_t loop = 0; loop < planner.plans.size(); ++loop)
    if (!planner.plans[loop].claim.parts.empty())
      guards.emplace_back(loop, GuardBuilder(function, ranges, loop).build(planner.plans[loop].claim));
  std::erase_if(guards, [&](const auto& guard) { return function.as_integer(guard.second) == 0; });
  std::vector<uint32_t> copied;
  for (const auto& [loop, passes] : guards) {
    remark(loops, loop, "guarded",
           "one test before it stands in for checks inside; if that fails, a checked copy runs");
    if (!function.is_constant(passes)) copied.push_back(loop);
    const Edge entry = function.blocks[loops.preheader(loop)].edges[0];
    Builder(function, loops.preheader(loop)).terminate(Op::branch, {passes}, {entry, entry}, likely);
  }
  close_loops(function, loops, copied);
  for (const auto& [loop, passes] : guards) {
    const std::vector<BlockId>& blocks = loops.loops()[loop].nodes;
    if (!function.is_constant(passes)) {
      const BlockId fallback = outline_copy(module, function, blocks);
      function.blocks[loops.preheader(loop)].edges[1].target = unless_empty(function, loops, loop, fallback);
    }
    if (planner.plans[loop].separates_owners) function.terminator(blocks[0]).flags |= disjoint;
    for (Instruction* instruction : planner.plans[loop].instructions) assume_ordinary(function, *instruction);
  }
  simplify(function);
}

} // namespace jitney::passes
