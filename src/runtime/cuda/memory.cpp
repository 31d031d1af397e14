#include "runtime/cuda/memory.h"

#include "support/text.h"

#include <algorithm>

namespace jitney::runtime::cuda {

Memory::Memory(Kind kind, size_t bytes, Address existing)
    : context(Context::current()), kind_(kind), address_(existing) {
  const Driver& api = driver();
  // The driver refuses to allocate nothing.
  const size_t size = std::max<size_t>(bytes, 1);
  auto* on_host = reinterpret_cast<void*>(existing);
  bool found = false;
  switch (kind) {
  case Kind::device: found = api.allocate.unless(out_of_memory, &address_, size); break;
  case Kind::managed: found = api.allocate_managed.unless(out_of_memory, &address_, size, managed_globally); break;
  case Kind::registered: found = api.pin.unless(out_of_memory, on_host, size, pinned_portable | pinned_mapped); break;
  case Kind::pinned:
    found = api.allocate_pinned.unless(out_of_memory, &on_host, size, pinned_portable | pinned_mapped);
    address_ = reinterpret_cast<Address>(on_host);
  }
  if (found) return;
  if (kind != Kind::device)
    throw DriverError(out_of_memory, cat("cannot get ", bytes, " bytes of pinned or managed memory"));
  size_t free = 0;
  size_t total = 0;
  api.memory_info(&free, &total);
  throw DriverError(out_of_memory, cat("cannot allocate ", bytes, " bytes on GPU ", context.ordinal, ", where ", free,
                                       " of ", total, " are free"));
}

Memory::~Memory() {
  context.clean_up([&] {
    driver().synchronise_context();
    auto* on_host = reinterpret_cast<void*>(address_);
    kind_ == Kind::pinned       ? driver().free_pinned(on_host)
    : kind_ == Kind::registered ? driver().unpin(on_host)
                                : driver().free(address_);
  });
}

std::optional<Whereabouts> locate(Address address) {
  const auto& ask = driver().pointer_attribute;
  Context::current();
  unsigned type = 0;
  if (!ask.unless(invalid_value, &type, pointer_memory_type, address)) return std::nullopt;
  Whereabouts found{.address = address};
  unsigned is_managed = 0;
  ask(&is_managed, pointer_is_managed, address);
  ask(&found.ordinal, pointer_ordinal, address);
  if (type == memory_type_host) ask(&found.address, pointer_on_device, address);
  found.is_shared = type == memory_type_host || is_managed != 0;
  return found;
}

} // namespace jitney::runtime::cuda
