#include "frontend/compiler.h"

#include "frontend/calls.h"
#include "frontend/containers/container_types.h"
#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/functions/generators.h"
#include "frontend/limits.h"
#include "frontend/strings/literals.h"
#include "ir/analysis.h"
#include "support/internal_error.h"
#include "support/text.h"

#include <algorithm>

namespace jitney::frontend {
namespace {

/// Finds the buffers that were left unbuilt and yet are used.
void learn_needed_buffers(Emitter& e) {
  const std::vector<bool> live = ir::live_values(e.function());
  for (uint32_t id = 0; id < live.size(); ++id)
    if (const ir::Instruction* unbuilt = live[id] ? e.function().definition({id}, ir::Op::unbuilt) : nullptr) {
      e.lessons.no_shortcut.insert(unbuilt->immediate);
      e.must_retry = true;
    }
}

/// The buffers that are still unbuilt in the last attempt are those of the expressions that were fused.
void remark_on_fusion(const ir::Function& function, std::vector<Remark>& remarks) {
  for (const ir::Block& block : function.blocks)
    for (ir::InstructionId id : block.instructions)
      if (const ir::Instruction& each = function.instruction(id);
          each.op == ir::Op::unbuilt && function.rep(each.result()) == ir::Rep::ref)
        remarks.push_back({each.site, "fused", "its items are computed in the loop that reads them, with no array"});
}

/// A loop variable that was a display, or a container with other items, must not constrain the next attempt.
void forget_container_variables(Lessons& lessons) {
  for (auto& [key, variables] : lessons.loops)
    std::erase_if(variables, [](const Lessons::LoopVariable& variable) {
      return variable.type && (variable.type->is_transient || holds_container(variable.type));
    });
}

} // namespace

bool Compiler::is_being_compiled(const HostFunction& function) const {
  return std::ranges::any_of(
      specializations_, [&](const Specialization& entry) { return entry.function == &function && !entry.is_finished; });
}

size_t Compiler::rank_call(const HostFunction& function, uint64_t place) {
  std::vector<uint64_t>& places = calls_[&function];
  const size_t rank = std::ranges::find(places, place) - places.begin();
  if (rank == places.size()) places.push_back(place);
  return rank;
}

const Compiler::Specialization& Compiler::specialize(const HostFunction& function, const Options& options,
                                                     std::vector<Type> parameters, const runtime::Location& call_site) {
  for (Type& type : parameters) type = closed(type);
  for (Specialization& known : specializations_)
    if (known.function == &function && known.options == &options && known.parameters == parameters) {
      known.is_recursive |= !known.is_finished;
      return known;
    }
  const auto index = static_cast<uint32_t>(module_.functions.size());
  const size_t depth = call_sites_.size();
  if (depth >= max_call_depth)
    throw LimitExceeded(cat("calls nest more than ", max_call_depth,
                            " functions deep, or a recursive call has new argument types each time"),
                        "Make the recursive call with the types that the function was called with.");
  if (index == 0) marks_lines = options.debug || notes;
  Specialization& made =
      specializations_.emplace_back(Specialization{&function, &options, std::move(parameters), index});
  module_.functions.emplace_back();
  auto forget_from = [&](uint32_t first) {
    specializations_.resize(first);
    module_.functions.resize(first);
  };
  if (call_site.function) call_sites_.push_back(call_site);
  try {
    for (Lessons lessons; !attempt(made, lessons);)
      // Its callees may have relied on what it was assumed to return.
      if (made.is_recursive) forget_from(index + 1);
  } catch (...) {
    call_sites_.resize(depth);
    forget_from(index);
    throw;
  }
  call_sites_.resize(depth);
  made.is_finished = true;
  return made;
}

bool Compiler::attempt(Specialization& specialization, Lessons& lessons) {
  const ParsedCode& code = *specialization.function->code;
  ir::Function& function = module_.functions[specialization.index] = {};
  function.name = code.code.name;
  if (notes && specialization.index == 0) notes->annotations.clear();

  forget_container_variables(lessons);
  Emitter e(*this, function, lessons);
  e.context.options = specialization.options;
  std::vector<Value> arguments;
  for (const Type& type : specialization.parameters) {
    std::vector<ir::Value> leaves;
    for (ir::Rep rep : type->leaves) leaves.push_back(function.add_parameter(0, rep));
    arguments.push_back(literal_family().has(type) ? e.constant(type->object)
                                                   : e.adopt(opened(e, arguments.size(), type), std::move(leaves)));
  }
  specialization.accepted = specialization.parameters;
  for (size_t k = 0; k < arguments.size(); ++k)
    if (holds_container(specialization.parameters[k])) specialization.accepted[k] = closed(arguments[k].type);
  if (code.code.has_star_keywords && specialization.index == 0)
    arguments.push_back(make_transient<KeywordDisplay>(Keywords{}));
  const Value result =
      detach_generators(emit_body(e, *specialization.function, *specialization.options, std::move(arguments)));
  learn_generator_objects(e);
  give_up_displays(e, result.type);
  if (e.must_retry && result.type->is_transient) return false;

  e.context.place = {code.source, {.line = code.code.first_line}};
  const Type merged = specialization.is_recursive ? unify(specialization.result, result.type) : result.type;
  const bool assumed_wrongly = specialization.is_recursive && closed(merged) != specialization.result;
  if (merged->kind == Kind::conflict && e.refusals().empty() && !e.must_retry)
    e.refuse(cat(code.code.name, "() returns ", describe(merged->items[0]), " on one path and ",
                 describe(merged->items[1]), " on another"),
             "Return one type on all paths.");
  if (merged->kind != Kind::conflict) specialization.result = closed(merged);
  function.results = specialization.result->leaves;
  if (e.is_reachable()) e.terminate(ir::Op::return_, widen(e, result, merged).leaves, {});
  learn_needed_buffers(e);
  if (e.must_retry || (assumed_wrongly && merged->kind != Kind::conflict)) return false;
  if (!e.refusals().empty()) throw CompileError(e.refusals().front());

  function.reorder_blocks(reverse_post_order(function.successors(), 0));
  for (ir::BlockId block = 0; block < function.blocks.size(); ++block)
    ensure(!function.blocks[block].instructions.empty() && (function.terminator(block).effects() & ir::terminates),
           "a jump was left without a target");
  if (notes) remark_on_fusion(function, notes->remarks);
  return true;
}

} // namespace jitney::frontend
