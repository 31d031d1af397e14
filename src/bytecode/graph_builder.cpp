#include "bytecode/graph_builder.h"

#include "bytecode/malformed.h"

#include <algorithm>

namespace jitney::bytecode {

GraphBuilder::GraphBuilder(const Code& code, Decoded& decoded)
    : code_(code), decoded_(decoded), instruction_entries_(decoded.instructions.size(), no_node),
      origin_(decoded.instructions.data()) {
  require(!decoded.instructions.empty(), "there is no instruction");
  add_block(0);
}

std::optional<GraphBuilder::Start> GraphBuilder::start_block() {
  if (pending_.empty()) return std::nullopt;
  const Start start = pending_.back();
  pending_.pop_back();
  const Entry& entry = entry_of(start);
  current_ = entry.block;
  region_ = entry.region;
  stack_ = entry.stack;
  guarded_region_.reset();
  return start;
}

std::span<Slot> GraphBuilder::top(size_t count) {
  require(count <= stack_.size(), "the stack underflows");
  return std::span(stack_).last(count);
}

Slot& GraphBuilder::slot(size_t depth) {
  require(depth > 0, "a stack depth of 0");
  return top(depth).front();
}

StackValue GraphBuilder::value(size_t depth) {
  const Slot& found = slot(depth);
  require(found.kind == Slot::Kind::value, "an operand is not a value");
  return found.value;
}

std::vector<StackValue> GraphBuilder::values(size_t count) {
  std::vector<StackValue> found(top(count).size());
  for (StackValue& each : found) each = value(count--);
  return found;
}

Instruction& GraphBuilder::emit(Op op, int32_t argument, std::vector<StackValue> inputs, size_t pops, size_t pushes) {
  if (can_raise(op)) guard();
  pop(pops);
  // No instruction consumes more than two values that nothing else pushed, so this bounds an unpacking.
  require(pushes <= 2 * decoded_.instructions.size(), "the stack overflows");
  std::vector<StackValue> outputs(pushes);
  for (StackValue& output : outputs) {
    output = graph_.stack_value_count++;
    push({Slot::Kind::value, output});
  }
  const uint32_t offset = origin_->offset;
  const Position position = offset / 2 < code_.positions.size() ? code_.positions[offset / 2] : Position{};
  block().instructions.push_back(
      {op, argument, std::move(inputs), std::move(outputs), offset, origin_->rule->name, position});
  return block().instructions.back();
}

Instruction* GraphBuilder::last_instruction() {
  return block().instructions.empty() ? nullptr : &block().instructions.back();
}

// Gives the current block the handler edge that an exception would take now. If it has another one, starts a new block.
void GraphBuilder::guard() {
  const uint32_t depth = region_ == no_node ? 0 : decoded_.regions[region_].depth;
  require(depth <= stack_.size(), "a handler needs more of the stack than there is");
  const std::span<const Slot> kept = stack().first(depth);
  if (guarded_region_ == region_ && std::ranges::equal(kept, guarded_stack_)) return;
  if (guarded_region_) split();
  guarded_region_ = region_;
  guarded_stack_.assign(kept.begin(), kept.end());
  if (region_ == no_node) return;
  Edge edge = edge_to({.handler_of = region_}, kept, decoded_.regions[region_].parent);
  block().handler = std::move(edge);
}

void GraphBuilder::jump_to(uint32_t instruction) {
  emit(Op::jump, 0, {}, 0, 0);
  add_successor(instruction);
}

void GraphBuilder::split() {
  emit(Op::jump, 0, {}, 0, 0);
  fall_through(true);
  block().offset = origin_->offset;
}

void GraphBuilder::add_successor(uint32_t instruction) {
  Edge edge = edge_to({.instruction = instruction}, stack_, region_);
  block().successors.push_back(std::move(edge));
}

void GraphBuilder::fall_through(bool first) {
  const uint32_t next = add_block(origin_ == &decoded_.instructions.back() ? origin_->offset : origin_[1].offset);
  std::vector<Edge>& successors = block().successors;
  successors.insert(first ? successors.begin() : successors.end(), Edge{next});
  current_ = next;
  guarded_region_.reset();
}

uint32_t GraphBuilder::add_block(uint32_t offset) {
  graph_.blocks.push_back({.offset = offset});
  return graph_.blocks.size() - 1;
}

GraphBuilder::Entry& GraphBuilder::entry_of(Start start) {
  handler_entries_.resize(decoded_.regions.size(), no_node);
  uint32_t& index =
      start.handler_of == no_node ? instruction_entries_[start.instruction] : handler_entries_[start.handler_of];
  if (index == no_node) {
    index = entries_.size();
    entries_.emplace_back();
  }
  return entries_[index];
}

Edge GraphBuilder::edge_to(Start start, std::span<const Slot> stack, uint32_t region) {
  Entry& entry = entry_of(start);
  if (entry.block == no_node) {
    const uint32_t first = start.handler_of == no_node ? start.instruction : decoded_.regions[start.handler_of].target;
    entry = {add_block(decoded_.instructions[first].offset), region, {stack.begin(), stack.end()}};
    for (Slot& slot : entry.stack)
      if (slot.kind != Slot::Kind::filler) graph_.blocks.back().phis.push_back(slot.value = graph_.stack_value_count++);
    pending_.push_back(start);
  }
  const auto alike = [](const Slot& a, const Slot& b) { return a.kind == b.kind && a.variable == b.variable; };
  require(std::ranges::equal(stack, entry.stack, alike), "paths meet with different stacks");

  Edge edge{entry.block};
  for (const Slot& slot : stack)
    if (slot.kind != Slot::Kind::filler) edge.arguments.push_back(slot.value);
  return edge;
}

} // namespace jitney::bytecode
