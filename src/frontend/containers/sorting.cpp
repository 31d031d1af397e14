// `list.sort` and `sorted`. Keys made of numbers and strings go to a precompiled sort; others to a merge sort in
// jitney/lib.

#include "frontend/containers/list.h"
#include "frontend/conversion.h"
#include "frontend/library.h"
#include "frontend/operations.h"
#include "frontend/strings/string.h"

#include <algorithm>

namespace jitney::frontend {
namespace {

using ir::Op;
using ir::Rep;

bool has_ranks(const Type& type) {
  if (type->kind == Kind::tuple) return std::ranges::all_of(type->items, has_ranks);
  return is_integral(type) || type->kind == Kind::floating || string_family().has(type);
}

/// Adds the key's strings, and signed integers that are ordered as its numbers are.
void add_ranks(Emitter& e, const Value& key, std::vector<ir::Value>& ranks) {
  if (key.is(Kind::tuple)) {
    for (const Value& item : key.items()) add_ranks(e, item, ranks);
  } else if (is_string(key.type)) {
    ranks.push_back(key.leaf());
  } else if (key.is(Kind::floating)) {
    const ir::Value bits = e.convert(Op::bitcast, as_double(e, key), Rep::i64);
    const ir::Value magnitude = e.both(bits, e.i64(INT64_MAX));
    const ir::Value is_nan = e.less(e.i64(0x7FF0'0000'0000'0000), magnitude);
    const ir::Value is_negative = e.both(e.less(bits, e.i64(0)), e.negate(is_nan));
    ranks.push_back(e.select(is_negative, e.sub(e.i64(0), magnitude), magnitude));
  } else {
    const ir::Value wide = cast_number(e, key, types::int64()).leaf();
    ranks.push_back(is_uint64(key.type) ? e.emit(Op::bit_xor, {wide, e.i64(INT64_MIN)}) : wide);
  }
}

Value ranks_of(Emitter& e, const Value& keys, const Type& key_type) {
  std::vector<Type> words;
  for (Rep rep : key_type->leaves) words.push_back(rep == Rep::ref ? string_type() : types::python_int());
  const Type ranks_type = types::tuple(std::move(words));
  const Sequence sequence = list_sequence(e, keys);
  Value ranked = allocate_list(e, list_family.of({ranks_type}), sequence.count);
  e.for_range(
      sequence.count,
      [&](ir::Value position) {
        Value ranks{ranks_type};
        add_ranks(e, sequence.item(e, position), ranks.leaves);
        append(e, ranked, ranks);
      },
      ir::bounded);
  return ranked;
}

void sort(Emitter& e, const Value& list, const Value& key, const Value& reverse) {
  require_mutable(e, list);
  const ir::Value descending = reverse ? truth(e, reverse) : e.i1(false);
  Value keys = list;
  if (key.is_given()) {
    const ir::Value length = list_length(e, list);
    keys = new_list(e, types::never(), length);
    for_each(e, list, [&](const Value& item) { append(e, keys, call(e, key, {{item}})); });
    e.check(e.both(e.eq(list_length(e, list), length), e.eq(list_length(e, keys), length)), "ValueError",
            "list modified during sort");
  }
  const Type key_type = current(e, keys.type)->items[0];
  const ir::Value flag = e.convert(Op::zext, descending, Rep::i64);
  if (key_type->kind == Kind::never) return;
  if (!key.is_given() && same_layout(key_type, types::int64())) {
    call_checked(e, "sort_integers", Rep::i1, {list.leaf(), flag});
  } else if (has_ranks(key_type)) {
    const Value ranked = is_string(key_type) ? keys : ranks_of(e, keys, key_type);
    call_checked(e, "sort_by_keys", Rep::i1, {list.leaf(), ranked.leaf(), flag});
  } else {
    call_library(e, "jitney.lib.lists.merge_sort", {{list, keys, bool_value(descending)}});
  }
}

const LibraryPart sorting([](Library& library) {
  library.add("list.sort", "self, *, key=, reverse=", [](Emitter& e, Args args) {
    sort(e, args[0], args[1], args[2]);
    return none_value();
  });
  library.add("builtins.sorted", "iterable, *, key=, reverse=", [](Emitter& e, Args args) {
    Value list = collect(e, args[0]);
    sort(e, list, args[1], args[2]);
    return list;
  });
});

} // namespace
} // namespace jitney::frontend
