// Questions about dtypes. All are answered during compilation.

#include "frontend/arrays/creation.h"
#include "frontend/arrays/items.h"
#include "frontend/arrays/nesting.h"
#include "frontend/calls.h"
#include "frontend/strings/string.h"

#include <array>

namespace jitney::frontend {
namespace {

/// Of a dtype or of a value. A Python number stays weak.
Type item_type_meant(Emitter& e, const Value& value) {
  if (is_number(value.type)) return value.type;
  return is_array_like(value) && !is_string(value.type) ? nested_dtype(e, value) : as_dtype(e, value);
}

Value result_type(Emitter& e, Args operands) {
  Type common;
  for (const Value& operand : operands) {
    const Type own = item_type_meant(e, operand);
    common = common ? common_item_type(e, common, own) : own;
  }
  return common ? Value{types::dtype(common)} : Value{};
}

const LibraryPart dtypes([](Library& library) {
  library.add("numpy.result_type", "*operands", [](Emitter& e, Args args) { return result_type(e, args[0].items()); });
  library.add("numpy.promote_types", "type1, type2", result_type);
  library.add("numpy.issubdtype", "arg1, arg2",
              [](Emitter& e, Args args) { return evaluate(e, "numpy.issubdtype", args); });
  library.add("numpy.can_cast", "from_, to, casting=", [](Emitter& e, Args args) {
    return evaluate(e, "numpy.can_cast",
                    std::array{Value{types::dtype(item_type_meant(e, args[0]))}, args[1],
                               args[2] ? args[2] : Value{types::text("safe")}});
  });
  for (const bool wanted : {true, false})
    library.add_keeping_optionals(
        wanted ? "numpy.iscomplexobj" : "numpy.isrealobj", "x", [wanted](Emitter& e, Args args) {
          const bool is_optional = args[0].is(Kind::optional);
          const Value given = is_optional ? args[0].items()[0] : args[0];
          const ir::Value is_complex = e.both(e.i1(is_array_like(given) && !is_hashable_string(given.type) &&
                                                   nested_dtype(e, given)->kind == Kind::complex),
                                              is_optional ? args[0].leaf() : e.i1(true));
          return bool_value(wanted ? is_complex : e.negate(is_complex));
        });
});

} // namespace
} // namespace jitney::frontend
