// `Generator.bit_generator`, for code that makes its own variates from the raw stream.

#include "frontend/random/bit_generator.h"

#include "frontend/random/source.h"
#include "runtime/natives.h"
#include "runtime/random/twister.h"
#include "support/text.h"

namespace jitney::frontend {
namespace {

using ir::Rep;
using runtime::BitGenerator;

class BitGeneratorFamily final : public Family {
public:
  BitGeneratorFamily() noexcept : Family("BitGenerator") {}

  [[nodiscard]] std::vector<Rep> leaves(const TypeInfo& type) const override { return generator_family().leaves(type); }
};

uint64_t bits_next_uint64(BitGenerator& source) { return source.next_uint64(source.state); }
JITNEY_NATIVE(bits_next_uint64);

uint32_t bits_next_uint32(BitGenerator& source) { return source.next_uint32(source.state); }
JITNEY_NATIVE(bits_next_uint32);

double bits_next_double(BitGenerator& source) { return source.next_double(source.state); }
JITNEY_NATIVE(bits_next_double);

const LibraryPart bit_generators([](Library& library) {
  library.add_attribute("Generator.bit_generator", [](Emitter&, const Value& generator) {
    return Value{bit_generator_family().make(), generator.leaves};
  });
  for (const auto& [name, type] : {std::pair{"next_uint64", types::integer(64, false)},
                                   {"next_uint32", types::integer(32, false)},
                                   {"next_double", types::float64()}})
    library.add(
        cat("BitGenerator._", name), "self", [native = cat("bits_", name), result = type](Emitter& e, Args args) {
          return Value{result, {RandomSource(e, Interface::generator, args[0]).call(e, native, result->leaves[0], {})}};
        });
});

} // namespace

const Family& bit_generator_family() noexcept {
  static const BitGeneratorFamily family;
  return family;
}

} // namespace jitney::frontend
