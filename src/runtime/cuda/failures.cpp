#include "runtime/cuda/failures.h"

#include "runtime/natives.h"
#include "support/hash.h"

#include <algorithm>

namespace jitney::runtime::cuda {
namespace {

/// Fails as the same code would have on the CPU.
Ref<Error> error_of(const FailureRecord& record) {
  using Fail = void (*)(uint64_t sites, int64_t site, int64_t first, int64_t second);
  set_error("RuntimeError", "a kernel failed");
  const auto fail = reinterpret_cast<Fail>(const_cast<void*>(Native::find("fail_at_site")));
  fail(record.sites, record.site, record.values[0], record.values[1]);
  return take_error();
}

} // namespace

Failures::Failures() {
  void* memory = nullptr;
  driver().allocate_pinned(&memory, slots * sizeof(FailureRecord), pinned_mapped);
  records_ = static_cast<FailureRecord*>(memory);
  std::fill_n(records_, slots, FailureRecord{});
  driver().pointer_attribute(&on_device_, pointer_on_device, reinterpret_cast<Address>(memory));
}

size_t Failures::slot_of(Handle stream) {
  // The handles up to 2 name the default streams.
  const auto bits = reinterpret_cast<uintptr_t>(stream);
  return bits <= 2 ? 0 : 1 + (mix(0, bits) % (slots - 1));
}

void Failures::collect() {
  const std::scoped_lock lock(mutex_);
  for (size_t slot = 0; slot < slots; ++slot) {
    FailureRecord& record = records_[slot];
    if (std::atomic_ref(record.is_complete).load() == 0) continue;
    if (!collected_[slot])
      collected_[slot] = {error_of(record), std::to_array(record.block), std::to_array(record.thread)};
    std::atomic_ref(record.is_complete).store(0);
    std::atomic_ref(record.sites).store(0);
  }
}

void Failures::throw_first(std::optional<Handle> stream) {
  const size_t own = slot_of(stream.value_or(nullptr));
  for (size_t slot = 0; slot < slots; ++slot) {
    if (stream && slot != 0 && slot != own) continue;
    if (std::atomic_ref(records_[slot].sites).load() != 0) {
      // Other threads of the kernel may still be running, and would report again.
      driver().synchronise_context();
      collect();
    }
    const std::scoped_lock lock(mutex_);
    if (collected_[slot]) throw *std::exchange(collected_[slot], std::nullopt);
  }
}

} // namespace jitney::runtime::cuda
