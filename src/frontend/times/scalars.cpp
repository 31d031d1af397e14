// Making datetimes and timedeltas, and their methods. Their operators are ufuncs.

#include "frontend/arrays/array.h"
#include "frontend/conversion.h"
#include "frontend/library.h"
#include "frontend/times/time.h"
#include "support/text.h"

namespace jitney::frontend {
namespace {

Value construct(Emitter& e, const Family& family, const std::vector<Value>& arguments) {
  const std::string name = cat("numpy.", family.name);
  if (!arguments.empty() && arguments[0].is(Kind::text) &&
      (arguments[0].type->text == "now" || arguments[0].type->text == "today"))
    e.refuse("the present time is not available in compiled code", "Pass it as an argument.");
  if (Value known = evaluate(e, name, arguments)) return known;
  const Value& value = arguments[0];
  if (arguments.size() > 2 || !(is_integral(value.type) || family.has(value.type))) return {};
  if (arguments.size() == 1 && family.has(value.type)) return value;
  std::vector<Value> model = arguments;
  model[0] = int_value(e.i64(0));
  const Value zero = evaluate(e, name, model);
  if (!zero) e.refuse("the unit of a time must be a constant");
  return cast_number(e, value, zero.type);
}

const LibraryPart time_scalars([](Library& library) {
  for (const Family* family : {&datetime_family(), &timedelta_family()}) {
    const std::string name = family->name;
    library.add("numpy." + name, "*args",
                [family](Emitter& e, Args args) { return construct(e, *family, args[0].items()); });
    library.add_attribute(name + ".dtype", [](Emitter&, const Value& self) { return Value{types::dtype(self.type)}; });
    library.add(name + ".astype", "self, dtype",
                [](Emitter& e, Args args) { return cast_number(e, args[0], as_dtype(e, args[1])); });
    library.add(name + ".__bool__", "self",
                [](Emitter& e, Args args) { return bool_value(e.ne(args[0].leaf(), e.i64(0))); });
  }
  library.add("numpy.datetime_data", "dtype",
              [](Emitter& e, Args args) { return evaluate(e, "numpy.datetime_data", args); });
});

} // namespace
} // namespace jitney::frontend
