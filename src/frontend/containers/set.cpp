// Each operation adds and removes keys in the order that CPython's does, which decides the order of iteration.

#include "frontend/containers/table.h"
#include "frontend/conversion.h"
#include "frontend/iterators.h"
#include "frontend/library.h"
#include "frontend/operations.h"

namespace jitney::frontend {
namespace {

using ir::Rep;
using Combine = Value (*)(Emitter&, const Value&, const Value&);

const ContainerFamily& family_of(const Value& set) { return set_family.has(set.type) ? set_family : frozenset_family; }

Value make_set(Emitter& e, const ContainerFamily& family, const Value& iterable) {
  if (iterable && is_any_set(iterable.type))
    return copy_table(e, inferred(e, e.next_key(), family.of(current(e, iterable.type)->items)), iterable);
  Value set = new_table(e, family.of({types::never()}));
  if (iterable) update_set(e, set, iterable);
  return set;
}

Value copy_of(Emitter& e, const Value& set) { return copy_table(e, type_of_copy(e, family_of(set), set.type), set); }
Value empty_like(Emitter& e, const Value& set) { return allocate_table(e, type_of_copy(e, family_of(set), set.type)); }
Value as_set(Emitter& e, const Value& iterable) {
  return is_any_set(iterable.type) ? iterable : make_set(e, set_family, iterable);
}

Value discard(Emitter& e, const Value& set, const Value& key, FunctionRef<Value()> missing) {
  return look_up(
      e, set, key,
      [&](ir::Value position) {
        remove_entry(e, set, position);
        return none_value();
      },
      missing);
}

/// Adds those of the items that `other` has, or those that it lacks.
Value add_some(Emitter& e, const Value& result, const Value& items, const Value& other, bool wanted) {
  for_each(e, items, [&](const Value& item) {
    e.when(e.eq(has_key(e, other, item), e.i1(wanted)), [&] { add_to_set(e, result, item); });
  });
  return none_value();
}

/// Whether `other` has all of the items, or none of them.
ir::Value holds_for_all(Emitter& e, const Value& items, const Value& other, bool wanted) {
  Variable holds(e, bool_value(e.i1(true)));
  Label done;
  for_each(e, items, [&](const Value& item) {
    holds.set(e.eq(has_key(e, other, item), e.i1(wanted)));
    e.go_on_if(ir::Op::branch, {holds.leaf()}, done);
  });
  e.bind(done);
  return holds.leaf();
}

Value unite_in_place(Emitter& e, const Value& set, const Value& other) {
  update_set(e, set, other);
  return set;
}

Value unite(Emitter& e, const Value& set, const Value& other) { return unite_in_place(e, copy_of(e, set), other); }

void add_common(Emitter& e, const Value& result, const Value& set, const Value& other) {
  if (!is_any_set(other.type)) {
    add_some(e, result, other, set, true);
    return;
  }
  const ir::Value is_smaller = e.less(table_length(e, set), table_length(e, other));
  if (!same_layout(current(e, set.type)->items[0], current(e, other.type)->items[0])) {
    // The keys come from the set itself, so that they keep their type.
    add_some(e, result, set, other, true);
    return;
  }
  add_some(e, result, {set.type, {e.select(is_smaller, set.leaf(), other.leaf())}},
           {set.type, {e.select(is_smaller, other.leaf(), set.leaf())}}, true);
}

Value intersect(Emitter& e, const Value& set, const Value& other) {
  Value result = empty_like(e, set);
  add_common(e, result, set, other);
  return result;
}

Value intersect_in_place(Emitter& e, const Value& set, const Value& other) {
  const Value result = allocate_table(e, current(e, set.type));
  add_common(e, result, set, other);
  e.call_native("swap_tables", {}, {set.leaf(), result.leaf()});
  return set;
}

/// Runs `change` for the keys of `other`, unless that is the set itself, which is then emptied.
Value change_or_clear(Emitter& e, const Value& set, const Value& other, FunctionRef<Value(const Value&)> change) {
  e.choose(
      is_any_set(other.type) ? e.eq(set.leaf(), other.leaf()) : e.i1(false),
      [&] {
        call_checked(e, "clear_table", Rep::i1, set.leaves);
        return none_value();
      },
      [&] {
        for_each(e, other, [&](const Value& key) { change(key); });
        return none_value();
      });
  return set;
}

Value subtract_in_place(Emitter& e, const Value& set, const Value& other) {
  change_or_clear(e, set, other, [&](const Value& key) { return discard(e, set, key, [] { return none_value(); }); });
  call_checked(e, "tidy_set", Rep::i1, set.leaves);
  return set;
}

Value subtract(Emitter& e, const Value& set, const Value& other) {
  auto by_removing = [&] { return subtract_in_place(e, copy_of(e, set), other); };
  if (!is_any_set(other.type) && !is_dict(other.type)) return by_removing();
  const ir::Value quarter = e.emit(ir::Op::lshr, {table_length(e, set), e.i64(2)});
  return e.choose(e.less(table_length(e, other), quarter), by_removing, [&] {
    Value result = empty_like(e, set);
    add_some(e, result, set, other, false);
    return result;
  });
}

Value toggle_in_place(Emitter& e, const Value& set, const Value& other) {
  return change_or_clear(e, set, is_dict(other.type) ? other : as_set(e, other), [&](const Value& key) {
    return discard(e, set, key, [&] {
      add_to_set(e, set, key);
      return none_value();
    });
  });
}

Value toggle(Emitter& e, const Value& set, const Value& other) {
  return toggle_in_place(e, make_set(e, family_of(set), other), set);
}

ir::Value compare_sets(Emitter& e, Comparison op, const Value& left, const Value& right) {
  if (op == Comparison::not_equal) return e.negate(compare_sets(e, Comparison::equal, left, right));
  if (op == Comparison::greater || op == Comparison::greater_equal) return compare_sets(e, mirrored(op), right, left);
  const Value fits = compare(e, op, int_value(table_length(e, left)), int_value(table_length(e, right)));
  return e
      .choose(
          fits.leaf(), [&] { return bool_value(holds_for_all(e, left, right, true)); },
          [&] { return bool_value(e.i1(false)); })
      .leaf();
}

struct Operation {
  const char* stem;
  const char* method;
  const char* method_in_place;
  Combine combine;
  Combine combine_in_place;
};

constexpr Operation operations[] = {
    {"or", "union", "update", unite, unite_in_place},
    {"and", "intersection", "intersection_update", intersect, intersect_in_place},
    {"sub", "difference", "difference_update", subtract, subtract_in_place},
    {"xor", "symmetric_difference", "symmetric_difference_update", toggle, toggle_in_place}};

void add_queries(Library& library, const ContainerFamily& family) {
  const std::string owner = family.name;
  library.add("builtins." + owner,
              "iterable=", [&family](Emitter& e, Args args) { return make_set(e, family, args[0]); });
  for (const Operation& operation : operations) {
    library.add(owner + ".__" + operation.stem + "__", "self, other", [&operation](Emitter& e, Args args) {
      return is_any_set(args[1].type) ? operation.combine(e, args[0], args[1]) : Value{};
    });
    library.add(owner + "." + operation.method, "self, *others", [&operation](Emitter& e, Args args) {
      Value result;
      for (const Value& other : args[1].items())
        result = result ? operation.combine_in_place(e, result, other) : operation.combine(e, args[0], other);
      return result ? result : copy_of(e, args[0]);
    });
  }
  for (int k = 0; k < comparison_count; ++k) {
    const auto op = static_cast<Comparison>(k);
    library.add(owner + ".__" + names_of(op).stem + "__", "self, other", [op](Emitter& e, Args args) {
      if (is_any_set(args[1].type)) return bool_value(compare_sets(e, op, args[0], args[1]));
      if (view_family(Yield::keys).has(args[1].type) || view_family(Yield::items).has(args[1].type))
        return bool_value(compare_sets(e, op, args[0], as_set(e, args[1])));
      return op == Comparison::equal || op == Comparison::not_equal ? bool_value(e.i1(op == Comparison::not_equal))
                                                                    : Value{};
    });
  }
  library.add(owner + ".issubset", "self, other", [](Emitter& e, Args args) {
    return bool_value(compare_sets(e, Comparison::less_equal, args[0], as_set(e, args[1])));
  });
  library.add(owner + ".issuperset", "self, other",
              [](Emitter& e, Args args) { return bool_value(holds_for_all(e, args[1], args[0], true)); });
  library.add(owner + ".isdisjoint", "self, other",
              [](Emitter& e, Args args) { return bool_value(holds_for_all(e, args[1], args[0], false)); });
}

void add_changes(Library& library) {
  for (const Operation& operation : operations) {
    library.add(std::string("set.__i") + operation.stem + "__", "self, other", [&operation](Emitter& e, Args args) {
      if (!is_any_set(args[1].type)) return Value{};
      require_mutable(e, args[0]);
      return operation.combine_in_place(e, args[0], args[1]);
    });
    library.add(std::string("set.") + operation.method_in_place, "self, *others", [&operation](Emitter& e, Args args) {
      require_mutable(e, args[0]);
      for (const Value& other : args[1].items()) operation.combine_in_place(e, args[0], other);
      return none_value();
    });
  }
  library.add_keeping_optionals("set.add", "self, key", [](Emitter& e, Args args) {
    require_mutable(e, args[0]);
    add_to_set(e, args[0], args[1]);
    return none_value();
  });
  for (const bool insists : {false, true})
    library.add_keeping_optionals(
        insists ? "set.remove" : "set.discard", "self, key", [insists](Emitter& e, Args args) {
          require_mutable(e, args[0]);
          return discard(e, args[0], args[1], [&] { return insists ? raise_key_error(e, args[1]) : none_value(); });
        });
  library.add("set.pop", "self", [](Emitter& e, Args args) {
    const ir::Value position = entry_to_pop(e, args[0], "pop from an empty set");
    Value key = entry_part(e, args[0], position, 0).load(e);
    remove_entry(e, args[0], position);
    return key;
  });
}

const LibraryPart sets([](Library& library) {
  add_queries(library, set_family);
  add_queries(library, frozenset_family);
  add_changes(library);
  library.add("syntax.build_set", "argument, inputs",
              [](Emitter& e, Args args) { return make_set(e, set_family, args[1]); });
  library.add("syntax.set_add", "argument, inputs", [](Emitter& e, Args args) {
    add_to_set(e, args[1].items()[0], args[1].items()[1]);
    return args[1].items()[0];
  });
  library.add("syntax.set_update", "argument, inputs", [](Emitter& e, Args args) {
    return unite_in_place(e, args[1].items()[0], present(e, args[1].items()[1]));
  });
});

} // namespace

void add_to_set(Emitter& e, Value set, const Value& key) {
  claim_key(e, set, key, [](ir::Value) {});
}

void update_set(Emitter& e, const Value& set, const Value& iterable) {
  if (is_any_set(iterable.type)) return merge_tables(e, set, iterable);
  if (is_dict(iterable.type)) call_checked(e, "reserve_set", Rep::i1, {set.leaf(), table_length(e, iterable)});
  for_each(e, iterable, [&](const Value& key) { add_to_set(e, set, key); });
}

} // namespace jitney::frontend
