#include "ir/builder.h"
#include "passes/aliasing.h"
#include "passes/checks.h"
#include "passes/passes.h"

#include <algorithm>
#include <utility>

namespace jitney::passes {
namespace {

using namespace ir;

/// Keeps the search linear.
constexpr size_t most_remembered = 32;

struct Known {
  Access access;
  Value content;
};

/// Follows what memory holds along the paths that do not merge.
bool forward_loads(Function& function, const LoopAnalysis& loops, const Aliasing& aliasing) {
  bool changed = false;
  std::vector<std::vector<Known>> at_end(function.blocks.size());
  for (BlockId block : loops.tree.order()) {
    std::vector<Known>& known = at_end[block];
    if (loops.incoming(block).size() == 1) known = at_end[loops.incoming(block)[0].from];
    for (InstructionId id : function.blocks[block].instructions) {
      Instruction& instruction = function.instruction(id);
      if (is_opaque(instruction) && (instruction.effects() & writes)) known.clear();
      const std::optional<Access> access = access_of(function, instruction);
      if (!access) continue;
      if (access->is_store)
        std::erase_if(known, [&](const Known& each) { return aliasing.may_overlap(each.access, *access, block); });
      if ((instruction.op != Op::load && instruction.op != Op::store) || access->rep == Rep::ref) continue;
      const auto same = std::ranges::find_if(known, [&](const Known& each) {
        return each.access.address == access->address && each.access.rep == access->rep;
      });
      if (same != known.end()) {
        replace_by(function, instruction, same->content);
        changed = true;
        continue;
      }
      if (known.size() == most_remembered) known.erase(known.begin());
      known.push_back({*access, access->is_store ? instruction.operands[2] : instruction.result()});
    }
  }
  return changed;
}

/// `x[i]` and `out[i] += ...` in a loop that leaves `i` alone.
class Promoter {
public:
  Promoter(Function& function, const LoopAnalysis& loops, const Aliasing& aliasing, uint32_t loop)
      : function_(function), loops_(loops), aliasing_(aliasing), loop_(loop), header_(loops.loops()[loop].header),
        use_(memory_use(loops, loop)) {}

  bool run() {
    if (use_.is_opaque) return false;
    std::vector<std::pair<Access, Access>> chosen;
    for (const Access& store : use_.accesses)
      if (const Access* load = store.is_store ? only_partner_of(store) : nullptr) chosen.emplace_back(*load, store);
    bool changed = !chosen.empty();
    for (const Access& load : use_.accesses)
      if (is_unchanging(load)) {
        replace_by(function_, function_.instruction(function_[load.instruction->result()].owner), load_ahead(load));
        frees_checks |= load.rep != Rep::i1 && is_integer(load.rep) && can_stop_early();
        changed = true;
      }
    for (const auto& [load, store] : chosen) promote(load, store);
    return changed;
  }

private:
  [[nodiscard]] bool may_guard_an_address(const Instruction& instruction) const {
    const bool tests_divisor = instruction.op == Op::check && function_.definition(instruction.operands[0], Op::fne);
    return (instruction.effects() & raises) && instruction.op != Op::poll && !tests_divisor;
  }

  /// An access is safe ahead of the loop only if nothing that comes before it can rule it out.
  [[nodiscard]] bool runs_first(const Instruction& access) const {
    if (!loops_.always_runs(access.block, loop_) || loops_.forest.loop_of(access.block) != loop_) return false;
    bool reached = false;
    bool is_safe = true;
    loops_.for_each_instruction(loop_, [&](const Instruction& instruction) {
      reached |= &instruction == &access;
      const bool leaves = (instruction.effects() & terminates) && instruction.block != header_ &&
                          std::ranges::any_of(function_.blocks[instruction.block].edges, [&](const Edge& edge) {
                            return !loops_.forest.contains(loop_, edge.target);
                          });
      is_safe &= reached || (!leaves && !may_guard_an_address(instruction));
    });
    return is_safe;
  }

  [[nodiscard]] bool is_unchanging(const Access& load) const {
    return load.instruction->op == Op::load && load.rep != Rep::ref && !loops_.is_defined_in(load.address, loop_) &&
           !loops_.is_defined_in(load.owner, loop_) &&
           std::ranges::none_of(
               use_.accesses,
               [&](const Access& other) { return other.is_store && aliasing_.may_overlap(load, other, header_); }) &&
           runs_first(*load.instruction);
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

  [[nodiscard]] const Access* only_partner_of(const Access& store) const {
    if (store.instruction->op != Op::store || store.rep == Rep::ref || loops_.is_defined_in(store.address, loop_) ||
        loops_.is_defined_in(store.owner, loop_) || !loops_.always_runs(store.instruction->block, loop_) ||
        loops_.forest.loop_of(store.instruction->block) != loop_)
      return nullptr;
    const Access* partner = nullptr;
    for (const Access& other : use_.accesses) {
      if (&other == &store || !aliasing_.may_overlap(store, other, header_)) continue;
      if (partner || &other > &store || other.instruction->op != Op::load || other.address != store.address ||
          other.rep != store.rep)
        return nullptr;
      partner = &other;
    }
    return partner && runs_first(*partner->instruction) ? partner : nullptr;
  }

  [[nodiscard]] bool can_stop_early() const {
    bool can = !loops_.has_one_exit(loop_);
    loops_.for_each_instruction(loop_, [&](const Instruction& instruction) {
      can |= (instruction.effects() & raises) && instruction.op != Op::poll;
    });
    return can;
  }

  void promote(const Access& load, const Access& store) {
    const Value first = load_ahead(store);
    const Value current = function_.add_parameter(header_, store.rep);
    for (const LoopAnalysis::Incoming& incoming : loops_.incoming(header_))
      for (Edge& edge : function_.blocks[incoming.from].edges)
        if (&edge == incoming.edge)
          edge.arguments.push_back(incoming.from == loops_.preheader(loop_) ? first : store.instruction->operands[2]);
    replace_by(function_, function_.instruction(function_[load.instruction->result()].owner), current);
    // If it can stop early, every store must still happen, but none is waited for.
    if (!loops_.has_one_exit(loop_)) return;
    std::vector<InstructionId>& list = function_.blocks[store.instruction->block].instructions;
    const auto in_loop =
        std::ranges::find_if(list, [&](InstructionId id) { return &function_.instruction(id) == store.instruction; });
    if (can_stop_early())
      function_.instruction(*in_loop).flags |= remainder;
    else
      list.erase(in_loop);
    sunk.push_back({.op = Op::store_lanes,
                    .operands = {store.address, store.owner, current, is_entered()},
                    .immediate = 1,
                    .block = header_});
  }

public:
  /// To be put on the exit from their `block`, once the analysis is no longer needed.
  std::vector<Instruction> sunk;
  bool frees_checks = false;

private:
  Function& function_;
  const LoopAnalysis& loops_;
  const Aliasing& aliasing_;
  uint32_t loop_;
  BlockId header_;
  MemoryUse use_;
};

} // namespace

bool keep_in_registers(Function& function) {
  bool frees_checks = false;
  add_preheaders(function);
  const LoopAnalysis loops(function);
  const Aliasing aliasing(loops);
  bool changed = forward_loads(function, loops, aliasing);
  std::vector<Instruction> sunk;
  for (uint32_t loop = 0; loop < loops.loops().size(); ++loop)
    if (loops.loops()[loop].innermost && loops.counted(loop)) {
      Promoter promoter(function, loops, aliasing, loop);
      changed |= promoter.run();
      frees_checks |= promoter.frees_checks;
      sunk.insert(sunk.end(), promoter.sunk.begin(), promoter.sunk.end());
    }
  for (Instruction& store : sunk) {
    Builder builder(function, function.add_block());
    const Edge exit = std::exchange(function.blocks[store.block].edges[1], {builder.block()});
    builder.emit(std::move(store));
    builder.jump(exit.target, exit.arguments);
  }
  if (changed) simplify(function);
  return frees_checks;
}

} // namespace jitney::passes
