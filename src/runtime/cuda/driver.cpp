#include "runtime/cuda/driver.h"

#include "support/text.h"

#include <atomic>
#include <dlfcn.h>
#include <mutex>

namespace jitney::runtime::cuda {
namespace {

constinit std::mutex loading;
constinit std::atomic<const Driver*> loaded = nullptr;

std::string& library_path() {
  static std::string& path = *new std::string;
  return path;
}

std::string describe(const Driver& api, const char* function, int status) {
  const char* name = nullptr;
  const char* text = nullptr;
  if (api.error_name.address(status, &name) != success || api.error_text.address(status, &text) != success)
    return cat(function, " failed with status ", status);
  return cat(function, " failed with ", name, ": ", text);
}

Driver load() {
  void* library = dlopen(library_path().c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library) throw Unavailable(cat("no GPU can be used, as NVIDIA's driver is not installed (", dlerror(), ")"));
  Driver api;
  auto bind = [&](auto& function) {
    function.address = reinterpret_cast<decltype(function.address)>(dlsym(library, function.name));
    if (!function.address) throw Unavailable(cat("no GPU can be used, as NVIDIA's driver lacks ", function.name));
  };
#define X(name, ...) bind(api.name);
  JITNEY_DRIVER_FUNCTIONS(X)
#undef X
  auto require = [&](const auto& function, auto argument) {
    if (const int status = function.address(argument); status != success)
      throw Unavailable(cat("no GPU can be used, as ", describe(api, function.name, status)));
  };
  require(api.initialise, 0);
  require(api.count_devices, &api.device_count);
  if (api.device_count == 0) throw Unavailable("NVIDIA's driver has found no GPU");
  return api;
}

} // namespace

void throw_driver_error(const char* function, int status, const std::string& detail) {
  throw DriverError(status, cat(describe(driver(), function, status), detail.empty() ? "" : "\n", detail));
}

void set_driver_library(std::string path) {
  const std::scoped_lock lock(loading);
  library_path() = std::move(path);
}

bool is_driver_loaded() { return loaded != nullptr; }

const Driver& driver() {
  if (const Driver* ready = loaded.load(std::memory_order_acquire)) return *ready;
  const std::scoped_lock lock(loading);
  if (!loaded) loaded = new Driver(load());
  return *loaded;
}

} // namespace jitney::runtime::cuda
