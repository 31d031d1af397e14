// Making bytes, changing a bytearray, and the way between text and bytes.

#include "frontend/arrays/buffers.h"
#include "frontend/builtins/slices.h"
#include "frontend/conversion.h"
#include "frontend/iterators.h"
#include "frontend/operations.h"
#include "frontend/strings/natives.h"
#include "runtime/strings/string.h"
#include "support/text.h"

#include <algorithm>
#include <array>

namespace jitney::frontend {
namespace {

using ir::Op;
using ir::Rep;

ir::Value flavour_of(Emitter& e, const Type& type) {
  return e.i64(static_cast<int64_t>(bytes_family().has(type) ? runtime::Flavour::bytes : runtime::Flavour::bytearray));
}

Value zeroed(Emitter& e, const Type& type, ir::Value size) {
  return call_for_reference(e, "zeroed_bytes", type, {size, flavour_of(e, type)});
}

Value copied(Emitter& e, const Type& type, const Value& bytes) {
  return call_for_reference(e, "copy_bytes", type, {bytes.leaf(), flavour_of(e, type)});
}

ir::Value changeable(Emitter& e, const Value& array) {
  if (!bytearray_family().has(array.type)) e.refuse(cat("expected a bytearray, not ", describe(array.type)));
  if (!array.type->is_writable)
    e.refuse("cannot change a global bytearray, as it is frozen", "Pass it as an argument.");
  return array.leaf();
}

Value append(Emitter& e, const Value& array, const Value& byte) {
  e.check_native(e.call_native("bytearray_append", Rep::i1, {changeable(e, array), as_byte(e, byte)}));
  return none_value();
}

/// The string itself, or a bytearray of an iterable's items.
Value as_binary(Emitter& e, const Value& iterable) {
  if (is_binary(iterable.type)) return iterable;
  if (is_buffer(iterable.type)) return call_method(e, iterable, "tobytes", {});
  Value array = zeroed(e, bytearray_type(), e.i64(0));
  for_each(e, iterable, [&](const Value& item) {
    if (!item.is(Kind::never)) append(e, array, item);
  });
  return array;
}

Value splice(Emitter& e, const Value& array, ir::Value start, ir::Value count, const Value& source) {
  e.check_native(
      e.call_native("bytearray_splice", Rep::i1, {changeable(e, array), start, count, reference_or_null(e, source)}));
  return none_value();
}

Value extend(Emitter& e, Args args) {
  const Value more = as_binary(e, args[1]);
  return splice(e, args[0], string_length(e, args[0]), e.i64(0), more);
}

/// Deletes if `value` is absent.
Value assign(Emitter& e, const Value& array, const Value& index, const Value& value) {
  if (index.is(Kind::slice)) {
    const Value source = value ? as_binary(e, value) : Value{};
    const ir::Value size = string_length(e, array);
    const Selection picked = select_by_slice(e, index, size);
    e.check_native(e.call_native(
        "bytearray_assign", Rep::i1,
        {changeable(e, array), e.min(picked.start, size), picked.step, picked.length, reference_or_null(e, source)}));
    return none_value();
  }
  const ir::Value byte = value ? e.convert(Op::trunc, as_byte(e, value), Rep::i8) : ir::Value{};
  const ir::Value position = position_of(e, index, string_length(e, array), "bytearray index out of range");
  if (!value) return splice(e, array, position, e.i64(1), {});
  e.store(e.offset(string_data(e, array), position, e.i64(1)), changeable(e, array), byte);
  return none_value();
}

Value make_binary(Emitter& e, const Type& type, Args args) {
  const Value& source = args[0];
  if (!source) return zeroed(e, type, e.i64(0));
  if (is_string(source.type) != bool(args[1]))
    e.refuse("a str needs an encoding to become bytes, and nothing else takes one");
  if (is_integral(source.type)) {
    const ir::Value size = as_index(e, source);
    e.check(e.at_most(e.i64(0), size), "ValueError", "negative count");
    return zeroed(e, type, size);
  }
  // Python takes the memory of an array, not its items.
  if (source.is(Kind::array) && (source.type->rank != 1 || source.type->items[0] != types::integer(8, false)))
    e.refuse(cat("cannot make bytes of ", describe(source.type)), "Pass a 1-d array of uint8.");
  const Value bytes = args[1] ? call_method(e, source, "encode", {{args[1], args[2] ? args[2] : text_value("strict")}})
                              : as_binary(e, source);
  return bytes.type == type && (bytes != source || type == bytes_type()) ? bytes : copied(e, type, bytes);
}

int64_t choice_among(Emitter& e, const Value& name, const char* what, std::span<const char* const> choices) {
  if (!name) return 0;
  const auto found = std::ranges::find(choices, name.is(Kind::text) ? name.type->text : "");
  if (found == choices.end())
    e.refuse(cat(what, " must be a constant, and one of ", join(choices, ", ", [](const char* each) { return each; })));
  return found - choices.begin();
}

Value recode(Emitter& e, Args args, bool encodes) {
  if (encodes ? !is_string(args[0].type) : !is_binary(args[0].type)) return {};
  const Value encoding =
      args[1].is(Kind::text) ? evaluate(e, "jitney.lib.strings.codec_name", args.subspan(1, 1)) : args[1];
  // In the order of runtime::Encoding and runtime::OnError.
  const ir::Value result =
      e.call_native(encodes ? "string_encode" : "bytes_decode", Rep::ref,
                    {string_reference(e, args[0]),
                     e.i64(choice_among(e, encoding, "the encoding", std::array{"utf-8", "ascii", "iso8859-1"})),
                     e.i64(choice_among(e, args[2], "errors=", std::array{"strict", "ignore", "replace"}))},
                    ir::reads | ir::allocates);
  e.when(e.eq(result, e.zero(Rep::ref)), [&] {
    // A UnicodeError holds the string and the place. Python builds it by failing in the same way.
    const HostRef method = e.host.attribute(e.host.class_of(args[0].type), encodes ? "encode" : "decode");
    call_host(e, method, {{args[0], encoding ? encoding : text_value("utf-8")}}, types::object());
    e.check(e.i1(false), "MemoryError", "");
  });
  return {encodes ? bytes_type() : string_type(), {result}};
}

Value to_hex(Emitter& e, Args args) {
  if (!is_binary(args[0].type) || (args[1] && !is_string(args[1].type) && !is_binary(args[1].type))) return {};
  return call_for_reference(e, "bytes_hex", string_type(),
                            {args[0].leaf(), reference_or_null(e, args[1]), index_or(e, args[2], 1)});
}

const LibraryPart binary_strings([](Library& library) {
  for (const Type& type : {bytes_type(), bytearray_type()}) {
    const std::string owner = class_name(type);
    library.add("builtins." + owner,
                "source=, encoding=, errors=", [type](Emitter& e, Args args) { return make_binary(e, type, args); });
    library.add(owner + ".decode",
                "self, encoding=, errors=", [](Emitter& e, Args args) { return recode(e, args, false); });
    library.add(owner + ".hex", "self, sep=, bytes_per_sep=", to_hex);
    library.add(owner + ".fromhex", "string", [type](Emitter& e, Args args) {
      if (!is_string(args[0].type)) return Value{};
      return call_for_reference(e, "bytes_from_hex", type, {string_reference(e, args[0]), flavour_of(e, type)});
    });
  }
  library.add("str.encode", "self, encoding=, errors=", [](Emitter& e, Args args) { return recode(e, args, true); });

  library.add("bytearray.append", "self, item", [](Emitter& e, Args args) { return append(e, args[0], args[1]); });
  library.add("bytearray.extend", "self, iterable", extend);
  library.add("bytearray.__iadd__", "self, other",
              [](Emitter& e, Args args) { return is_binary(args[1].type) && extend(e, args) ? args[0] : Value{}; });
  library.add("bytearray.__setitem__", "self, index, value",
              [](Emitter& e, Args args) { return assign(e, args[0], args[1], args[2]); });
  library.add("bytearray.__delitem__", "self, index",
              [](Emitter& e, Args args) { return assign(e, args[0], args[1], {}); });
});

} // namespace
} // namespace jitney::frontend
