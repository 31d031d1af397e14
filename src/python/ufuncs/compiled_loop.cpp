#include "python/ufuncs/compiled_loop.h"

#include "python/errors.h"

#include <nanobind/stl/vector.h>

#include <algorithm>
#include <alloca.h>
#include <cfenv>
#include <thread>

namespace jitney::python {
namespace {

using runtime::Managed;

/// One operand of a call of the inner loop. Axis 0 is the one that is looped over, and the core axes follow.
struct Operand {
  const PyUFuncObject* ufunc;
  int position;
  char* data;
  const npy_intp* dimensions;
  const npy_intp* steps;
  npy_intp item_size;
  Managed* owner = nullptr;

  [[nodiscard]] int rank() const { return 1 + (ufunc->core_enabled ? ufunc->core_num_dims[position] : 0); }
  [[nodiscard]] int core_axis(int axis) const { return ufunc->core_offsets[position] + axis - 1; }
  [[nodiscard]] npy_intp extent(int axis) const {
    return dimensions[axis == 0 ? 0 : 1 + ufunc->core_dim_ixs[core_axis(axis)]];
  }
  [[nodiscard]] npy_intp stride(int axis) const { return steps[axis == 0 ? position : ufunc->nargs + core_axis(axis)]; }
  [[nodiscard]] bool is_repeated() const { return extent(0) > 1 && stride(0) == 0; }

  [[nodiscard]] bool is_contiguous_from(int first) const {
    npy_intp packed = item_size;
    for (int axis = rank() - 1; axis >= first; packed *= extent(axis--))
      if (extent(axis) > 1 && stride(axis) != packed) return false;
    return true;
  }

  [[nodiscard]] std::pair<char*, char*> span() const {
    std::pair bounds{data, data + item_size};
    for (int axis = 0; axis < rank(); ++axis)
      (stride(axis) < 0 ? bounds.first : bounds.second) += stride(axis) * std::max<npy_intp>(extent(axis) - 1, 0);
    return bounds;
  }

  /// Whether one step of the loop may touch what another writes to this output.
  [[nodiscard]] bool carries_over_to(const Operand& input) const {
    if (extent(0) <= 1 || (data == input.data && stride(0) == input.stride(0))) return is_repeated();
    return is_repeated() || (span().first < input.span().second && input.span().first < span().second);
  }

  /// Writes the leaves of the array that the letter stands for, in these steps of the loop, and gives their end.
  uint64_t* write(uint64_t* slots, char letter, npy_intp begin, npy_intp end) const {
    const int first = letter == 's' || letter == 'r';
    const int count = rank() - first;
    slots[0] = reinterpret_cast<uint64_t>(owner);
    slots[1] = reinterpret_cast<uint64_t>(data + (begin * stride(0)));
    npy_intp packed = item_size;
    for (int k = count - 1; k >= 0; packed *= extent(first + k--)) {
      slots[2 + k] = extent(first + k);
      slots[2 + count + k] = letter == 'a' || letter == 'd' ? stride(first + k) : packed;
    }
    if (first == 0) slots[2] = end - begin;
    return slots + 2 + (ptrdiff_t{2} * count);
  }
};

void choose_pattern(std::span<const Operand> operands, size_t inputs, char* letters) {
  bool is_dependent = false;
  for (const Operand& output : operands.subspan(inputs))
    for (const Operand& input : operands.first(inputs)) is_dependent |= output.carries_over_to(input);
  for (const Operand& operand : operands)
    letters[operand.position] = operand.is_contiguous_from(0)                            ? 'c'
                                : operand.is_repeated() && operand.is_contiguous_from(1) ? 's'
                                                                                         : 'a';
  if (!is_dependent) return;
  const bool is_reduction = inputs == 2 && operands.size() == 3 && !operands[0].ufunc->core_enabled &&
                            operands[0].data == operands[2].data && operands[0].is_repeated() &&
                            operands[2].is_repeated();
  if (is_reduction)
    letters[0] = letters[2] = 'r';
  else
    std::fill_n(letters, operands.size(), 'd');
}

/// NumPy keeps the memory alive. The owner only tells compiled code where it lies.
void lend(Operand& operand, void* room) {
  // Only the kernel of a generalized ufunc sees arrays, which may outlive the call in an exception.
  operand.owner = operand.ufunc->core_enabled ? new Managed([](Managed* self) { delete self; })
                                              : new (room) Managed([](Managed*) {});
  const auto [begin, end] = operand.span();
  operand.owner->data = begin;
  operand.owner->size = end - begin;
}

/// Whether the steps may run in any order. Unlike `choose_pattern`, it minds the inputs that the kernel may write to.
bool are_steps_independent(std::span<const Operand> operands) {
  return std::ranges::none_of(operands, [&](const Operand& written) {
    return (written.position >= written.ufunc->nin ||
            (written.ufunc->op_flags[written.position] & NPY_ITER_READWRITE)) &&
           std::ranges::any_of(operands, [&](const Operand& other) { return written.carries_over_to(other); });
  });
}

/// One call of the inner loop.
struct Call {
  std::span<const Operand> operands;
  std::string_view pattern;
  jit::Program::Entry driver;
  size_t leaves;
  /// NumPy looks for floating-point exceptions only on the thread that called it.
  std::atomic<int> raised = 0;
  std::thread::id caller;

  [[nodiscard]] bool run(npy_intp begin, npy_intp end) const {
    auto* slots = static_cast<uint64_t*>(alloca(leaves * sizeof(uint64_t)));
    for (uint64_t* next = slots; const Operand& operand : operands)
      next = operand.write(next, pattern[operand.position], begin, end);
    return driver(slots);
  }

  bool run_on_threads(runtime::LoopHistory& history) {
    auto part = [](uint64_t* slots) {
      auto& call = *reinterpret_cast<Call*>(slots[runtime::first_input_slot]);
      const bool is_worker = std::this_thread::get_id() != call.caller;
      // What a worker has left from other work is not this call's.
      if (is_worker && std::fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT) != 0) std::feclearexcept(FE_ALL_EXCEPT);
      const bool succeeded = call.run(static_cast<npy_intp>(slots[0]), static_cast<npy_intp>(slots[1]));
      if (is_worker) call.raised |= std::fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT);
      return succeeded;
    };
    caller = std::this_thread::get_id();
    uint64_t slots[] = {0, static_cast<uint64_t>(operands[0].extent(0)), 1, reinterpret_cast<uint64_t>(this)};
    auto no_inspector = [](runtime::Inspection) { return nullptr; };
    const bool succeeded = runtime::run_in_parallel({part, slots, "0 ", false, history, no_inspector});
    if (raised != 0) std::feraiseexcept(raised);
    return succeeded;
  }
};

} // namespace

bool CompiledLoop::accepts(PyArray_Descr* const* dtypes) const {
  return std::ranges::all_of(dtypes_, [&](PyArray_Descr* own) { return own->type_num == (*dtypes++)->type_num; });
}

const CompiledLoop::Variant* CompiledLoop::compile(std::string_view pattern) {
  const Gil gil;
  // NumPy would blame the kernel for the compiler's own floating-point exceptions.
  std::fexcept_t raised{};
  std::fegetexceptflag(&raised, FE_ALL_EXCEPT);
  try {
    const nb::object made = make_driver_(nb::str(pattern.data(), pattern.size()));
    auto driver = std::make_unique<Specialization>(nb::object(made[0]), nb::cast<std::vector<Type>>(made[1]));
    const jit::Program::Entry entry = (nb::gil_scoped_release(), driver->program->entry());
    std::fesetexceptflag(&raised, FE_ALL_EXCEPT);
    return &variants_.add(std::string(pattern), std::move(driver), entry);
  } catch (...) {
    raise_current_exception();
    return nullptr;
  }
}

bool CompiledLoop::run(const PyUFuncObject& ufunc, char* const* data, const npy_intp* dimensions,
                       const npy_intp* steps) {
  const size_t count = dtypes_.size();
  auto* operands = static_cast<Operand*>(alloca(count * sizeof(Operand)));
  size_t leaves = 0;
  for (int k = 0; k < ufunc.nargs; ++k) {
    operands[k] = {&ufunc, k, data[k], dimensions, steps, PyDataType_ELSIZE(dtypes_[k])};
    leaves += 2 + (2 * operands[k].rank());
  }
  auto* letters = static_cast<char*>(alloca(count));
  choose_pattern({operands, count}, ufunc.nin, letters);
  const std::string_view pattern(letters, count);
  const Variant* variant = variants_.find([&](const Variant& each) { return each.pattern == pattern; });
  if (!variant) variant = compile(pattern);
  if (!variant) return false;

  auto* owners = static_cast<Managed*>(alloca(count * sizeof(Managed)));
  for (size_t k = 0; k < count; ++k) lend(operands[k], &owners[k]);
  Call call{{operands, count}, pattern, variant->entry, leaves};
  const bool succeeded = is_parallel_ && are_steps_independent(call.operands) ? call.run_on_threads(variant->history)
                                                                              : call.run(0, dimensions[0]);
  for (const Operand& operand : call.operands) runtime::release(operand.owner);
  if (!succeeded) {
    const Gil gil;
    raise_pending_error();
  }
  return succeeded;
}

} // namespace jitney::python
