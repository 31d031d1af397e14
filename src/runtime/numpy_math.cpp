// For AVX-512, NumPy contains and exports Intel's SVML. Its high-accuracy functions are within 1 ULP, as SLEEF's are,
// and up to four times as fast. But they take each unusual argument aside, which is ten times as slow, so those
// arguments stay with SLEEF.

#include "runtime/numpy_math.h"

#ifdef __x86_64__

#include "runtime/guarded_math.h"
#include "support/text.h"

#include <dlfcn.h>
#include <link.h>
#include <mutex>

namespace jitney::runtime {
namespace {

/// Null if NumPy is not loaded, or lacks the symbol.
void* find_in_numpy(const std::string& symbol) {
  std::string path;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* found) {
        const bool is_numpy = std::string_view(library->dlpi_name).find("/_multiarray_umath.") != std::string::npos;
        if (is_numpy) *static_cast<std::string*>(found) = library->dlpi_name;
        return static_cast<int>(is_numpy);
      },
      &path);
  void* library = path.empty() ? nullptr : dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  return library ? dlsym(library, symbol.c_str()) : nullptr;
}

} // namespace

const void* with_numpy_math(const std::string& function, const void* general) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  GuardedMath* math = __builtin_cpu_supports("avx512dq") ? find_guarded_math(function.c_str()) : nullptr;
  if (math && !math->fast) {
    math->general = reinterpret_cast<GuardedMath::Routine>(const_cast<void*>(general));
    math->fast = reinterpret_cast<GuardedMath::Routine>(find_in_numpy(cat("__svml_", function, "8_ha")));
  }
  return math && math->fast ? reinterpret_cast<const void*>(math->entry) : general;
}

} // namespace jitney::runtime

#else

const void* jitney::runtime::with_numpy_math(const std::string& /*function*/, const void* general) { return general; }

#endif
