#include "ir/builder.h"
#include "passes/checks.h"
#include "passes/loops.h"
#include "passes/passes.h"

#include <algorithm>

namespace jitney::passes {
namespace {

using namespace ir;

/// Whether `next` is `word & (word - 1)`.
bool drops_lowest_bit(const Function& function, Value next, Value word) {
  const Instruction* both = function.definition(next, Op::bit_and);
  if (!both || std::ranges::count(both->operands, word) != 1) return false;
  const Instruction* less = function.definition(both->operands[both->operands[0] == word], Op::sub);
  return less && less->operands[0] == word && function.as_integer(less->operands[1]) == 1;
}

/// A loop that runs while a word is not zero, and drops its lowest bit each time. CPython tests at its head from 3.14
/// on, and before that at its end.
struct BitLoop {
  uint32_t loop;
  Value word;
  /// The edge back to the header.
  const Edge* again;
  Value next;
};

std::optional<BitLoop> recognise(const LoopAnalysis& loops, uint32_t loop) {
  const Function& function = loops.function;
  const Loop& about = loops.loops()[loop];
  const Instruction& branch = function.terminator(about.header);
  const Instruction* test = branch.op == Op::branch ? function.definition(branch.operands[0], Op::ne) : nullptr;
  if (!test || function.as_integer(test->operands[1]) != 0 || about.nodes.size() > 2 ||
      function.blocks[about.header].edges[0].target != about.nodes.back() ||
      (about.nodes.size() == 2 && function.terminator(about.nodes[1]).op != Op::jump))
    return std::nullopt;
  const Edge& again = function.blocks[about.nodes.back()].edges[0];
  for (size_t k = 0; k < again.arguments.size(); ++k) {
    const Value word = function.blocks[about.header].parameters[k];
    const Value next = again.arguments[k];
    if (test->operands[0] == (about.nodes.size() == 1 ? next : word) && function.rep(word) == Rep::i64 &&
        drops_lowest_bit(function, next, word))
      return BitLoop{loop, word, &again, next};
  }
  return std::nullopt;
}

/// The additions of 1 to its other variables, if it does nothing else.
std::optional<std::vector<Value>> counters_of(const LoopAnalysis& loops, const BitLoop& found) {
  const Function& function = loops.function;
  const Loop& about = loops.loops()[found.loop];
  const Block& header = function.blocks[about.header];
  std::vector<Value> sums;
  for (size_t k = 0; k < header.parameters.size(); ++k) {
    if (header.parameters[k] == found.word) continue;
    const Instruction* made = function.definition(sums.emplace_back(found.again->arguments[k]));
    if (!made || (made->op != Op::add && made->op != Op::add_checked) || made->operands[0] != header.parameters[k] ||
        function.as_integer(made->operands[1]) != 1 || function.rep(sums.back()) != Rep::i64 ||
        made->block != about.nodes.back())
      return std::nullopt;
  }
  size_t work = 0;
  loops.for_each_instruction(found.loop,
                             [&](const Instruction& each) { work += each.op != Op::poll && each.op != Op::jump; });
  auto is_final = [&](Value value) {
    return !loops.is_defined_in(value, found.loop) ||
           (about.nodes.size() == 1 ? value == found.next || std::ranges::count(sums, value) > 0
                                    : !function.definition(value));
  };
  // Besides the additions: the subtraction, the `and`, the comparison and the branch.
  return work == sums.size() + 4 && std::ranges::all_of(header.edges[1].arguments, is_final) ? std::optional(sums)
                                                                                             : std::nullopt;
}

} // namespace

void count_bits_at_once(Function& function) {
  auto may_drop_bit = [&](const Block& block) {
    return std::ranges::any_of(block.instructions, [&](InstructionId id) {
      const Instruction& each = function.instruction(id);
      return each.op == Op::bit_and && std::ranges::any_of(each.operands, [&](Value word) {
               return drops_lowest_bit(function, each.result(), word);
             });
    });
  };
  if (!has_loops(function) || std::ranges::none_of(function.blocks, may_drop_bit)) return;
  add_preheaders(function);
  const LoopAnalysis loops(function);
  std::vector<BitLoop> found;
  std::vector<uint32_t> closed;
  for (uint32_t loop = 0; loop < loops.loops().size(); ++loop)
    if (const std::optional<BitLoop> one = recognise(loops, loop)) closed.push_back(found.emplace_back(*one).loop);
  close_loops(function, loops, closed);
  for (const BitLoop& each : found) {
    const std::optional<std::vector<Value>> sums = counters_of(loops, each);
    if (!sums) continue;
    Builder builder(function, loops.preheader(each.loop));
    const Value word = loops.argument(loops.incoming(loops.loops()[each.loop].header)[0], each.word);
    const Value rounds = builder.max(builder.emit(Op::popcount, {word}), builder.i64(1));
    for (Value sum : *sums) function.instruction(function[sum].owner).operands[1] = rounds;
    replace_by(function, function.instruction(function[each.next].owner), builder.i64(0));
    std::erase_if(function.blocks[loops.loops()[each.loop].nodes.back()].instructions,
                  [&](InstructionId id) { return function.instruction(id).op == Op::poll; });
  }
  simplify(function);
}

} // namespace jitney::passes
