#include "frontend/containers/list.h"

#include "frontend/builtins/slices.h"
#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/library.h"
#include "frontend/operations.h"
#include "frontend/strings/string.h"
#include "runtime/containers/list.h"
#include "support/text.h"

#include <array>

namespace jitney::frontend {
namespace {

using ir::Op;
using ir::Rep;
using runtime::ListFields;

ir::Value load_field(Emitter& e, const Value& list, size_t offset, Rep rep = Rep::i64) {
  return e.load(rep, field_address(e, list.leaf(), offset), list.leaf());
}

void set_length(Emitter& e, const Value& list, ir::Value length) {
  e.store(field_address(e, list.leaf(), offsetof(ListFields, length)), list.leaf(), length);
}

ir::Value plus(Emitter& e, ir::Value count, int64_t change) {
  return e.emit(Op::add, {count, e.i64(change)}, ir::exact);
}

/// Reads the length at each step, as the loop may change the list.
class ListIterator final : public Iterator {
public:
  ListIterator(Emitter& e, Value list, int64_t step)
      : list_(std::move(list)), step_(step), length_(list_length(e, list_)),
        position_(e, step > 0 ? e.i64(0) : plus(e, length_, -1)) {}

  Value next(Emitter& e, Label& exhausted) const override {
    const ir::Value position = position_.get(e);
    // An iterator that has ended stays so, even if the list grows.
    position_.set(e, e.i64(-1));
    const ir::Value length = list_length(e, list_);
    e.go_on_if(Op::branch, {e.emit(Op::ult, {position, length})}, exhausted);
    // It may be a plain list that a signature declares as typed, which CPython would let grow.
    if (is_typed(list_.type))
      e.check_limit(e.eq(length, length_), "RuntimeError", "container changed size during iteration");
    position_.set(e, plus(e, position, step_));
    return list_item(e, list_, position).load(e);
  }

private:
  Value list_;
  int64_t step_;
  ir::Value length_;
  Cursor position_;
};

Selection whole(Emitter& e, const Value& list) { return {e.i64(0), e.i64(1), list_length(e, list)}; }

std::vector<ir::Value> slice_arguments(const Value& list, const Selection& part) {
  return {list.leaf(), part.start, part.step, part.length};
}

Value copy_of(Emitter& e, const Value& list, const Selection& part) {
  return adopt_list(e, {list.type, {call_checked(e, "copy_slice", Rep::ref, slice_arguments(list, part))}});
}

void assign_slice(Emitter& e, const Value& list, const Selection& part, const Value& source) {
  std::vector<ir::Value> arguments = slice_arguments(list, part);
  arguments.push_back(source.leaf());
  call_checked(e, "assign_slice", Rep::i1, std::move(arguments));
}

Value delete_slice(Emitter& e, const Value& list, const Selection& part) {
  require_mutable(e, list);
  e.call_native("delete_slice", {}, slice_arguments(list, part));
  return none_value();
}

/// Whether the words of `source` can be copied to `list`, once that has made room for them.
bool can_copy_words(Emitter& e, Value& list, const Value& source) {
  if (!is_list(source.type)) return false;
  const Type item = current(e, source.type)->items[0];
  list.type = make_room(e, list.type, 0, item);
  return same_layout(list.type->items[0], item);
}

/// Checked whatever the options say: a list's length changes, and a store past it would release what is no reference.
ir::Value checked_position(Emitter& e, const Value& index, ir::Value length, const char* message) {
  const ir::Value given = as_index(e, index, "a list index");
  const ir::Value position = e.emit(Op::wrap_index, {given, length});
  e.emit_raising({.op = Op::check_bounds, .operands = {position, length, given}},
                 {.name = "IndexError", .message = message});
  return position;
}

Value item_or_slice(Emitter& e, Args args) {
  const ir::Value length = list_length(e, args[0]);
  if (args[1].is(Kind::slice)) return copy_of(e, args[0], select_by_slice(e, args[1], length));
  return list_item(e, args[0], position_of(e, args[1], length, "list index out of range")).load(e);
}

void set_slice(Emitter& e, Value list, const Value& slice, const Value& iterable) {
  Value source = present(e, iterable);
  if (!can_copy_words(e, list, source)) {
    source = allocate_list(e, current(e, list.type));
    extend(e, source, iterable);
  }
  const Selection part = select_by_slice(e, slice, list_length(e, list));
  const ir::Value given = list_length(e, source);
  e.check(e.either(e.eq(part.step, e.i64(1)), e.eq(given, part.length)), "ValueError",
          "attempt to assign sequence of size {0} to extended slice of size {1}", {given, part.length});
  assign_slice(e, list, part, source);
}

Value assign_item(Emitter& e, Args args) {
  Value list = args[0];
  require_mutable(e, list);
  if (args[1].is(Kind::slice)) {
    set_slice(e, list, args[1], args[2]);
    return none_value();
  }
  const Value item = admit(e, list, 0, args[2]);
  const ir::Value position = position_of(e, args[1], list_length(e, list), "list assignment index out of range");
  list_item(e, list, position).replace(e, item);
  return none_value();
}

Value delete_item(Emitter& e, Args args) {
  const ir::Value length = list_length(e, args[0]);
  if (args[1].is(Kind::slice)) return delete_slice(e, args[0], select_by_slice(e, args[1], length));
  return delete_slice(e, args[0],
                      {checked_position(e, args[1], length, "list assignment index out of range"), e.i64(1), e.i64(1)});
}

Value pop(Emitter& e, Args args) {
  const Value& list = args[0];
  require_mutable(e, list);
  const ir::Value length = list_length(e, list);
  e.check(e.less(e.i64(0), length), "IndexError", "pop from empty list");
  if (!args[1] || e.known_integer(args[1]) == -1) {
    set_length(e, list, plus(e, length, -1));
    return list_item(e, list, plus(e, length, -1)).take(e);
  }
  const ir::Value position = checked_position(e, args[1], length, "pop index out of range");
  Value item = list_item(e, list, position).load(e);
  delete_slice(e, list, {position, e.i64(1), e.i64(1)});
  return item;
}

Value insert(Emitter& e, Args args) {
  Value list = args[0];
  require_mutable(e, list);
  const Value item = admit(e, list, 0, args[2]);
  const ir::Value length = list_length(e, list);
  const ir::Value position = e.min(e.max(e.emit(Op::wrap_index, {as_index(e, args[1]), length}), e.i64(0)), length);
  Stored{item.type, call_checked(e, "insert_item", Rep::ptr, {list.leaf(), position}), list.leaf()}.initialise(e, item);
  return none_value();
}

Value repeat_in_place(Emitter& e, Args args) {
  if (!is_integral(args[1].type)) return {};
  require_mutable(e, args[0]);
  call_checked(e, "repeat_list", Rep::i1, {args[0].leaf(), as_index(e, args[1])});
  return args[0];
}

Value repeated(Emitter& e, Args args) {
  if (!is_integral(args[1].type)) return {};
  return repeat_in_place(e, std::array{copy_of(e, args[0], whole(e, args[0])), args[1]});
}

Value concatenate(Emitter& e, Args args) {
  if (!is_list(args[1].type) && !args[1].payload<ListDisplay>()) return {};
  Value joined = copy_of(e, args[0], whole(e, args[0]));
  extend(e, joined, args[1]);
  return joined;
}

Value compare_lists(Emitter& e, Comparison op, const Value& list, const Value& other) {
  const bool is_equality = op == Comparison::equal || op == Comparison::not_equal;
  if (!is_list(other.type) && !other.payload<ListDisplay>())
    return is_equality && !other.is(Kind::array) ? bool_value(e.i1(op == Comparison::not_equal)) : Value{};
  const Value right = as_real(e, other);
  if (!is_equality)
    return call_library(e, "jitney.lib.lists.are_ordered",
                        {{e.constant(e.host.import(cat("operator.", names_of(op).stem))), list, right}});
  const ir::Value equal = truth(e, call_library(e, "jitney.lib.lists.are_equal", {{list, right}}));
  return bool_value(op == Comparison::equal ? equal : e.negate(equal));
}

const LibraryPart lists([](Library& library) {
  for (int k = 0; k < comparison_count; ++k) {
    const auto op = static_cast<Comparison>(k);
    library.add(cat("list.__", names_of(op).stem, "__"), "self, other",
                [op](Emitter& e, Args args) { return compare_lists(e, op, args[0], args[1]); });
  }
  library.add("builtins.list",
              "iterable=", [](Emitter& e, Args args) { return args[0] ? collect(e, args[0]) : new_list(e); });
  library.add("constant.__getitem__", "self, index", [](Emitter& e, Args args) {
    if (!is_mixed_global_list(args[0]) || e.known(args[1])) return Value{};
    return get_item(e, evaluate(e, "builtins.tuple", args.first(1)), args[1]);
  });
  library.add("list.__len__", "self", [](Emitter& e, Args args) { return int_value(list_length(e, args[0])); });
  library.add("list.__iter__", "self",
              [](Emitter& e, Args args) { return make_transient<ListIterator>(e, args[0], 1); });
  library.add("list.__reversed__", "self",
              [](Emitter& e, Args args) { return make_transient<ListIterator>(e, args[0], -1); });
  library.add("list.__getitem__", "self, index", item_or_slice);
  library.add_keeping_optionals("list.__setitem__", "self, index, item", assign_item);
  library.add("list.__delitem__", "self, index", delete_item);
  library.add("list.__add__", "self, other", concatenate);
  library.add("list.__mul__", "self, times", repeated);
  library.add("list.__rmul__", "self, times", repeated);
  library.add("list.__imul__", "self, times", repeat_in_place);
  library.add("list.__iadd__", "self, iterable", [](Emitter& e, Args args) {
    extend(e, args[0], args[1]);
    return args[0];
  });
  library.add("list.extend", "self, iterable", [](Emitter& e, Args args) {
    extend(e, args[0], args[1]);
    return none_value();
  });
  library.add_keeping_optionals("list.append", "self, item", [](Emitter& e, Args args) {
    append(e, args[0], args[1]);
    return none_value();
  });
  library.add_keeping_optionals("list.insert", "self, index, item", insert);
  library.add("list.pop", "self, index=", pop);
  library.add("list.clear", "self", [](Emitter& e, Args args) { return delete_slice(e, args[0], whole(e, args[0])); });
  library.add("list.copy", "self", [](Emitter& e, Args args) { return copy_of(e, args[0], whole(e, args[0])); });
  library.add("list.reverse", "self", [](Emitter& e, Args args) {
    require_mutable(e, args[0]);
    e.call_native("reverse_list", {}, {args[0].leaf()});
    return none_value();
  });
});

} // namespace

Value new_list(Emitter& e, const Type& item, ir::Value capacity) {
  return allocate_list(e, inferred(e, e.next_key(), list_family.of({stored_type(item)})), capacity);
}

Value allocate_list(Emitter& e, const Type& list_type, ir::Value capacity) {
  std::vector<ir::Value> arguments = layout_arguments(e, list_type->items[0]->leaves);
  arguments.push_back(capacity ? capacity : e.i64(0));
  return {list_type, {call_checked(e, "new_list", Rep::ref, std::move(arguments))}};
}

Value adopt_list(Emitter& e, const Value& fresh) {
  const Type type = type_of_copy(e, list_family, fresh.type);
  if (same_layout(type, current(e, fresh.type))) return {type, fresh.leaves};
  Value widened = allocate_list(e, type, list_length(e, fresh));
  extend(e, widened, fresh);
  return widened;
}

void append(Emitter& e, Value list, const Value& item) {
  require_mutable(e, list);
  const Value admitted = admit(e, list, 0, item);
  const ir::Value length = list_length(e, list);
  Label full;
  Label ready;
  e.go_on_if(Op::branch, {e.less(length, load_field(e, list, offsetof(ListFields, capacity)))}, full, ir::likely);
  e.go_to(ready);
  e.bind(full);
  call_checked(e, "reserve_list", Rep::i1, {list.leaf(), plus(e, length, 1)});
  e.bind(ready);
  list_item(e, list, length).initialise(e, admitted);
  set_length(e, list, plus(e, length, 1));
}

void fill_list(Emitter& e, Value& list, std::span<const Value> items) {
  std::vector<Value> admitted;
  for (const Value& item : items) admitted.push_back(admit(e, list, 0, item));
  if (items.empty()) return;
  list_item(e, list, e.i64(0)).initialise(e, tuple_value(admitted));
  set_length(e, list, e.i64(std::ssize(items)));
}

void extend(Emitter& e, Value list, const Value& iterable) {
  require_mutable(e, list);
  if (can_copy_words(e, list, iterable))
    return assign_slice(e, list, {list_length(e, list), e.i64(1), e.i64(0)}, iterable);
  for_each(e, iterable, [&](const Value& item) { append(e, list, item); });
}

Value collect(Emitter& e, const Value& iterable) {
  Value list = new_list(e, is_list(iterable.type) ? current(e, iterable.type)->items[0] : types::never());
  extend(e, list, iterable);
  return {current(e, list.type), list.leaves};
}

std::vector<Value> unpack_with_star(Emitter& e, const Value& iterable, size_t count, size_t starred) {
  const Value list = is_list(iterable.type) ? iterable : collect(e, iterable);
  const ir::Value length = list_length(e, list);
  const ir::Value spare = plus(e, length, 1 - static_cast<int64_t>(count));
  e.check(e.at_most(e.i64(0), spare), "ValueError",
          cat("not enough values to unpack (expected at least ", count - 1, ", got {0})"), {length});
  std::vector<Value> targets;
  for (int64_t k = 0; std::cmp_less(k, count); ++k)
    targets.push_back(std::cmp_equal(k, starred)
                          ? copy_of(e, list, {e.i64(k), e.i64(1), spare})
                          : list_item(e, list, std::cmp_less(k, starred) ? e.i64(k) : plus(e, spare, k - 1)).load(e));
  return targets;
}

ir::Value list_length(Emitter& e, const Value& list) {
  const ir::Value length = load_field(e, list, offsetof(ListFields, length));
  e.function().mark_extent(length);
  return length;
}

Stored list_item(Emitter& e, const Value& list, ir::Value position) {
  const Type item = current(e, list.type)->items[0];
  const ir::Value items = load_field(e, list, offsetof(ListFields, items), Rep::ptr);
  return {item, e.offset(items, position, e.i64(std::ssize(item->leaves) * word_size)), list.leaf()};
}

Sequence list_sequence(Emitter& e, const Value& list) {
  return {list_length(e, list), [list](Emitter& e, ir::Value position) { return list_item(e, list, position).load(e); },
          ir::bounded};
}

} // namespace jitney::frontend
