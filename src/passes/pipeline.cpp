#include "ir/verifier.h"
#include "passes/parallel/body.h"
#include "passes/passes.h"
#include "passes/pieces.h"
#include "passes/remarks.h"
#include "support/text.h"

#include <cstdlib>
#include <stdexcept>

namespace jitney::passes {
namespace {

struct Pass {
  std::string_view name;
  void (*run)(ir::Module&, ir::Function&, const Machine&);
};

template <void (*Run)(ir::Function&)>
void on_function(ir::Module& /*module*/, ir::Function& function, const Machine& /*machine*/) {
  Run(function);
}

/// Slices like `x[i - 1 : i + 2]` show their length only once their bounds are known to be inside the array.
void remove_checks_and_unroll(ir::Module& /*module*/, ir::Function& function, const Machine& /*machine*/) {
  if (!remove_proven_checks(function)) return;
  unroll_short_loops(function);
  move_arrays_to_stack(function);
  remove_proven_checks(function);
}

/// Loads leave a loop only after its checks have, and may then let arithmetic and further checks follow.
void keep_in_registers_and_guard(ir::Module& module, ir::Function& function, const Machine& /*machine*/) {
  const Promotion promotion = keep_in_registers(function);
  if (promotion == Promotion::none) return;
  if (promotion == Promotion::frees_checks) guard_loops(module, function);
  form_selects(function);
  hoist_invariants(function);
}

void parallelise_all(ir::Module& module, ir::Function& function, const Machine& machine);

constexpr Pass pipeline[] = {
    {"simplify", on_function<simplify>},
    {"split_at_yields", on_function<split_at_yields>},
    {"propagate_constant_shapes", on_function<propagate_constant_shapes>},
    {"hoist_fields", on_function<hoist_fields>},
    {"relax_low_bits", on_function<relax_low_bits>},
    {"inline_base_cases",
     [](ir::Module& module, ir::Function& function, const Machine&) { inline_base_cases(module, function); }},
    {"count_while_loops", on_function<count_while_loops>},
    {"count_bits_at_once", on_function<count_bits_at_once>},
    // Before arrays move to the stack, where one that iterations share would look like one that each has to itself.
    {"parallelise", parallelise_all},
    {"split_long_function",
     [](ir::Module& module, ir::Function& function, const Machine&) { split_long_function(module, function); }},
    {"unroll_short_loops", on_function<unroll_short_loops>},
    {"move_arrays_to_stack", on_function<move_arrays_to_stack>},
    {"peel_edges", on_function<peel_edges>},
    {"remove_proven_checks", remove_checks_and_unroll},
    {"guard_loops", [](ir::Module& module, ir::Function& function, const Machine&) { guard_loops(module, function); }},
    {"compare_magnitudes", on_function<compare_magnitudes>},
    {"merge_stores", on_function<merge_stores>},
    {"form_selects", on_function<form_selects>},
    {"hoist_invariants", on_function<hoist_invariants>},
    {"reserve_for_appends",
     [](ir::Module& module, ir::Function& function, const Machine&) { reserve_for_appends(module, function); }},
    {"keep_in_registers", keep_in_registers_and_guard},
    {"split_at_thresholds", on_function<split_at_thresholds>},
    {"carry_stored_items", on_function<carry_stored_items>},
    {"form_selects_over_checks", on_function<form_selects_over_checks>},
    {"narrow_integers", on_function<narrow_integers>},
    {"remark",
     [](ir::Module& module, ir::Function& function, const Machine&) { remark_on_what_remains(module, function); }},
    {"jam_to_share_items", on_function<jam_to_share_items>},
    {"vectorise", vectorise},
    {"jam_to_hide_waits", on_function<jam_to_hide_waits>},
    {"walk_strides", on_function<walk_strides>},
    {"thin_polls", on_function<thin_polls>},
    {"step_counters_last", on_function<step_counters_last>},
    {"count_references", on_function<count_references>},
};

/// A loop is judged with the functions that it calls, as the front end left them. So all loops are judged at the start.
void parallelise_all(ir::Module& module, ir::Function& function, const Machine& machine) {
  parallelise(module, function);
  if (&function != &module.functions.front()) return;
  for (size_t index = 1; index < module.functions.size(); ++index)
    for (const Pass* pass = pipeline; asks_for_threads(module.functions[index]); ++pass)
      pass->run(module, module.functions[index], machine);
}

} // namespace

void optimise(ir::Module& module, ir::Function& function, const Machine& machine) {
  static const bool verifying = std::getenv("JITNEY_VERIFY") != nullptr;
  if (verifying) verify(module, function);
  for (const Pass& pass : pipeline) {
    pass.run(module, function, machine);
    if (verifying) verify(module, function);
  }
  if (verifying) verify_ownership(function);
}

void run_pass(std::string_view name, ir::Module& module, ir::Function& function) {
  for (const Pass& pass : pipeline)
    if (pass.name == name) {
      pass.run(module, function, {.vector_bytes = 64, .has_masks = true});
      verify(module, function);
      if (&pass == std::end(pipeline) - 1) verify_ownership(function);
      return;
    }
  throw std::invalid_argument(cat("there is no pass named '", name, "'"));
}

} // namespace jitney::passes
