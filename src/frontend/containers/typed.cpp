// The constructors of `jitney.typed` in compiled code.

#include "frontend/arrays/array.h"
#include "frontend/containers/list.h"
#include "frontend/containers/table.h"
#include "frontend/conversion.h"
#include "frontend/library.h"
#include "frontend/strings/string.h"

namespace jitney::frontend {
namespace {

Type declared_type(Emitter& e, const Value& type) {
  if (type.is(Kind::constant) && type.type->text == "builtins.str") return string_type();
  return type.is(Kind::dtype) ? type.type->items[0] : as_dtype(e, type);
}

Type declared(Emitter& e, const ContainerFamily& family, Args types) {
  std::vector<Type> items;
  for (const Value& type : types) items.push_back(declared_type(e, type));
  return family.of(std::move(items), true);
}

const LibraryPart typed([](Library& library) {
  library.add("typed.List", "iterable=", [](Emitter& e, Args args) {
    Value list = allocate_list(e, inferred(e, e.next_key(), list_family.of({types::never()}, true)));
    if (args[0]) extend(e, list, args[0]);
    return list;
  });
  library.add("typed.Dict", "source=", [](Emitter& e, Args args) {
    Value dict = new_table(e, dict_family.of({types::never(), types::never()}, true));
    if (args[0]) update_dict(e, dict, args[0]);
    return dict;
  });
  library.add("typed.Set", "iterable=", [](Emitter& e, Args args) {
    Value set = new_table(e, set_family.of({types::never()}, true));
    if (args[0]) update_set(e, set, args[0]);
    return set;
  });
  library.add("typed.List.empty_list", "item_type, allocated=", [](Emitter& e, Args args) {
    const ir::Value capacity = args[1] ? as_index(e, args[1]) : e.i64(0);
    e.check(e.at_most(e.i64(0), capacity), "ValueError", "allocated must not be negative");
    return allocate_list(e, declared(e, list_family, args.first(1)), capacity);
  });
  library.add("typed.Dict.empty", "key_type, value_type, n_keys=", [](Emitter& e, Args args) {
    return allocate_table(e, declared(e, dict_family, args.first(2)));
  });
  library.add("typed.Set.empty", "key_type",
              [](Emitter& e, Args args) { return allocate_table(e, declared(e, set_family, args)); });
  library.add_attribute("list._dtype", [](Emitter& e, const Value& list) {
    const Type type = current(e, list.type);
    return is_typed(type) ? Value{types::dtype(type->items[0])} : Value{};
  });
  library.add("typed.ListType", "itemty",
              [](Emitter& e, Args args) { return Value{types::dtype(declared(e, list_family, args))}; });
  library.add("typed.DictType", "keyty, valty",
              [](Emitter& e, Args args) { return Value{types::dtype(declared(e, dict_family, args))}; });
  library.add("typed.SetType", "keyty",
              [](Emitter& e, Args args) { return Value{types::dtype(declared(e, set_family, args))}; });
});

} // namespace
} // namespace jitney::frontend
