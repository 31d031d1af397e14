// The emitter's jumps, merges and loops: where SSA form is built and where types meet.

#include "frontend/compiler.h"
#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/emitter.h"

#include <algorithm>
#include <array>

namespace jitney::frontend {
namespace {

using ir::Op;
using LoopVariable = Lessons::LoopVariable;

bool same(const Binding* a, const Binding* b) { return a == b || (a && b && *a == *b); }

bool has(std::span<const LoopVariable> variables, Slot slot) {
  return std::ranges::find(variables, slot, &LoopVariable::slot) != variables.end();
}

/// Widens the variable to hold the binding too. Returns whether it changed.
bool admit(LoopVariable& variable, const Binding* binding) {
  const LoopVariable before = variable;
  const bool has_value = binding && binding->value;
  if (has_value) variable.type = variable.type ? unify(variable.type, binding->value.type) : binding->value.type;
  variable.may_be_unbound |= !has_value || bool(binding->bound);
  return variable.type != before.type || variable.may_be_unbound != before.may_be_unbound;
}

/// Widens the loop's variables to hold what one way round it leaves in them. Returns whether they changed.
bool learn(std::vector<LoopVariable>& variables, std::span<const LoopVariable> carried, const State& at_header,
           const State& at_end) {
  bool changed = false;
  for (Slot slot : State::differences(std::array{&at_end, &at_header})) {
    const Binding* before = at_header.find(slot);
    const Binding* after = at_end.find(slot);
    if (same(before, after) || (slot.kind() == Slot::Class::scratch && has(carried, slot)) ||
        ((!before || !after) && slot.kind() != Slot::Class::local))
      continue;
    auto variable = std::ranges::find(variables, slot, &LoopVariable::slot);
    if (variable == variables.end()) {
      variable = variables.insert(variable, {slot});
      changed = true;
    }
    changed |= admit(*variable, after);
  }
  return changed;
}

} // namespace

ir::BlockId Emitter::add_block_below(ir::BlockId dominator) {
  dominators_.resize(function().blocks.size(), no_node);
  dominators_.push_back(dominator);
  return function().add_block();
}

void Emitter::end_path() {
  terminate(Op::unreachable, {}, {});
  move_to(function().add_block());
  unreachable_ = true;
}

void Emitter::go_to(Label& label) {
  if (!is_reachable()) return;
  label.arrivals.push_back({block(), state});
  move_to(function().add_block());
  unreachable_ = true;
}

void Emitter::go_to_if(ir::Value condition, Label& label) { go_on_if(Op::branch, {negate(condition)}, label); }

void Emitter::go_on_if(Op op, std::vector<ir::Value> operands, Label& otherwise, uint16_t flags) {
  if (!is_reachable()) return;
  if (op == Op::branch && function().is_constant(operands[0])) {
    if (function().as_integer(operands[0]) == 0) go_to(otherwise);
    return;
  }
  const ir::BlockId onward = add_block_below(block());
  const ir::BlockId away = add_block_below(block());
  terminate(op, std::move(operands), {{onward}, {away}}, flags);
  if ((flags & ir::parallel) || compiler.marks_lines) function().terminator(block()).site = add_site({});
  otherwise.arrivals.push_back({away, state});
  move_to(onward);
}

bool Emitter::is_abandoned(const Label::Arrival& arrival) const {
  return arrival.block < abandoned_.size() && abandoned_[arrival.block];
}

void Emitter::resume(Label::Arrival arrival) {
  move_to(arrival.block);
  state = std::move(arrival.state);
  unreachable_ = false;
}

std::vector<ir::Value> Emitter::leaves_in_shape(const Shape& shape) {
  std::vector<ir::Value> leaves;
  for (const auto& [slot, type, may_be_unbound] : shape) {
    if (!type) continue;
    const Binding* found = state.find(slot);
    const Binding binding = found ? *found : Binding{};
    if (binding.value) give_up_displays(*this, binding.value.type);
    const Value value = binding.value ? widen(*this, binding.value, type) : placeholder(type);
    leaves.insert(leaves.end(), value.leaves.begin(), value.leaves.end());
    if (may_be_unbound) leaves.push_back(binding.bound ? binding.bound : i1(bool(binding.value)));
  }
  return leaves;
}

void Emitter::bind_in_shape(const Shape& shape, std::span<const ir::Value> leaves, uint32_t first_new) {
  auto next = leaves.begin();
  for (const auto& [slot, type, may_be_unbound] : shape) {
    Binding binding;
    if (type) {
      binding.value = adopt(type, {next, next + std::ssize(type->leaves)}, first_new);
      next += std::ssize(type->leaves);
      if (may_be_unbound) binding.bound = *next++;
    }
    state.set(slot, std::move(binding));
  }
}

void Emitter::bind(Label& label) {
  go_to(label);
  std::vector<Label::Arrival> arrivals = std::exchange(label.arrivals, {});
  std::erase_if(arrivals, [&](const Label::Arrival& arrival) { return is_abandoned(arrival); });
  if (arrivals.empty()) return;
  if (arrivals.size() == 1) return resume(std::move(arrivals[0]));

  State merged = arrivals[0].state;
  std::vector<const State*> states(arrivals.size());
  std::ranges::transform(arrivals, states.begin(), [](const Label::Arrival& arrival) { return &arrival.state; });
  Shape shape;
  for (Slot slot : State::differences(states)) {
    auto holds = [&](const Binding* expected) {
      return [=](const Label::Arrival& arrival) { return same(arrival.state.find(slot), expected); };
    };
    if (std::ranges::all_of(arrivals, holds(merged.find(slot)))) continue;
    if (slot.kind() != Slot::Class::local && std::ranges::any_of(arrivals, holds(nullptr))) {
      merged.erase(slot);
      continue;
    }
    LoopVariable& variable = shape.emplace_back(LoopVariable{slot});
    for (const Label::Arrival& arrival : arrivals) admit(variable, arrival.state.find(slot));
  }

  std::vector<std::pair<ir::BlockId, std::vector<ir::Value>>> sources;
  for (Label::Arrival& arrival : arrivals) {
    resume(std::move(arrival));
    std::vector<ir::Value> leaves = leaves_in_shape(shape);
    if (is_reachable()) sources.emplace_back(block(), std::move(leaves));
  }
  if (sources.empty()) return;

  ir::BlockId common = sources.back().first;
  for (auto source = sources.rbegin(); source != sources.rend(); ++source)
    for (ir::BlockId other = source->first; other != common;) {
      ir::BlockId& later = other > common ? other : common;
      later = dominators_[later];
    }
  const ir::BlockId meeting = add_block_below(common);
  const uint32_t first_new = function().value_count();
  std::vector<ir::Value> leaves = sources[0].second;
  std::vector<size_t> differing;
  for (size_t k = 0; k < leaves.size(); ++k)
    if (std::ranges::any_of(sources, [&](const auto& source) { return source.second[k] != leaves[k]; })) {
      leaves[k] = function().add_parameter(meeting, rep(leaves[k]));
      differing.push_back(k);
    }
  for (const auto& [source, all_leaves] : sources) {
    std::vector<ir::Value> arguments;
    arguments.reserve(differing.size());
    for (size_t k : differing) arguments.push_back(all_leaves[k]);
    move_to(source);
    jump(meeting, std::move(arguments));
  }
  resume({meeting, std::move(merged)});
  bind_in_shape(shape, leaves, first_new);
}

void Emitter::when(ir::Value condition, FunctionRef<void()> then) {
  Label after;
  go_on_if(Op::branch, {condition}, after);
  if (is_reachable()) tentatively(then);
  bind(after);
}

Value Emitter::choose(ir::Value condition, FunctionRef<Value()> then, FunctionRef<Value()> otherwise, uint16_t flags) {
  if (function().is_constant(condition)) return function().as_integer(condition) == 1 ? then() : otherwise();
  const Slot result(next_key(), Slot::Class::scoped);
  Label second;
  Label after;
  go_on_if(Op::branch, {condition}, second, flags);
  tentatively([&] { state.set(result, {then()}); });
  go_to(after);
  bind(second);
  tentatively([&] { state.set(result, {otherwise()}); });
  bind(after);
  const Binding* binding = state.find(result);
  Value value = binding ? binding->value : Value{types::never()};
  state.erase(result);
  return value;
}

/// Makes the header and jumps to it, giving it parameters for the variables that the loop is known to change.
Emitter::Shape Emitter::enter_loop(uint64_t key, ir::BlockId& header) {
  Shape shape;
  for (LoopVariable& variable : lessons.loops[key]) {
    const Binding* binding = state.find(variable.slot);
    if (!binding && variable.slot.kind() != Slot::Class::local) continue;
    admit(variable, binding);
    shape.push_back(variable);
  }
  // Older ones mostly belong to loops that have ended, and carrying them all would take quadratic time.
  for (Slot slot : state.slots(Slot::Class::scratch))
    if (!has(shape, slot)) shape.push_back({slot, state.find(slot)->value.type});
  std::vector<ir::Value> leaves = leaves_in_shape(shape);
  header = add_block_below(block());
  jump(header, leaves);
  move_to(header);
  for (ir::Value& leaf : leaves) leaf = function().add_parameter(header, rep(leaf));
  bind_in_shape(shape, leaves, 0);
  return shape;
}

void Emitter::repeat(FunctionRef<void()> body) {
  if (!is_reachable()) return;
  const uint64_t key = next_key();
  const ContextScope scope(*this);
  const Context outside = context;
  const Label::Arrival entry{block(), state};
  const size_t refusals_before = refusals_.size();
  for (;;) {
    const ir::BlockId first = add_block_below(entry.block);
    resume(entry);
    jump(first);
    move_to(first);
    context = outside;
    context.key = key;
    context.loop = ++loops_begun_;
    ir::BlockId header = no_node;
    const Shape shape = enter_loop(key, header);
    const State at_header = state;
    {
      const ContextScope body_scope(*this);
      tentatively(body);
    }
    if (!is_reachable()) return;
    // An innermost loop over memory loses its poll in the end. Until then, a handler's edge would keep it scalar.
    const bool ends_soon = context.loop == loops_begun_ && !function().blocks[header].instructions.empty() &&
                           (function().terminator(header).flags & ir::bounded);
    if (!ends_soon || !context.handler) emit_raising({.op = Op::poll}, {});
    if (!learn(lessons.loops[key], shape, at_header, state)) {
      jump(header, leaves_in_shape(shape));
      move_to(function().add_block());
      unreachable_ = true;
      return;
    }
    abandoned_.resize(function().blocks.size());
    std::fill(abandoned_.begin() + first, abandoned_.end(), true);
    refusals_.erase(refusals_.begin() + static_cast<ptrdiff_t>(refusals_before), refusals_.end());
  }
}

void Emitter::for_range(ir::Value count, FunctionRef<void(ir::Value)> body, uint16_t flags) {
  if (const std::optional<int64_t> known = function().as_integer(count); known && *known <= 1) {
    if (*known == 1) body(i64(0));
    return;
  }
  Variable counter(*this, int_value(i64(0)));
  Label done;
  repeat([&] {
    const ir::Value index = counter.leaf();
    go_on_if(Op::loop, {index, count}, done, flags);
    body(index);
    counter.set(emit(Op::add, {index, i64(1)}, ir::exact));
  });
  bind(done);
}

} // namespace jitney::frontend
