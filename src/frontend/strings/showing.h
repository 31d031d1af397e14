#pragma once

#include "frontend/emitter.h"

namespace jitney::frontend {

/// `str`, `repr` or `ascii` of a value, by their first letters. A class takes part through `__str__` and `__repr__`.
Value convert_to_text(Emitter& e, const Value& value, char conversion);

/// `format(value, specification)`. The specification may be absent.
Value format_as_text(Emitter& e, const Value& value, const Value& specification);

/// Values laid out in the frame as a row of runtime::Formattable.
struct Formattables {
  Formattables(Emitter& e, std::span<const Value> values);

  ir::Value address;
  /// The strings that they point to.
  std::vector<ir::Value> kept;
};

} // namespace jitney::frontend
