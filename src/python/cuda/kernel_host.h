#pragma once

#include "frontend/cuda/device.h"
#include "python/python_host.h"

namespace jitney::python::cuda {

/// Shows the compiler Python's objects as they are in a kernel.
class KernelHost final : public PythonHost, public frontend::cuda::Device {
public:
  /// jitney.cuda's names become builtins, and `print` and `math` those of a device.
  const frontend::Frozen& freeze(const HostRef& object) override;
  /// Every function is inlined: a device's calls are dear, and its errors then need no unwinding.
  const frontend::HostFunction& function(const HostRef& callable) override;

  /// Lowers `alignment` to that of the records in the type.
  void note_records(const frontend::Type& type);

  /// See codegen::cuda::Unit.
  unsigned alignment = sizeof(uint64_t);

private:
  void note_arrays(const frontend::Type& type, const uint64_t* slots);

  std::unordered_map<HostRef, frontend::Frozen> frozen_;
  std::unordered_map<HostRef, frontend::HostFunction> functions_;
};

} // namespace jitney::python::cuda
