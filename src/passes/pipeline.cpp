#include "ir/verifier.h"
#include "passes/passes.h"
#include "support/text.h"

#include <cstdlib>
#include <stdexcept>

namespace jitney::passes {
namespace {

struct Pass {
  std::string_view name;
  void (*run)(ir::Module&, ir::Function&);
};

template <void (*Run)(ir::Function&)>
void on_function(ir::Module& /*module*/, ir::Function& function) {
  Run(function);
}

constexpr Pass pipeline[] = {
    {"simplify", on_function<simplify>},
    {"relax_low_bits", on_function<relax_low_bits>},
    {"remove_proven_checks", on_function<remove_proven_checks>},
    {"guard_loops", guard_loops},
    {"thin_polls", on_function<thin_polls>},
    {"count_references", on_function<count_references>},
};

} // namespace

void optimise(ir::Module& module, ir::Function& function) {
  static const bool verifying = std::getenv("JITNEY_VERIFY") != nullptr;
  if (verifying) verify(module, function);
  for (const Pass& pass : pipeline) {
    pass.run(module, function);
    if (verifying) verify(module, function);
  }
  if (verifying) verify_ownership(function);
}

void run_pass(std::string_view name, ir::Module& module, ir::Function& function) {
  for (const Pass& pass : pipeline)
    if (pass.name == name) {
      pass.run(module, function);
      verify(module, function);
      if (&pass == std::end(pipeline) - 1) verify_ownership(function);
      return;
    }
  throw std::invalid_argument(cat("there is no pass named '", name, "'"));
}

} // namespace jitney::passes
