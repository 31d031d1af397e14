#pragma once

// The setting NUMBA_SCALARS, under which the user's code treats Python's numbers as NumPy's of the same width.

namespace jitney::frontend {

class Emitter;

/// For all that is compiled from now on.
void set_numba_scalars(bool is_on);
/// Never in the library, whose arithmetic sizes memory and decides what raises.
bool has_numba_scalars(const Emitter& e);
bool is_in_users_code(const Emitter& e);

} // namespace jitney::frontend
