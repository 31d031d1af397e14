#include "python/boxer.h"

#include "frontend/host.h"

namespace jitney::python {
namespace {
constinit const Boxer* last_declared = nullptr;
}

Boxer::Boxer(const frontend::Family& family) noexcept : family(family), next(std::exchange(last_declared, this)) {}

const Boxer* Boxer::first() { return last_declared; }

const Boxer& Boxer::of(const Type& type) {
  for (const Boxer* boxer = first(); boxer; boxer = boxer->next)
    if (boxer->family.has(type)) return *boxer;
  throw frontend::HostError(describe(type) + " exists only in compiled code");
}

} // namespace jitney::python
