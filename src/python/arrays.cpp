#define JITNEY_DEFINE_NUMPY_API
#include "python/arrays.h"

#include "python/boxer.h"
#include "python/memory_object.h"
#include "python/numpy_api.h"
#include "python/values.h"
#include "runtime/memory.h"
#include "runtime/natives.h"
#include "support/text.h"

#include <algorithm>
#include <bit>

namespace jitney::python {
namespace {

using frontend::Kind;
using frontend::Layout;
using runtime::Managed;
namespace types = frontend::types;

constexpr npy_intp largest_frozen_copy = npy_intp{16} << 20;

PyArrayObject* as_array(nb::handle object) { return reinterpret_cast<PyArrayObject*>(object.ptr()); }

/// Lends a NumPy array's memory to compiled code. Its `context` is the array, and `data` and `size` span its items.
void destroy_lender(Managed* lender) {
  if (lender->context) release_anywhere(static_cast<PyObject*>(lender->context));
  delete lender;
}

bool is_same_owner(const Managed* a, const Managed* b) {
  return a == b || (a && b && lent_array(a) && lent_array(a).is(lent_array(b)));
}
JITNEY_NATIVE(is_same_owner);

char kind_letter(const TypeInfo& item) {
  switch (item.kind) {
  case Kind::boolean: return 'b';
  case Kind::integer: return item.is_signed ? 'i' : 'u';
  case Kind::floating: return 'f';
  default: return 'c';
  }
}

Type item_type(PyArray_Descr* dtype) {
  const auto bits = static_cast<unsigned>(PyDataType_ELSIZE(dtype) * 8);
  if (!PyArray_ISNBO(dtype->byteorder)) return {};
  if (dtype->type_num == NPY_BOOL) return types::boolean(frontend::Origin::numpy);
  if (PyTypeNum_ISINTEGER(dtype->type_num)) return types::integer(bits, dtype->kind == 'i');
  if (dtype->type_num == NPY_HALF || dtype->type_num == NPY_FLOAT || dtype->type_num == NPY_DOUBLE)
    return types::floating(bits);
  if (dtype->type_num == NPY_CFLOAT || dtype->type_num == NPY_CDOUBLE) return types::complex(bits);
  for (const Boxer* boxer = Boxer::first(); boxer; boxer = boxer->next)
    if (Type item = boxer->item_type_of(reinterpret_cast<PyObject*>(dtype))) return item;
  return {};
}

bool describes(PyArray_Descr* dtype, const Type& item) {
  if (item->family) return item_type(dtype) == item;
  return dtype->kind == kind_letter(*item) && PyDataType_ELSIZE(dtype) * 8 == item->bits &&
         PyArray_ISNBO(dtype->byteorder) && dtype->type_num < NPY_NTYPES_LEGACY;
}

int type_number(const TypeInfo& item) {
  switch (item.kind) {
  case Kind::boolean: return NPY_BOOL;
  case Kind::floating: return item.bits == 16 ? NPY_FLOAT16 : item.bits == 32 ? NPY_FLOAT32 : NPY_FLOAT64;
  case Kind::complex: return item.bits == 64 ? NPY_COMPLEX64 : NPY_COMPLEX128;
  default:
    constexpr int numbers[2][4] = {{NPY_UINT8, NPY_UINT16, NPY_UINT32, NPY_UINT64},
                                   {NPY_INT8, NPY_INT16, NPY_INT32, NPY_INT64}};
    return numbers[item.is_signed][std::countr_zero(item.bits / 8U)];
  }
}

Layout layout_of(PyArrayObject* array) {
  return PyArray_IS_C_CONTIGUOUS(array) ? Layout::c : PyArray_IS_F_CONTIGUOUS(array) ? Layout::fortran : Layout::any;
}

bool is_instance_of(nb::handle object, const char* module, const char* name) {
  const nb::object imported = nb::steal(PyImport_GetModule(nb::str(module).ptr()));
  return imported && nb::isinstance(object, imported.attr(name));
}

/// Whether the slots describe exactly the array that was lent.
bool is_whole_of(PyArrayObject* lent, const TypeInfo& type, const uint64_t* slots) {
  if (PyArray_NDIM(lent) != type.rank || reinterpret_cast<uint64_t>(PyArray_DATA(lent)) != slots[1] ||
      !describes(PyArray_DESCR(lent), type.items[0]))
    return false;
  for (int axis = 0; axis < type.rank; ++axis)
    if (PyArray_DIM(lent, axis) != static_cast<npy_intp>(slots[2 + axis]) ||
        (PyArray_DIM(lent, axis) > 1 && PyArray_SIZE(lent) > 0 &&
         PyArray_STRIDE(lent, axis) != static_cast<npy_intp>(slots[2 + type.rank + axis])))
      return false;
  return true;
}

} // namespace

void load_numpy() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
}

bool is_array(nb::handle object) { return PyArray_Check(object.ptr()); }

bool is_exactly_array(nb::handle object) { return PyArray_CheckExact(object.ptr()); }

bool is_numpy_scalar(nb::handle object) { return PyArray_IsScalar(object.ptr(), Generic); }

bool is_dtype(nb::handle object) { return PyArray_DescrCheck(object.ptr()); }

Type item_type_of(nb::handle object) {
  if (is_dtype(object)) return item_type(reinterpret_cast<PyArray_Descr*>(object.ptr()));
  auto* scalar_class =
      PyType_Check(object.ptr()) ? reinterpret_cast<PyTypeObject*>(object.ptr()) : Py_TYPE(object.ptr());
  for (int number = NPY_BOOL; number <= NPY_HALF; ++number) {
    const nb::object dtype = own(reinterpret_cast<PyObject*>(PyArray_DescrFromType(number)));
    if (reinterpret_cast<PyArray_Descr*>(dtype.ptr())->typeobj == scalar_class && PyTypeNum_ISNUMBER(number))
      return item_type_of(dtype);
  }
  return {};
}

nb::object dtype_object(const Type& item) {
  if (item->family) return Boxer::of(item).dtype_object(item);
  return own(reinterpret_cast<PyObject*>(PyArray_DescrFromType(type_number(*item))));
}

Type array_type_of(nb::handle object) {
  PyArrayObject* array = as_array(object);
  if (!PyArray_CheckExact(object.ptr())) {
    if (is_instance_of(object, "numpy.ma", "MaskedArray"))
      throw UnsupportedValue("a masked array, whose mask compiled code would ignore",
                             "Pass its .data and .mask, or its .filled().");
    if (is_instance_of(object, "numpy", "matrix"))
      throw UnsupportedValue("a numpy.matrix, whose operators differ from an array's", "Convert it with np.asarray().");
  }
  const Type item = item_type(PyArray_DESCR(array));
  if (!item) {
    const std::string dtype = text_of(nb::str(nb::handle(reinterpret_cast<PyObject*>(PyArray_DESCR(array)))));
    if (PyArray_ISNOTSWAPPED(array))
      throw UnsupportedValue(cat("an array of dtype ", dtype), "Convert it with .astype().");
    throw UnsupportedValue(cat("an array whose byte order is not native (", dtype, ")"),
                           "Convert it with .astype(a.dtype.newbyteorder()).");
  }
  if (PyArray_NDIM(array) > static_cast<int>(frontend::max_rank))
    throw UnsupportedValue(cat("an array of more than ", frontend::max_rank, " dimensions"));
  return types::array(item, PyArray_NDIM(array), layout_of(array), PyArray_ISWRITEABLE(array));
}

bool is_plainly_array_of(PyObject* object, const TypeInfo& type) {
  PyArrayObject* array = as_array(object);
  return PyArray_CheckExact(object) && PyArray_NDIM(array) == type.rank &&
         describes(PyArray_DESCR(array), type.items[0]) && layout_of(array) == type.layout &&
         bool(PyArray_ISWRITEABLE(array)) == type.is_writable;
}

void unbox_array(nb::handle object, const TypeInfo& type, uint64_t* slots) {
  PyArrayObject* array = as_array(object);
  npy_intp low = 0;
  npy_intp high = PyArray_ITEMSIZE(array);
  npy_intp packed_stride = high;
  npy_intp size = 1;
  for (int k = 0; k < type.rank; ++k) {
    const int axis = type.layout == Layout::fortran ? k : type.rank - 1 - k;
    const npy_intp extent = PyArray_DIM(array, axis);
    // NumPy leaves the stride of an axis of length 1 arbitrary, but the layout promises the regular one.
    const npy_intp stride = type.layout == Layout::any ? PyArray_STRIDE(array, axis) : packed_stride;
    slots[2 + axis] = extent;
    slots[2 + type.rank + axis] = stride;
    packed_stride *= std::max<npy_intp>(extent, 1);
    size *= std::max<npy_intp>(extent, 1);
    (stride < 0 ? low : high) += stride * std::max<npy_intp>(extent - 1, 0);
  }
  if (size > runtime::max_extent) throw nb::value_error("compiled code takes arrays of fewer than 2**48 items");
  auto* lender = new Managed(destroy_lender);
  lender->context = object.inc_ref().ptr();
  lender->data = PyArray_BYTES(array) + low;
  lender->size = high - low;
  slots[0] = reinterpret_cast<uint64_t>(lender);
  slots[1] = reinterpret_cast<uint64_t>(PyArray_DATA(array));
}

void release_with_gil(Managed* object) {
  if (object && object->destroy == destroy_lender && object->references.load(std::memory_order_acquire) == 1)
    nb::handle(static_cast<PyObject*>(std::exchange(object->context, nullptr))).dec_ref();
  runtime::release(object);
}

nb::handle lent_array(const Managed* owner) {
  return owner->destroy == destroy_lender ? static_cast<PyObject*>(owner->context) : nullptr;
}

nb::object box_array(const TypeInfo& type, const uint64_t* slots) {
  auto* owner = reinterpret_cast<Managed*>(slots[0]);
  nb::object base = nb::borrow(lent_array(owner));
  if (base && is_whole_of(as_array(base), type, slots)) return base;
  if (!base) base = share_memory(owner);
  const auto* shape = reinterpret_cast<const npy_intp*>(slots + 2);
  nb::object array = own(PyArray_NewFromDescr(
      &PyArray_Type, reinterpret_cast<PyArray_Descr*>(dtype_object(type.items[0]).release().ptr()), type.rank, shape,
      shape + type.rank, reinterpret_cast<void*>(slots[1]), type.is_writable ? NPY_ARRAY_WRITEABLE : 0, nullptr));
  if (PyArray_SetBaseObject(as_array(array), base.release().ptr()) < 0) throw nb::python_error();
  return array;
}

nb::object frozen_array(nb::handle object) {
  PyArrayObject* array = as_array(object);
  nb::object frozen = own(PyArray_NBYTES(array) <= largest_frozen_copy ? PyArray_NewCopy(array, NPY_KEEPORDER)
                                                                       : PyArray_View(array, nullptr, nullptr));
  PyArray_CLEARFLAGS(as_array(frozen), NPY_ARRAY_WRITEABLE);
  return frozen;
}

} // namespace jitney::python
