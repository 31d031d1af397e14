#include "support/stack.h"

#include <cstdint>
#include <future>
#include <pthread.h>

namespace jitney {

std::span<const char> thread_stack() {
  constinit thread_local std::span<const char> stack;
  pthread_attr_t attributes;
  if (!stack.empty() || pthread_getattr_np(pthread_self(), &attributes) != 0) return stack;
  void* lowest = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  return stack = {static_cast<const char*>(lowest), size};
}

size_t stack_room() {
  return reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - reinterpret_cast<uintptr_t>(thread_stack().data());
}

void run_with_stack(size_t bytes, FunctionRef<void()> work) {
  if (stack_room() >= bytes) return work();
  using Task = std::packaged_task<void()>;
  Task task(work);
  auto start = [](void* given) -> void* { return (*static_cast<Task*>(given))(), nullptr; };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, bytes);
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, start, &task);
  pthread_attr_destroy(&attributes);
  if (error != 0) throw std::bad_alloc();
  pthread_join(thread, nullptr);
  task.get_future().get();
}

} // namespace jitney
