#include "passes/parallel/permit.h"

#include "passes/aliasing.h"

namespace jitney::passes {
namespace {

using namespace ir;

constexpr int64_t guessed_iterations = 16;
constexpr int64_t dear_instruction = 20;
/// Keeps a product of two from overflowing.
constexpr int64_t largest_estimate = int64_t{1} << 30;

/// None unless it is a constant or an input.
Value in_caller(Builder& builder, const Body& body, Value value) {
  return body.function.is_constant(value) ? builder.i64(body.function[value].bits) : body.outside(value);
}

/// The operand that is about as large as the result, if one is.
Value main_operand(const Function& function, const Instruction& instruction) {
  switch (instruction.op) {
  case Op::range_length: return instruction.operands[1];
  case Op::broadcast:
  case Op::extent: return instruction.operands[0];
  case Op::add:
  case Op::add_checked:
  case Op::sub:
  case Op::sub_checked:
  case Op::smax: return function.is_constant(instruction.operands[1]) ? instruction.operands[0] : Value{};
  default: return {};
  }
}

Value estimate_iterations(Builder& builder, const Body& body, uint32_t loop) {
  Value count = body.loops.counted(loop) ? body.loops.counted(loop)->count : Value{};
  for (const Instruction* made = nullptr; count && !body.varies(count) && (made = body.function.definition(count));)
    count = main_operand(body.function, *made);
  count = count ? in_caller(builder, body, count) : count;
  return count ? builder.min(builder.max(count, builder.i64(0)), builder.i64(largest_estimate))
               : builder.i64(guessed_iterations);
}

Value estimate_cost(Builder& builder, const Body& body, uint32_t loop) {
  int64_t own = 0;
  for (BlockId block : body.loops.loops()[loop].nodes)
    if (body.loops.forest.loop_of(block) == loop)
      for (InstructionId id : body.function.blocks[block].instructions) {
        const Op op = body.function.instruction(id).op;
        own += op == Op::math || op == Op::call || op == Op::call_native ? dear_instruction : 1;
      }
  Value cost = builder.i64(own);
  for (uint32_t inner = loop + 1; inner < body.loops.loops().size(); ++inner)
    if (body.loops.loops()[inner].parent == loop) {
      const Value iterations = estimate_iterations(builder, body, inner);
      cost = builder.min(builder.add(cost, builder.mul(iterations, estimate_cost(builder, body, inner))),
                         builder.i64(largest_estimate));
    }
  return cost;
}

} // namespace

Value emit_permit(Builder& builder, const LoopAnalysis& caller, BlockId header, const Body& body,
                  const Independence& independence, Value iterations) {
  const Aliasing aliasing(caller);
  Value holds = builder.i1(true);
  for (const auto& [written, other] : independence.must_be_apart)
    if (const Value a = body.outside(written), b = body.outside(other); aliasing.may_overlap(a, b, header))
      holds = builder.both(holds, builder.negate(builder.emit(Op::owners_overlap, {a, b})));
  for (const Separation& each : independence.separations) {
    const Value room = builder.sub(in_caller(builder, body, each.extent), builder.i64(each.spread + 1));
    const Value last = each.pitch == 1 ? room : builder.emit(Op::floor_div, {room, builder.i64(each.pitch)});
    holds = builder.both(holds, builder.at_most(builder.sub(iterations, builder.i64(1)), last));
  }
  for (const GatheredArray& array : independence.gathered)
    for (Value stride : array.strides) {
      const Value excess = builder.emit(Op::bit_and, {body.outside(stride), builder.i64(array.item_size - 1)});
      holds = builder.both(holds, builder.eq(excess, builder.i64(0)));
    }
  // Only copies have a price to be weighed against the work.
  return independence.gathered.empty() ? builder.convert(Op::zext, holds, Rep::i64)
                                       : builder.select(holds, estimate_cost(builder, body, body.loop), builder.i64(0));
}

} // namespace jitney::passes
