#include "ir/builder.h"
#include "passes/loops.h"
#include "passes/passes.h"

#include <set>
#include <tuple>

namespace jitney::passes {
namespace {

using namespace ir;

struct FieldWrites {
  std::set<std::string> fields;
  /// A call may assign to any field.
  bool any = false;
};

std::vector<FieldWrites> writes_of_each(const LoopAnalysis& loops) {
  std::vector<FieldWrites> found(loops.loops().size());
  for (uint32_t loop = 0; loop < found.size(); ++loop)
    loops.for_each_instruction(loop, [&](const Instruction& instruction) {
      if (instruction.op == Op::store) found[loop].fields.insert(instruction.text);
      found[loop].any |=
          instruction.op == Op::call || (instruction.op == Op::call_native && (instruction.effects() & writes));
    });
  return found;
}

/// The loop may never have reached the load, so the instance may be None. Then this reads a zero.
Value load_ahead(Function& function, BlockId preheader, Value instance, Value bytes, Value original) {
  Builder ahead(function, preheader);
  const Value nobody = ahead.zero(Rep::ref);
  const Value zero = ahead.stack_slot(sizeof(int64_t));
  ahead.store(zero, nobody, ahead.i64(0));
  const Value field = ahead.offset(ahead.convert(Op::bitcast, instance, Rep::ptr), bytes, ahead.i64(1));
  const Value loaded =
      ahead.load(function.rep(original), ahead.select(ahead.eq(instance, nobody), zero, field), instance);
  if (function[original].is_extent) function.mark_extent(loaded);
  return loaded;
}

bool is_field_load(const Instruction& instruction) { return instruction.op == Op::load && !instruction.text.empty(); }

} // namespace

void hoist_fields(Function& function) {
  bool has_fields = false;
  for (const Block& block : function.blocks)
    for (InstructionId id : block.instructions) has_fields |= is_field_load(function.instruction(id));
  if (!has_fields || !has_loops(function)) return;
  add_preheaders(function);
  const LoopAnalysis loops(function);
  const std::vector<FieldWrites> written = writes_of_each(loops);
  Substitution substitution;
  std::map<std::tuple<uint32_t, uint32_t, uint32_t>, Value> hoisted;
  for (BlockId block : loops.tree.order())
    for (InstructionId id : std::vector(function.blocks[block].instructions)) {
      const Instruction& load = function.instruction(id);
      const Instruction* address = is_field_load(load) ? function.definition(load.operands[0], Op::offset) : nullptr;
      if (!address) continue;
      const Value instance = substitution(load.operands[1]);
      uint32_t outermost = no_node;
      for (uint32_t loop = loops.forest.loop_of(block); loop != no_node; loop = loops.loops()[loop].parent) {
        if (loops.is_defined_in(instance, loop) || written[loop].any || written[loop].fields.contains(load.text)) break;
        outermost = loop;
      }
      if (outermost == no_node) continue;
      const Value bytes = address->operands[1];
      Value& ahead = hoisted[{outermost, instance.id, bytes.id}];
      if (!ahead) ahead = load_ahead(function, loops.preheader(outermost), instance, bytes, load.result());
      substitution.replace(load.result(), ahead);
    }
  substitution.apply(function);
  simplify(function);
}

} // namespace jitney::passes
