#include "ir/builder.h"
#include "passes/passes.h"
#include "runtime/records.h"

#include <algorithm>
#include <set>

namespace jitney::passes {
namespace {

using namespace ir;

constexpr int64_t slot_size = sizeof(uint64_t);

bool is_yield(const Instruction& instruction) {
  return instruction.op == Op::call_native && instruction.text == "yield";
}

/// Moves the block's instructions from `first` on, and its edges, to a new block.
BlockId split(Function& function, BlockId block, ptrdiff_t first) {
  const BlockId rest = function.add_block();
  std::vector<InstructionId>& instructions = function.blocks[block].instructions;
  function.blocks[rest].instructions.assign(instructions.begin() + first, instructions.end());
  instructions.resize(first);
  for (InstructionId id : function.blocks[rest].instructions) function.instruction(id).block = rest;
  function.blocks[rest].edges = std::exchange(function.blocks[block].edges, {});
  return rest;
}

/// Gives the blocks that now end with a yield and a jump.
std::vector<BlockId> end_blocks_at_yields(Function& function) {
  std::vector<BlockId> yields;
  for (BlockId block = 0; block < function.blocks.size(); ++block) {
    const std::vector<InstructionId>& list = function.blocks[block].instructions;
    const auto found = std::ranges::find_if(list, [&](InstructionId id) { return is_yield(function.instruction(id)); });
    if (found == list.end()) continue;
    const BlockId rest = split(function, block, found - list.begin() + 1);
    Builder(function, block).jump(rest);
    yields.push_back(block);
  }
  return yields;
}

/// Hands each value that lives across a yield from block to block as a parameter, so that any edge can supply it.
void thread_live_values(Function& function, std::span<const BlockId> yields) {
  const Adjacency predecessors = reversed(function.successors());
  std::vector<std::set<uint32_t>> live_in(function.blocks.size());
  for (BlockId user = 0; user < function.blocks.size(); ++user)
    function.for_each_use(user, [&](Value use) {
      if (function.is_constant(use) || function.block_of(use) == 0) return;
      for (std::vector<BlockId> work{user}; !work.empty();) {
        const BlockId block = work.back();
        work.pop_back();
        if (block != function.block_of(use) && live_in[block].insert(use.id).second)
          work.insert(work.end(), predecessors[block].begin(), predecessors[block].end());
      }
    });
  std::set<uint32_t> crossing;
  for (BlockId block : yields) crossing.merge(std::set(live_in[function.blocks[block].edges[0].target]));
  for (std::set<uint32_t>& live : live_in) std::erase_if(live, [&](uint32_t id) { return !crossing.contains(id); });

  for (BlockId block = 1; block < function.blocks.size(); ++block) {
    for (Edge& edge : function.blocks[block].edges)
      for (uint32_t id : live_in[edge.target]) edge.arguments.push_back({id});
    Substitution renamed;
    for (uint32_t id : live_in[block]) {
      const Value parameter = function.add_parameter(block, function.rep({id}));
      if (function[{id}].is_extent) function.mark_extent(parameter);
      renamed.replace({id}, parameter);
    }
    function.for_each_use(block, [&](Value& use) { use = renamed(use); });
  }
}

class Splitter {
public:
  /// Block 0 holds only a jump.
  Splitter(Function& function, std::vector<BlockId> yields)
      : function_(function), yields_(std::move(yields)), tree_(function.successors(), 0), loops_(tree_),
        generator_(function.blocks[0].parameters[0]) {}

  void run() {
    open_frame();
    for (size_t k = 0; k < yields_.size(); ++k) suspend(k);
    std::vector<std::pair<uint32_t, Value>> entered;
    for (uint32_t loop = 0; loop < loops_.loops().size(); ++loop)
      if (std::ranges::any_of(resumed_, [&](BlockId block) { return loops_.contains(loop, block); }))
        entered.emplace_back(loop, add_point_parameter(loops_.loops()[loop].header));
    for (const auto& [loop, point] : entered) route(loop, point);
    route(no_node, Builder(function_, 0).load(Rep::i64, point_address_, generator_));
  }

private:
  /// The frame has the references, the other values, and then what would have been on the stack.
  void open_frame() {
    int64_t others = 0;
    for (BlockId block : yields_) {
      const std::vector<Value>& saved = function_.blocks[block].edges[0].arguments;
      const int64_t references =
          std::ranges::count_if(saved, [&](Value each) { return function_.rep(each) == Rep::ref; });
      references_ = std::max(references_, references);
      others = std::max(others, std::ssize(saved) - references);
    }
    int64_t slots = references_ + others;
    std::vector<std::pair<Value, int64_t>> moved;
    for (const Block& block : function_.blocks)
      for (InstructionId id : block.instructions)
        if (const Instruction& instruction = function_.instruction(id); instruction.op == Op::stack_slot) {
          moved.emplace_back(instruction.result(), slots);
          slots += (instruction.immediate + slot_size - 1) / slot_size;
        }
    Builder entry(function_, 0);
    frame_ = entry.call_native("generator_frame", Rep::ptr, {generator_, entry.i64(references_), entry.i64(slots)});
    point_address_ = entry.offset(entry.convert(Op::bitcast, generator_, Rep::ptr), runtime::Resumable::point_offset);
    Substitution substitution;
    for (const auto& [memory, slot] : moved) substitution.replace(memory, entry.offset(frame_, slot * slot_size));
    substitution.apply(function_);
  }

  /// Turns a yield into a return, and makes the block that takes up from there.
  void suspend(size_t k) {
    const Edge onward = function_.blocks[yields_[k]].edges[0];
    std::vector<InstructionId>& list = function_.blocks[yields_[k]].instructions;
    std::vector<Value> results = function_.instruction(list.end()[-2]).operands;
    list.erase(list.end() - 2);

    Builder saving(function_, yields_[k]);
    Builder loading(function_, function_.add_block());
    std::vector<Value> loaded;
    int64_t next_reference = 0;
    int64_t next_other = references_;
    for (Value value : onward.arguments) {
      const Rep rep = function_.rep(value);
      const int64_t at = slot_size * (rep == Rep::ref ? next_reference++ : next_other++);
      saving.store(saving.offset(frame_, at), generator_, value);
      const Value address = loading.offset(frame_, at);
      loaded.push_back(rep == Rep::ref ? loading.emit(Op::take, {address, generator_})
                                       : loading.load(rep, address, generator_));
      if (rep == Rep::ref) loading.store(address, generator_, loading.zero(rep));
    }
    loading.jump(onward.target, std::move(loaded));
    saving.store(point_address_, generator_, saving.i64(static_cast<int64_t>(k) + 1));
    results.insert(results.begin(), saving.i1(true));
    while (results.size() < function_.results.size()) results.push_back(saving.zero(function_.results[results.size()]));
    saving.terminate(Op::return_, std::move(results), {});
    resumed_.push_back(onward.target);
    loaders_.push_back(loading.block());
  }

  /// The ordinary edges pass 0.
  Value add_point_parameter(BlockId header) {
    for (Block& block : function_.blocks)
      for (Edge& edge : block.edges)
        if (edge.target == header) edge.arguments.push_back(function_.constant(Rep::i64, 0));
    return function_.add_parameter(header, Rep::i64);
  }

  /// At the head of a loop, or of the function, sends each point inward. A loop is still entered only at its header.
  void route(uint32_t loop, Value point) {
    const BlockId head = loop == no_node ? 0 : loops_.loops()[loop].header;
    const BlockId ordinary = split(function_, head, head == 0 ? std::ssize(function_.blocks[0].instructions) - 1 : 0);
    if (const Instruction counted = function_.terminator(ordinary); counted.op == Op::loop) {
      Builder test(function_, ordinary);
      const Value goes_on = test.less(counted.operands[0], counted.operands[1]);
      test.terminate(Op::branch, {goes_on}, function_.blocks[ordinary].edges);
    }
    Builder builder(function_, head);
    for (size_t k = 0; k < resumed_.size(); ++k) {
      if (loop != no_node && !loops_.contains(loop, resumed_[k])) continue;
      Edge inward{loaders_[k]};
      if (uint32_t inner = loops_.loop_of(resumed_[k]); inner != loop) {
        while (loops_.loops()[inner].parent != loop) inner = loops_.loops()[inner].parent;
        inward.target = loops_.loops()[inner].header;
        for (Value parameter : function_.blocks[inward.target].parameters)
          inward.arguments.push_back(builder.zero(function_.rep(parameter)));
        inward.arguments.back() = point;
      }
      const BlockId next = function_.add_block();
      builder.terminate(Op::branch, {builder.eq(point, builder.i64(static_cast<int64_t>(k) + 1))}, {inward, {next}});
      builder.move_to(next);
    }
    builder.jump(ordinary);
  }

  Function& function_;
  std::vector<BlockId> yields_;
  DominatorTree tree_;
  LoopForest loops_;
  Value generator_;
  Value frame_;
  Value point_address_;
  int64_t references_ = 0;
  /// For each yield: the block that follows it, and the new one that restores that block's values.
  std::vector<BlockId> resumed_;
  std::vector<BlockId> loaders_;
};

} // namespace

void split_at_yields(Function& function) {
  auto yields = [&](const Block& block) {
    return std::ranges::any_of(block.instructions,
                               [&](InstructionId id) { return is_yield(function.instruction(id)); });
  };
  if (std::ranges::none_of(function.blocks, yields)) return;
  const BlockId start = split(function, 0, 0);
  Builder(function, 0).jump(start);
  std::vector<BlockId> ends = end_blocks_at_yields(function);
  thread_live_values(function, ends);
  Splitter(function, std::move(ends)).run();
  simplify(function);
}

} // namespace jitney::passes
