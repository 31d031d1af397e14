// Python's operators on arrays are NumPy's ufuncs.

#include "frontend/arrays/expression.h"
#include "frontend/conversion.h"
#include "frontend/library.h"
#include "frontend/numbers/arithmetic.h"
#include "support/text.h"

namespace jitney::frontend {
namespace {

Type item_type(const Value& operand) { return operand.is(Kind::array) ? operand.type->items[0] : operand.type; }

Value apply(Emitter& e, BinaryOperator op, std::vector<Value> operands) {
  if (!is_number(item_type(operands[0])) || !is_number(item_type(operands[1]))) return {};
  Type type = promote(item_type(operands[0]), item_type(operands[1]));
  if (op == BinaryOperator::true_divide && is_integral(type)) type = types::float64();
  for (Value& operand : operands)
    if (!operand.is(Kind::array)) operand = fit_number(e, operand, type);
  return elementwise(e, type, operands, [op, type](Emitter& e, Args items) {
    Value result = item_binary(e, op, cast_number(e, items[0], type), cast_number(e, items[1], type));
    if (!result) e.refuse(cat("unsupported operand type for ", names_of(op).symbol, ": ", describe(type)));
    return result;
  });
}

const LibraryPart operators([](Library& library) {
  for (int k = 0; k < binary_operator_count; ++k) {
    const auto op = static_cast<BinaryOperator>(k);
    if (op == BinaryOperator::matrix_multiply) continue;
    library.add(cat("ndarray.__", names_of(op).stem, "__"), "self, other",
                [op](Emitter& e, Args args) { return apply(e, op, {args[0], args[1]}); });
    library.add(cat("ndarray.__r", names_of(op).stem, "__"), "self, other",
                [op](Emitter& e, Args args) { return apply(e, op, {args[1], args[0]}); });
    library.add(cat("ndarray.__i", names_of(op).stem, "__"), "self, other", [op](Emitter& e, Args args) {
      assign(e, Array(args[0]), binary(e, op, args[0], args[1]));
      return args[0];
    });
  }
});

} // namespace
} // namespace jitney::frontend
