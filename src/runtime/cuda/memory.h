#pragma once

#include "runtime/cuda/context.h"

namespace jitney::runtime::cuda {

/// Memory that the driver has allocated or locked, until this is destroyed. That waits for the work that may use it.
class Memory {
public:
  enum class Kind : uint8_t {
    device,
    /// Moves between the host and the devices on demand.
    managed,
    /// The host's, but locked, and mapped for every device.
    pinned,
    /// As that, but somebody else's.
    registered,
  };

  /// `existing` is for Kind::registered.
  Memory(Kind kind, size_t bytes, Address existing);
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory();

  [[nodiscard]] Address address() const { return address_; }

  Context& context;

private:
  Kind kind_;
  Address address_;
};

struct Whereabouts {
  /// As kernels see it.
  Address address;
  int ordinal;
  /// Managed or pinned, so that the host and every device can reach it.
  bool is_shared;
};

/// Nothing for memory that the driver does not know, such as the host's ordinary memory.
std::optional<Whereabouts> locate(Address address);

} // namespace jitney::runtime::cuda
