// `kernel[grid, block, stream, shared](...)`. With arrays that are on the device, no Python code runs.

#include "python/cuda/arguments.h"
#include "python/cuda/bindings.h"
#include "python/cuda/compiled_kernel.h"
#include "runtime/cuda/streams.h"
#include "support/internal_error.h"
#include "support/text.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <alloca.h>

namespace jitney::python::cuda {
namespace {

using runtime::cuda::Context;
using runtime::cuda::Extents;
using runtime::cuda::LaunchShape;
using runtime::cuda::Stream;

/// The compilations of one function, in a list that only grows and so is read without a lock. jitney.cuda's Kernel
/// derives from it.
class Launcher {
public:
  struct Entry {
    CompiledKernel compiled;
    Entry* next = nullptr;
  };

  explicit Launcher(int64_t arity) : arity(arity) {}
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;
  ~Launcher() {
    for (Entry* entry = newest; entry;) delete std::exchange(entry, entry->next);
  }

  /// `self` is this, as Python has it.
  CompiledKernel& compile(nb::handle self, std::vector<Type> types) {
    for (Entry* entry = newest; entry; entry = entry->next)
      if (entry->compiled.parameters == types) return entry->compiled;
    auto* made = new Entry{CompiledKernel(self, std::move(types)), newest};
    while (!newest.compare_exchange_weak(made->next, made)) {
    }
    return made->compiled;
  }

  /// How many arguments need no binding; -1 if all do.
  const int64_t arity;
  std::atomic<Entry*> newest = nullptr;
};

std::vector<Type> argument_types(Objects arguments) {
  std::vector<Type> types(arguments.size());
  std::ranges::transform(arguments, types.begin(), argument_type);
  return types;
}

int64_t as_count(nb::handle number, const char* what) {
  if (!PyIndex_Check(number.ptr()))
    throw nb::type_error(cat(what, " must be given in whole numbers, not as ", text_of(nb::repr(number))).c_str());
  const int64_t count = PyNumber_AsSsize_t(number.ptr(), nullptr);
  if (count == -1 && PyErr_Occurred()) throw nb::python_error();
  return count;
}

Extents as_extents(nb::handle given, const char* what) {
  Extents extents{1, 1, 1};
  if (!PyTuple_Check(given.ptr()) && !PyList_Check(given.ptr())) return {as_count(given, what), 1, 1};
  const nb::tuple parts(given);
  if (parts.empty() || parts.size() > extents.size())
    throw std::invalid_argument(cat(what, " has 1, 2 or 3 dimensions, not ", parts.size()));
  for (size_t axis = 0; axis < parts.size(); ++axis) extents[axis] = as_count(parts[axis], what);
  return extents;
}

/// A kernel with the shape of its launch.
class Launch {
public:
  /// With `tasks`, the grid has at least that many threads, and a block of 0 threads is chosen to suit the kernel.
  Launch(nb::handle kernel, const LaunchShape& shape, nb::handle given_stream, std::optional<int64_t> tasks = {})
      : kernel_(nb::borrow(kernel)), launcher_(nb::cast<Launcher&>(kernel)), shape_(shape), tasks_(tasks) {
    if (!given_stream || given_stream.is_none() ||
        (PyLong_CheckExact(given_stream.ptr()) && !PyObject_IsTrue(given_stream.ptr())))
      return;
    stream = nb::isinstance<Stream>(given_stream) ? nb::borrow(given_stream)
                                                  : import_name("jitney.cuda._streams.as_stream")(given_stream);
    stream_ = nb::cast<Stream*>(stream);
  }

  /// None for the default one.
  nb::object stream = nb::none();

  void call(nb::handle self, const nb::args& given) {
    const Objects arguments = items_of(given);
    if (std::ssize(arguments) == launcher_.arity) {
      if (try_compiled(arguments)) return;
      if (std::ranges::all_of(arguments, is_ready)) return run(given);
    }
    import_name("jitney.cuda._arguments.launch")(kernel_, self, given);
  }

  /// There is an argument for each parameter, and every array is on the device.
  void run(const nb::tuple& given) {
    const Objects arguments = items_of(given);
    if (try_compiled(arguments)) return;
    ensure(try_launch(launcher_.compile(kernel_, argument_types(arguments)), Context::current(), arguments),
           "a kernel's arguments do not have their own types");
  }

private:
  bool try_compiled(Objects arguments) {
    Context& context = Context::current();
    for (Launcher::Entry* entry = launcher_.newest; entry; entry = entry->next)
      if (try_launch(entry->compiled, context, arguments)) return true;
    return false;
  }

  bool try_launch(CompiledKernel& compiled, Context& context, Objects arguments) const {
    const std::span slots(static_cast<uint64_t*>(alloca(compiled.slot_count * sizeof(uint64_t))), compiled.slot_count);
    if (uint64_t* next = slots.data(); !try_marshal(arguments, compiled.parameters, context.ordinal, next))
      return false;
    if (stream_ && &stream_->context != &context)
      throw std::invalid_argument(cat("the stream is of GPU ", stream_->context.ordinal,
                                      ", but the kernel is launched on GPU ", context.ordinal));
    if (tasks_ == 0) return true;
    const runtime::cuda::Function& function = compiled.loaded_in(context);
    // The driver waits when its queue is full.
    const nb::gil_scoped_release released;
    LaunchShape shape = shape_;
    if (tasks_) {
      if (shape.block[0] == 0) shape.block[0] = function.best_block_size(shape.shared_bytes);
      shape.grid[0] = ((*tasks_ - 1) / shape.block[0]) + 1;
    }
    function.launch(shape, stream_, slots);
    return true;
  }

  nb::object kernel_;
  Launcher& launcher_;
  LaunchShape shape_;
  std::optional<int64_t> tasks_;
  const Stream* stream_ = nullptr;
};

Launch configure(nb::handle self, nb::handle key) {
  const Objects parts = PyTuple_Check(key.ptr()) ? items_of(key) : Objects{};
  if (parts.size() < 2 || parts.size() > 4)
    throw nb::value_error("a kernel is launched as kernel[grid, block](...), with a stream and shared bytes if wanted");
  const LaunchShape shape{as_extents(parts[0], "the grid"), as_extents(parts[1], "a block"),
                          parts.size() > 3 ? as_count(parts[3], "shared memory") : 0};
  return {self, shape, parts.size() > 2 ? parts[2] : nullptr};
}

Launch for_all(nb::handle self, nb::handle tasks, nb::handle threads, nb::handle stream, nb::handle shared_bytes) {
  const int64_t count = as_count(tasks, "the tasks");
  if (count < 0) throw std::invalid_argument(cat("forall() cannot run ", count, " tasks"));
  return {
      self, {{1, 1, 1}, {as_count(threads, "a block"), 1, 1}, as_count(shared_bytes, "shared memory")}, stream, count};
}

nb::dict resources_of(CompiledKernel& compiled) {
  using namespace runtime::cuda;
  const Function& function = compiled.loaded_in(Context::current());
  nb::dict found;
  for (const auto& [name, which] : {std::pair{"registers", function_registers},
                                    {"shared", function_shared_bytes},
                                    {"local", function_local_bytes},
                                    {"constant", function_constant_bytes},
                                    {"threads", function_most_threads}})
    found[name] = function.attribute(which);
  return found;
}

} // namespace

void bind_kernels(nb::module_& module) {
  nb::class_<CompiledKernel>(module, "CompiledKernel")
      .def_ro("parameters", &CompiledKernel::parameters, nb::rv_policy::copy)
      .def_ro("result", &CompiledKernel::result, nb::rv_policy::copy)
      .def_prop_ro("was_cached", [](const CompiledKernel& self) { return self.was_cached.load(); })
      .def("ptx", [](const CompiledKernel& self, int capability) { return self.ptx(capability).text; })
      .def("llvm", &CompiledKernel::llvm)
      .def("resources", resources_of);
  nb::class_<Launch>(module, "Launch")
      .def_ro("stream", &Launch::stream)
      .def("__call__",
           [](nb::pointer_and_handle<Launch> self, const nb::args& arguments) { self.p->call(self.h, arguments); })
      .def("run", &Launch::run);
  nb::class_<Launcher>(module, "Launcher")
      .def(nb::init<int64_t>())
      .def("__getitem__", configure)
      .def("forall", for_all, nb::arg("ntasks"), nb::arg("tpb") = 0, nb::arg("stream").none() = 0,
           nb::arg("sharedmem") = 0,
           "A launch with at least `ntasks` threads. Without `tpb`, the size of a block is chosen to suit the kernel.")
      .def(
          "_compile",
          [](nb::pointer_and_handle<Launcher> self, std::vector<Type> types) {
            return &self.p->compile(self.h, std::move(types));
          },
          nb::rv_policy::reference_internal)
      .def("_compiled", [](nb::pointer_and_handle<Launcher> self) {
        nb::list found;
        for (Launcher::Entry* entry = self.p->newest; entry; entry = entry->next)
          found.insert(0, nb::cast(&entry->compiled, nb::rv_policy::reference_internal, self.h));
        return found;
      });
  module.def("argument_types", [](const nb::tuple& arguments) { return argument_types(items_of(arguments)); });
}

} // namespace jitney::python::cuda
