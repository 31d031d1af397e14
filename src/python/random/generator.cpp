// `np.random.Generator` objects in compiled code.

#include "frontend/random/bit_generator.h"
#include "frontend/random/source.h"
#include "python/boxer.h"
#include "runtime/memory.h"
#include "runtime/natives.h"
#include "runtime/random/pcg64.h"

namespace jitney::python {
namespace {

using runtime::Pcg64;

/// One that compiled code made has its own state until Python first sees it. From then on, Python's object has it.
struct Generator : runtime::ManagedObject<Generator> {
  Generator() = default;

  void attach(nb::handle generator) {
    const nb::object source = generator.attr("bit_generator");
    const void* interface = PyCapsule_GetPointer(nb::object(source.attr("capsule")).ptr(), "BitGenerator");
    if (!interface) throw nb::python_error();
    bits = *static_cast<const runtime::BitGenerator*>(interface);
    bit_generator = hold(source);
    object = hold(generator);
  }

  runtime::BitGenerator bits;
  HostRef object;
  HostRef bit_generator;
  std::vector<uint64_t> seed;
  std::optional<Pcg64> own_state;
};

/// A null seed stands for entropy. Gives the leaves of the new value.
void make_generator(const uint64_t* seed, size_t length, uint64_t* slots) {
  auto* made = new Generator;
  made->seed = seed ? std::vector(seed, seed + length) : std::vector{runtime::entropy(), runtime::entropy()};
  made->bits = made->own_state.emplace(made->seed).as_bit_generator();
  slots[0] = reinterpret_cast<uint64_t>(static_cast<runtime::Managed*>(made));
  slots[1] = reinterpret_cast<uint64_t>(&made->bits);
}
JITNEY_NATIVE(make_generator);

nb::object wide_int(Pcg64::Wide number) {
  return (nb::int_(static_cast<uint64_t>(number >> 64)) << nb::int_(64)) | nb::int_(static_cast<uint64_t>(number));
}

nb::object numpy_twin(std::span<const uint64_t> seed, const Pcg64& own) {
  nb::list numbers;
  for (const uint64_t number : seed) numbers.append(number);
  nb::object twin = import_name("numpy.random.default_rng")(seed.size() == 1 ? nb::object(numbers[0]) : numbers);
  const nb::object state = twin.attr("bit_generator").attr("state");
  state["state"]["state"] = wide_int(own.state);
  state["has_uint32"] = static_cast<int>(own.has_half);
  state["uinteger"] = own.half;
  twin.attr("bit_generator").attr("state") = state;
  return twin;
}

class GeneratorBoxer final : public Boxer {
public:
  GeneratorBoxer() noexcept : Boxer(frontend::generator_family()) {}

  /// A subclass may override any method, so it is not taken. The name is compared because asking for the class would
  /// import `numpy.random`.
  [[nodiscard]] Type type_of(nb::handle object, Role /*role*/) const override {
    return has_type(object, {}) ? family.make() : Type{};
  }

  [[nodiscard]] bool has_type(nb::handle object, const Type& /*type*/) const override {
    return std::string_view(Py_TYPE(object.ptr())->tp_name) == "numpy.random._generator.Generator";
  }

  void unbox(nb::handle object, const Type& /*type*/, uint64_t* slots, Role /*role*/) const override {
    runtime::Ref<Generator> held(new Generator);
    held->attach(object);
    slots[1] = reinterpret_cast<uint64_t>(&held->bits);
    slots[0] = reinterpret_cast<uint64_t>(static_cast<runtime::Managed*>(held.take()));
  }

  [[nodiscard]] nb::object box(const Type& /*type*/, const uint64_t* slots) const override {
    auto& held = *static_cast<Generator*>(reinterpret_cast<runtime::Managed*>(slots[0]));
    if (!held.object && held.own_state) held.attach(numpy_twin(held.seed, *held.own_state));
    return nb::borrow(handle_of(held.object));
  }

  [[nodiscard]] nb::object class_of(const Type& /*type*/) const override {
    return import_name("numpy.random.Generator");
  }
};

const GeneratorBoxer boxer;

/// It crosses inside a `Generator`, which adds no state of its own.
class BitGeneratorBoxer final : public Boxer {
public:
  BitGeneratorBoxer() noexcept : Boxer(frontend::bit_generator_family()) {}

  [[nodiscard]] Type type_of(nb::handle object, Role /*role*/) const override {
    for (const PyTypeObject* base = Py_TYPE(object.ptr())->tp_base; base; base = base->tp_base)
      if (std::string_view(base->tp_name) == "numpy.random.bit_generator.BitGenerator") return family.make();
    return {};
  }

  void unbox(nb::handle object, const Type& type, uint64_t* slots, Role role) const override {
    boxer.unbox(boxer.class_of(type)(object), type, slots, role);
  }

  [[nodiscard]] nb::object box(const Type& type, const uint64_t* slots) const override {
    return boxer.box(type, slots).attr("bit_generator");
  }

  [[nodiscard]] nb::object class_of(const Type& /*type*/) const override {
    return import_name("numpy.random.BitGenerator");
  }
};

const BitGeneratorBoxer bit_generator_boxer;

} // namespace
} // namespace jitney::python
