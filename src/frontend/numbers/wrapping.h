#pragma once

namespace jitney::frontend {

/// Has the operators of the user's code wrap Python ints at 64 bits, in all that is compiled from now on.
void wrap_python_ints(bool wraps);

} // namespace jitney::frontend
