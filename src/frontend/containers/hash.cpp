#include "frontend/containers/hash.h"

#include "frontend/containers/container_types.h"
#include "frontend/conversion.h"
#include "frontend/library.h"
#include "frontend/operations.h"
#include "frontend/strings/string.h"
#include "frontend/times/time.h"
#include "runtime/containers/hashing.h"
#include "support/text.h"

namespace jitney::frontend {
namespace {

using ir::Op;
using runtime::TupleHash;
using Hasher = ir::Value (*)(Emitter&, const Value&);

ir::Value bits(Emitter& e, uint64_t pattern) { return e.i64(static_cast<int64_t>(pattern)); }

ir::Value avoid_minus_one(Emitter& e, ir::Value hash, int64_t instead = -2) {
  return e.select(e.eq(hash, e.i64(-1)), e.i64(instead), hash);
}

ir::Value hash_integer(Emitter& e, const Value& integer) {
  const ir::Value wide = cast_number(e, integer, types::int64()).leaf();
  const bool is_signed = integer.type->is_signed;
  if (integer.type->bits < 64) return is_signed ? avoid_minus_one(e, wide) : wide;
  const ir::Value modulus = bits(e, runtime::hash_modulus);
  const ir::Value magnitude = is_signed ? e.emit(Op::abs, {wide}) : wide;
  const ir::Value folded = e.add(e.both(magnitude, modulus), e.emit(Op::lshr, {magnitude, e.i64(runtime::hash_bits)}));
  const ir::Value residue = e.emit(Op::umin, {folded, e.sub(folded, modulus)});
  return is_signed ? avoid_minus_one(e, e.select(e.less(wide, e.i64(0)), e.sub(e.i64(0), residue), residue)) : residue;
}

ir::Value hash_real(Emitter& e, ir::Value real) {
  return e.call_native("hash_real", ir::Rep::i64, {e.convert(Op::fconvert, real, ir::Rep::f64)}, ir::pure);
}

ir::Value hash_tuple(Emitter& e, const Value& tuple, Hasher hash_item) {
  ir::Value state = bits(e, TupleHash::seed);
  for (const Value& item : tuple.items()) {
    state = e.add(state, e.mul(hash_item(e, item), bits(e, TupleHash::item_factor)));
    state = e.either(e.emit(Op::shl, {state, e.i64(TupleHash::rotation)}),
                     e.emit(Op::lshr, {state, e.i64(64 - TupleHash::rotation)}));
    state = e.mul(state, bits(e, TupleHash::state_factor));
  }
  return avoid_minus_one(e, e.add(state, bits(e, tuple.type->items.size() ^ TupleHash::length_salt)),
                         TupleHash::instead_of_minus_one);
}

ir::Value hash_value(Emitter& e, const Value& value, Hasher hash_item) {
  switch (value.kind()) {
  case Kind::boolean:
  case Kind::integer: return hash_integer(e, value);
  case Kind::floating: return hash_real(e, value.leaf());
  case Kind::complex:
    return avoid_minus_one(e, e.add(hash_real(e, value.leaves[0]),
                                    e.mul(hash_real(e, value.leaves[1]), bits(e, runtime::imaginary_hash_factor))));
  case Kind::tuple: return hash_tuple(e, value, hash_item);
  case Kind::enumeration: return hash_item(e, value.items()[0]);
  case Kind::optional:
    return e
        .choose(
            value.leaf(), [&] { return int_value(hash_item(e, value.items()[0])); },
            [&] { return int_value(hash_item(e, none_value())); })
        .leaf();
  case Kind::never:
  case Kind::none: return e.i64(runtime::hash_of_none);
  default:
    if (frozenset_family.has(value.type)) return e.call_native("hash_frozenset", ir::Rep::i64, value.leaves, ir::reads);
    if (const Value own = try_method(e, present(e, value), "__hash__", {})) return avoid_minus_one(e, as_index(e, own));
    e.refuse(cat(describe(value.type), " is not hashable"),
             "Keys are numbers, strings, enums, frozensets or tuples of them.");
  }
}

ir::Value hash_key(Emitter& e, const Value& key, Hasher hash_item) {
  // In one unit, so that equal times have one hash. Wrapping does no harm here.
  if (is_time(key.type)) return cast_number(e, key, time_type(*key.type->family, {TimeUnit::nanoseconds})).leaf();
  return hash_value(e, key, hash_item);
}

ir::Value python_hash(Emitter& e, const Value& value) {
  if (is_hashable_string(value.type)) return call_library(e, "builtins.hash", {{value}}).leaf();
  if (value.is(Kind::enumeration) && !value.type->is_signed) return python_hash(e, get_attribute(e, value, "name"));
  if (value.is(Kind::none) || value.is(Kind::constant)) return evaluate(e, "builtins.hash", {&value, 1}).leaf();
  return hash_value(e, value, python_hash);
}

const LibraryPart hashes([](Library& library) {
  library.add_keeping_optionals("builtins.hash", "obj", [](Emitter& e, Args args) {
    return is_hashable_string(args[0].type) ? Value{} : int_value(python_hash(e, args[0]));
  });
});

} // namespace

ir::Value set_hash(Emitter& e, const Value& key) { return hash_key(e, key, set_hash); }

ir::Value dict_hash(Emitter& e, const Value& key) {
  if (is_integral(key.type)) return cast_number(e, key, types::int64()).leaf();
  if (!is_number(key.type)) return hash_key(e, key, dict_hash);
  return e.call_native("hash_number_for_dict", ir::Rep::i64, cast_number(e, key, types::complex(128)).leaves, ir::pure);
}

} // namespace jitney::frontend
