// Devices, memory, streams and events. Whatever may wait does so without the GIL.

#include "python/cuda/bindings.h"
#include "runtime/cuda/memory.h"
#include "runtime/cuda/streams.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>

namespace jitney::python::cuda {
namespace {

using namespace runtime::cuda;
using Waits = nb::call_guard<nb::gil_scoped_release>;

void bind_contexts(nb::module_& module) {
  module.def("set_driver_library", [](const nb::bytes& path) { set_driver_library(path.c_str()); });
  module.def("device_count", [] { return driver().device_count; }, Waits());
  module.def("driver_version", [] {
    int version = 0;
    driver().version(&version);
    return version;
  });
  module.def("device_attribute", device_attribute);
  module.def("device_name", device_name);
  module.def("current_device", [] { return Context::current().ordinal; }, Waits());
  module.def("selected_device", [] {
    const Context* found = Context::find_current();
    return found ? std::optional(found->ordinal) : std::nullopt;
  });
  module.def(
      "select_device",
      [](std::optional<int> ordinal) {
        ordinal ? Context::of(*ordinal).make_current() : driver().set_context(nullptr);
      },
      nb::arg("ordinal").none(), Waits());
  module.def("synchronize", [](int ordinal) { Context::of(ordinal).synchronise(); }, Waits());
  module.def("synchronize_all", Context::synchronise_all, Waits());
  module.def("memory_info", [](int ordinal) {
    const Context::Scope scope(Context::of(ordinal));
    std::pair<size_t, size_t> free_and_total;
    driver().memory_info(&free_and_total.first, &free_and_total.second);
    return free_and_total;
  });
}

void bind_memory(nb::module_& module) {
  nb::enum_<Memory::Kind>(module, "MemoryKind")
      .value("device", Memory::Kind::device)
      .value("managed", Memory::Kind::managed)
      .value("pinned", Memory::Kind::pinned)
      .value("registered", Memory::Kind::registered);
  nb::class_<Memory>(module, "Memory")
      .def(nb::init<Memory::Kind, size_t, Address>(), Waits())
      .def_prop_ro("address", &Memory::address)
      .def_prop_ro("device", [](const Memory& self) { return self.context.ordinal; });
  module.def("locate", [](Address address) -> nb::object {
    const std::optional<Whereabouts> found = locate(address);
    if (!found) return nb::none();
    return nb::make_tuple(found->address, found->ordinal, found->is_shared);
  });
}

void bind_streams(nb::module_& module) {
  nb::class_<Stream>(module, "Stream")
      .def(nb::init<>())
      .def("__init__",
           [](Stream* self, int ordinal, uintptr_t handle) {
             new (self) Stream(Context::of(ordinal), reinterpret_cast<Handle>(handle));
           })
      .def_prop_ro("handle", [](const Stream& self) { return reinterpret_cast<uintptr_t>(self.handle()); })
      .def_prop_ro("device", [](const Stream& self) { return self.context.ordinal; })
      .def("synchronize", &Stream::synchronise, Waits(), "Wait for its work, and raise what a kernel raised.")
      .def("query", &Stream::is_done, Waits(), "Whether its work has ended.")
      .def("_follow", &Stream::follow)
      .def("_copy", &Stream::copy, Waits());
  nb::class_<Event>(module, "Event")
      .def("__init__", [](Event* self, bool is_timed) { new (self) Event(Context::current(), is_timed); })
      .def_prop_ro("device", [](const Event& self) { return self.context.ordinal; })
      .def("_record", &Event::record)
      .def("_hold_up", &Event::hold_up)
      .def("synchronize", &Event::synchronise, Waits(), "Wait for it, and raise what a kernel raised.")
      .def("query", &Event::is_done, Waits(), "Whether the work before it has ended.")
      .def("elapsed_time", &Event::milliseconds_until, "The milliseconds until a later event.");
}

} // namespace

void bind_devices(nb::module_& module) {
  bind_contexts(module);
  bind_memory(module);
  bind_streams(module);
}

} // namespace jitney::python::cuda
