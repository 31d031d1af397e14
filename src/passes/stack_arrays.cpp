#include "ir/builder.h"
#include "passes/aliasing.h"
#include "passes/passes.h"
#include "passes/remarks.h"

#include <algorithm>
#include <set>

namespace jitney::passes {
namespace {

using namespace ir;

constexpr int64_t largest_array = 512;
/// One that crosses an edge or is returned is copied, item by item.
constexpr int64_t largest_copied = 128;

/// A buffer, as one allocation or one parameter of a block names it.
struct Buffer {
  Value data;
  int64_t bytes = 0;
  /// Of its items, if it has been seen in use.
  std::optional<Rep> rep;
  /// Of the allocation that it came from.
  uint32_t site = no_site;
  bool escapes = false;
  bool is_copied = false;
  Value slot;
};

/// Each name gets a slot of its own, and handing a buffer to a parameter copies it. That keeps the meaning as long as
/// the old name is dead by then.
class Mover {
public:
  explicit Mover(Function& function) : function_(function), predecessors_(reversed(function.successors())) {}

  bool run() {
    find_allocations();
    if (buffers_.empty()) return false;
    for (BlockId block = 0; block < function_.blocks.size(); ++block) find_parameters(block);
    for (BlockId block = 0; block < function_.blocks.size(); ++block) examine_uses(block);
    while (spread_escapes()) {
    }
    std::erase_if(buffers_, [](const auto& entry) { return entry.second.escapes; });
    if (buffers_.empty()) return false;
    rewrite();
    return true;
  }

private:
  Buffer* find(Value owner) {
    const auto found = buffers_.find(owner.id);
    return found == buffers_.end() ? nullptr : &found->second;
  }

  void find_allocations() {
    for (const Block& block : function_.blocks)
      for (InstructionId id : block.instructions) {
        const Instruction& data = function_.instruction(id);
        const Instruction* allocation =
            data.op == Op::buffer_data ? function_.definition(data.operands[0], Op::allocate) : nullptr;
        const int64_t bytes = allocation ? function_.as_integer(allocation->operands[0]).value_or(0) : 0;
        if (bytes <= 0 || bytes > largest_array) continue;
        const bool is_second = find(allocation->result()) != nullptr;
        buffers_[allocation->result().id] = {
            .data = data.result(), .bytes = bytes, .site = allocation->site, .escapes = is_second};
      }
  }

  /// An array's owner and its data are neighbours among the leaves.
  void find_parameters(BlockId block) {
    const std::vector<Value>& parameters = function_.blocks[block].parameters;
    for (size_t k = 0; block != 0 && k + 1 < parameters.size(); ++k)
      for (const Edge& edge : function_.blocks[predecessors_[block][0]].edges)
        if (const Buffer* first = edge.target == block ? find(edge.arguments[k]) : nullptr;
            first && edge.arguments[k + 1] == first->data)
          buffers_[parameters[k].id] = {
              .data = parameters[k + 1], .bytes = first->bytes, .site = first->site, .is_copied = true};
  }

  /// A pointer is always used beside its owner, so the owner's uses are all there are.
  void examine_uses(BlockId block) {
    for (InstructionId id : function_.blocks[block].instructions) {
      const Instruction& instruction = function_.instruction(id);
      const std::optional<Access> access = access_of(function_, instruction);
      const std::vector<Value>& operands = instruction.operands;
      for (size_t k = 0; k < operands.size(); ++k) {
        Buffer* buffer = find(operands[k]);
        if (!buffer || instruction.op == Op::buffer_data) continue;
        if (access && k == 1) {
          buffer->escapes |= access->rep == Rep::ref;
          buffer->rep = access->rep;
        } else if (instruction.op == Op::return_) {
          buffer->is_copied = true;
          buffer->escapes |= !is_handed_over(operands, k, *buffer);
        } else {
          // A native function that is only lent the memory needs no owner.
          buffer->escapes |= instruction.op != Op::call_native || k < operands.size() - (instruction.immediate >> 8);
        }
      }
    }
    for (const Edge& edge : function_.blocks[block].edges)
      for (size_t k = 0; k < edge.arguments.size(); ++k) {
        const Value parameter = function_.blocks[edge.target].parameters[k];
        Buffer* from = find(edge.arguments[k]);
        Buffer* to = find(parameter);
        if (from && to && from->bytes == to->bytes && is_handed_over(edge.arguments, k, *from) &&
            !is_used_after(edge, edge.arguments[k])) {
          from->is_copied = true;
          links_.emplace_back(from, to);
          continue;
        }
        for (Buffer* end : {from, to})
          if (end) end->escapes = true;
      }
  }

  static bool is_handed_over(const std::vector<Value>& values, size_t k, const Buffer& buffer) {
    return k + 1 < values.size() && values[k + 1] == buffer.data && std::ranges::count(values, values[k]) == 1;
  }

  /// A view whose data has passed through a parameter would still point to the old slot, but it has the old owner too.
  bool is_used_after(const Edge& edge, Value owner) {
    std::set<BlockId> seen{function_.block_of(owner)};
    bool used = false;
    for (std::vector<BlockId> work{edge.target}; !work.empty() && !used;) {
      const BlockId block = work.back();
      work.pop_back();
      if (!seen.insert(block).second) continue;
      function_.for_each_use(block, [&](Value use) { used |= use == owner; });
      for (const Edge& next : function_.blocks[block].edges) work.push_back(next.target);
    }
    return used;
  }

  bool spread_escapes() {
    bool changed = false;
    for (auto& [id, buffer] : buffers_) buffer.escapes |= buffer.is_copied && buffer.bytes > largest_copied;
    for (const auto& [from, to] : links_) {
      changed |= from->escapes != to->escapes;
      from->escapes = to->escapes = from->escapes || to->escapes;
      if (!to->rep) to->rep = from->rep;
      if (!from->rep) from->rep = to->rep;
    }
    return changed;
  }

  static Rep unit_of(const Buffer& buffer) {
    return buffer.rep && buffer.rep != Rep::i1 && buffer.bytes % byte_size(*buffer.rep) == 0 ? *buffer.rep
           : buffer.bytes % 8 == 0                                                           ? Rep::i64
                                                                                             : Rep::i8;
  }

  static std::vector<Value> read(Builder& builder, const Buffer& buffer) {
    std::vector<Value> items;
    for (int64_t at = 0; at < buffer.bytes; at += byte_size(unit_of(buffer)))
      items.push_back(builder.load(unit_of(buffer), builder.offset(buffer.slot, at), builder.zero(Rep::ref)));
    return items;
  }

  static void write(Builder& builder, std::span<const Value> items, Value data, Value owner) {
    for (int64_t k = 0; Value item : items)
      builder.store(builder.offset(data, k++ * byte_size(builder.rep(item))), owner, item);
  }

  /// All are read before any is written, as a loop may swap two of them.
  void copy_along(BlockId block, size_t index) {
    const Edge edge = function_.blocks[block].edges[index];
    if (std::ranges::none_of(edge.arguments, [&](Value argument) { return find(argument); })) return;
    Builder builder(function_, function_.add_block());
    std::vector<std::pair<std::vector<Value>, Value>> copies;
    for (size_t k = 0; k < edge.arguments.size(); ++k)
      if (const Buffer* from = find(edge.arguments[k]))
        copies.emplace_back(read(builder, *from), find(function_.blocks[edge.target].parameters[k])->slot);
    for (const auto& [items, slot] : copies) write(builder, items, slot, builder.zero(Rep::ref));
    builder.jump(edge.target, edge.arguments);
    function_.blocks[block].edges[index] = {builder.block()};
  }

  void copy_to_heap(BlockId block) {
    Builder builder(function_, block);
    std::vector<Value>& returned = function_.terminator(block).operands;
    for (size_t k = 0; k < returned.size(); ++k)
      if (const Buffer* buffer = find(returned[k])) {
        returned[k] =
            builder.emit({.op = Op::allocate, .operands = {builder.i64(buffer->bytes)}, .site = buffer->site});
        returned[k + 1] = builder.emit(Op::buffer_data, {returned[k]});
        write(builder, read(builder, *buffer), returned[k + 1], returned[k]);
      }
  }

  /// Where the allocation stood, since it may run many times.
  void zero_instead_of(Value owner, const Buffer& buffer) {
    const BlockId block = function_.block_of(owner);
    Builder builder(function_, function_.add_block());
    write(builder, std::vector(buffer.bytes / byte_size(unit_of(buffer)), builder.zero(unit_of(buffer))), buffer.slot,
          builder.zero(Rep::ref));
    std::vector<InstructionId>& list = function_.blocks[block].instructions;
    const std::vector<InstructionId>& stores = function_.blocks.back().instructions;
    for (InstructionId id : stores) function_.instruction(id).block = block;
    list.insert(std::ranges::find(list, function_[owner].owner), stores.begin(), stores.end());
    function_.blocks.pop_back();
  }

  void rewrite() {
    Substitution substitution;
    for (auto& [id, buffer] : buffers_) {
      const Rep pointer = Rep::ptr;
      const InstructionId slot =
          function_.create({.op = Op::stack_slot, .immediate = buffer.bytes, .block = 0}, {&pointer, 1});
      function_.blocks[0].instructions.insert(function_.blocks[0].instructions.begin(), slot);
      buffer.slot = function_.instruction(slot).result();
      if (function_.definition({id}))
        remark(buffer.site, "on the stack", "the array is small, and its size is constant");
      substitution.replace({id}, function_.constant(Rep::ref, 0));
      substitution.replace(buffer.data, buffer.slot);
      if (const Instruction* allocation = function_.definition({id}); allocation && (allocation->flags & zeroed))
        zero_instead_of({id}, buffer);
    }
    for (BlockId block = 0, count = function_.blocks.size(); block < count; ++block) {
      if (function_.terminator(block).op == Op::return_) copy_to_heap(block);
      for (size_t k = 0; k < function_.blocks[block].edges.size(); ++k) copy_along(block, k);
    }
    substitution.apply(function_);
  }

  Function& function_;
  Adjacency predecessors_;
  /// By the owner.
  std::map<uint32_t, Buffer> buffers_;
  std::vector<std::pair<Buffer*, Buffer*>> links_;
};

} // namespace

void move_arrays_to_stack(Function& function) {
  if (Mover(function).run()) simplify(function);
}

} // namespace jitney::passes
