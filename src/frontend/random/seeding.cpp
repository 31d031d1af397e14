#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/operations.h"
#include "frontend/random/source.h"
#include "support/text.h"

#include <array>

namespace jitney::frontend {
namespace {

using ir::Op;
using ir::Rep;

/// Raises unless it lies in [0, largest].
ir::Value seed_bits(Emitter& e, const Value& number, uint64_t largest) {
  const ir::Value bits = is_uint64(number.type) ? number.leaf() : as_index(e, number, "a seed");
  const uint64_t limit = is_uint64(number.type) ? largest : std::min<uint64_t>(largest, INT64_MAX);
  e.check(e.emit(Op::ule, {bits, e.i64(static_cast<int64_t>(limit))}), "ValueError",
          cat("a seed must be between 0 and ", largest));
  return bits;
}

/// An integer or a sequence of them, checked to fit an unsigned dtype.
Array seed_words(Emitter& e, const Value& seed, unsigned width) {
  const Type dtype = types::integer(width, false);
  auto word = [&](const Value& item) {
    return cast_number(e, {types::int64(), {seed_bits(e, item, UINT64_MAX >> (64 - width))}}, dtype);
  };
  // The items of a tuple may be signed and unsigned, and so have no common integer dtype.
  if (std::optional<std::vector<Value>> items = is_number(seed.type) ? std::vector{seed} : static_items(seed)) {
    Array words = allocate_array(e, dtype, {e.i64(std::ssize(*items))});
    for (int64_t k = 0; const Value& item : *items) words.store(e, std::array{e.i64(k++)}, word(item));
    return words;
  }
  const Reader items(e, as_number_or_array(e, seed));
  if (items.shape.size() != 1) e.refuse("a seed must be an integer or a one-dimensional sequence of integers");
  Array words = allocate_array(e, dtype, items.shape);
  for_each_index(e, words.shape, Layout::c, [&](Indexes at) { words.store(e, at, word(items(e, at))); });
  return words;
}

Value legacy_seed(Emitter& e, const RandomSource& source, Args args) {
  auto seed_with = [&](const Value& number) { source.call(e, "twister_seed", {}, {seed_bits(e, number, UINT32_MAX)}); };
  if (!args[0].is_given()) {
    source.call(e, "twister_seed_from_entropy", {}, {});
  } else if (const Value seed = as_plain_number(e, args[0]); is_number(seed.type)) {
    seed_with(seed);
  } else {
    const Array key = seed_words(e, seed, 32);
    e.check(e.ne(key.shape[0], e.i64(0)), "ValueError", "Seed must be non-empty");
    source.call(e, "twister_seed_from_key", {}, {key.data, key.shape[0]}, {key.owner});
    // NumPy takes an array of one item, but no other sequence, for that number.
    if (seed.is(Kind::array))
      e.when(e.eq(key.shape[0], e.i64(1)), [&] { seed_with(key.load(e, std::array{e.i64(0)})); });
  }
  return none_value();
}

Value python_seed(Emitter& e, const RandomSource& source, Args args) {
  if (!args[0].is_given())
    source.call(e, "twister_seed_from_entropy", {}, {});
  else if (args[0].is(Kind::floating))
    source.call(e, "python_seed", {}, {call_library(e, "builtins.hash", {{args[0]}}).leaf()});
  else
    source.call(e, "python_seed", {},
                {is_uint64(args[0].type) ? args[0].leaf() : e.emit(Op::abs, {as_index(e, args[0], "a seed")})});
  return none_value();
}

Value default_rng(Emitter& e, Args args) {
  if (generator_family().has(args[0].type)) return args[0];
  const ir::Value slots = e.stack_slot(2 * sizeof(uint64_t));
  if (args[0].is_given()) {
    const Array seed = seed_words(e, as_plain_number(e, args[0]), 64);
    e.call_native("make_generator", {}, {seed.data, seed.shape[0], slots}, ir::reads | ir::writes, {&seed.owner, 1});
  } else {
    e.call_native("make_generator", {}, {e.zero(Rep::ptr), e.i64(0), slots});
  }
  const ir::Value nobody = e.zero(Rep::ref);
  return {generator_family().make(),
          {e.emit(Op::take, {slots, nobody}), e.load(Rep::ptr, e.offset(slots, sizeof(uint64_t)), nobody)}};
}

const LibraryPart seeding([](Library& library) {
  add_random(library, Interface::legacy, "seed", "seed=", legacy_seed);
  add_random(library, Interface::python, "seed", "a=", python_seed);
  library.add("numpy.random.default_rng", "seed=", default_rng);
});

} // namespace
} // namespace jitney::frontend
