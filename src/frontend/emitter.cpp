#include "frontend/emitter.h"

#include "frontend/arrays/buffers.h"
#include "frontend/compiler.h"
#include "frontend/limits.h"
#include "frontend/ufuncs/error_state.h"
#include "ir/analysis.h"
#include "support/hash.h"
#include "support/stack.h"
#include "support/text.h"

#include <algorithm>
#include <bit>

namespace jitney::frontend {
namespace {

using ir::Op;
using ir::Rep;

/// Notes the extents among the leaves, and replaces each stride that the layout fixes by a constant.
void refine(Emitter& e, const Type& type, std::span<ir::Value> leaves, uint32_t first_new) {
  if (type->kind == Kind::array) {
    for (ir::Value extent : leaves.subspan(2, type->rank))
      if (extent.id >= first_new && !e.function().is_constant(extent)) e.function().mark_extent(extent);
    if (type->rank > 0 && type->layout != Layout::any)
      leaves[type->layout == Layout::c ? leaves.size() - 1 : 2 + type->rank] = e.i64(item_size(type->items[0]));
  } else if (type->kind == Kind::tuple || type->kind == Kind::optional || type->kind == Kind::method ||
             is_buffer(type)) {
    size_t at = type->kind == Kind::optional;
    for (const Type& item : type->items) {
      refine(e, item, leaves.subspan(at, item->leaves.size()), first_new);
      at += item->leaves.size();
    }
  }
}

/// All that nests or repeats in the front end comes by here.
void check_limits(const ir::Function& function) {
  if (function.value_count() + function.blocks.size() > max_function_size)
    throw LimitExceeded(cat(function.name, "() grows to more than ", max_function_size, " operations"),
                        "Split it into functions that have inline=\"never\".");
  if (stack_room() < least_stack_room)
    throw LimitExceeded(cat("this thread has too little stack left to compile ", function.name, "()"),
                        "Call it first on another thread, or raise threading.stack_size().");
}

std::string describe(const WrittenCall& call) {
  const Type& callee = call.callee.type;
  const std::string owner = callee->kind == Kind::method ? describe(callee->items[0]) + "." : "";
  return cat(owner, callee->text, describe(call.arguments));
}

} // namespace

Emitter::Emitter(Compiler& compiler, ir::Function& function, Lessons& lessons)
    : Builder(function, function.add_block()), compiler(compiler), host(compiler.host()), lessons(lessons) {}

uint64_t Emitter::next_key() { return mix(context.key, ++context.keys_issued); }

Value Emitter::constant(const HostRef& object) {
  const Frozen& frozen = host.freeze(object);
  Value value{frozen.type};
  for (size_t k = 0; k < frozen.slots.size(); ++k) {
    const Rep rep = frozen.type->leaves[k];
    const uint64_t bits = frozen.slots[k];
    if (rep == Rep::f32)
      value.leaves.push_back(function().real(rep, std::bit_cast<float>(static_cast<uint32_t>(bits))));
    else if (rep < Rep::ptr || bits == 0)
      value.leaves.push_back(function().constant(rep, bits));
    else
      value.leaves.push_back(module_constant({frozen.storage, reinterpret_cast<const void*>(bits)}, rep));
  }
  return value;
}

std::optional<Frozen> Emitter::known(const Value& value) const {
  if (value.type->is_transient) return std::nullopt;
  Frozen frozen{value.type};
  for (ir::Value leaf : value.leaves) {
    if (!function().is_constant(leaf) || rep(leaf) >= Rep::ptr) return std::nullopt;
    frozen.slots.push_back(rep(leaf) == Rep::f32
                               ? std::bit_cast<uint32_t>(static_cast<float>(*function().as_real(leaf)))
                               : function()[leaf].bits);
  }
  return frozen;
}

std::optional<int64_t> Emitter::known_integer(const Value& value) const {
  if (!value || !is_integral(value.type)) return std::nullopt;
  const std::optional<int64_t> bits = function().as_integer(value.leaf());
  if (!bits || *bits >= 0 || value.type->is_signed) return bits;
  return value.type->bits == 64 ? std::nullopt : std::optional(*bits + (int64_t{1} << value.type->bits));
}

ir::Value Emitter::module_constant(std::shared_ptr<const void> data, Rep rep) {
  std::vector<std::shared_ptr<const void>>& constants = compiler.module().constants;
  const int64_t index = std::ranges::find(constants, data) - constants.begin();
  if (index == std::ssize(constants)) constants.push_back(std::move(data));
  return emit({.op = Op::constant, .immediate = index}, rep);
}

Value Emitter::placeholder(const Type& type) {
  Value value{type};
  for (Rep rep : type->leaves) value.leaves.push_back(zero(rep));
  return value;
}

Value Emitter::adopt(const Type& type, std::vector<ir::Value> leaves, uint32_t first_new) {
  refine(*this, type, leaves, first_new);
  return {type, std::move(leaves)};
}

std::vector<runtime::Location> Emitter::places() const {
  std::vector<runtime::Location> places;
  const std::vector<runtime::Location>& table = compiler.module().sites->locations;
  for (const runtime::Location* place = &context.place; place && place->function;
       place = place->caller == runtime::no_location ? nullptr : &table[place->caller])
    places.push_back(*place);
  const std::vector<runtime::Location>& callers = compiler.call_sites();
  places.insert(places.end(), callers.rbegin(), callers.rend());
  return places;
}

void Emitter::refuse(const std::string& problem, std::string advice) const {
  const std::string call = context.library_call ? describe(*context.library_call) : "";
  const bool is_named = call.empty() || problem.find(call) != std::string::npos;
  throw CompileError(is_named ? problem : cat(problem, "\n  in the call ", call), {std::move(advice), places()});
}

void Emitter::remark(const char* outcome, const char* detail) {
  if (compiler.notes) compiler.notes->remarks.push_back({add_site({}), outcome, detail});
}

uint32_t Emitter::location() {
  if (!context.place.function) return runtime::no_location;
  std::vector<runtime::Location>& table = compiler.module().sites->locations;
  if (table.empty() || table.back().function != context.place.function ||
      table.back().position != context.place.position || table.back().caller != context.place.caller)
    table.push_back(context.place);
  return table.size() - 1;
}

uint32_t Emitter::add_site(runtime::Failure failure) {
  std::vector<runtime::Site>& sites = compiler.module().sites->sites;
  sites.push_back({std::move(failure), location()});
  return sites.size() - 1;
}

ir::Value Emitter::emit_raising(ir::Instruction instruction, runtime::Failure failure) {
  const bool always_fails = instruction.op == Op::check && function().as_integer(instruction.operands[0]) == 0;
  instruction.site = add_site(std::move(failure));
  const ir::Value result = emit(std::move(instruction));
  if (always_fails) end_path();
  return result;
}

void Emitter::check(ir::Value condition, const char* exception, std::string message,
                    std::initializer_list<ir::Value> values) {
  if (function().as_integer(condition) == 1) return;
  ir::Instruction instruction{.op = Op::check, .operands = {condition}};
  instruction.operands.insert(instruction.operands.end(), values);
  emit_raising(std::move(instruction), {.name = exception, .message = std::move(message)});
}

void Emitter::check_limit(ir::Value condition, const char* exception, std::string message) {
  if (function().as_integer(condition) == 1) return;
  emit_raising({.op = Op::check, .operands = {condition}},
               {.name = exception, .message = std::move(message), .is_limit = true});
}

void Emitter::check_native(ir::Value succeeded) { emit_raising({.op = Op::check, .operands = {succeeded}}, {}); }

void Emitter::tentatively(FunctionRef<void()> emit) {
  try {
    try {
      check_limits(function());
      emit();
    } catch (const HostError& error) {
      refuse(error.what());
    } catch (const LimitExceeded& limit) {
      if (limit.details->places.empty()) limit.details->places = places();
      throw;
    }
  } catch (const CompileError& error) {
    if (is_reachable()) refusals_.push_back(error);
    end_path();
  }
}

void Emitter::note_write(const ir::Instruction& instruction) {
  if (instruction.op == Op::store || instruction.op == Op::take) {
    writes.push_back(instruction.operands[1]);
  } else if (instruction.op == Op::call_native && instruction.text != "call_host") {
    for (ir::Value operand : instruction.operands)
      if (rep(operand) == Rep::ref) writes.push_back(operand);
  } else {
    writes.emplace_back();
  }
}

void Emitter::appended(ir::Instruction& instruction) {
  if (compiler.marks_lines && instruction.site == ir::no_site) instruction.site = add_site({});
  refuse_if_unwatched(*this, instruction);
  if (instruction.effects() & ir::writes) note_write(instruction);
  if ((instruction.effects() & ir::raises) && context.handler &&
      !compiler.module().sites->sites[instruction.site].failure.is_limit && is_reachable()) {
    go_on_if(Op::catch_, {}, *context.handler);
    function().terminator(instruction.block).site = instruction.site;
  }
  if (is_repeatable(instruction)) available_[hash_of(instruction)] = {&instruction, block()};
}

const ir::Instruction* Emitter::find_equal(const ir::Instruction& instruction, std::span<const Rep> results) {
  // Anything further away is left to the passes, which keeps this linear.
  constexpr int furthest = 32;
  const auto found = available_.find(hash_of(instruction));
  if (found == available_.end()) return nullptr;
  const auto [earlier, from] = found->second;
  if (!do_the_same(instruction, *earlier) || (!results.empty() && rep(earlier->result()) != results[0])) return nullptr;
  ir::BlockId above = block();
  for (int steps = 0; steps < furthest && above > from && above < dominators_.size(); ++steps)
    above = dominators_[above];
  return above == from ? earlier : nullptr;
}

Variable::Variable(Emitter& emitter, const Value& initial)
    : emitter_(emitter), slot_(emitter.next_key(), Slot::Class::scratch), type_(initial.type) {
  set(initial.leaves);
}

Value Variable::get() const {
  const Binding* binding = emitter_.state.find(slot_);
  return binding ? binding->value : emitter_.placeholder(type_);
}

void Variable::set(std::vector<ir::Value> leaves) { emitter_.state.set(slot_, {{type_, std::move(leaves)}}); }

} // namespace jitney::frontend
