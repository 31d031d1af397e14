#include "runtime/cuda/streams.h"

namespace jitney::runtime::cuda {

Stream::Stream() : context(Context::current()), is_owned_(true) {
  driver().create_stream(&handle_, 0);
  slot_ = context.failures().take_slot(handle_);
}

Stream::Stream(Context& context, Handle handle)
    : context(context), handle_(handle), slot_(context.failures().take_slot(handle)), follows_others_(true) {}

Stream::~Stream() {
  context.failures().give_back(handle_);
  if (is_owned_) context.clean_up([&] { driver().destroy_stream(handle_); });
}

void Stream::throw_failure() const { context.throw_failure(follows_others_ ? std::nullopt : std::optional(slot_)); }

void Stream::synchronise() const {
  const Context::Scope scope(context);
  driver().synchronise_stream(handle_);
  throw_failure();
}

bool Stream::is_done() const {
  const Context::Scope scope(context);
  if (!driver().query_stream.unless(not_ready, handle_)) return false;
  throw_failure();
  return true;
}

void Stream::follow(const Stream& other) {
  if (&other.context == &context && other.handle_ == handle_) return;
  const Event event(other.context, false);
  event.record(other);
  event.hold_up(*this);
}

void Stream::copy(Address to, Address from, size_t bytes) const {
  const Context::Scope scope(context);
  if (bytes != 0) driver().copy(to, from, bytes, handle_);
}

Event::Event(Context& context, bool is_timed) : context(context) {
  const Context::Scope scope(context);
  driver().create_event(&handle_, is_timed ? 0 : event_without_timing);
}

Event::~Event() {
  context.clean_up([&] { driver().destroy_event(handle_); });
}

void Event::record(const Stream& stream) const {
  const Context::Scope scope(stream.context);
  driver().record_event(handle_, stream.handle_);
}

void Event::hold_up(Stream& stream) const {
  const Context::Scope scope(stream.context);
  driver().wait_for_event(stream.handle_, handle_, 0);
  stream.follows_others_ = true;
}

void Event::synchronise() const {
  const Context::Scope scope(context);
  driver().synchronise_event(handle_);
  context.throw_failure(std::nullopt);
}

bool Event::is_done() const {
  const Context::Scope scope(context);
  if (!driver().query_event.unless(not_ready, handle_)) return false;
  context.throw_failure(std::nullopt);
  return true;
}

float Event::milliseconds_until(const Event& later) const {
  const Context::Scope scope(context);
  float milliseconds = 0;
  driver().elapsed_time(&milliseconds, handle_, later.handle_);
  return milliseconds;
}

} // namespace jitney::runtime::cuda
