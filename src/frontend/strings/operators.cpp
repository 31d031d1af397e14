// Operators, indexing and iteration, for str, bytes and bytearray.

#include "frontend/builtins/slices.h"
#include "frontend/conversion.h"
#include "frontend/iterators.h"
#include "frontend/operations.h"
#include "frontend/strings/natives.h"
#include "support/text.h"

namespace jitney::frontend {
namespace {

using ir::Op;
using ir::Rep;

/// Up to this many bytes of a constant, `c in "aeiou"` is a row of comparisons.
constexpr size_t most_compared_inline = 8;

Value item_at(Emitter& e, const Value& self, ir::Value position) {
  const ir::Value code = character_at(e, self, position);
  return is_string(self.type) ? character_value(e, code) : int_value(code);
}

/// A bytearray may change its size while a loop runs over it.
class BytearrayIterator final : public Iterator {
public:
  BytearrayIterator(Emitter& e, Value array, ir::Value start, int64_t step)
      : array_(std::move(array)), position_(e, start), step_(step) {}

  Value next(Emitter& e, Label& exhausted) const override {
    const ir::Value position = position_.get(e);
    e.go_on_if(Op::branch, {e.emit(Op::ult, {position, string_length(e, array_)})}, exhausted);
    position_.set(e, e.add(position, e.i64(step_)));
    return item_at(e, array_, position);
  }

private:
  Value array_;
  Cursor position_;
  int64_t step_;
};

Value iterate_string(Emitter& e, Args args) {
  if (bytearray_family().has(args[0].type)) return make_transient<BytearrayIterator>(e, args[0], e.i64(0), 1);
  return make_iterator(e, {string_length(e, args[0]),
                           [self = args[0]](Emitter& e, ir::Value position) { return item_at(e, self, position); },
                           ir::bounded});
}

Value index_string(Emitter& e, Args args) {
  const Value& self = args[0];
  if (Value known = fold(e, "operator.getitem", args)) return known;
  if (args[1].is(Kind::slice)) {
    const Selection picked = select_by_slice(e, args[1], string_length(e, self));
    return call_for_reference(e, "string_slice", result_type(self.type),
                              {string_reference(e, self), picked.start, picked.step, picked.length});
  }
  const char* problem = is_string(self.type) ? "string index out of range" : "index out of range";
  return item_at(e, self, position_of(e, args[1], string_length(e, self), problem));
}

Value string_contains(Emitter& e, Args args) {
  const Value& self = args[0];
  const bool is_byte = is_binary(self.type) && is_integral(args[1].type);
  if (!is_byte && !go_together(self.type, args[1].type))
    e.refuse(cat("cannot look for ", describe(args[1].type), " in ", class_name(self.type)));
  if (Value known = fold(e, "operator.contains", args)) return known;
  const ir::Value code = is_byte ? as_byte(e, args[1]) : known_character(e, args[1]);
  if (!code) return bool_value(e.at_most(e.i64(0), call_method(e, self, "find", {{args[1]}}).leaf()));
  if (!self.is(Kind::text) || self.type->text.size() > most_compared_inline)
    return bool_value(e.call_native("string_has_character", Rep::i1, {string_reference(e, self), code}, ir::reads));
  ir::Value any = e.i1(false);
  for (const Value& character : fold(e, "builtins.tuple", {&self, 1}).items())
    any = e.either(any, e.eq(code, known_character(e, character)));
  return bool_value(any);
}

Value add_strings(Emitter& e, Args args) {
  if (!go_together(args[0].type, args[1].type)) return {};
  if (args[0].is(Kind::text) && args[1].is(Kind::text)) return concatenate(e, args);
  return call_for_reference(e, "string_add", result_type(args[0].type),
                            {string_reference(e, args[0]), string_reference(e, args[1])});
}

Value repeat_string(Emitter& e, Args args) {
  if (!is_integral(args[1].type)) return {};
  if (Value known = fold(e, "operator.mul", args)) return known;
  return call_for_reference(e, "string_repeat", result_type(args[0].type),
                            {string_reference(e, args[0]), as_index(e, args[1])});
}

ir::Value are_equal(Emitter& e, const Value& a, const Value& b) {
  if (a.is(Kind::text) && b.is(Kind::text)) return e.i1(a.type->text == b.type->text);
  const ir::Value a_code = known_character(e, a);
  const ir::Value b_code = known_character(e, b);
  if (a_code && b_code) return e.eq(a_code, b_code);
  if ((a_code || b_code) && (a_code ? b : a).is(Kind::text)) return e.i1(false);
  if (b.is(Kind::text) && b.type->text.empty()) return e.eq(string_length(e, a), e.i64(0));
  return e.call_native("strings_equal", Rep::i1, {string_reference(e, a), string_reference(e, b)}, ir::reads);
}

Value compare_strings(Emitter& e, Comparison op, Args args) {
  const Type& other = args[1].type;
  const bool is_equality = op == Comparison::equal || op == Comparison::not_equal;
  if (!go_together(args[0].type, other)) {
    const bool is_unrelated = is_number(other) || is_string(other) || is_binary(other) || other->kind == Kind::none;
    return is_equality && is_unrelated ? bool_value(e.i1(op == Comparison::not_equal)) : Value{};
  }
  if (is_equality) {
    const ir::Value same = are_equal(e, args[0], args[1]);
    return bool_value(op == Comparison::equal ? same : e.negate(same));
  }
  if (Value known = fold(e, cat("operator.", names_of(op).stem), args)) return known;
  if (const ir::Value a = known_character(e, args[0]), b = known_character(e, args[1]); a && b)
    return compare(e, op, int_value(a), int_value(b));
  const ir::Value order = e.call_native("compare_strings", Rep::i64,
                                        {string_reference(e, args[0]), string_reference(e, args[1])}, ir::reads);
  return compare(e, op, int_value(order), int_value(e.i64(0)));
}

Value code_of(Emitter& e, Args args) {
  if (!is_string(args[0].type) && !is_binary(args[0].type)) return {};
  const ir::Value length = string_length(e, args[0]);
  e.check(e.eq(length, e.i64(1)), "TypeError", "ord() expected a character, but string of length {0} found", {length});
  return int_value(character_at(e, args[0], e.i64(0)));
}

Value character_of(Emitter& e, Args args) {
  if (Value known = fold(e, "builtins.chr", args)) return known;
  const ir::Value code = as_index(e, args[0], "the argument of chr()");
  e.check(e.emit(Op::ult, {code, e.i64(0x110000)}), "ValueError", "chr() arg not in range(0x110000)");
  return character_value(e, code);
}

Value hash_with(Emitter& e, const char* native, const Value& string) {
  return int_value(e.call_native(native, Rep::i64, {string_reference(e, string)}, ir::reads));
}

const LibraryPart string_operators([](Library& library) {
  for (const std::string owner : string_classes) {
    library.add(owner + ".__len__", "self", [](Emitter& e, Args args) { return int_value(string_length(e, args[0])); });
    library.add(owner + ".__iter__", "self", iterate_string);
    library.add(owner + ".__getitem__", "self, index", index_string);
    library.add(owner + ".__contains__", "self, item", string_contains);
    library.add(owner + ".__add__", "self, other", add_strings);
    library.add(owner + ".__mul__", "self, count", repeat_string);
    library.add(owner + ".__rmul__", "self, count", repeat_string);
    for (int k = 0; k < comparison_count; ++k) {
      const auto op = static_cast<Comparison>(k);
      library.add(cat(owner, ".__", names_of(op).stem, "__"), "self, other",
                  [op](Emitter& e, Args args) { return compare_strings(e, op, args); });
    }
  }
  library.add("bytearray.__reversed__", "self", [](Emitter& e, Args args) {
    return make_transient<BytearrayIterator>(e, args[0], e.sub(string_length(e, args[0]), e.i64(1)), -1);
  });
  for (const char* name : {"str.__hash__", "bytes.__hash__"})
    library.add(name, "self", [](Emitter& e, Args args) { return hash_with(e, "string_hash", args[0]); });
  library.add("builtins.hash", "obj", [](Emitter& e, Args args) {
    return is_hashable_string(args[0].type) ? hash_with(e, "string_python_hash", args[0]) : Value{};
  });
  library.add("builtins.ord", "c", code_of);
  library.add("builtins.chr", "i", character_of);
});

} // namespace
} // namespace jitney::frontend
