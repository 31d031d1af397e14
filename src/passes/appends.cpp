#include "ir/builder.h"
#include "passes/aliasing.h"
#include "passes/checks.h"
#include "passes/passes.h"

#include <algorithm>
#include <utility>

namespace jitney::passes {
namespace {

using namespace ir;

/// A longer loop may be one that is meant to end by an error, long before its list is full.
constexpr int64_t most_reserved = 1 << 26;

/// The parts of the one `append` in a loop, as the front end emits them.
struct Append {
  uint32_t loop;
  const Instruction* reserve;
  /// The load of the length, of the capacity and of the items' address; the store of the item and of the length.
  std::vector<Access> accesses;

  [[nodiscard]] Value list() const { return reserve->operands[0]; }
};

/// Whether it is made on the way to the loop, and nothing else can see it before the loop has finished. An error then
/// frees it, whatever its length.
bool is_private(const LoopAnalysis& loops, const Append& append) {
  const Function& function = loops.function;
  const Instruction* made = function.definition(append.list(), Op::call_native);
  if (!made || made->text != "new_list") return false;
  std::vector<BlockId> blocks = loops.loops()[append.loop].nodes;
  for (blocks.push_back(loops.preheader(append.loop)); blocks.back() != made->block;) {
    if (loops.incoming(blocks.back()).size() != 1) return false;
    blocks.push_back(loops.incoming(blocks.back())[0].from);
  }
  auto shows_it = [&](InstructionId id) {
    const Instruction& user = function.instruction(id);
    const bool is_harmless = user.op == Op::ne || user.op == Op::bitcast || user.op == Op::load ||
                             (user.op == Op::store && user.operands[2] != append.list()) || &user == append.reserve;
    return !is_harmless && std::ranges::count(user.operands, append.list()) > 0;
  };
  auto hands_it_on = [&](const Edge& edge) { return std::ranges::count(edge.arguments, append.list()) > 0; };
  return std::ranges::none_of(blocks, [&](BlockId block) {
    return std::ranges::any_of(function.blocks[block].instructions, shows_it) ||
           (block != blocks[0] && std::ranges::any_of(function.blocks[block].edges, hands_it_on));
  });
}

std::optional<Append> find_append(const LoopAnalysis& loops, uint32_t loop, const Instruction& reserve) {
  Append append{loop, &reserve};
  if (!loops.counted(loop) || !loops.has_one_exit(loop) || loops.is_defined_in(append.list(), loop))
    return std::nullopt;
  std::ranges::copy_if(memory_use(loops, loop).accesses, std::back_inserter(append.accesses),
                       [&](const Access& access) { return access.owner == append.list(); });
  const std::vector<Access>& parts = append.accesses;
  auto always_runs = [&](const Access& part) {
    return loops.forest.loop_of(part.instruction->block) == loop && loops.always_runs(part.instruction->block, loop);
  };
  const bool is_all = parts.size() == 5 && parts[2].rep == Rep::ptr && parts[3].is_store && parts[3].rep != Rep::ref &&
                      parts[4].is_store && parts[4].address == parts[0].address &&
                      !loops.is_defined_in(parts[0].address, loop) && !loops.is_defined_in(parts[2].address, loop) &&
                      std::ranges::all_of(parts, always_runs) &&
                      loops.function.terminator(reserve.block).op == Op::jump &&
                      loops.incoming(reserve.block)[0].from == parts[0].instruction->block;
  return is_all && is_private(loops, append) ? std::optional(append) : std::nullopt;
}

void reserve_ahead(Module& module, Function& function, const LoopAnalysis& loops, const Append& append) {
  const Loop& loop = loops.loops()[append.loop];
  const Access& length = append.accesses[0];
  const Access& items = append.accesses[2];
  const std::vector<Value> counter_and_count = function.terminator(loop.header).operands;
  const Edge entry = function.blocks[loops.preheader(append.loop)].edges[0];
  const std::vector<Value>& variables = function.blocks[loop.header].parameters;
  const Value start = entry.arguments[std::ranges::find(variables, counter_and_count[0]) - variables.begin()];
  const BlockId fallback = outline_copy(module, function, loop.nodes);
  const BlockId ahead = function.add_block();
  Builder b(function, loops.preheader(append.loop));
  const Value added = b.sub(b.max(counter_and_count[1], start), start);
  b.terminate(Op::branch, {b.at_most(added, b.i64(most_reserved))}, {{ahead}, {fallback, entry.arguments}}, likely);

  b.move_to(ahead);
  const Value before = b.load(Rep::i64, length.address, append.list());
  const Value after = b.add(before, added);
  Instruction check = function.instruction(function.blocks[append.reserve->block].instructions.end()[-2]);
  check.operands = {b.call_native("reserve_list", Rep::i1, {append.list(), after})};
  b.emit(std::move(check));
  b.store(length.address, append.list(), after);
  const Value data = b.load(Rep::ptr, items.address, append.list());
  const Value shift = b.sub(before, start);
  b.jump(loop.header, entry.arguments);

  auto editable = [&](const Access& load) -> Instruction& {
    return function.instruction(function[load.instruction->result()].owner);
  };
  replace_by(function, editable(items), data);
  editable(length).op = Op::add;
  editable(length).operands = {counter_and_count[0], shift};
  assume_ordinary(function, function.terminator(length.instruction->block));
  std::erase_if(function.blocks[append.accesses[4].instruction->block].instructions,
                [&](InstructionId id) { return &function.instruction(id) == append.accesses[4].instruction; });
}

} // namespace

void reserve_for_appends(Module& module, Function& function) {
  std::vector<const Instruction*> reserves;
  for (const Block& block : function.blocks)
    for (InstructionId id : block.instructions)
      if (function.instruction(id).text == "reserve_list") reserves.push_back(&function.instruction(id));
  if (reserves.empty() || function.is_fallback || !has_loops(function)) return;
  add_preheaders(function);
  const LoopAnalysis loops(function);
  std::map<uint32_t, Append> found;
  for (const Instruction* reserve : reserves)
    if (const uint32_t loop = loops.forest.loop_of(reserve->block); loop != no_node)
      if (std::optional<Append> append = find_append(loops, loop, *reserve)) found.emplace(loop, std::move(*append));
  // Of loops inside each other, the innermost.
  std::vector<uint32_t> chosen;
  for (const auto& [loop, append] : found) {
    std::erase_if(chosen, [&, header = loops.loops()[loop].header](uint32_t outer) {
      return loops.forest.contains(outer, header);
    });
    chosen.push_back(loop);
  }
  if (chosen.empty()) return;
  close_loops(function, loops, chosen);
  for (uint32_t loop : chosen) reserve_ahead(module, function, loops, found.at(loop));
  simplify(function);
}

} // namespace jitney::passes
