#include "passes/cuda/pipeline.h"

#include "ir/verifier.h"
#include "passes/passes.h"

#include <cstdlib>

namespace jitney::passes::cuda {
namespace {

void remove_polls(ir::Function& function) {
  for (ir::Block& block : function.blocks)
    std::erase_if(block.instructions, [&](ir::InstructionId id) {
      return function.instruction(id).op == ir::Op::poll && !function.is_caught(function.instruction(id));
    });
}

constexpr void (*pipeline[])(ir::Function&) = {
    simplify,
    relax_low_bits,
    count_while_loops,
    unroll_short_loops,
    remove_polls,
    move_arrays_to_stack,
    [](ir::Function& function) { remove_proven_checks(function); },
    form_selects,
};

} // namespace

void optimise(const ir::Module& module, ir::Function& function) {
  static const bool verifying = std::getenv("JITNEY_VERIFY") != nullptr;
  for (const auto pass : pipeline) {
    pass(function);
    if (verifying) verify(module, function);
  }
}

} // namespace jitney::passes::cuda
