// Carries datetime64 and timedelta64 between NumPy and compiled code.

#include "frontend/times/time.h"
#include "python/boxer.h"
#include "python/numpy_api.h"

#include <numpy/arrayscalars.h>

namespace jitney::python {
namespace {

using frontend::TimeUnit;

static_assert(int{TimeUnit::days} == NPY_FR_D && int{TimeUnit::generic} == NPY_FR_GENERIC);

/// The two scalar classes have one layout.
PyDatetimeScalarObject& scalar_of(nb::handle object) {
  return *reinterpret_cast<PyDatetimeScalarObject*>(object.ptr());
}

PyArray_DatetimeMetaData& metadata_of(nb::handle dtype) {
  NpyAuxData* data = PyDataType_C_METADATA(reinterpret_cast<PyArray_Descr*>(dtype.ptr()));
  return reinterpret_cast<PyArray_DatetimeDTypeMetaData*>(data)->meta;
}

PyArray_DatetimeMetaData metadata_for(const Type& type) {
  const TimeUnit unit = unit_of(type);
  return {static_cast<NPY_DATETIMEUNIT>(unit.base), unit.multiple};
}

class TimeBoxer final : public Boxer {
public:
  TimeBoxer(const frontend::Family& family, int number) noexcept : Boxer(family), number_(number) {}

  [[nodiscard]] Type type_of(nb::handle object, Role /*role*/) const override {
    return PyObject_TypeCheck(object.ptr(), scalar_class()) ? type_for(scalar_of(object).obmeta) : Type{};
  }

  void unbox(nb::handle object, const Type& /*type*/, uint64_t* slots, Role /*role*/) const override {
    slots[0] = scalar_of(object).obval;
  }

  [[nodiscard]] nb::object box(const Type& type, const uint64_t* slots) const override {
    nb::object made = own(scalar_class()->tp_alloc(scalar_class(), 0));
    scalar_of(made).obval = static_cast<int64_t>(slots[0]);
    scalar_of(made).obmeta = metadata_for(type);
    return made;
  }

  [[nodiscard]] nb::object class_of(const Type& /*type*/) const override {
    return nb::borrow(reinterpret_cast<PyObject*>(scalar_class()));
  }

  [[nodiscard]] Type item_type_of(nb::handle dtype) const override {
    return reinterpret_cast<PyArray_Descr*>(dtype.ptr())->type_num == number_ ? type_for(metadata_of(dtype)) : Type{};
  }

  [[nodiscard]] nb::object dtype_object(const Type& item) const override {
    nb::object dtype = own(reinterpret_cast<PyObject*>(PyArray_DescrNewFromType(number_)));
    metadata_of(dtype) = metadata_for(item);
    return dtype;
  }

private:
  [[nodiscard]] PyTypeObject* scalar_class() const {
    return number_ == NPY_DATETIME ? &PyDatetimeArrType_Type : &PyTimedeltaArrType_Type;
  }

  [[nodiscard]] Type type_for(PyArray_DatetimeMetaData metadata) const {
    return time_type(family, {static_cast<TimeUnit::Base>(metadata.base), metadata.num});
  }

  int number_;
};

const TimeBoxer datetimes(frontend::datetime_family(), NPY_DATETIME);
const TimeBoxer timedeltas(frontend::timedelta_family(), NPY_TIMEDELTA);

} // namespace
} // namespace jitney::python
