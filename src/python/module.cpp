#include "frontend/numbers/numba_scalars.h"
#include "ir/text.h"
#include "ir/verifier.h"
#include "jit/backend.h"
#include "jit/object_cache.h"
#include "passes/passes.h"
#include "python/dispatcher.h"
#include "python/errors.h"
#include "python/memory_object.h"
#include "python/submodules.h"
#include "python/type_class.h"
#include "runtime/parallel.h"
#include "support/internal_error.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace jitney::python {
namespace {

std::string run_passes(const std::string& text, const std::vector<std::string>& names) try {
  ir::Module module = ir::parse(text);
  for (const ir::Function& function : module.functions) verify(module, function);
  for (const std::string& name : names)
    if (!module.functions.empty()) passes::run_pass(name, module, module.functions[0]);
  return print(module);
} catch (const InternalError& error) {
  // Here the fault is in the caller's text.
  throw std::invalid_argument(error.what());
}

void bind_threads(nb::module_& module) {
  using runtime::ThreadSettings;
  nb::class_<ThreadSettings>(module, "ThreadSettings")
      .def_rw("threads", &ThreadSettings::threads)
      .def_rw("chunk_size", &ThreadSettings::chunk_size);
  module.def("thread_settings", runtime::thread_settings, nb::rv_policy::reference);
  module.def("set_thread_limit", runtime::set_thread_limit);
  module.def("threading_layer", runtime::threading_layer);
  runtime::set_without_gil([](void (*wait)(const void*), const void* context) {
    const Gil gil;
    const nb::gil_scoped_release pause;
    wait(context);
  });
}

void bind_core(nb::module_& module) {
  bind_threads(module);
  bind_types(module);
  make_memory_class();
  bind_dispatcher(module);
  module.def("configure_cache",
             [](const nb::bytes& folder, uint64_t most_bytes) { jit::configure_cache(folder.c_str(), most_bytes); });
  module.def("enable_profiling", jit::enable_profiling);
  module.def("set_processor", jit::set_processor);
  module.def("set_numba_scalars", frontend::set_numba_scalars);
  module.def("run_passes", run_passes,
             "Parses and verifies IR, runs the named passes on its first function, and prints it.");
  module.def("allocation_counts", [] {
    const runtime::AllocationCounts counts = runtime::allocation_counts();
    return nb::make_tuple(counts.made, counts.freed);
  });
  module.def("__getattr__", [core = nb::handle(module)](const std::string& name) {
    return LazySubmodule::load(nb::borrow<nb::module_>(core), name);
  });
}

} // namespace
} // namespace jitney::python

NB_MODULE(_core, module) {
  nanobind::set_leak_warnings(false);
  jitney::python::bind_core(module);
}
