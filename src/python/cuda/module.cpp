#include "frontend/compile_error.h"
#include "jit/cuda/ptx.h"
#include "python/cuda/bindings.h"
#include "python/errors.h"
#include "python/submodules.h"
#include "runtime/cuda/failures.h"
#include "support/internal_error.h"
#include "support/text.h"

namespace jitney::python::cuda {
namespace {

template <class... Arguments>
void raise_own(const char* name, const Arguments&... arguments) {
  const nb::object exception = import_name(cat("jitney.cuda.cudadrv.error.", name))(arguments...);
  PyErr_SetObject(exception.type().ptr(), exception.ptr());
}

void raise_kernel_failure(const runtime::cuda::KernelFailure& failure) {
  auto shown = [](const auto& index) { return join(index, ", ", [](uint32_t part) { return part; }); };
  nb::list notes;
  notes.append(string_of(
      cat("Raised on the GPU by thread (", shown(failure.thread), ") of block (", shown(failure.block), ").")));
  exception_of(*failure.error).attr("__notes__") = notes;
  runtime::set_error(failure.error);
  raise_pending_error();
}

/// What it does not catch passes on to nanobind's own translation.
void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const runtime::cuda::KernelFailure& failure) {
    raise_kernel_failure(failure);
  } catch (const runtime::cuda::DriverError& error) {
    raise_own(error.status == runtime::cuda::out_of_memory ? "CudaOutOfMemoryError" : "CudaAPIError", error.status,
              string_of(error.what()));
  } catch (const runtime::cuda::Unavailable& error) {
    raise_own("CudaSupportError", string_of(error.what()));
  } catch (const jit::cuda::MissingLibdevice& error) {
    raise_own("NvvmSupportError", string_of(cat("this kernel needs ", error.what(),
                                                " from NVIDIA's libdevice, which was not found. "
                                                "Run `pip install nvidia-nvvm`, or set CUDA_HOME to a toolkit.")));
  } catch (const frontend::CompileError&) {
    raise_current_exception();
  } catch (const InternalError&) {
    raise_current_exception();
  }
}

const LazySubmodule submodule("cuda", [](nb::module_& module) {
  nb::register_exception_translator(translate);
  bind_devices(module);
  bind_arrays(module);
  bind_dlpack(module);
  bind_kernels(module);
});

} // namespace
} // namespace jitney::python::cuda
