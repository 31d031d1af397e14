#pragma once

#include "jit/cuda/ptx.h"
#include "python/values.h"
#include "runtime/cuda/function.h"

namespace jitney::python::cuda {

/// A kernel or a device function, compiled for one list of argument types.
class CompiledKernel {
public:
  /// `function` is what `cuda.jit` made. Finds all of the user's errors; PTX waits until it is asked for.
  CompiledKernel(nb::handle function, std::vector<Type> parameters);

  std::vector<Type> parameters;
  Type result;
  /// How many a launch needs.
  size_t slot_count = 2;
  /// Whether the PTX that was last loaded came from the disk cache.
  std::atomic<bool> was_cached = false;

  // These release the GIL.
  jit::cuda::Ptx ptx(int capability) const;
  std::string llvm(int capability) const;
  /// Loads it if need be. The context is current.
  const runtime::cuda::Function& loaded_in(runtime::cuda::Context& context);

private:
  struct Loaded {
    std::atomic<const runtime::cuda::Function*> function = nullptr;

    ~Loaded() { delete function.load(); }
  };

  codegen::cuda::Unit unit_;
  bool uses_cache_;
  std::once_flag devices_counted_;
  /// By ordinal.
  std::unique_ptr<Loaded[]> loaded_;
};

} // namespace jitney::python::cuda
