// Sorting, by the routines that NumPy has tuned for each dtype.

#include "python/arrays.h"
#include "python/numpy_api.h"
#include "python/ordering/lanes.h"
#include "runtime/errors.h"
#include "runtime/natives.h"

#include <array>
#include <bit>
#include <cstring>
#include <numeric>

namespace jitney::python {
namespace {

/// Takes the GIL on the first call for each kind. There is no lock, as one held meanwhile could deadlock.
const PyArray_ArrFuncs& routines_for(ItemKind kind) {
  static constexpr int type_numbers[] = {NPY_BOOL,    NPY_INT8,    NPY_INT16,     NPY_INT32,      NPY_INT64,
                                         NPY_UINT8,   NPY_UINT16,  NPY_UINT32,    NPY_UINT64,     NPY_FLOAT16,
                                         NPY_FLOAT32, NPY_FLOAT64, NPY_COMPLEX64, NPY_COMPLEX128, NPY_TIMEDELTA};
  static std::atomic<const PyArray_ArrFuncs*> found[std::size(type_numbers)];
  const auto index = static_cast<size_t>(kind);
  if (!found[index]) {
    const Gil gil;
    load_numpy();
    found[index] = PyDataType_GetArrFuncs(PyArray_DescrFromType(type_numbers[index]));
  }
  return *found[index];
}

template <size_t size>
void copy_sized(char* to, int64_t to_step, const char* from, int64_t from_step, int64_t count) {
  for (int64_t k = 0; k < count; ++k) std::memcpy(to + (k * to_step * size), from + (k * from_step * size), size);
}

/// Steps are in items.
void copy_strided(void* to, int64_t to_step, const void* from, int64_t from_step, int64_t count, int64_t item_size) {
  static constexpr std::array copiers{copy_sized<1>, copy_sized<2>, copy_sized<4>, copy_sized<8>, copy_sized<16>};
  copiers[std::countr_zero(static_cast<uint64_t>(item_size))](static_cast<char*>(to), to_step,
                                                              static_cast<const char*>(from), from_step, count);
}

bool sort_lanes(const Lanes* lanes, char* items, int64_t is_stable) {
  const auto kind = static_cast<ItemKind>(lanes->item_kind);
  return for_each_lane(*lanes, items, nullptr,
                       [&](char* lane, int64_t*) { return sort_items(kind, lane, lanes->length, is_stable != 0); });
}
JITNEY_NATIVE(sort_lanes);

/// If it `refines`, the indexes already hold the order that is to decide between equal items.
bool argsort_lanes(const Lanes* lanes, char* items, int64_t* indexes, int64_t is_stable, int64_t refines) {
  const auto kind = static_cast<ItemKind>(lanes->item_kind);
  return for_each_lane(*lanes, items, indexes, [&](char* lane, int64_t* order) {
    if (!refines) std::iota(order, order + lanes->length, 0);
    return sort_indexes(kind, lane, order, lanes->length, is_stable != 0);
  });
}
JITNEY_NATIVE(argsort_lanes);

/// The lanes are innermost, and not empty.
void find_extremes(const Lanes* lanes, char* items, int64_t* positions, int64_t seeks_greatest) {
  const PyArray_ArrFuncs& routines = routines_for(static_cast<ItemKind>(lanes->item_kind));
  PyArray_ArgFunc* const find = seeks_greatest ? routines.argmax : routines.argmin;
  for (int64_t k = 0; k < lanes->outer; ++k)
    find(items + (k * lanes->length * lanes->item_size), lanes->length, positions + k, nullptr);
}
JITNEY_NATIVE(find_extremes);

} // namespace

bool had_memory(bool succeeded) {
  if (!succeeded) runtime::set_error("MemoryError", "no memory to sort in");
  return succeeded;
}

bool sort_items(ItemKind kind, void* items, int64_t count, bool is_stable) {
  return count < 2 ||
         had_memory(routines_for(kind).sort[is_stable ? NPY_STABLESORT : NPY_QUICKSORT](items, count, nullptr) >= 0);
}

bool sort_indexes(ItemKind kind, void* items, int64_t* indexes, int64_t count, bool is_stable) {
  return count < 2 || had_memory(routines_for(kind).argsort[is_stable ? NPY_STABLESORT : NPY_QUICKSORT](
                                     items, indexes, count, nullptr) >= 0);
}

bool for_each_lane(const Lanes& lanes, char* items, int64_t* indexes, FunctionRef<bool(char*, int64_t*)> body) {
  const auto [kind, size, outer, length, inner] = lanes;
  if (length == 0 || inner == 0) return true;
  if (inner == 1) {
    for (int64_t k = 0; k < outer; ++k)
      if (!body(items + (k * length * size), indexes ? indexes + (k * length) : nullptr)) return false;
    return true;
  }
  constexpr int64_t index_size = sizeof(int64_t);
  const runtime::Ref<> scratch(runtime::allocate_buffer(length * (size + (indexes ? index_size : 0))));
  if (!had_memory(bool(scratch))) return false;
  auto* order = static_cast<int64_t*>(scratch->data);
  char* lane = reinterpret_cast<char*>(order + (indexes ? length : 0));
  for (int64_t k = 0; k < outer * inner; ++k) {
    const int64_t first = (k / inner * length * inner) + (k % inner);
    copy_strided(lane, 1, items + (first * size), inner, length, size);
    if (indexes) copy_strided(order, 1, indexes + first, inner, length, index_size);
    if (!body(lane, order)) return false;
    if (indexes)
      copy_strided(indexes + first, inner, order, 1, length, index_size);
    else
      copy_strided(items + (first * size), inner, lane, 1, length, size);
  }
  return true;
}

} // namespace jitney::python
