#include "ir/builder.h"
#include "passes/aliasing.h"
#include "passes/checks.h"
#include "passes/forwarding.h"
#include "passes/passes.h"
#include "passes/ranges.h"

#include <algorithm>
#include <utility>

namespace jitney::passes {
namespace {

using namespace ir;

/// A store to be put on the exit from its `block`, once the analysis is no longer needed.
struct WriteBack {
  Instruction store;
  Value unless_equal_to;
};

/// `x[i]` and `out[i] += ...` in a loop that leaves `i` alone.
class Promoter {
public:
  /// Only looks. `ranges` is made when it is first needed.
  Promoter(Function& function, const LoopAnalysis& loops, const Aliasing& aliasing, std::optional<Ranges>& ranges,
           uint32_t loop)
      : function_(function), loops_(loops), aliasing_(aliasing), ranges_(ranges), loop_(loop),
        header_(loops.loops()[loop].header), use_(memory_use(loops, loop)) {
    auto is_in_header = [&](const Access& access) { return access.instruction->block == header_; };
    if (use_.is_opaque || std::ranges::any_of(use_.accesses, is_in_header)) return;
    for (const Access& load : use_.accesses) {
      if (load.instruction->op != Op::load || load.rep == Rep::ref || loops.is_defined_in(load.address, loop) ||
          loops.is_defined_in(load.owner, loop) || std::ranges::count(accumulators_, load.address, &Access::address))
        continue;
      auto may_change_it = [&](const Access& other) { return other.is_store && may_meet(load, other); };
      if (std::ranges::any_of(use_.accesses, may_change_it)) {
        if (is_accumulator(load)) accumulators_.push_back(load);
      } else if (runs_first(*load.instruction)) {
        unchanging_.push_back(load);
      }
    }
  }

  Promotion apply(std::vector<WriteBack>& sunk) {
    Promotion done = unchanging_.empty() && accumulators_.empty() ? Promotion::none : Promotion::some;
    for (const Access& load : unchanging_) {
      replace_by(function_, function_.instruction(function_[load.instruction->result()].owner), load_ahead(load));
      if (load.rep != Rep::i1 && is_integer(load.rep) && can_raise()) done = Promotion::frees_checks;
    }
    for (const Access& load : accumulators_) promote(load, sunk);
    return done;
  }

private:
  const Ranges& ranges() {
    if (!ranges_) ranges_.emplace(loops_);
    return *ranges_;
  }

  /// Also tells apart the items of one row whose indexes differ, as `x[i]` and `x[j]` do for j in `range(i)`.
  bool may_meet(const Access& fixed, const Access& other) {
    if (!aliasing_.may_overlap(fixed, other, header_)) return false;
    const Instruction* one = function_.definition(fixed.address, Op::offset);
    const Instruction* two = function_.definition(other.address, Op::offset);
    if (!one || !two || one == two || one->operands[0] != two->operands[0] || one->operands[2] != two->operands[2] ||
        function_.as_integer(one->operands[2]) < std::max(byte_size(fixed.rep), byte_size(other.rep)))
      return true;
    const Linear gap = ranges().form(one->operands[1]) - ranges().form(two->operands[1]);
    const std::vector<InstructionId>& list = function_.blocks[other.instruction->block].instructions;
    const auto position =
        std::ranges::find(list, other.instruction, [&](InstructionId id) { return &function_.instruction(id); });
    const Point at{other.instruction->block, static_cast<uint32_t>(position - list.begin())};
    return !ranges().proves(gap - 1, at) && !ranges().proves((gap * -1) - 1, at);
  }

  [[nodiscard]] bool may_guard_an_address(const Instruction& instruction) const {
    const bool tests_divisor = instruction.op == Op::check && function_.definition(instruction.operands[0], Op::fne);
    return (instruction.effects() & raises) && instruction.op != Op::poll && !tests_divisor;
  }

  /// Whether `test` holds for all that may run before the access in an iteration.
  bool all_before(const Instruction& access, FunctionRef<bool(const Instruction&)> test) const {
    bool reached = false;
    bool holds = true;
    loops_.for_each_instruction(loop_, [&](const Instruction& instruction) {
      reached |= &instruction == &access;
      holds = holds && (reached || &instruction == &function_.terminator(header_) || test(instruction));
    });
    return holds;
  }

  /// An access is safe ahead of the loop if nothing that comes before it can rule it out.
  [[nodiscard]] bool runs_first(const Instruction& access) const {
    auto leaves = [&](const Edge& edge) { return !loops_.forest.contains(loop_, edge.target); };
    return loops_.always_runs(access.block, loop_) && all_before(access, [&](const Instruction& instruction) {
             return instruction.effects() & terminates
                        ? std::ranges::none_of(function_.blocks[instruction.block].edges, leaves)
                        : !may_guard_an_address(instruction);
           });
  }

  [[nodiscard]] bool changes_in_loop(const Linear& form) const {
    return std::ranges::any_of(form.terms,
                               [&](const Linear::Term& term) { return loops_.is_defined_in(term.value, loop_); });
  }

  /// Whether it says nothing of integers that the loop leaves alone, which are all that a proof about them can use.
  bool is_about_the_iteration(Value condition) {
    const Instruction* made = function_.definition(condition);
    if (!made || !loops_.is_defined_in(condition, loop_)) return false;
    if (made->op >= Op::bit_and && made->op <= Op::bit_xor)
      return std::ranges::all_of(
          made->operands, [&](Value part) { return function_.is_constant(part) || is_about_the_iteration(part); });
    if (made->op < Op::eq || made->op > Op::ule) return true;
    return made->op < Op::ult && changes_in_loop(ranges().form(made->operands[0]) - ranges().form(made->operands[1]));
  }

  /// So is an item of an array whose index no longer has a check, and cannot owe that to anything inside the loop.
  bool is_known_to_exist(const Access& access) {
    Value base = access.address;
    while (const Instruction* offset = function_.definition(base, Op::offset)) base = offset->operands[0];
    if (function_.is_constant(access.owner) ||
        (function_.definition(base) && !function_.definition(base, Op::buffer_data)))
      return false;
    return all_before(*access.instruction, [&](const Instruction& instruction) {
      if (instruction.op == Op::branch || instruction.op == Op::check)
        return is_about_the_iteration(instruction.operands[0]);
      if (instruction.op == Op::check_bounds) return changes_in_loop(ranges().form(instruction.operands[2]));
      return !may_guard_an_address(instruction);
    });
  }

  bool is_accumulator(const Access& load) {
    for (const Access& other : use_.accesses)
      if (other.address == load.address ? other.rep != load.rep || other.instruction->immediate != 0
                                        : may_meet(load, other))
        return false;
    return runs_first(*load.instruction) || is_known_to_exist(load);
  }

  Value is_entered() {
    const CountedLoop& counted = *loops_.counted(loop_);
    return Builder(function_, loops_.preheader(loop_)).less(counted.start, counted.count);
  }

  Value load_ahead(const Access& access) {
    return Builder(function_, loops_.preheader(loop_))
        .emit({.op = Op::load_lanes, .operands = {access.address, access.owner, is_entered()}, .immediate = 1},
              access.rep);
  }

  [[nodiscard]] bool can_raise() const {
    bool can = !loops_.has_one_exit(loop_);
    loops_.for_each_instruction(loop_, [&](const Instruction& instruction) {
      can |= (instruction.effects() & raises) && instruction.op != Op::poll;
    });
    return can;
  }

  /// Hands the item from block to block, in place of its loads. Gives it as it is at the start of an iteration.
  Value thread(const Access& item, Value first, std::vector<InstructionId>& stores) {
    function_.blocks[loops_.preheader(loop_)].edges[0].arguments.push_back(first);
    for (BlockId block : loops_.loops()[loop_].nodes) {
      Value current = function_.add_parameter(block, item.rep);
      for (InstructionId id : function_.blocks[block].instructions) {
        Instruction& access = function_.instruction(id);
        if (access.op == Op::load && access.operands[0] == item.address) {
          replace_by(function_, access, current);
        } else if (access.op == Op::store && access.operands[0] == item.address) {
          current = access.operands[2];
          stores.push_back(id);
        }
      }
      for (Edge& edge : function_.blocks[block].edges)
        if (loops_.forest.contains(loop_, edge.target)) edge.arguments.push_back(current);
    }
    return function_.blocks[header_].parameters.back();
  }

  void promote(const Access& item, std::vector<WriteBack>& sunk) {
    const Value first = load_ahead(item);
    std::vector<InstructionId> stores;
    const Value current = thread(item, first, stores);
    // If it can be left early, every store must still happen, but none is waited for.
    if (!loops_.has_one_exit(loop_)) return;
    // Memory that the loop might never have written is written only if its value changed.
    const bool is_certain = loops_.always_runs(function_.instruction(stores[0]).block, loop_);
    sunk.push_back({{.op = Op::store_lanes,
                     .operands = {item.address, item.owner, current, is_entered()},
                     .immediate = 1,
                     .block = header_},
                    is_certain ? Value{} : first});
    // An error must find memory up to date.
    const bool keeps_stores = can_raise();
    for (InstructionId id : stores) {
      function_.instruction(id).flags |= remainder;
      if (!keeps_stores) std::erase(function_.blocks[function_.instruction(id).block].instructions, id);
    }
  }

  Function& function_;
  const LoopAnalysis& loops_;
  const Aliasing& aliasing_;
  std::optional<Ranges>& ranges_;
  uint32_t loop_;
  BlockId header_;
  MemoryUse use_;
  std::vector<Access> unchanging_;
  /// A load of each.
  std::vector<Access> accumulators_;
};

} // namespace

Promotion keep_in_registers(Function& function) {
  add_preheaders(function);
  const LoopAnalysis loops(function);
  const Aliasing aliasing(loops);
  Promotion done = forward_loads(function, loops, aliasing) ? Promotion::some : Promotion::none;
  std::optional<Ranges> ranges;
  std::vector<Promoter> promoters;
  for (uint32_t loop = 0; loop < loops.loops().size(); ++loop)
    if (loops.loops()[loop].innermost && loops.counted(loop))
      promoters.emplace_back(function, loops, aliasing, ranges, loop);
  std::vector<WriteBack> sunk;
  for (Promoter& promoter : promoters) done = std::max(done, promoter.apply(sunk));
  for (auto& [store, unless_equal_to] : sunk) {
    Builder builder(function, function.add_block());
    const Edge exit = std::exchange(function.blocks[store.block].edges[1], {builder.block()});
    if (unless_equal_to) store.operands.back() = builder.ne(store.operands[2], unless_equal_to);
    builder.emit(std::move(store));
    builder.jump(exit.target, exit.arguments);
  }
  if (done != Promotion::none) simplify(function);
  return done;
}

} // namespace jitney::passes
