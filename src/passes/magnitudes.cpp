#include "ir/builder.h"
#include "passes/loops.h"
#include "passes/passes.h"
#include "passes/splitting.h"

namespace jitney::passes {
namespace {

using namespace ir;

/// Far more than the rounding of two squares, their sum and the root can come to.
constexpr double margin = 0x1p-45;

/// Which operand is the magnitude. The other is a constant whose square is nowhere near the limits of a double.
std::optional<size_t> compared_magnitude(const Function& function, const Instruction& test) {
  if ((test.op != Op::flt && test.op != Op::fle) || function.rep(test.operands[0]) != Rep::f64) return std::nullopt;
  for (size_t side = 0; side < 2; ++side) {
    const Instruction* magnitude = function.definition(test.operands[side], Op::math);
    const double limit = function.as_real(test.operands[1 - side]).value_or(0);
    if (magnitude && magnitude->text == "hypot" && limit > 1e-100 && limit < 1e100) return side;
  }
  return std::nullopt;
}

void compare_squares(Function& function, InstructionId id, Substitution& substitution) {
  const Instruction test = function.instruction(id);
  const size_t side = *compared_magnitude(function, test);
  const Instruction magnitude = *function.definition(test.operands[side]);
  const BlockId after = split_around(function, id);
  const BlockId close = function.add_block();
  Builder b(function, test.block);
  auto square = [&](Value x) { return b.emit(Op::fmul, {x, x}); };
  auto compare = [&](Value x, Value limit) {
    return side == 0 ? b.emit(test.op, {x, limit}) : b.emit(test.op, {limit, x});
  };
  const Value first = square(magnitude.operands[0]);
  const Value sum = b.emit(Op::fadd, {first, square(magnitude.operands[1])});
  const Value limit = square(test.operands[1 - side]);
  const Value gap = b.emit(Op::fabs, {b.emit(Op::fsub, {sum, limit})});
  const Value is_clear = b.emit(Op::flt, {b.emit(Op::fmul, {limit, b.real_like(limit, margin)}), gap});
  b.terminate(Op::branch, {is_clear}, {{after, {compare(sum, limit)}}, {close}}, likely);
  b.move_to(close);
  b.jump(after, {compare(b.emit(magnitude), test.operands[1 - side])});
  substitution.replace(test.result(), function.add_parameter(after, Rep::i1));
}

} // namespace

void compare_magnitudes(Function& function) {
  if (!has_loops(function)) return;
  std::vector<InstructionId> tests;
  for (const Block& block : function.blocks)
    for (InstructionId id : block.instructions)
      if (compared_magnitude(function, function.instruction(id))) tests.push_back(id);
  if (tests.empty()) return;
  Substitution substitution;
  for (InstructionId id : tests) compare_squares(function, id, substitution);
  substitution.apply(function);
  simplify(function);
}

} // namespace jitney::passes
