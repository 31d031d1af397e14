#pragma once

#include "python/objects.h"
#include "runtime/memory.h"

namespace jitney::python {

void make_memory_class();
/// The `base` of an array whose memory compiled code allocated. It holds a new reference to the owner.
nb::object share_memory(runtime::Managed* owner);

} // namespace jitney::python
