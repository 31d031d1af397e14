#include "passes/vector/packing.h"

#include "ir/builder.h"
#include "passes/aliasing.h"
#include "passes/ranges.h"

#include <algorithm>

namespace jitney::passes {
namespace {

using namespace ir;

constexpr size_t most_copies = 4;

/// A load from `base + row * stride + column * size`, and bounds on its indexes that hold throughout a loop.
struct Candidate {
  Access access;
  Value base;
  Value stride;
  Value row;
  Value column;
  Value rows;
  Value columns;
  /// The loop before which the copy is made.
  uint32_t ahead_of = no_node;
  /// How often the rows are read, or absent if that is not known there.
  Value readings;
};

class Finder {
public:
  Finder(Function& function, const LoopAnalysis& loops, FunctionRef<const Ranges&()> ranges, uint32_t loop)
      : function_(function), loops_(loops), ranges_(ranges), loop_(loop) {}

  std::optional<Candidate> examine(const Access& access) {
    std::optional<Candidate> found = take_apart(access);
    if (!found) return std::nullopt;
    std::optional<Candidate> outermost;
    for (uint32_t outer = loops_.loops()[loop_].parent; outer != no_node && loops_.counted(outer);
         outer = loops_.loops()[outer].parent) {
      const bool moves_column =
          !function_.is_constant(found->column) && loops_.forest.loop_of(function_.block_of(found->column)) == outer;
      if (!found->readings && moves_column) continue;
      if (!found->readings) found->readings = loops_.counted(outer)->count;
      if (loops_.is_defined_in(found->readings, outer) || !fits(*found, outer)) break;
      outermost = found;
    }
    if (outermost) return outermost;
    found->readings = {};
    // An inner loop that does not move the load reads it again too.
    for (uint32_t inner = loops_.forest.loop_of(access.instruction->block); inner != loop_;
         inner = loops_.loops()[inner].parent)
      if (const uint32_t around = loops_.loops()[inner].parent;
          around != loop_ && counter_behind(found->column, inner) && fits(*found, loop_))
        return found;
    return std::nullopt;
  }

private:
  /// If the index is the loop's counter, or an item of its range by steps of one: what it stays below.
  [[nodiscard]] Value counter_behind(Value index, uint32_t loop) const {
    const std::optional<CountedLoop>& counted = loops_.counted(loop);
    if (!counted) return {};
    if (index == counted->counter) return counted->count;
    const Instruction* item = function_.definition(index, Op::range_item);
    return item && item->operands[3] == counted->counter && function_.as_integer(item->operands[2]) == 1 &&
                   !loops_.is_defined_in(item->operands[0], loop)
               ? item->operands[1]
               : Value{};
  }

  [[nodiscard]] std::optional<Candidate> take_apart(const Access& access) const {
    const Instruction* offset = function_.definition(access.address, Op::offset);
    const int64_t size = byte_size(access.rep);
    if (access.instruction->op != Op::load || !offset || access.rep > Rep::f64 || function_.is_constant(access.owner))
      return std::nullopt;
    Value column = function_.constant(Rep::i64, 0);
    if (function_.as_integer(offset->operands[2]) == size) {
      column = offset->operands[1];
      offset = function_.definition(offset->operands[0], Op::offset);
    }
    if (!offset || std::abs(function_.as_integer(offset->operands[2]).value_or(INT64_MAX)) <= 2 * size ||
        !counter_behind(offset->operands[1], loop_))
      return std::nullopt;
    return Candidate{access, offset->operands[0], offset->operands[2], offset->operands[1], column};
  }

  /// Absent if none of the loops between the load and `outer` gives one.
  Value bound_on(Value index, const Candidate& candidate, uint32_t outer) {
    if (const std::optional<int64_t> fixed = function_.as_integer(index))
      return *fixed >= 0 ? function_.constant(Rep::i64, *fixed + 1) : Value{};
    const Point at{candidate.access.instruction->block, 0};
    const Ranges& ranges = ranges_();
    for (uint32_t loop = loops_.forest.loop_of(at.block); loop != loops_.loops()[outer].parent;
         loop = loops_.loops()[loop].parent) {
      if (!loops_.counted(loop)) continue;
      const Value own = counter_behind(index, loop);
      const Value bound = own ? own : loops_.counted(loop)->count;
      if (!loops_.is_defined_in(bound, outer) && ranges.proves(ranges.form(index), at) &&
          ranges.proves(ranges.form(bound) - ranges.form(index) - 1, at))
        return bound;
    }
    return {};
  }

  bool fits(Candidate& candidate, uint32_t outer) {
    for (Value fixed : {candidate.base, candidate.stride, candidate.access.owner})
      if (loops_.is_defined_in(fixed, outer)) return false;
    auto [use, is_new] = uses_.try_emplace(outer);
    if (is_new) use->second = memory_use(loops_, outer);
    auto may_change_it = [&](const Access& other) {
      return other.is_store &&
             Aliasing(loops_).may_overlap(candidate.access.owner, other.owner, other.instruction->block);
    };
    if (use->second.is_opaque || std::ranges::any_of(use->second.accesses, may_change_it)) return false;
    candidate.ahead_of = outer;
    candidate.rows = bound_on(candidate.row, candidate, outer);
    candidate.columns = bound_on(candidate.column, candidate, outer);
    return candidate.rows && candidate.columns;
  }

  Function& function_;
  const LoopAnalysis& loops_;
  FunctionRef<const Ranges&()> ranges_;
  uint32_t loop_;
  std::map<uint32_t, MemoryUse> uses_;
};

bool share_a_copy(const Candidate& a, const Candidate& b) {
  return a.base == b.base && a.stride == b.stride && a.access.rep == b.access.rep && a.rows == b.rows &&
         a.ahead_of == b.ahead_of && a.access.owner == b.access.owner;
}

} // namespace

Packing::Packing(Function& function, const LoopAnalysis& loops, FunctionRef<const Ranges&()> ranges, uint32_t loop)
    : function_(function) {
  // A fallback runs because a copy was not made. A loop that ends early may read far less than would be copied.
  if (function.is_fallback || !loops.has_one_exit(loop)) return;
  Finder finder(function, loops, ranges, loop);
  std::vector<Candidate> candidates;
  loops.for_each_instruction(loop, [&](const Instruction& instruction) {
    if (const std::optional<Access> access = access_of(function, instruction))
      if (const std::optional<Candidate> found = finder.examine(*access)) candidates.push_back(*found);
  });
  while (!candidates.empty() && sizes_.size() < most_copies) {
    const Candidate first = candidates[0];
    const BlockId preheader = loops.preheader(first.ahead_of);
    sizes_.emplace_back(preheader, function.blocks[preheader].instructions.size());
    Builder b(function, preheader);
    Value columns = first.columns;
    for (const Candidate& each : candidates)
      if (share_a_copy(first, each)) columns = b.max(columns, each.columns);
    // An odd number of cache lines keeps the columns from competing for the same sets of the cache.
    const Value size = b.i64(byte_size(first.access.rep));
    const Value pitch = b.either(b.both(b.add(b.mul(first.rows, size), b.i64(63)), b.i64(-64)), b.i64(64));
    const Value owner = b.call_native("transposed_copy", Rep::ref,
                                      {first.access.owner, first.base, first.rows, first.stride, columns, size, pitch,
                                       first.readings ? first.readings : b.i64(INT64_MAX)},
                                      reads | allocates);
    const Value data = b.emit(Op::buffer_data, {owner});
    std::erase_if(candidates, [&](const Candidate& each) {
      if (share_a_copy(first, each))
        loads.push_back({each.access.instruction, each.row, each.column, owner, data, pitch});
      return share_a_copy(first, each);
    });
  }
}

void Packing::undo() {
  for (size_t k = sizes_.size(); k-- > 0;) {
    std::vector<InstructionId>& list = function_.blocks[sizes_[k].first].instructions;
    list.erase(list.begin() + static_cast<ptrdiff_t>(sizes_[k].second) - 1, list.end() - 1);
  }
  sizes_.clear();
  loads.clear();
}

} // namespace jitney::passes
