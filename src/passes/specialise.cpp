#include "passes/specialise.h"
#include "ir/builder.h"
#include "passes/loops.h"
#include "passes/passes.h"

#include <algorithm>

namespace jitney::passes {

using namespace ir;

void specialise(Module& module, std::span<const KnownArgument> known) {
  Function& function = module.functions[0];
  simplify(function);
  if (module.has_c_entry || !has_loops(function)) return;
  module.functions.emplace_back(function).is_deferred = true;

  // The entry hands its work to a new block, in which the arguments are constants.
  const std::vector<Value> parameters = function.blocks[0].parameters;
  const BlockId special = function.add_block();
  const BlockId general = function.add_block();
  std::swap(function.blocks[special].instructions, function.blocks[0].instructions);
  std::swap(function.blocks[special].edges, function.blocks[0].edges);
  for (InstructionId id : function.blocks[special].instructions) function.instruction(id).block = special;
  Builder builder(function, 0);
  Substitution substitution;
  for (const auto& [index, value] : known) substitution.replace(parameters[index], builder.i64(value));
  substitution.apply(function);

  Value are_as_known = builder.i1(true);
  for (const auto& [index, value] : known)
    are_as_known = builder.both(are_as_known, builder.eq(parameters[index], builder.i64(value)));
  builder.terminate(Op::branch, {are_as_known}, {{special}, {general}}, likely);
  builder.move_to(general);
  const Instruction call{
      .op = Op::call, .operands = parameters, .immediate = std::ssize(module.functions) - 1, .site = silent_site};
  builder.terminate(Op::return_, builder.append(call, function.results).results, {});
}

} // namespace jitney::passes
