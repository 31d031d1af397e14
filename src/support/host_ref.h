#pragma once

#include <memory>

namespace jitney {

/// Keeps a Python object alive for code that cannot see Python. Any thread may drop it. Equality is identity.
using HostRef = std::shared_ptr<void>;

} // namespace jitney
