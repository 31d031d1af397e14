#pragma once

// Sums of products over labelled axes, of which every product of arrays is a case.

#include "frontend/arrays/array.h"

namespace jitney::frontend {

/// A factor: an array or a number, with a distinct character for each of its axes.
struct Term {
  Value operand;
  std::string labels;
};

struct Contraction {
  std::vector<Term> terms;
  /// The axes of the result. The other labels are summed over.
  std::string output;
  /// The labels whose axes broadcast. Those of any other label must have one extent.
  std::string broadcasting;
  /// Starts the message for extents that differ.
  const char* caller = "";
  /// Of the arithmetic and the result. By default, the terms' common one.
  Type dtype;
};

/// Gives a number if there is no output axis, and else a new array. It fuses with the expressions around it
/// unless it is a product of matrices.
Value contract(Emitter& e, const Contraction& contraction);

} // namespace jitney::frontend
