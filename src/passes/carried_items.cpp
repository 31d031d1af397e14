#include "ir/builder.h"
#include "passes/aliasing.h"
#include "passes/checks.h"
#include "passes/passes.h"

#include <algorithm>
#include <set>

namespace jitney::passes {
namespace {

using namespace ir;

constexpr size_t most_accesses = 32;

/// `row[j - 1]` in a loop over j that stores `row[j]` in every iteration.
class Carrier {
public:
  Carrier(Function& function, const LoopAnalysis& loops, uint32_t loop)
      : function_(function), loops_(loops), loop_(loop), header_(loops.loops()[loop].header),
        use_(memory_use(loops, loop)) {}

  bool run() {
    if (use_.is_opaque || use_.accesses.size() > most_accesses || function_.blocks[header_].instructions.size() > 1)
      return false;
    bool changed = false;
    for (const Access& load : use_.accesses) {
      // It may have been replaced along with an earlier one.
      const std::optional<int64_t> step = load.instruction->op == Op::load ? step_of(load) : std::nullopt;
      if (!step || !is_stored_just_before(load, *step) || !exists_from_the_start(*load.instruction)) continue;
      carry(load, *step);
      changed = true;
    }
    return changed;
  }

private:
  /// By how many bytes the address moves in each iteration, if that is one item either way.
  [[nodiscard]] std::optional<int64_t> step_of(const Access& access) const {
    const Instruction* offset = function_.definition(access.address, Op::offset);
    const int64_t size = byte_size(access.rep);
    if (access.rep > Rep::f64 || !offset || loops_.is_defined_in(offset->operands[0], loop_) ||
        loops_.is_defined_in(access.owner, loop_) || function_.as_integer(offset->operands[2]) != size)
      return std::nullopt;
    Value index = offset->operands[1];
    const Instruction* made = function_.definition(index);
    while (made && (made->op == Op::add || made->op == Op::sub) && function_.is_constant(made->operands[1]))
      made = function_.definition(index = made->operands[0]);
    const Value counter = loops_.counted(loop_)->counter;
    if (index == counter) return size;
    if (!made || made->op != Op::range_item || made->operands[3] != counter ||
        loops_.is_defined_in(made->operands[0], loop_) || loops_.is_defined_in(made->operands[1], loop_))
      return std::nullopt;
    const int64_t step = function_.as_integer(made->operands[2]).value_or(0);
    return step == 1 || step == -1 ? std::optional(step * size) : std::nullopt;
  }

  [[nodiscard]] bool is_next_item(const Instruction& instruction, const Access& load, int64_t step) const {
    return instruction.op == Op::store && function_.rep(instruction.operands[2]) == load.rep &&
           distance(function_, instruction.operands[0], load.address) == step;
  }

  [[nodiscard]] bool is_stored_just_before(const Access& load, int64_t step) const {
    std::set<BlockId> storing;
    for (const Access& other : use_.accesses) {
      if (is_next_item(*other.instruction, load, step))
        storing.insert(other.instruction->block);
      else if (other.is_store && Aliasing(loops_).may_overlap(load.owner, other.owner, header_))
        return false;
    }
    auto has_stored = [&](const LoopAnalysis::Incoming& edge) { return storing.contains(edge.from); };
    for (BlockId block : std::span(loops_.loops()[loop_].nodes).subspan(1))
      if (std::ranges::all_of(loops_.incoming(block), has_stored)) storing.insert(block);
    return std::ranges::all_of(std::span(loops_.incoming(header_)).subspan(1), has_stored);
  }

  /// Whether it is made from what the loop loads, and from nothing else that changes.
  [[nodiscard]] bool comes_from_data(Value value, int depth = 4) const {
    const Instruction* made = function_.definition(value);
    if (!made || !loops_.is_defined_in(value, loop_) || depth == 0) return false;
    return made->op == Op::load || std::ranges::all_of(made->operands, [&](Value operand) {
             return !loops_.is_defined_in(operand, loop_) || comes_from_data(operand, depth - 1);
           });
  }

  /// The first iteration may not make the load. The item still exists, unless a test of its index stands in the way.
  [[nodiscard]] bool exists_from_the_start(const Instruction& load) const {
    bool reached = false;
    bool exists = true;
    loops_.for_each_instruction(loop_, [&](const Instruction& each) {
      reached |= &each == &load;
      if (reached || each.op == Op::poll) return;
      exists &= each.op == Op::branch || each.op == Op::check ? comes_from_data(each.operands[0])
                                                              : !(each.effects() & raises);
    });
    return exists;
  }

  Value in_first_iteration(Builder& builder, Value value) const {
    if (!loops_.is_defined_in(value, loop_)) return value;
    if (value == loops_.counted(loop_)->counter) return loops_.counted(loop_)->start;
    Instruction first = *function_.definition(value);
    first.flags = 0;
    for (Value& operand : first.operands) operand = in_first_iteration(builder, operand);
    if (first.op == Op::range_item)
      return builder.add(first.operands[0], builder.mul(first.operands[2], first.operands[3]));
    return builder.emit(std::move(first));
  }

  void carry(const Access& load, int64_t step) {
    const CountedLoop& counted = *loops_.counted(loop_);
    Builder ahead(function_, loops_.preheader(loop_));
    const Value first = ahead.emit(
        {.op = Op::load_lanes,
         .operands = {in_first_iteration(ahead, load.address), load.owner, ahead.less(counted.start, counted.count)},
         .immediate = 1},
        load.rep);
    function_.blocks[ahead.block()].edges[0].arguments.push_back(first);
    Value previous;
    for (BlockId block : loops_.loops()[loop_].nodes) {
      Value stored = function_.add_parameter(block, load.rep);
      if (block == header_) previous = stored;
      for (InstructionId id : function_.blocks[block].instructions) {
        Instruction& each = function_.instruction(id);
        if (is_next_item(each, load, step))
          stored = each.operands[2];
        else if (each.op == Op::load && function_.rep(each.result()) == load.rep &&
                 distance(function_, each.operands[0], load.address) == 0)
          replace_by(function_, each, previous);
      }
      for (Edge& edge : function_.blocks[block].edges)
        if (loops_.forest.contains(loop_, edge.target)) edge.arguments.push_back(stored);
    }
  }

  Function& function_;
  const LoopAnalysis& loops_;
  uint32_t loop_;
  BlockId header_;
  MemoryUse use_;
};

} // namespace

void carry_stored_items(Function& function) {
  if (!has_loops(function)) return;
  add_preheaders(function);
  const LoopAnalysis loops(function);
  bool changed = false;
  for (uint32_t loop = 0; loop < loops.loops().size(); ++loop)
    if (loops.loops()[loop].innermost && loops.counted(loop)) changed |= Carrier(function, loops, loop).run();
  if (!changed) return;
  simplify(function);
  form_selects(function);
}

} // namespace jitney::passes
