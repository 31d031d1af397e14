// Arrays in a device's shared, local and constant memory.

#include "frontend/arrays/array.h"
#include "frontend/cuda/device.h"
#include "frontend/library.h"
#include "support/text.h"

namespace jitney::frontend::cuda {
namespace {

using ir::Op;
using ir::Rep;

// No device allows more. A block may have more shared memory, but only by asking for it at launch.
constexpr int64_t most_shared_bytes = int64_t{48} << 10;
constexpr int64_t most_local_bytes = int64_t{512} << 10;

/// All but its memory.
Array outline(Emitter& e, Args args) {
  Array array;
  array.dtype = as_dtype(e, args[1]);
  array.layout = Layout::c;
  array.shape = as_shape(e, args[0]);
  array.strides = contiguous_strides(e, array.dtype, array.shape, Layout::c);
  return array;
}

int64_t size_in_bytes(Emitter& e, const Array& array, const char* space, int64_t most) {
  int64_t bytes = item_size(array.dtype);
  for (ir::Value extent : array.shape) {
    const std::optional<int64_t> length = e.function().as_integer(extent);
    if (!length)
      e.refuse(cat("the shape of a ", space, " array must be known at compile time"),
               "Use a literal, a global or a variable of an enclosing function.");
    bytes = std::min(bytes, most + 1) * std::clamp<int64_t>(*length, 0, most + 1);
  }
  if (bytes > most) e.refuse(cat("a ", space, " array may have at most ", most >> 10, " KiB"));
  return bytes;
}

/// One place in the source is one array, however often it is inlined.
int64_t number_of(Emitter& e, const Array& array, int64_t bytes) {
  const runtime::Location& place = e.context.place;
  // Python 3.10 keeps no columns.
  const uint64_t within_line = place.position.column < 0 ? e.context.key : place.position.column;
  auto& numbers = device_of(e)->shared_arrays;
  const std::array<uint64_t, 5> key{reinterpret_cast<uintptr_t>(place.function.get()),
                                    static_cast<uint64_t>(place.position.line), within_line, array.dtype->hash,
                                    static_cast<uint64_t>(bytes)};
  return numbers.try_emplace(key, std::ssize(numbers)).first->second;
}

Value shared_array(Emitter& e, Args args) {
  Array array = outline(e, args);
  const int64_t bytes = size_in_bytes(e, array, "shared", most_shared_bytes);
  const bool is_dynamic = bytes == 0 && array.rank() == 1;
  if (is_dynamic) {
    const ir::Value given = e.call_native("llvm.nvvm.read.ptx.sreg.dynamic_smem_size", Rep::i32, {}, ir::pure);
    array.shape[0] = known_extent(e, e.emit(Op::udiv, {e.convert(Op::zext, given, Rep::i64), array.strides[0]}));
  }
  const ir::Value number = e.i64(is_dynamic ? -1 : number_of(e, array, bytes));
  array.owner = e.call_native("cuda.owner", Rep::ref, {number}, ir::pure);
  array.data = e.call_native("cuda.shared", Rep::ptr, {number, e.i64(bytes)}, ir::pure);
  return array.value();
}

Value local_array(Emitter& e, Args args) {
  Array array = outline(e, args);
  array.data = e.stack_slot(size_in_bytes(e, array, "local", most_local_bytes));
  array.owner = e.call_native("cuda.owner", Rep::ref, {e.i64(0)}, ir::allocates);
  return array.value();
}

const LibraryPart memory([](Library& library) {
  library.add("cuda.shared.array", "shape, dtype", shared_array);
  library.add("cuda.local.array", "shape, dtype", local_array);
  // Every frozen array is in constant memory while there is room.
  library.add("cuda.const.array_like", "ndarray", [](Emitter& e, Args args) {
    if (!args[0].is(Kind::array) || !e.function().definition(Array(args[0]).owner, Op::constant))
      e.refuse("cuda.const.array_like() takes a NumPy array that is known at compile time",
               "Use a global or a variable of an enclosing function.");
    return args[0];
  });
});

} // namespace
} // namespace jitney::frontend::cuda
