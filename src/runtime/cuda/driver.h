#pragma once

// The part of NVIDIA's driver API that we use. It is declared here, so that building needs no toolkit.

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>

namespace jitney::runtime::cuda {

/// A context, module, function, stream or event.
using Handle = void*;
/// In the address space that the host and all devices share.
using Address = uint64_t;

enum Status : int { success = 0, invalid_value = 1, out_of_memory = 2, not_ready = 600 };

class DriverError : public std::runtime_error {
public:
  DriverError(int status, const std::string& message) : std::runtime_error(message), status(status) {}

  int status;
};

/// There is no driver, or it has no device.
class Unavailable : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

[[noreturn]] void throw_driver_error(const char* function, int status, const std::string& detail = {});

template <class... Parameters>
struct DriverFunction {
  const char* name;
  int (*address)(Parameters...) = nullptr;

  /// Throws DriverError unless it succeeds.
  void operator()(Parameters... arguments) const {
    if (const int status = address(arguments...); status != success) throw_driver_error(name, status);
  }

  /// As that, but false for the one status that is an answer.
  [[nodiscard]] bool unless(Status answer, Parameters... arguments) const {
    const int status = address(arguments...);
    if (status != success && status != answer) throw_driver_error(name, status);
    return status == success;
  }
};

// X(our name, the driver's symbol, parameters...)
// clang-format off
#define JITNEY_DRIVER_FUNCTIONS(X)                                                                                     \
  X(initialise, cuInit, unsigned)                                                                                      \
  X(version, cuDriverGetVersion, int*)                                                                                 \
  X(error_name, cuGetErrorName, int, const char**)                                                                     \
  X(error_text, cuGetErrorString, int, const char**)                                                                   \
  X(count_devices, cuDeviceGetCount, int*)                                                                             \
  X(get_device, cuDeviceGet, int*, int)                                                                                \
  X(device_name, cuDeviceGetName, char*, int, int)                                                                     \
  X(device_attribute, cuDeviceGetAttribute, int*, int, int)                                                            \
  X(retain_primary_context, cuDevicePrimaryCtxRetain, Handle*, int)                                                    \
  X(get_context, cuCtxGetCurrent, Handle*)                                                                             \
  X(set_context, cuCtxSetCurrent, Handle)                                                                              \
  X(context_device, cuCtxGetDevice, int*)                                                                              \
  X(synchronise_context, cuCtxSynchronize)                                                                             \
  X(memory_info, cuMemGetInfo_v2, size_t*, size_t*)                                                                    \
  X(allocate, cuMemAlloc_v2, Address*, size_t)                                                                         \
  X(allocate_managed, cuMemAllocManaged, Address*, size_t, unsigned)                                                   \
  X(free, cuMemFree_v2, Address)                                                                                       \
  X(allocate_pinned, cuMemHostAlloc, void**, size_t, unsigned)                                                         \
  X(free_pinned, cuMemFreeHost, void*)                                                                                 \
  X(pin, cuMemHostRegister_v2, void*, size_t, unsigned)                                                                \
  X(unpin, cuMemHostUnregister, void*)                                                                                 \
  X(pointer_attribute, cuPointerGetAttribute, void*, int, Address)                                                     \
  X(copy, cuMemcpyAsync, Address, Address, size_t, Handle)                                                             \
  X(create_stream, cuStreamCreate, Handle*, unsigned)                                                                  \
  X(destroy_stream, cuStreamDestroy_v2, Handle)                                                                        \
  X(query_stream, cuStreamQuery, Handle)                                                                               \
  X(synchronise_stream, cuStreamSynchronize, Handle)                                                                   \
  X(wait_for_event, cuStreamWaitEvent, Handle, Handle, unsigned)                                                       \
  X(create_event, cuEventCreate, Handle*, unsigned)                                                                    \
  X(destroy_event, cuEventDestroy_v2, Handle)                                                                          \
  X(record_event, cuEventRecord, Handle, Handle)                                                                       \
  X(query_event, cuEventQuery, Handle)                                                                                 \
  X(synchronise_event, cuEventSynchronize, Handle)                                                                     \
  X(elapsed_time, cuEventElapsedTime, float*, Handle, Handle)                                                          \
  X(load_module, cuModuleLoadDataEx, Handle*, const void*, unsigned, int*, void**)                                     \
  X(unload_module, cuModuleUnload, Handle)                                                                             \
  X(get_function, cuModuleGetFunction, Handle*, Handle, const char*)                                                   \
  X(function_attribute, cuFuncGetAttribute, int*, int, Handle)                                                         \
  X(set_function_attribute, cuFuncSetAttribute, Handle, int, int)                                                      \
  X(best_block_size, cuOccupancyMaxPotentialBlockSize, int*, int*, Handle, void*, size_t, int)                         \
  X(launch, cuLaunchKernel, Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle,      \
    void**, void**)

// X(our name, the driver's, value)
#define JITNEY_DRIVER_CONSTANTS(X)                                                                                     \
  X(device_most_block_x, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 2)                                                       \
  X(device_most_grid_x, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 5)                                                         \
  X(device_capability_major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                                         \
  X(device_capability_minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                                         \
  X(device_most_shared_bytes, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97)                               \
  X(function_most_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0)                                                 \
  X(function_shared_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1)                                                     \
  X(function_constant_bytes, CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES, 2)                                                    \
  X(function_local_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, 3)                                                       \
  X(function_registers, CU_FUNC_ATTRIBUTE_NUM_REGS, 4)                                                                 \
  X(function_most_dynamic_bytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)                                   \
  X(pointer_memory_type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 2)                                                          \
  X(pointer_on_device, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, 3)                                                         \
  X(pointer_is_managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, 8)                                                            \
  X(pointer_ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9)                                                           \
  X(memory_type_host, CU_MEMORYTYPE_HOST, 1)                                                                           \
  X(pinned_portable, CU_MEMHOSTALLOC_PORTABLE, 1)                                                                      \
  X(pinned_mapped, CU_MEMHOSTALLOC_DEVICEMAP, 2)                                                                       \
  X(managed_globally, CU_MEM_ATTACH_GLOBAL, 1)                                                                         \
  X(event_without_timing, CU_EVENT_DISABLE_TIMING, 2)                                                                  \
  X(option_error_log, CU_JIT_ERROR_LOG_BUFFER, 5)                                                                      \
  X(option_error_log_size, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6)
// clang-format on

#define X(name, theirs, value) inline constexpr int name = value;
JITNEY_DRIVER_CONSTANTS(X)
#undef X

struct Driver {
#define X(name, symbol, ...) DriverFunction<__VA_ARGS__> name{#symbol};
  JITNEY_DRIVER_FUNCTIONS(X)
#undef X
  int device_count = 0;
};

/// Names the library, until one has been loaded.
void set_driver_library(std::string path);

/// Loads and initialises it on first use. Throws Unavailable.
const Driver& driver();
bool is_driver_loaded();

} // namespace jitney::runtime::cuda
