#include "frontend/numbers/numba_scalars.h"

#include "frontend/emitter.h"

#include <atomic>

namespace jitney::frontend {
namespace {

std::atomic<bool> setting = false;

} // namespace

void set_numba_scalars(bool is_on) { setting = is_on; }

bool has_numba_scalars(const Emitter& e) { return setting && is_in_users_code(e); }

bool is_in_users_code(const Emitter& e) { return !e.inlining.empty() && !e.inlining.back()->is_library; }

} // namespace jitney::frontend
