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

/// The loop is one block, whose test at the end is of the word. Gives the additions, if it does nothing else.
std::optional<std::vector<Instruction*>> counters_of(Function& function, BlockId block, Value word, Value next) {
  const std::vector<Value>& variables = function.blocks[block].parameters;
  const std::vector<Edge>& edges = function.blocks[block].edges;
  std::vector<Instruction*> additions;
  for (size_t k = 0; k < variables.size(); ++k) {
    if (variables[k] == word) continue;
    const Value sum = edges[0].arguments[k];
    const Instruction* made = function.definition(sum);
    if (!made || (made->op != Op::add && made->op != Op::add_checked) || made->operands[0] != variables[k] ||
        function.as_integer(made->operands[1]) != 1 || function.rep(sum) != Rep::i64)
      return std::nullopt;
    additions.push_back(&function.instruction(function[sum].owner));
  }
  const auto polls = std::ranges::count(function.blocks[block].instructions, Op::poll,
                                        [&](InstructionId id) { return function.instruction(id).op; });
  // Besides: the subtraction, the `and`, the comparison and the branch.
  const bool does_no_more = function.blocks[block].instructions.size() == additions.size() + polls + 4;
  auto is_final = [&](Value value) {
    return function.is_constant(value) || function.block_of(value) != block || value == next ||
           std::ranges::count(additions, value, &Instruction::result) > 0;
  };
  return does_no_more && std::ranges::all_of(edges[1].arguments, is_final) ? std::optional(additions) : std::nullopt;
}

struct BitLoop {
  uint32_t loop;
  size_t word;
};

std::optional<BitLoop> recognise(const LoopAnalysis& loops, uint32_t loop) {
  const Function& function = loops.function;
  const BlockId block = loops.loops()[loop].header;
  const Instruction& branch = function.terminator(block);
  const Instruction* test = branch.op == Op::branch ? function.definition(branch.operands[0], Op::ne) : nullptr;
  const Edge& again = function.blocks[block].edges[0];
  if (!test || function.as_integer(test->operands[1]) != 0 || again.target != block ||
      loops.loops()[loop].nodes.size() > 1)
    return std::nullopt;
  const size_t word = std::ranges::find(again.arguments, test->operands[0]) - again.arguments.begin();
  return word < again.arguments.size() && function.rep(test->operands[0]) == Rep::i64 &&
                 drops_lowest_bit(function, test->operands[0], function.blocks[block].parameters[word])
             ? std::optional(BitLoop{loop, word})
             : std::nullopt;
}

} // namespace

void count_bits_at_once(Function& function) {
  if (!has_loops(function)) return;
  auto is_own_latch = [&](const Block& block) {
    return block.edges.size() == 2 && &function.blocks[block.edges[0].target] == &block;
  };
  if (std::ranges::none_of(function.blocks, is_own_latch)) return;
  add_preheaders(function);
  const LoopAnalysis loops(function);
  std::vector<BitLoop> found;
  std::vector<uint32_t> closed;
  for (uint32_t loop = 0; loop < loops.loops().size(); ++loop)
    if (const std::optional<BitLoop> one = recognise(loops, loop)) closed.push_back(found.emplace_back(*one).loop);
  close_loops(function, loops, closed);
  for (const auto& [loop, position] : found) {
    const BlockId block = loops.loops()[loop].header;
    const Value next = function.blocks[block].edges[0].arguments[position];
    const std::optional<std::vector<Instruction*>> additions =
        counters_of(function, block, function.blocks[block].parameters[position], next);
    if (!additions) continue;
    Builder builder(function, loops.preheader(loop));
    const Value word = function.blocks[builder.block()].edges[0].arguments[position];
    const Value rounds = builder.max(builder.emit(Op::popcount, {word}), builder.i64(1));
    for (Instruction* addition : *additions) addition->operands[1] = rounds;
    replace_by(function, function.instruction(function[next].owner), builder.i64(0));
    std::erase_if(function.blocks[block].instructions,
                  [&](InstructionId id) { return function.instruction(id).op == Op::poll; });
  }
  simplify(function);
}

} // namespace jitney::passes
