#pragma once

#include "runtime/cuda/context.h"

namespace jitney::runtime::cuda {

/// A queue of work on the device that was current when it was made. Ours order themselves with the default stream.
class Stream {
public:
  Stream();
  /// Borrows one.
  Stream(Context& context, Handle handle);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  [[nodiscard]] Handle handle() const { return handle_; }
  /// Of its record of failures.
  [[nodiscard]] size_t slot() const { return slot_; }
  /// Both throw what failed in the work that has ended.
  void synchronise() const;
  [[nodiscard]] bool is_done() const;
  /// Later work waits for what the other stream has been given so far.
  void follow(const Stream& other);
  /// Between any two kinds of memory.
  void copy(Address to, Address from, size_t bytes) const;

  Context& context;

private:
  friend class Event;

  void throw_failure() const;

  Handle handle_ = nullptr;
  size_t slot_ = 0;
  bool is_owned_ = false;
  /// Whether it may have used the results of other streams, whose failures then concern it.
  std::atomic<bool> follows_others_ = false;
};

class Event {
public:
  Event(Context& context, bool is_timed);
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event();

  void record(const Stream& stream) const;
  /// The stream's later work waits for the event.
  void hold_up(Stream& stream) const;
  /// Both throw what failed in the work that has ended.
  void synchronise() const;
  [[nodiscard]] bool is_done() const;
  [[nodiscard]] float milliseconds_until(const Event& later) const;

  Context& context;

private:
  Handle handle_ = nullptr;
};

} // namespace jitney::runtime::cuda
