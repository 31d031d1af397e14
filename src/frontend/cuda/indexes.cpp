// Where a thread is in its block and in the grid.

#include "frontend/cuda/device.h"
#include "frontend/library.h"
#include "support/text.h"

namespace jitney::frontend::cuda {
namespace {

using ir::Op;
using ir::Rep;

struct Register {
  const char* name;
  const char* special;
  /// The limits of every device. They let the passes prove that index arithmetic neither overflows nor is negative.
  int64_t lowest, highest;
};

constexpr Register thread_index{"threadIdx", "tid", 0, 1023};
constexpr Register block_size{"blockDim", "ntid", 1, 1024};
constexpr Register block_index{"blockIdx", "ctaid", 0, INT32_MAX - 1};
constexpr Register grid_size{"gridDim", "nctaid", 1, INT32_MAX};
constexpr Register lane{"laneid", "laneid", 0, 31};
constexpr std::array axes{".x", ".y", ".z"};

ir::Value read(Emitter& e, const Register& which, const char* axis) {
  const ir::Value raw = e.call_native(cat("llvm.nvvm.read.ptx.sreg.", which.special, axis), Rep::i32, {}, ir::pure);
  // LLVM knows the limits too, and drops these.
  return e.max(e.min(e.convert(Op::zext, raw, Rep::i64), e.i64(which.highest)), e.i64(which.lowest));
}

void add_per_axis(Library& library, const char* name, ir::Value (*along)(Emitter&, const char*)) {
  library.add(name, "ndim", [=](Emitter& e, Args args) {
    const int64_t rank = e.known_integer(args[0]).value_or(0);
    if (rank < 1 || rank > 3) e.refuse(cat(name, "() takes one of the constants 1, 2 and 3"));
    std::vector<ir::Value> parts;
    for (const char* axis : std::span(axes).first(rank)) parts.push_back(along(e, axis));
    return rank == 1 ? int_value(parts[0]) : int_tuple_value(parts);
  });
}

const LibraryPart indexes([](Library& library) {
  for (const Register& each : {thread_index, block_size, block_index, grid_size})
    for (const char* axis : axes)
      library.add(cat("cuda.", each.name, axis), "", [=](Emitter& e, Args) { return int_value(read(e, each, axis)); });
  library.add("cuda.laneid", "", [](Emitter& e, Args) { return int_value(read(e, lane, "")); });
  // Those are attributes, so they are called where they are looked up.
  for (const std::string name : {"x", "y", "z", "laneid"})
    library.add_attribute("constant." + name, [name](Emitter& e, const Value& owner) {
      const HostRef found = device_of(e) ? e.host.attribute(owner.type->object, name) : HostRef{};
      const Value member = found ? e.constant(found) : Value{};
      return member.is(Kind::constant) && member.type->text.starts_with("cuda.") ? call(e, member, {}) : Value{};
    });

  add_per_axis(library, "cuda.grid", [](Emitter& e, const char* axis) {
    const ir::Value block = read(e, block_index, axis);
    const ir::Value first = e.emit(Op::mul, {block, read(e, block_size, axis)}, ir::exact);
    return e.emit(Op::add, {first, read(e, thread_index, axis)}, ir::exact);
  });
  add_per_axis(library, "cuda.gridsize", [](Emitter& e, const char* axis) {
    const ir::Value blocks = read(e, grid_size, axis);
    return e.emit(Op::mul, {blocks, read(e, block_size, axis)}, ir::exact);
  });
});

} // namespace
} // namespace jitney::frontend::cuda
