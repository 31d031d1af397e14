// DLPack's capsules, in both of their forms. jitney/cuda/_exchange.py gives their fields meaning.

#include "python/cuda/bindings.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/vector.h>

namespace jitney::python::cuda {
namespace {

using Tensor = nb::dlpack::dltensor;

constexpr uint64_t read_only_flag = 1;

struct Unversioned {
  static constexpr const char* name = "dltensor";
  static constexpr const char* used_name = "used_dltensor";

  Tensor tensor;
  void* context;
  void (*deleter)(Unversioned*);
};

struct Versioned {
  static constexpr const char* name = "dltensor_versioned";
  static constexpr const char* used_name = "used_dltensor_versioned";

  uint32_t major = 1, minor = 0;
  void* context;
  void (*deleter)(Versioned*);
  uint64_t flags;
  Tensor tensor;
};

template <class Managed>
void give_back(void* pointer) noexcept {
  auto* managed = static_cast<Managed*>(pointer);
  if (managed->deleter) managed->deleter(managed);
}

struct Exported {
  HostRef owner;
  std::vector<int64_t> shape, strides;
};

template <class Managed>
nb::object capsule_of(Managed* managed, Exported* exported, Tensor tensor) {
  tensor.ndim = static_cast<int32_t>(exported->shape.size());
  tensor.shape = exported->shape.data();
  tensor.strides = exported->strides.data();
  managed->tensor = tensor;
  managed->context = exported;
  managed->deleter = [](Managed* self) {
    delete static_cast<Exported*>(self->context);
    delete self;
  };
  return own(PyCapsule_New(managed, Managed::name, [](PyObject* capsule) {
    // A consumer renames the capsule when it takes the tensor over.
    if (PyCapsule_IsValid(capsule, Managed::name)) give_back<Managed>(PyCapsule_GetPointer(capsule, Managed::name));
  }));
}

nb::object to_dlpack(nb::handle owner, uintptr_t address, std::vector<int64_t> shape, std::vector<int64_t> strides,
                     uint8_t code, uint8_t bits, int32_t device_type, int32_t ordinal, bool is_read_only,
                     bool is_versioned) {
  auto* exported = new Exported{hold(owner), std::move(shape), std::move(strides)};
  const Tensor tensor{
      .data = reinterpret_cast<void*>(address), .device = {device_type, ordinal}, .dtype = {code, bits, 1}};
  return is_versioned ? capsule_of(new Versioned{.flags = is_read_only ? read_only_flag : 0}, exported, tensor)
                      : capsule_of(new Unversioned{}, exported, tensor);
}

template <class Managed>
nb::tuple take_over(nb::handle capsule, Managed* managed, bool is_read_only) {
  PyCapsule_SetName(capsule.ptr(), Managed::used_name);
  const nb::capsule owner(managed, give_back<Managed>);
  const Tensor& tensor = managed->tensor;
  auto list = [&](const int64_t* items) {
    return items ? std::vector(items, items + tensor.ndim) : std::vector<int64_t>();
  };
  return nb::make_tuple(owner, reinterpret_cast<uintptr_t>(tensor.data) + tensor.byte_offset, list(tensor.shape),
                        list(tensor.strides), nb::make_tuple(tensor.dtype.code, tensor.dtype.bits, tensor.dtype.lanes),
                        is_read_only);
}

nb::tuple from_dlpack(nb::handle capsule) {
  if (PyCapsule_IsValid(capsule.ptr(), Unversioned::name))
    return take_over(capsule, static_cast<Unversioned*>(PyCapsule_GetPointer(capsule.ptr(), Unversioned::name)), false);
  if (!PyCapsule_IsValid(capsule.ptr(), Versioned::name))
    throw nb::type_error("__dlpack__() gave no unused DLPack capsule");
  auto* managed = static_cast<Versioned*>(PyCapsule_GetPointer(capsule.ptr(), Versioned::name));
  if (managed->major != 1) throw nb::buffer_error("only version 1 of DLPack is supported");
  return take_over(capsule, managed, (managed->flags & read_only_flag) != 0);
}

} // namespace

void bind_dlpack(nb::module_& module) {
  module.def("to_dlpack", to_dlpack);
  module.def("from_dlpack", from_dlpack);
}

} // namespace jitney::python::cuda
