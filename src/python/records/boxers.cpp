// Structured dtypes and fixed-width string dtypes, between NumPy and the compiler.

#include "frontend/records/fixed_string.h"
#include "frontend/records/record.h"
#include "python/arrays.h"
#include "python/boxer.h"
#include "support/text.h"

namespace jitney::python {
namespace {

using frontend::Layout;
namespace types = frontend::types;

Type read_structure(nb::handle dtype) {
  std::vector<frontend::Field> fields;
  for (nb::handle name : dtype.attr("names")) {
    const nb::object entry = dtype.attr("fields")[name];
    frontend::Field& field = fields.emplace_back(
        frontend::Field{text_of(name), nb::cast<int64_t>(entry[1]), item_type_of(entry[0].attr("base"))});
    if (!field.dtype) return {};
    for (nb::handle extent : entry[0].attr("shape")) field.shape.push_back(nb::cast<int64_t>(extent));
  }
  // A copy, as a dtype's names can be changed; and one whose items are `void`, also if it came from a recarray.
  const nb::object plain = import_name("numpy.dtype")(nb::make_tuple(import_name("numpy.void"), dtype));
  return frontend::record_type(hold(import_name("copy.deepcopy")(plain)), fields,
                               nb::cast<int64_t>(dtype.attr("itemsize")));
}

/// The 0-d array that shares a record's memory.
nb::object array_around(nb::handle record) { return record[nb::ellipsis()]; }

Type array_type_for(const Type& record) {
  return types::array(frontend::record_with_access(record, true), 0, Layout::c, record->is_writable);
}

class RecordBoxer final : public Boxer {
public:
  RecordBoxer() noexcept : Boxer(frontend::record_family()) {}

  [[nodiscard]] Type type_of(nb::handle object, Role role) const override {
    const Type dtype = is_numpy_scalar(object) ? item_type_of(object.attr("dtype")) : Type{};
    if (!dtype) return {};
    return frontend::record_with_access(dtype, role == Role::argument &&
                                                   nb::cast<bool>(object.attr("flags").attr("writeable")));
  }

  void unbox(nb::handle object, const Type& type, uint64_t* slots, Role role) const override {
    unbox_array(role == Role::constant ? frozen_array(array_around(object)) : array_around(object),
                *array_type_for(type), slots);
  }

  [[nodiscard]] nb::object box(const Type& type, const uint64_t* slots) const override {
    nb::object array = box_array(*array_type_for(type), slots);
    // The items of a recarray have their fields as attributes too.
    const nb::handle source = lent_array(reinterpret_cast<runtime::Managed*>(slots[0]));
    if (const nb::object record_class = import_name("numpy.record");
        source && record_class.is(source.attr("dtype").attr("type")))
      array = array.attr("view")(nb::make_tuple(record_class, array.attr("dtype")));
    return array[nb::tuple()];
  }

  [[nodiscard]] nb::object class_of(const Type& /*type*/) const override { return import_name("numpy.void"); }

  [[nodiscard]] Type item_type_of(nb::handle dtype) const override {
    if (dtype.attr("names").is_none()) return {};
    // One type, and so one dtype object, for all equal dtypes.
    static const nb::handle known = nb::dict().release();
    if (const nb::object found = known.attr("get")(dtype); !found.is_none()) return nb::cast<Type>(found);
    Type type = read_structure(dtype);
    return type ? nb::cast<Type>(known.attr("setdefault")(dtype, type)) : type;
  }

  [[nodiscard]] nb::object dtype_object(const Type& item) const override { return nb::borrow(handle_of(item->object)); }
};

class FixedStringBoxer final : public Boxer {
public:
  FixedStringBoxer() noexcept : Boxer(frontend::fixed_string_family()) {}

  [[nodiscard]] Type type_of(nb::handle /*object*/, Role /*role*/) const override { return {}; }

  void unbox(nb::handle /*object*/, const Type& /*type*/, uint64_t* /*slots*/, Role /*role*/) const override {
    throw nb::type_error(only_for_arrays);
  }

  [[nodiscard]] nb::object box(const Type& /*type*/, const uint64_t* /*slots*/) const override {
    throw nb::type_error(only_for_arrays);
  }

  [[nodiscard]] nb::object class_of(const Type& type) const override { return dtype_object(type).attr("type"); }

  [[nodiscard]] Type item_type_of(nb::handle dtype) const override {
    const char kind = text_of(dtype.attr("kind"))[0];
    const auto size = nb::cast<int64_t>(dtype.attr("itemsize"));
    // Without a length, it asks NumPy to find one in the data.
    if ((kind != 'U' && kind != 'S') || size == 0) return {};
    return frontend::fixed_string_type(kind, kind == 'U' ? size / 4 : size);
  }

  [[nodiscard]] nb::object dtype_object(const Type& item) const override {
    return import_name("numpy.dtype")(string_of(cat(item->text, item->parameter)));
  }

private:
  static constexpr const char* only_for_arrays = "a fixed-width string type is only for the items of arrays";
};

const RecordBoxer record_boxer;
const FixedStringBoxer fixed_string_boxer;

} // namespace
} // namespace jitney::python
