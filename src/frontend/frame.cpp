#include "frontend/frame.h"

#include "frontend/conversion.h"
#include "frontend/exceptions.h"
#include "frontend/functions/generators.h"
#include "frontend/functions/packing.h"
#include "frontend/iterators.h"
#include "frontend/limits.h"
#include "support/hash.h"
#include "support/text.h"

#include <algorithm>

namespace jitney::frontend {
namespace {

using bytecode::Op;

/// A recursion that cannot be compiled as such may still end as its types change.
constexpr ptrdiff_t max_inlined_recursion = 6;

/// Such a handler only puts back the variables of an inlined comprehension, which nobody reads once the error goes on.
bool only_reraises(std::span<const bytecode::Block> blocks, uint32_t index) {
  const bytecode::Block& handler = blocks[index];
  return handler.instructions.back().op == Op::reraise &&
         (!handler.handler || (handler.handler->target > index && only_reraises(blocks, handler.handler->target))) &&
         std::ranges::all_of(handler.instructions, [](const bytecode::Instruction& instruction) {
           return instruction.op == Op::caught || instruction.op == Op::restore_variable ||
                  instruction.op == Op::reraise;
         });
}

/// The head of the loop that `yield from` is made of.
bool delegates(const bytecode::Instruction& instruction) { return instruction.opname == std::string_view("SEND"); }

} // namespace

bool yields_inside_try(const ParsedCode& code) {
  const std::vector<bytecode::Block>& blocks = code.graph.blocks;
  for (size_t index = 0; index < blocks.size(); ++index) {
    const bytecode::Block& block = blocks[index];
    const bool yields = std::ranges::any_of(block.instructions, [](const bytecode::Instruction& instruction) {
      return instruction.op == Op::yield || instruction.opname == std::string_view("YIELD_FROM") ||
             delegates(instruction);
    });
    if (yields && block.handler && !only_reraises(blocks, block.handler->target)) return true;
    if (delegates(block.instructions.back())) index = std::max<size_t>(block.loop_end, index + 1) - 1;
  }
  return false;
}

Value run_frame(Emitter& e, const Closure& function, std::vector<Value> arguments, const Type& declared_result) {
  const bytecode::Code& code = function.code->code;
  if (code.is_async) e.refuse(cat(code.name, "() is asynchronous, which compiled code cannot be"));
  const bool recurs = is_recursion(e, function);
  if (e.inlining.size() >= max_inlining_depth)
    throw LimitExceeded(cat("inlined calls nest more than ", max_inlining_depth, " functions deep"),
                        "Give one of the functions inline=\"never\".");
  if (recurs && std::ranges::count(e.inlining, function.code) >= max_inlined_recursion)
    e.refuse(cat(code.name, "() is recursive, so it cannot take or return an iterator, or return an inner function"),
             "Use a list or a generator function instead.");
  if (code.is_generator) return make_generator(e, function, std::move(arguments));
  if (Value result = recurs ? call_packed(e, function, arguments) : Value{})
    return declared_result ? convert_to_declared(e, result, declared_result) : result;
  return Frame(e, function, declared_result).run(std::move(arguments));
}

Frame::Frame(Emitter& e, const Closure& function, Type declared_result, Yield yield)
    : e_(e), function_(function), code_(*function.code), declared_result_(std::move(declared_result)), yield_(yield),
      key_(mix(e.next_key(), reinterpret_cast<uintptr_t>(&code_))), path_(key_), caller_(e.context),
      stack_(code_.graph.stack_value_count), pending_(code_.graph.blocks.size()), items_(code_.graph.blocks.size()) {
  e.inlining.push_back(&code_);
  if (code_.is_library) return;
  caller_.place = {.function = code_.source, .position = {.line = code_.code.first_line}, .caller = e.location()};
  caller_.library_call = nullptr;
}

Slot Frame::local_slot(uint32_t variable) const { return {mix(key_, variable), Slot::Class::local}; }

Slot Frame::stack_slot(bytecode::StackValue value) const { return {mix(~key_, value), Slot::Class::scoped}; }

Value Frame::run(std::vector<Value> arguments) {
  const ContextScope scope(e_);
  // What was learnt about a call with other types does not hold for this one.
  for (const Value& argument : arguments) path_ = key_ = mix(key_, argument.type->hash);
  e_.context.key = key_;
  e_.context.options = function_.options;
  e_.context.place = caller_.place;
  auto next_cell = function_.cells.begin();
  for (uint32_t k = 0; k < code_.code.variables.size(); ++k) {
    switch (code_.code.variables[k].storage) {
    case bytecode::Variable::Storage::local:
      variables_.push_back({local_slot(k)});
      e_.state.erase(local_slot(k));
      break;
    case bytecode::Variable::Storage::cell: variables_.push_back(new_cell()); break;
    case bytecode::Variable::Storage::free: variables_.push_back(*next_cell++); break;
    }
    if (k < arguments.size()) store_variable(k, std::move(arguments[k]));
  }
  e_.go_to(pending_[0]);
  run_blocks(0, pending_.size());

  e_.context.place = caller_.place;
  e_.context.handler = caller_.handler;
  e_.bind(returns_);
  const Slot result = stack_slot(UINT32_MAX);
  const Binding* returned = e_.is_reachable() ? e_.state.find(result) : nullptr;
  Value value = returned ? returned->value : Value{types::never()};
  e_.state.erase(result);
  return value;
}

void Frame::run_blocks(uint32_t begin, uint32_t end) {
  for (uint32_t index = begin; index < end;) {
    const bytecode::Block& block = code_.graph.blocks[index];
    const uint32_t after = std::max(block.loop_end, index + 1);
    arrive_at(index);
    if (e_.is_reachable()) {
      if (block.instructions.back().op == Op::next_item) {
        e_.tentatively([&] { run_for_loop(index, after); });
      } else if (delegates(block.instructions.back())) {
        e_.tentatively([&] { run_delegation(index); });
      } else if (block.loop_end == 0) {
        run_block(index);
      } else {
        point_at(block.instructions.front());
        e_.context.key = ~e_.context.key;
        // CPython may have moved the test of a `while` loop to its end.
        if (const Position& test = code_.graph.blocks[after - 1].instructions.back().position;
            !code_.is_library && test.line >= 0 && test.line < e_.context.place.position.line)
          e_.context.place.position = test;
        e_.repeat([&] {
          run_block(index);
          run_blocks(index + 1, after);
          arrive_at(index);
        });
      }
    }
    index = after;
  }
}

/// Dead variables are dropped first, so that their types need not agree.
void Frame::arrive_at(uint32_t index) {
  const bytecode::Block& block = code_.graph.blocks[index];
  if (pending_[index].arrivals.empty()) return;
  for (Label::Arrival& arrival : pending_[index].arrivals)
    for (uint32_t variable : block.dying) arrival.state.erase(local_slot(variable));
  point_at(block.instructions.front());
  e_.bind(pending_[index]);
}

void Frame::open(uint32_t index) {
  const bytecode::Block& block = code_.graph.blocks[index];
  auto receive = [&](bytecode::StackValue value) {
    if (const Binding* binding = e_.state.find(stack_slot(value))) stack_[value] = binding->value;
    e_.state.erase(stack_slot(value));
  };
  std::ranges::for_each(block.phis, receive);
  if (items_[index]) receive(*items_[index]);
  e_.context.handler = handler_of(block);
}

Label* Frame::handler_of(const bytecode::Block& block) {
  if (!block.handler || only_reraises(code_.graph.blocks, block.handler->target)) return caller_.handler;
  return &pending_[block.handler->target];
}

void Frame::point_at(const Instruction& instruction) {
  e_.context.options = function_.options;
  e_.context.place = caller_.place;
  e_.context.library_call = caller_.library_call;
  if (!code_.is_library && instruction.position.line >= 0) e_.context.place.position = instruction.position;
  e_.context.key = mix(path_, reinterpret_cast<uintptr_t>(&instruction));
  e_.context.keys_issued = 0;
}

void Frame::run_block(uint32_t index) {
  const bytecode::Block& block = code_.graph.blocks[index];
  open(index);
  e_.tentatively([&] {
    for (const Instruction& instruction : block.instructions) {
      if (!e_.is_reachable()) return;
      if (skipped_.contains(&instruction)) continue;
      point_at(instruction);
      if (can_raise(instruction.op)) prepare_handler(block);
      if (is_terminator(instruction.op))
        finish(block);
      else
        execute(instruction);
    }
  });
}

/// The iterator drives the loop. It may emit the body once inside a counted loop, or once for each item or `yield`.
void Frame::run_for_loop(uint32_t header, uint32_t end) {
  const bytecode::Block& block = code_.graph.blocks[header];
  const Instruction& next = block.instructions.back();
  open(header);
  point_at(next);
  prepare_handler(block);
  items_[block.successors[0].target] = next.outputs[0];
  const Value iterator = stack_[next.inputs[0]];
  const uint64_t outer_path = path_;
  for_each(e_, iterator, [&](const Value& item) {
    path_ = e_.next_key();
    const ContextScope scope(e_);
    stack_[next.outputs[0]] = item;
    e_.state.set(stack_slot(next.outputs[0]), {item});
    follow(block.successors[0]);
    run_blocks(header + 1, end);
    arrive_at(header);
    path_ = outer_path;
  });
  follow(block.successors[1]);
}

void Frame::run_delegation(uint32_t header) {
  const bytecode::Block& block = code_.graph.blocks[header];
  const Instruction& send = block.instructions.back();
  open(header);
  point_at(send);
  prepare_handler(block);
  stack_[send.outputs[0]] = delegate(e_, stack_[send.inputs[0]], *yield_);
  follow(block.successors[1]);
}

void Frame::prepare_handler(const bytecode::Block& block) {
  for (size_t k = 0; block.handler && k < block.handler->arguments.size(); ++k)
    e_.state.set(stack_slot(code_.graph.blocks[block.handler->target].phis[k]), {stack_[block.handler->arguments[k]]});
}

void Frame::follow(const bytecode::Edge& edge) {
  for (size_t k = 0; k < edge.arguments.size(); ++k)
    e_.state.set(stack_slot(code_.graph.blocks[edge.target].phis[k]), {stack_[edge.arguments[k]]});
  e_.go_to(pending_[edge.target]);
}

void Frame::finish(const bytecode::Block& block) {
  const Instruction& instruction = block.instructions.back();
  auto input = [&](size_t k) { return k < instruction.inputs.size() ? stack_[instruction.inputs[k]] : Value{}; };
  switch (instruction.op) {
  case Op::jump: return follow(block.successors[0]);
  case Op::branch: {
    Label otherwise;
    e_.go_on_if(ir::Op::branch, {truth(e_, input(0))}, otherwise);
    follow(block.successors[0]);
    e_.bind(otherwise);
    return follow(block.successors[1]);
  }
  case Op::return_: {
    const Value result = declared_result_ ? convert_to_declared(e_, input(0), declared_result_) : input(0);
    for (uint32_t k = 0; k < variables_.size(); ++k) e_.state.erase(local_slot(k));
    e_.state.set(stack_slot(UINT32_MAX), {result});
    return e_.go_to(returns_);
  }
  case Op::raise: return raise(e_, input(0), input(1));
  case Op::reraise: return reraise(e_, input(0));
  default: e_.refuse(cat("this construct is not supported in compiled code (", instruction.opname, ")"));
  }
}

} // namespace jitney::frontend
