// Owners for memory that belongs to C code.

#include "runtime/foreign.h"

#include "runtime/natives.h"

namespace jitney::runtime {
namespace {

/// It has more references than a process can release, so a caller may treat it as owned or as borrowed.
struct Immortal : Managed {
  Immortal() noexcept : Managed([](Managed*) {}) {
    references = INT64_MAX / 2;
    span_all_memory(*this);
  }
};

// Made at load, as the allocation counts would show its first use as a leak.
Immortal all_memory;

Managed* foreign_memory() { return &all_memory; }
JITNEY_NATIVE(foreign_memory);

/// An owner for exactly these bytes, which keeps their present owner alive.
Managed* own_span(Managed* base, void* data, int64_t bytes) {
  auto* owner = new Managed([](Managed* self) {
    release(static_cast<Managed*>(self->context));
    delete self;
  });
  if (base != foreign_memory()) {
    retain(base);
    owner->context = base;
  }
  owner->data = data;
  owner->size = bytes;
  return owner;
}
JITNEY_NATIVE(own_span);

/// The call records, in the IR, whose memory an integer points into.
intptr_t exposed_address(const void* address) { return reinterpret_cast<intptr_t>(address); }
JITNEY_NATIVE(exposed_address);

} // namespace
} // namespace jitney::runtime
