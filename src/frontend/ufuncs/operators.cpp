// Python's operators on arrays, datetimes and timedeltas are NumPy's ufuncs.

#include "frontend/operations.h"
#include "frontend/records/fixed_string.h"
#include "frontend/records/record.h"
#include "frontend/ufuncs/loops.h"
#include "support/text.h"

namespace jitney::frontend {
namespace {

/// The ufunc that NumPy puts in place of `**` for a few exponents, or null.
const char* shortcut_for_power(Emitter& e, const Value& base, const Value& exponent) {
  const Type& dtype = item_type(base);
  if (!base.is(Kind::array) || !is_number(dtype) || !is_number(exponent.type) ||
      exponent.type->origin != Origin::python)
    return nullptr;
  if (e.known_integer(exponent) == 2) return "square";
  if (is_integral(dtype)) return nullptr;
  if (e.known_integer(exponent) == -1) return "reciprocal";
  return exponent.is(Kind::floating) && e.function().as_real(exponent.leaf()) == 0.5 ? "sqrt" : nullptr;
}

Value apply(Emitter& e, BinaryOperator op, const Value& left, const Value& right, const Value& out = {}) {
  if (const char* shortcut = op == BinaryOperator::power ? shortcut_for_power(e, left, right) : nullptr)
    return apply_ufunc(e, shortcut, {left}, out);
  return apply_ufunc(e, names_of(op).ufunc, {left, right}, out);
}

void add_operators(Library& library, const std::string& owner) {
  auto add_unary = [&](const char* stem, const char* ufunc) {
    library.add(cat(owner, ".__", stem, "__"), "self",
                [ufunc](Emitter& e, Args args) { return apply_ufunc(e, ufunc, {args[0]}); });
  };
  for (UnaryOperator op : {UnaryOperator::negative, UnaryOperator::positive, UnaryOperator::invert})
    add_unary(names_of(op).stem, names_of(op).ufunc);
  add_unary("abs", "absolute");
  for (int k = 0; k < comparison_count; ++k) {
    const OperatorNames& names = names_of(static_cast<Comparison>(k));
    library.add(cat(owner, ".__", names.stem, "__"), "self, other", [&names](Emitter& e, Args args) {
      // Records and strings have comparisons of their own.
      const Type& item = item_type(args[0]);
      return is_record(item) || is_fixed_string(item) ? Value{} : apply_ufunc(e, names.ufunc, {args[0], args[1]});
    });
  }
  for (int k = 0; k < binary_operator_count; ++k) {
    const auto op = static_cast<BinaryOperator>(k);
    if (op == BinaryOperator::matrix_multiply) continue;
    library.add(cat(owner, ".__", names_of(op).stem, "__"), "self, other",
                [op](Emitter& e, Args args) { return apply(e, op, args[0], args[1]); });
    library.add(cat(owner, ".__r", names_of(op).stem, "__"), "self, other",
                [op](Emitter& e, Args args) { return apply(e, op, args[1], args[0]); });
    if (owner == "ndarray")
      library.add(cat("ndarray.__i", names_of(op).stem, "__"), "self, other",
                  [op](Emitter& e, Args args) { return apply(e, op, args[0], args[1], args[0]); });
  }
}

const LibraryPart operators([](Library& library) {
  for (const char* owner : {"ndarray", "datetime64", "timedelta64"}) add_operators(library, owner);
});

} // namespace
} // namespace jitney::frontend
