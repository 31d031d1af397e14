#pragma once

#include "frontend/emitter.h"

namespace jitney::frontend {

/// The positions that a slice picks from a sequence. If there are none, `start` may lie outside it.
struct Selection {
  ir::Value start;
  ir::Value step;
  ir::Value length;
};

Selection select_by_slice(Emitter& e, const Value& slice, ir::Value extent);

/// The position that an index means, counting from the end if it is negative. Raises IndexError with the message if
/// that is out of range, unless the user has turned checks off. The message shows the index as {0} and the extent as
/// {1}.
ir::Value position_of(Emitter& e, const Value& index, ir::Value extent, std::string message);

} // namespace jitney::frontend
