#include "passes/pieces.h"

#include "ir/builder.h"
#include "passes/closing.h"
#include "passes/loops.h"
#include "passes/passes.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace jitney::passes {
namespace {

using namespace ir;

// In instructions.
constexpr size_t shortest_piece = 1000;
constexpr size_t longest_piece = 3 * shortest_piece;
constexpr size_t longest_function = 6 * shortest_piece;
/// A piece returns the arguments of all its exits, whichever it takes.
constexpr size_t most_exits = 8;

bool should_split(const Function& function) {
  size_t size = 0;
  for (const Block& block : function.blocks) size += block.instructions.size();
  // An extension may hand out the address of its stack buffer, which has to last as long as the function.
  auto is_snippet = [&](InstructionId id) { return function.instruction(id).text.starts_with("snippet:"); };
  return size > longest_function && std::ranges::none_of(function.blocks, [&](const Block& block) {
           return std::ranges::any_of(block.instructions, is_snippet);
         });
}

/// They must outlive the piece that makes them.
void move_slots_to_entry(Function& function) {
  std::vector<InstructionId> slots;
  for (Block& block : function.blocks)
    std::erase_if(block.instructions, [&](InstructionId id) {
      if (function.instruction(id).op == Op::stack_slot) slots.push_back(id);
      return function.instruction(id).op == Op::stack_slot;
    });
  const BlockId rest = function.add_block();
  function.blocks[rest].instructions = std::exchange(function.blocks[0].instructions, std::move(slots));
  function.blocks[rest].edges = function.blocks[0].edges;
  Builder(function, 0).jump(rest);
}

/// Into parts of a piece's length, with an empty block between each two.
void cut_long_blocks(Function& function) {
  for (BlockId block = 1, count = function.blocks.size(); block < count; ++block) {
    const std::vector<InstructionId> all = std::exchange(function.blocks[block].instructions, {});
    const std::vector<Edge> edges = function.blocks[block].edges;
    BlockId part = block;
    std::span<const InstructionId> left = all;
    // An error edge stays with the instruction before it.
    for (; left.size() > shortest_piece + 1; left = left.subspan(shortest_piece)) {
      function.blocks[part].instructions.assign(left.begin(), left.begin() + shortest_piece);
      for (int k = 0; k < 2; ++k) {
        const BlockId next = function.add_block();
        Builder(function, std::exchange(part, next)).jump(next);
      }
    }
    function.blocks[part].instructions.assign(left.begin(), left.end());
    function.blocks[part].edges = edges;
  }
}

/// One past the last block of a piece that starts at `first`, or `first` if there is none. A piece has one way in, and
/// holds the whole of each loop that begins in it.
BlockId end_of_piece(const Function& function, const Adjacency& predecessors, BlockId first) {
  size_t size = 0;
  ptrdiff_t exits = 0;
  BlockId must_reach = first;
  for (BlockId block = first; block < function.blocks.size(); ++block) {
    size += function.blocks[block].instructions.size();
    if (size > longest_piece || function.terminator(block).op == Op::return_) break;
    exits += std::ssize(function.blocks[block].edges);
    for (BlockId before : predecessors[block]) {
      if (before < first && block != first) return first;
      must_reach = std::max(must_reach, before);
      exits -= before >= first;
    }
    if (size >= shortest_piece && must_reach <= block && std::cmp_less_equal(exits, most_exits)) return block + 1;
  }
  return first;
}

} // namespace

void split_long_function(Module& module, Function& function) {
  if (!should_split(function)) return;
  move_slots_to_entry(function);
  cut_long_blocks(function);
  function.reorder_blocks(reverse_post_order(function.successors(), 0));
  const Adjacency predecessors = reversed(function.successors());
  std::vector<std::vector<BlockId>> pieces;
  // The block after each piece stays here, so that values need not pass through the pieces that do not use them.
  for (BlockId first = 1, end = 0; first < function.blocks.size(); first = end + 1) {
    end = end_of_piece(function, predecessors, first);
    if (end == first) continue;
    std::vector<BlockId>& piece = pieces.emplace_back(end - first);
    std::iota(piece.begin(), piece.end(), first);
  }
  close_regions(function, pieces);
  std::map<BlockId, BlockId> callers;
  for (const std::vector<BlockId>& piece : pieces) {
    callers[piece[0]] = outline_copy(module, function, piece);
    module.functions.back().is_deferred = module.functions.back().is_fallback = false;
  }
  for (Block& block : function.blocks)
    for (Edge& edge : block.edges)
      if (const auto caller = callers.find(edge.target); caller != callers.end()) edge.target = caller->second;
  simplify(function);
}

} // namespace jitney::passes
