#include "toolkit/targets.h"

#include "python/llvm_binding/type_ref.h"
#include "python/llvm_binding/value_ref.h"
#include "toolkit/data_layout.h"
#include "toolkit/pipeline.h"
#include "toolkit/reference_pruning.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

namespace jitney::python::binding {
namespace {

using namespace nb::literals;
using toolkit::DataLayout;
using toolkit::MachineOptions;
using toolkit::Module;
using toolkit::PassTimer;
using toolkit::TargetMachine;
using toolkit::Tuning;

template <auto Measure, class... Arguments>
uint64_t measure(const DataLayout& layout, nb::handle type, Arguments... arguments) {
  return checked<TypeRef>(type).read([&](llvm::Type& target) { return (layout.*Measure)(target, arguments...); });
}

void add_machines(nb::module_& module) {
  nb::class_<DataLayout>(module, "DataLayout")
      .def(nb::init<std::string_view>())
      .def("__str__", &DataLayout::text)
      .def("abi_size", measure<&DataLayout::abi_size>)
      .def("abi_alignment", measure<&DataLayout::abi_alignment>)
      .def("element_offset", measure<&DataLayout::element_offset, int64_t>);
  nb::class_<MachineOptions>(module, "MachineOptions")
      .def(nb::init<std::string, std::string, std::string, std::string, int, std::string, std::string, bool>(),
           "triple"_a, "cpu"_a, "features"_a, "abi"_a, "optimization"_a, "relocation"_a, "code_model"_a, "jit"_a);
  nb::class_<TargetMachine>(module, "TargetMachine")
      .def(nb::init<MachineOptions>())
      .def_prop_ro("triple", &TargetMachine::triple)
      .def_prop_ro("data_layout", &TargetMachine::data_layout)
      .def("set_verbose_assembly", &TargetMachine::set_verbose_assembly)
      .def("for_this_process", &TargetMachine::for_this_process)
      .def("emit_object", [](TargetMachine& self,
                             Module& code) { return to_bytes(without_gil([&] { return self.emit_object(code); })); })
      .def("emit_assembly", [](TargetMachine& self, Module& code) {
        return to_str(without_gil([&] { return self.emit_assembly(code); }));
      });
}

void add_pipelines(nb::module_& module) {
  nb::class_<Tuning>(module, "Tuning")
      .def(nb::init<>())
      .def(nb::init<const Tuning&>())
      .def_rw("loop_interleaving", &Tuning::loop_interleaving)
      .def_rw("loop_vectorization", &Tuning::loop_vectorization)
      .def_rw("slp_vectorization", &Tuning::slp_vectorization)
      .def_rw("loop_unrolling", &Tuning::loop_unrolling)
      .def_rw("inlining_threshold", &Tuning::inlining_threshold);
  nb::class_<PassTimer>(module, "PassTimer").def(nb::init<>()).def("report", &PassTimer::report);
  module.def(
      "run_on_module",
      [](const std::string& pipeline, const Tuning& tuning, TargetMachine& machine, PassTimer* timer, Module& code) {
        toolkit::run_pipeline(pipeline, tuning, machine, timer, code, nullptr);
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), Slow());
  module.def(
      "run_on_function",
      [](const std::string& pipeline, const Tuning& tuning, TargetMachine& machine, PassTimer* timer, nb::handle code) {
        const auto& function = checked<ValueRef>(code);
        function.check_open();
        const WithoutGil released;
        toolkit::run_pipeline(pipeline, tuning, machine, timer, *function.module, &function.tracked);
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
  module.def("pruned_calls", toolkit::pruned_calls);
}

} // namespace

void add_targets(nb::module_& module) {
  module.def("initialize_targets", toolkit::initialize_targets);
  module.def("describe_target", toolkit::describe_target);
  module.def("triple_parts", toolkit::triple_parts);
  module.def("default_triple", toolkit::default_triple);
  module.def("process_triple", toolkit::process_triple);
  module.def("host_cpu_name", toolkit::host_cpu_name);
  module.def("host_cpu_features", toolkit::host_cpu_features);
  add_machines(module);
  add_pipelines(module);
}

} // namespace jitney::python::binding
