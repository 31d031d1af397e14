#include "runtime/cuda/context.h"

#include "support/text.h"

#include <vector>

namespace jitney::runtime::cuda {
namespace {

/// By ordinal; null until first used.
std::vector<std::atomic<Context*>>& contexts() {
  static auto& all = *new std::vector<std::atomic<Context*>>(driver().device_count);
  return all;
}

int device_of(int ordinal) {
  if (ordinal < 0 || ordinal >= driver().device_count)
    throw std::invalid_argument(cat("there is no GPU ", ordinal, "; the driver has ", driver().device_count));
  int device = 0;
  driver().get_device(&device, ordinal);
  return device;
}

Extents attributes_from(int ordinal, int first) {
  return {device_attribute(ordinal, first), device_attribute(ordinal, first + 1), device_attribute(ordinal, first + 2)};
}

} // namespace

int device_attribute(int ordinal, int attribute) {
  int value = 0;
  driver().device_attribute(&value, attribute, device_of(ordinal));
  return value;
}

std::string device_name(int ordinal) {
  char name[256]{};
  driver().device_name(name, sizeof name - 1, device_of(ordinal));
  return name;
}

Context::Context(int ordinal)
    : ordinal(ordinal), capability((device_attribute(ordinal, device_capability_major) * 10) +
                                   device_attribute(ordinal, device_capability_minor)),
      largest_grid(attributes_from(ordinal, device_most_grid_x)),
      largest_block(attributes_from(ordinal, device_most_block_x)),
      most_shared_bytes(device_attribute(ordinal, device_most_shared_bytes)) {
  driver().retain_primary_context(&handle_, device_of(ordinal));
  const Scope scope(*this);
  failures_.emplace();
}

Context& Context::of(int ordinal) {
  static constinit std::mutex making;
  if (ordinal < 0 || ordinal >= driver().device_count) device_of(ordinal);
  std::atomic<Context*>& known = contexts()[ordinal];
  if (!known) {
    const std::scoped_lock lock(making);
    if (!known) known = new Context(ordinal);
  }
  return *known;
}

Context* Context::find_current() {
  Handle handle = nullptr;
  driver().get_context(&handle);
  if (!handle) return nullptr;
  for (Context* known : contexts())
    if (known && known->handle_ == handle) return known;
  int device = 0;
  driver().context_device(&device);
  for (int ordinal = 0; ordinal < driver().device_count; ++ordinal)
    if (device_of(ordinal) == device && of(ordinal).handle_ == handle) return &of(ordinal);
  throw Unavailable("another library has made a context current that is not its GPU's primary one");
}

Context& Context::current() {
  if (Context* found = find_current()) return *found;
  of(0).make_current();
  return of(0);
}

Context::Scope::Scope(const Context& context) : context_(context) {
  driver().get_context(&before_);
  if (before_ != context.handle_) context.make_current();
}

Context::Scope::~Scope() {
  try {
    if (before_ != context_.handle_) driver().set_context(before_);
  } catch (const DriverError& error) {
    context_.defer(error);
  }
}

void Context::synchronise() {
  const Scope scope(*this);
  driver().synchronise_context();
  throw_failure(std::nullopt);
}

void Context::synchronise_all() {
  if (!is_driver_loaded()) return;
  for (Context* known : contexts())
    if (known) known->synchronise();
}

void Context::throw_failure(std::optional<size_t> slot) {
  failures_->throw_first(slot);
  const std::scoped_lock lock(mutex_);
  if (deferred_) throw *std::exchange(deferred_, std::nullopt);
}

void Context::clean_up(FunctionRef<void()> release) noexcept {
  try {
    const Scope scope(*this);
    release();
  } catch (const DriverError& error) {
    defer(error);
  }
}

void Context::defer(const DriverError& error) const {
  const std::scoped_lock lock(mutex_);
  if (!deferred_) deferred_ = error;
}

} // namespace jitney::runtime::cuda
