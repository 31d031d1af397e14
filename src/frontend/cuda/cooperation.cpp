// Barriers, fences, and what the threads of a warp do together.

#include "frontend/conversion.h"
#include "frontend/cuda/device.h"
#include "frontend/library.h"
#include "support/text.h"

namespace jitney::frontend::cuda {
namespace {

using ir::Op;
using ir::Rep;

ir::Value intrinsic(Emitter& e, const std::string& name, std::optional<Rep> result, std::vector<ir::Value> arguments) {
  return call_ordered(e, "llvm.nvvm." + name, result, std::move(arguments));
}

ir::Value word(Emitter& e, int64_t value) { return e.function().constant(Rep::i32, value); }
ir::Value as_word(Emitter& e, const Value& value, const char* what) {
  return e.convert(Op::trunc, as_index(e, value, what), Rep::i32);
}
ir::Value as_mask(Emitter& e, const Value& value) { return value ? as_word(e, value, "a mask") : word(e, -1); }
Value mask_value(ir::Value bits) { return {types::integer(32, false), {bits}}; }

/// A scalar's bits, in a register of 32 or 64.
ir::Value to_register(Emitter& e, ir::Value leaf) {
  const unsigned bits = bit_width(e.rep(leaf));
  return e.convert(is_float(e.rep(leaf)) ? Op::bitcast : Op::zext, leaf, bits == 64 ? Rep::i64 : Rep::i32);
}

void require_number(Emitter& e, const Value& value) {
  if (!is_number(value.type)) e.refuse(cat("threads exchange numbers, not ", describe(value.type)));
}

/// The hardware moves 32 bits at a time.
ir::Value in_words(Emitter& e, ir::Value leaf, FunctionRef<ir::Value(ir::Value)> move) {
  const ir::Value bits = to_register(e, leaf);
  ir::Value moved = move(e.convert(Op::trunc, bits, Rep::i32));
  if (e.rep(bits) == Rep::i64) {
    const ir::Value high = move(e.convert(Op::trunc, e.emit(Op::lshr, {bits, e.i64(32)}), Rep::i32));
    const ir::Value shifted = e.emit(Op::shl, {e.convert(Op::zext, high, Rep::i64), e.i64(32)});
    moved = e.either(e.convert(Op::zext, moved, Rep::i64), shifted);
  }
  return e.convert(is_float(e.rep(leaf)) ? Op::bitcast : Op::trunc, moved, e.rep(leaf));
}

/// `last_lane` is the furthest that a source may be.
void add_shuffle(Library& library, const char* name, const char* parameters, const char* mode, int last_lane) {
  library.add(name, parameters, [=](Emitter& e, Args args) {
    require_number(e, args[1]);
    const ir::Value mask = as_mask(e, args[0]);
    const ir::Value source = as_word(e, args[2], "a lane");
    Value result = args[1];
    for (ir::Value& leaf : result.leaves)
      leaf = in_words(e, leaf, [&](ir::Value bits) {
        return intrinsic(e, cat("shfl.sync.", mode, ".i32"), Rep::i32, {mask, bits, source, word(e, last_lane)});
      });
    return result;
  });
}

ir::Value vote(Emitter& e, const char* mode, Rep result, const Value& mask, ir::Value predicate) {
  return intrinsic(e, cat("vote.", mode, ".sync"), result, {as_mask(e, mask), predicate});
}

ir::Value lanes_that_match(Emitter& e, Args args) {
  require_number(e, args[1]);
  const ir::Value mask = as_mask(e, args[0]);
  ir::Value lanes = word(e, -1);
  for (ir::Value leaf : args[1].leaves) {
    const ir::Value bits = to_register(e, leaf);
    lanes = e.both(lanes, intrinsic(e, cat("match.any.sync.", rep_name(e.rep(bits))), Rep::i32, {mask, bits}));
  }
  return lanes;
}

void add_warp(Library& library) {
  library.add("cuda.syncwarp", "mask=", [](Emitter& e, Args args) {
    intrinsic(e, "bar.warp.sync", {}, {as_mask(e, args[0])});
    return none_value();
  });
  add_shuffle(library, "cuda.shfl_sync", "mask, value, src_lane", "idx", 31);
  add_shuffle(library, "cuda.shfl_up_sync", "mask, value, delta", "up", 0);
  add_shuffle(library, "cuda.shfl_down_sync", "mask, value, delta", "down", 31);
  add_shuffle(library, "cuda.shfl_xor_sync", "mask, value, lane_mask", "bfly", 31);
  for (const auto& [name, mode] : {std::pair{"all", "all"}, {"any", "any"}, {"eq", "uni"}})
    library.add(cat("cuda.", name, "_sync"), "mask, predicate", [mode = mode](Emitter& e, Args args) {
      return bool_value(vote(e, mode, Rep::i1, args[0], truth(e, args[1])));
    });
  library.add("cuda.ballot_sync", "mask, predicate", [](Emitter& e, Args args) {
    return mask_value(vote(e, "ballot", Rep::i32, args[0], truth(e, args[1])));
  });
  library.add("cuda.match_any_sync", "mask, value",
              [](Emitter& e, Args args) { return mask_value(lanes_that_match(e, args)); });
  library.add("cuda.match_all_sync", "mask, value", [](Emitter& e, Args args) {
    const ir::Value lanes = lanes_that_match(e, args);
    const ir::Value all = e.eq(lanes, vote(e, "ballot", Rep::i32, args[0], e.i1(true)));
    return tuple_value({mask_value(e.select(all, lanes, word(e, 0))), bool_value(all)});
  });
  library.add("cuda.activemask", "",
              [](Emitter& e, Args) { return mask_value(intrinsic(e, "activemask", Rep::i32, {})); });
  library.add("cuda.lanemask_lt", "", [](Emitter& e, Args) {
    return mask_value(e.call_native("llvm.nvvm.read.ptx.sreg.lanemask.lt", Rep::i32, {}, ir::pure));
  });
}

const LibraryPart cooperation([](Library& library) {
  add_warp(library);
  library.add("cuda.syncthreads", "", [](Emitter& e, Args) {
    intrinsic(e, "barrier.cta.sync.aligned.all", {}, {word(e, 0)});
    return none_value();
  });
  for (const auto& [name, mode] : {std::pair{"count", "popc"}, {"and", "and"}, {"or", "or"}})
    library.add(cat("cuda.syncthreads_", name), "predicate", [mode = std::string(mode)](Emitter& e, Args args) {
      const ir::Value result = intrinsic(e, cat("barrier.cta.red.", mode, ".aligned.all"),
                                         mode == "popc" ? Rep::i32 : Rep::i1, {word(e, 0), truth(e, args[0])});
      return int_value(e.convert(Op::zext, result, Rep::i64));
    });
  for (const auto& [name, level] : {std::pair{"", "gl"}, {"_block", "cta"}, {"_system", "sys"}})
    library.add(cat("cuda.threadfence", name), "", [level = level](Emitter& e, Args) {
      intrinsic(e, cat("membar.", level), {}, {});
      return none_value();
    });
  library.add("cuda.nanosleep", "ns", [](Emitter& e, Args args) {
    intrinsic(e, "nanosleep", {}, {as_word(e, args[0], "a duration")});
    return none_value();
  });
});

} // namespace
} // namespace jitney::frontend::cuda
