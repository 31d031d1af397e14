#include "runtime/cuda/failures.h"

#include "runtime/natives.h"

#include <algorithm>

namespace jitney::runtime::cuda {
namespace {

bool is_default(Handle stream) { return reinterpret_cast<uintptr_t>(stream) <= 2; }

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

size_t Failures::take_slot(Handle stream) {
  if (is_default(stream)) return 0;
  const std::scoped_lock lock(mutex_);
  Loan& loan = loans_[stream];
  if (loan.users++ == 0) {
    loan.slot = std::min_element(sharers_.begin() + 1, sharers_.end()) - sharers_.begin();
    ++sharers_[loan.slot];
  }
  return loan.slot;
}

void Failures::give_back(Handle stream) {
  if (is_default(stream)) return;
  const std::scoped_lock lock(mutex_);
  const auto loan = loans_.find(stream);
  if (--loan->second.users > 0) return;
  --sharers_[loan->second.slot];
  loans_.erase(loan);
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

void Failures::throw_first(std::optional<size_t> own) {
  for (size_t slot = 0; slot < slots; ++slot) {
    if (own && slot != 0 && slot != own) continue;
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
