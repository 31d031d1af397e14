// Atomic updates of an array's item. Each gives the item's old value.

#include "frontend/arrays/indexing.h"
#include "frontend/conversion.h"
#include "frontend/cuda/device.h"
#include "frontend/library.h"
#include "support/text.h"

namespace jitney::frontend::cuda {
namespace {

using ir::Op;
using ir::Rep;

enum class Items : uint8_t { numbers, integers, unsigned_integers };

/// One item, with its index checked.
class Target {
public:
  Target(Emitter& e, const std::string& name, Items items, const Value& array, const Value& index) : e_(e) {
    const Type dtype = array.is(Kind::array) ? array.type->items[0] : types::none();
    const bool is_integer = dtype->kind == Kind::integer && (items != Items::unsigned_integers || !dtype->is_signed);
    if (dtype->bits < 32 || !(is_integer || (items == Items::numbers && dtype->kind == Kind::floating))) {
      constexpr const char* wanted[] = {"integers or floats", "integers", "unsigned integers"};
      e.refuse(cat(name, "() takes an array of ", wanted[static_cast<int>(items)], " of 32 or 64 bits, not ",
                   describe(array.type)));
    }
    const std::optional<Array> view = view_by_index(e, Array(array), index_parts(index));
    if (!view || view->rank() != 0) e.refuse(cat(name, "() needs an integer index for each dimension"));
    view->require_writable(e);
    item_ = *view;
  }

  [[nodiscard]] const Type& dtype() const { return item_.dtype; }
  [[nodiscard]] bool is_real() const { return dtype()->kind == Kind::floating; }

  [[nodiscard]] ir::Value operand(const Value& value) const {
    if (!is_number(value.type)) e_.refuse(cat("an atomic operation takes a number, not ", describe(value.type)));
    return fit_number(e_, value, dtype()).leaf();
  }

  /// `operation` has the name that LLVM's `atomicrmw` gives it.
  [[nodiscard]] Value update(const std::string& operation, ir::Value value) const {
    return {dtype(), {call(operation, {item_.data, value})}};
  }

  /// Compares bits, not values.
  [[nodiscard]] Value swap_if_equal(ir::Value expected, ir::Value value) const {
    const ir::Value old = call("cas", {item_.data, bits_of(expected), bits_of(value)});
    return {dtype(), {e_.convert(Op::bitcast, old, dtype()->leaves[0])}};
  }

  /// Stores the value if that is wanted in place of the item, and tries again if another thread came between.
  [[nodiscard]] Value replace_if(FunctionRef<ir::Value(ir::Value)> is_wanted, ir::Value value) const {
    // Swapping a value for itself reads the item past the caches.
    Variable old(e_, swap_if_equal(value, value));
    Label done;
    e_.repeat([&] {
      const ir::Value expected = old.leaf();
      e_.go_to_if(e_.negate(is_wanted(expected)), done);
      old.set(swap_if_equal(expected, value).leaf());
      e_.go_to_if(e_.eq(bits_of(old.leaf()), bits_of(expected)), done);
    });
    e_.bind(done);
    return old.get();
  }

private:
  [[nodiscard]] ir::Value bits_of(ir::Value value) const {
    return e_.convert(Op::bitcast, value, ir::integer_rep(dtype()->bits));
  }

  [[nodiscard]] ir::Value call(const std::string& operation, std::vector<ir::Value> arguments) const {
    const Rep rep = e_.rep(arguments.back());
    return call_ordered(e_, cat("cuda.atomic.", operation, ".", rep_name(rep)), rep, std::move(arguments),
                        {&item_.owner, 1});
  }

  Emitter& e_;
  Array item_;
};

void add(Library& library, const char* name, Items items,
         std::function<Value(Emitter&, const Target&, ir::Value)> operation) {
  const std::string full = cat("cuda.atomic.", name);
  library.add(full, "array, idx, val", [=, operation = std::move(operation)](Emitter& e, Args args) {
    const Target target(e, full, items, args[0], args[1]);
    return operation(e, target, target.operand(args[2]));
  });
}

void add_direct(Library& library, const char* name, Items items, const char* operation) {
  add(library, name, items,
      [operation](Emitter&, const Target& target, ir::Value value) { return target.update(operation, value); });
}

/// As Python's `max(item, value)`. The forms that skip NaN also replace an item that is one.
void add_extreme(Library& library, const char* name, bool is_max, bool skips_nan) {
  add(library, name, Items::numbers, [=](Emitter& e, const Target& target, ir::Value value) {
    if (!target.is_real())
      return target.update(cat(target.dtype()->is_signed ? "" : "u", is_max ? "max" : "min"), value);
    auto is_beaten = [&](ir::Value old) {
      const ir::Value beaten = e.emit(Op::flt, {is_max ? old : value, is_max ? value : old});
      return skips_nan ? e.either(beaten, e.emit(Op::fne, {old, old})) : beaten;
    };
    return target.replace_if(is_beaten, value);
  });
}

Value compare_and_swap(Emitter& e, const char* name, const Value& array, const Value& index, Args values) {
  const Target target(e, name, Items::integers, array, index);
  const ir::Value expected = target.operand(values[0]);
  return target.swap_if_equal(expected, target.operand(values[1]));
}

const LibraryPart atomics([](Library& library) {
  add(library, "add", Items::numbers, [](Emitter&, const Target& target, ir::Value value) {
    return target.update(target.is_real() ? "fadd" : "add", value);
  });
  add(library, "sub", Items::numbers, [](Emitter& e, const Target& target, ir::Value value) {
    return target.is_real() ? target.update("fadd", e.emit(Op::fneg, {value})) : target.update("sub", value);
  });
  add_direct(library, "and_", Items::integers, "and");
  add_direct(library, "or_", Items::integers, "or");
  add_direct(library, "xor", Items::integers, "xor");
  add_direct(library, "exch", Items::numbers, "xchg");
  add_direct(library, "inc", Items::unsigned_integers, "uinc_wrap");
  add_direct(library, "dec", Items::unsigned_integers, "udec_wrap");
  add_extreme(library, "max", true, false);
  add_extreme(library, "min", false, false);
  add_extreme(library, "nanmax", true, true);
  add_extreme(library, "nanmin", false, true);
  library.add("cuda.atomic.cas", "array, idx, old, val", [](Emitter& e, Args args) {
    return compare_and_swap(e, "cuda.atomic.cas", args[0], args[1], args.subspan(2));
  });
  library.add("cuda.atomic.compare_and_swap", "array, old, val", [](Emitter& e, Args args) {
    return compare_and_swap(e, "cuda.atomic.compare_and_swap", args[0], int_value(e.i64(0)), args.subspan(1));
  });
});

} // namespace
} // namespace jitney::frontend::cuda
