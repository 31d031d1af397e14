// Pointers, and the ways between them and arrays.

#include "frontend/arrays/creation.h"
#include "frontend/arrays/reshaping.h"
#include "frontend/conversion.h"
#include "frontend/foreign/foreign.h"
#include "frontend/operations.h"
#include "support/text.h"

namespace jitney::frontend {
namespace {

using ir::Op;
using ir::Rep;

class PointerFamily final : public Family {
public:
  PointerFamily() noexcept : Family("pointer") {}

  [[nodiscard]] std::vector<Rep> leaves(const TypeInfo& /*type*/) const override { return {Rep::ref, Rep::ptr}; }

  [[nodiscard]] std::string describe(const Type& type) const override {
    return cat(type->items.empty() ? "void" : frontend::describe(type->items[0]), "*");
  }

  /// As in C, `void*` converts to and from any other pointer. It also takes an integer.
  [[nodiscard]] std::optional<unsigned> conversion_cost(const Type& from, const Type& to) const override {
    const bool is_void = to->items.empty();
    const bool converts = has(from) ? is_void || from->items.empty()
                          : from->kind == Kind::array
                              ? from->layout == Layout::c && (is_void || from->items == to->items)
                              : from->kind == Kind::none || (from->kind == Kind::integer && is_void);
    return converts ? std::optional(1) : std::nullopt;
  }

  Value convert(Emitter& e, const Value& value, const Type& to) const override {
    if (has(value.type) || value.is(Kind::array)) return {to, {value.leaves[0], value.leaves[1]}};
    const ir::Value address = value.is(Kind::none) ? e.i64(0) : cast_number(e, value, types::int64()).leaf();
    const ir::Value owner = owner_behind(e, address);
    return {to, {owner ? owner : unknown_owner(e), e.convert(Op::bitcast, address, Rep::ptr)}};
  }

  // In memory, a pointer is its address alone.

  [[nodiscard]] int64_t item_size(const Type& /*type*/) const override { return sizeof(void*); }

  Value load(Emitter& e, const Type& type, ir::Value address, ir::Value owner) const override {
    return {type, {unknown_owner(e), e.load(Rep::ptr, address, owner)}};
  }

  bool store(Emitter& e, const Value& item, ir::Value address, ir::Value owner) const override {
    e.store(address, owner, item.leaves[1]);
    return true;
  }
};

class FfiFamily final : public Family {
public:
  FfiFamily() noexcept : Family("FFI") {}

  [[nodiscard]] std::vector<Rep> leaves(const TypeInfo& /*type*/) const override { return {}; }
};

const PointerFamily pointers;
const FfiFamily ffis;

Value pointer_to(const Array& array) { return {pointers.make({.items = {array.dtype}}), {array.owner, array.data}}; }

ir::Value address_bits(Emitter& e, const Value& pointer) { return e.convert(Op::bitcast, pointer.leaves[1], Rep::i64); }

Value address_of(Emitter& e, const Value& pointer) {
  return int_value(e.call_native("exposed_address", Rep::i64, {pointer.leaves[1]}, ir::pure, {&pointer.leaves[0], 1}));
}

/// Nothing is checked, as in C.
ir::Value item_address(Emitter& e, const Value& pointer, const Value& index) {
  if (pointer.type->items.empty()) e.refuse("cannot index void*", "View it with carray(pointer, shape, dtype).");
  return e.offset(pointer.leaves[1], as_index(e, index), e.i64(item_size(pointer.type->items[0])));
}

Value view_as_array(Emitter& e, Args args, Layout layout) {
  const Value pointer = args[0].is(Kind::integer) ? pointers.convert(e, args[0], pointers.make()) : args[0];
  if (!pointers.has(pointer.type)) return {};
  const std::vector<Type>& pointee = pointer.type->items;
  if (pointee.empty() && !args[2].is_given()) e.refuse("an array needs a dtype to view void*");
  Array array;
  array.dtype = args[2].is_given() ? as_dtype(e, args[2]) : pointee[0];
  if (!pointee.empty() && array.dtype != pointee[0])
    e.refuse(cat("cannot view ", describe(pointer.type), " as an array of ", describe(array.dtype)));
  if (pointers.has(array.dtype)) e.refuse("an array cannot hold pointers", "Index the pointer itself.");
  array.shape = as_shape(e, args[1]);
  require_countable(e, array.shape);
  array.layout = array.rank() < 2 ? Layout::c : layout;
  array.strides = contiguous_strides(e, array.dtype, array.shape, array.layout);
  array.data = pointer.leaves[1];
  const ir::Value bytes = e.mul(size_of(e, array.shape), e.i64(item_size(array.dtype)));
  e.check(e.either(e.ne(address_bits(e, pointer), e.i64(0)), e.eq(bytes, e.i64(0))), "ValueError",
          "NULL pointer access");
  array.owner = e.call_native("own_span", Rep::ref, {pointer.leaves[0], array.data, bytes});
  return array.value();
}

Value from_buffer(Emitter& e, Args args) {
  if (!args[1].is(Kind::array)) return {};
  const Array array(args[1]);
  e.check(is_contiguous(e, array, Layout::c), "ValueError", "ndarray is not C-contiguous");
  return pointer_to(array);
}

const LibraryPart part([](Library& library) {
  library.add("jitney.carray",
              "ptr, shape, dtype=", [](Emitter& e, Args args) { return view_as_array(e, args, Layout::c); });
  library.add("jitney.farray",
              "ptr, shape, dtype=", [](Emitter& e, Args args) { return view_as_array(e, args, Layout::fortran); });
  library.add("FFI.from_buffer", "self, array", from_buffer);
  library.add_attribute("FFI.NULL",
                        [](Emitter& e, const Value&) { return pointers.convert(e, none_value(), pointers.make()); });

  // An array's `ctypes` is the pointer to its first item.
  library.add_attribute("ndarray.ctypes", [](Emitter&, const Value& self) { return pointer_to(Array(self)); });
  library.add_attribute("pointer.data", address_of);
  library.add("pointer.data_as", "self, obj", [](Emitter& e, Args args) {
    const Value type = evaluate(e, "jitney.core.foreign.from_ctypes", args.subspan(1));
    return type && pointers.has(type.type->items[0]) ? Value{type.type->items[0], args[0].leaves} : Value{};
  });

  library.add("dtype.__call__", "self, value=", [](Emitter& e, Args args) {
    const Type& type = args[0].type->items[0];
    return pointers.has(type) && args[1] ? convert_to_declared(e, args[1], type) : Value{};
  });
  library.add("pointer.__int__", "self", [](Emitter& e, Args args) { return address_of(e, args[0]); });
  library.add("pointer.__bool__", "self",
              [](Emitter& e, Args args) { return bool_value(e.ne(address_bits(e, args[0]), e.i64(0))); });
  for (const Op op : {Op::eq, Op::ne})
    library.add(op == Op::eq ? "pointer.__eq__" : "pointer.__ne__", "self, other", [op](Emitter& e, Args args) {
      if (!pointers.has(args[1].type)) return Value{};
      return bool_value(e.emit(op, {address_bits(e, args[0]), address_bits(e, args[1])}));
    });
  library.add("pointer.__getitem__", "self, index", [](Emitter& e, Args args) {
    const ir::Value address = item_address(e, args[0], args[1]);
    return load_item(e, args[0].type->items[0], address, args[0].leaves[0]);
  });
  library.add("pointer.__setitem__", "self, index, value", [](Emitter& e, Args args) {
    const ir::Value address = item_address(e, args[0], args[1]);
    store_item(e, convert_to_declared(e, args[2], args[0].type->items[0]), address, args[0].leaves[0]);
    return none_value();
  });
});

} // namespace

const Family& pointer_family() { return pointers; }

const Family& ffi_family() { return ffis; }

ir::Value owner_behind(Emitter& e, ir::Value address) {
  // An address is seldom more than a few offsets away from its source.
  constexpr size_t most_visited = 32;
  std::vector<ir::Value> sources{address};
  for (size_t next = 0; next < std::min(sources.size(), most_visited); ++next) {
    const ir::Instruction* made = e.function().definition(sources[next]);
    if (!made) continue;
    if (made->op == Op::call_native && made->text == "exposed_address") return made->operands.back();
    for (const Op op : {Op::add, Op::sub, Op::add_checked, Op::sub_checked, Op::sign_checked, Op::low_bits})
      if (made->op == op) sources.insert(sources.end(), made->operands.begin(), made->operands.end());
  }
  return {};
}

ir::Value unknown_owner(Emitter& e) { return e.call_native("foreign_memory", Rep::ref, {}, ir::reads); }

} // namespace jitney::frontend
