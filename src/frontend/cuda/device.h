#pragma once

// The front end's side of compiling for a GPU.
//
// What only a device can do is a builtin named "cuda.NAME". It emits a call of a native that does not exist on the
// host: an intrinsic of LLVM's, "llvm.NAME"; a function of libdevice, "__nv_NAME"; or one that codegen/cuda expands,
// "cuda.NAME".

#include "frontend/emitter.h"
#include "ir/device_data.h"

#include <array>

namespace jitney::frontend::cuda {

/// The Host of a compilation for a GPU derives from this too. It alone shows the compiler the "cuda." builtins.
class Device {
public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  /// The module's constants that a device can have, by their addresses.
  std::map<const void*, ir::DeviceData> data;
  /// Numbers the shared arrays, by what tells one from another.
  std::map<std::array<uint64_t, 5>, int64_t> shared_arrays;
};

/// Null when compiling for the CPU.
inline Device* device_of(const Emitter& e) { return dynamic_cast<Device*>(&e.host); }

/// Calls a native that orders memory: no access and no fused array expression moves across it.
inline ir::Value call_ordered(Emitter& e, std::string name, std::optional<ir::Rep> result,
                              std::vector<ir::Value> arguments, std::span<const ir::Value> kept = {}) {
  e.writes.emplace_back();
  return e.call_native(std::move(name), result, std::move(arguments), ir::reads | ir::writes, kept);
}

/// For a function that has been through the passes. Replaces the natives that jitney/lib/device.py has by calls, which
/// adds to the module's functions, and notes the constants in use. Throws CompileError for what a device cannot do.
void legalise(Compiler& compiler, const Device& device, ir::Function& function, ir::DeviceConstants& constants);

} // namespace jitney::frontend::cuda
