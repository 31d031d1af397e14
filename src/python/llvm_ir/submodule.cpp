#include "python/submodules.h"

#include "python/llvm_ir/model.h"

namespace jitney::python::llvm_ir {
namespace {

void fill(nanobind::module_& module) try {
  define_object_class(module.ptr());
  define_names();
  define_types(import("jitney.llvm").attr("ir_layer_typed_pointers_enabled"_s).truthy());
  define_aggregate_types();
  define_attributes();
  define_values();
  define_constants();
  define_globals();
  define_module(module.ptr());
  define_metadata();
  define_instructions();
  define_memory_instructions();
  define_aggregate_instructions();
  define_control_instructions();
  define_calls();
  define_builder();
  define_builder_operations();
  Ref(module.ptr()).set_attr("Undefined"_s, undefined());
} catch (const PythonError&) {
  throw nanobind::python_error();
}

const LazySubmodule submodule("llvm_ir", fill);

} // namespace
} // namespace jitney::python::llvm_ir
