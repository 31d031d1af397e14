#pragma once

// The bridge to NumPy's own generalised ufuncs, and through them to its BLAS, LAPACK and FFT.

#include "frontend/arrays/array.h"
#include "runtime/gufunc.h"

namespace jitney::frontend {

/// See runtime::Gufunc for the last three.
struct Gufunc {
  /// Like "numpy.matmul". Empty if the shortcut takes every case.
  std::string name;
  /// A letter for each core axis: "mk,kn->mn".
  std::string_view signature;
  const char* failure = nullptr;
  bool uses_blas = true;
  runtime::Gufunc::Shortcut shortcut = nullptr;
};

/// Runs the loop for the operands' dtypes. The caller has checked their core axes. The leading axes of the inputs
/// broadcast to those of the outputs, which overlap no input.
void run_gufunc(Emitter& e, const Gufunc& gufunc, std::span<const Array> operands);

/// A number as an operand without axes.
Array scalar_operand(Emitter& e, const Value& number);

/// An argument as `np.asarray` would give it, except that a number stays one, under NumPy's rules. Absent unless its
/// items are numbers.
Value numeric_operand(Emitter& e, const Value& value);

/// For what `numeric_operand` gives.
Type item_type_of(const Value& operand);
Shape shape_of(const Value& operand);

/// The array or number itself if it has the dtype, else a converted copy.
Value converted(Emitter& e, const Value& operand, const Type& dtype);
inline Array with_dtype(Emitter& e, const Value& array, const Type& dtype) { return Array(converted(e, array, dtype)); }

/// What a NumPy function returns: the item of an array that has no axes, and else the array.
Value as_result(Emitter& e, const Array& array);

/// As `deliver`, but refuses a conversion to an earlier kind of number, as a ufunc does.
Value deliver_safely(Emitter& e, const Value& result, const Value& out);

/// The stride with which an axis reads as if stretched to `target`, to which its extent is known to broadcast.
ir::Value stretched_stride(Emitter& e, ir::Value extent, ir::Value stride, ir::Value target);

} // namespace jitney::frontend
