#include "python/llvm_binding/binding.h"
#include "toolkit/orc.h"
#include "toolkit/process.h"
#include "toolkit/runtime_linker.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace jitney::python::binding {
namespace {

using toolkit::ObjectFile;
using toolkit::OrcLibrary;
using toolkit::RuntimeLinker;
using toolkit::Section;

/// Users' constructors and destructors may call back into Python, so they do not run under `WithoutGil`.
using UserCode = nb::call_guard<nb::gil_scoped_release>;

struct Session {
  std::shared_ptr<toolkit::OrcSession> orc = toolkit::create_orc_session();
};

void add_object_files(nb::module_& module) {
  nb::class_<ObjectFile>(module, "ObjectFile")
      .def("__init__", [](ObjectFile* self, const nb::bytes& data) { new (self) ObjectFile(view_of(data)); })
      .def("sections", [](const ObjectFile& self) {
        nb::list sections;
        for (const Section& section : self.sections())
          sections.append(nb::make_tuple(to_bytes(section.name), to_bytes(section.data), section.address, section.size,
                                         section.is_text));
        return sections;
      });
}

void add_linkers(nb::module_& module) {
  nb::class_<RuntimeLinker>(module, "RuntimeLinker")
      .def(nb::init<>())
      .def("define", &RuntimeLinker::define)
      .def("load", &RuntimeLinker::load, Slow())
      .def("external_symbols", &RuntimeLinker::external_symbols)
      .def("finalize", &RuntimeLinker::finalize, Slow())
      .def("supplies", &RuntimeLinker::supplies)
      .def("address", &RuntimeLinker::address, nb::arg(), nb::arg("internal"))
      .def("run_constructors", &RuntimeLinker::run_constructors, UserCode())
      .def("run_destructors", &RuntimeLinker::run_destructors, UserCode());
  nb::class_<Session>(module, "OrcSession").def(nb::init<>());
  nb::class_<OrcLibrary>(module, "OrcLibrary", nb::is_weak_referenceable())
      .def("__init__", [](OrcLibrary* self, const Session& session,
                          const std::string& name) { new (self) OrcLibrary(session.orc, name); })
      .def("add_module", &OrcLibrary::add_module, Slow())
      .def("add_object", &OrcLibrary::add_object)
      .def("define", &OrcLibrary::define)
      .def("depend_on", &OrcLibrary::depend_on)
      .def("depend_on_process", &OrcLibrary::depend_on_process)
      .def("seal", &OrcLibrary::seal)
      .def("run_constructors", &OrcLibrary::run_constructors, UserCode())
      .def("lookup", &OrcLibrary::lookup, Slow());
}

} // namespace

void add_execution(nb::module_& module) {
  module.def("llvm_version", toolkit::llvm_version);
  module.def("llvm_has_assertions", toolkit::llvm_has_assertions);
  module.def("add_symbol", toolkit::add_symbol);
  module.def("address_of_symbol", toolkit::address_of_symbol);
  module.def("load_library_permanently", toolkit::load_library_permanently);
  module.def("set_option", toolkit::set_option);
  module.def("set_time_passes", toolkit::set_time_passes);
  module.def("report_and_reset_timings", toolkit::report_and_reset_timings);
  add_object_files(module);
  add_linkers(module);
}

} // namespace jitney::python::binding
