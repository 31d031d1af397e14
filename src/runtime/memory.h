#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace jitney::runtime {

/// The header of everything that compiled code counts references to: what a `ref` in the IR points at.
struct Managed {
  using Destroy = void (*)(Managed*);

  explicit Managed(Destroy destroy) noexcept;

  std::atomic<int64_t> references = 1;
  /// Frees the object, header included.
  Destroy destroy;
  void* context = nullptr;
  void* data = nullptr;
  int64_t size = 0;
  void* reserved = nullptr;
};

/// A base for managed objects that are made with `new`.
template <class Derived>
struct ManagedObject : Managed {
private:
  ManagedObject() noexcept : Managed([](Managed* self) { delete static_cast<Derived*>(self); }) {}
  friend Derived;
};

/// No array dimension is larger, which lets the compiler prove that index arithmetic cannot overflow.
inline constexpr int64_t max_extent = (int64_t{1} << 48) - 1;

/// A buffer's bytes start this far past its header, at an address that is a multiple of it.
inline constexpr int64_t buffer_offset = 64;

/// Null if `bytes` is negative or cannot be had.
Managed* allocate_buffer(int64_t bytes) noexcept;
Managed* allocate_zeroed_buffer(int64_t bytes) noexcept;

/// Both accept null.
void retain(Managed* object) noexcept;
void release(Managed* object) noexcept;

struct AllocationCounts {
  int64_t made;
  int64_t freed;
};

/// Counts the managed objects of the whole process, for tests of leaks.
AllocationCounts allocation_counts();

/// Owns one reference.
template <class T = Managed>
class Ref {
public:
  Ref() = default;
  explicit Ref(T* owned) : object_(owned) {}
  Ref(const Ref& other) : object_(other.object_) { retain(object_); }
  Ref(Ref&& other) noexcept : object_(other.take()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() { release(object_); }

  static Ref share(T* borrowed) {
    retain(borrowed);
    return Ref(borrowed);
  }

  [[nodiscard]] T* get() const { return object_; }
  T* take() { return std::exchange(object_, nullptr); }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }
  explicit operator bool() const { return object_ != nullptr; }

private:
  T* object_ = nullptr;
};

} // namespace jitney::runtime
