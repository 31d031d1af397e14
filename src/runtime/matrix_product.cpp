#include "runtime/matrix_product.h"

#include <algorithm>
#include <cstring>
#include <type_traits>

namespace jitney::runtime {
namespace {

/// Up to this many multiplications, reaching BLAS takes longer than doing them here.
constexpr int64_t small_product = 128;
/// From this length, a row is worth walking with vector instructions.
constexpr int64_t long_row = 16;

template <class Real>
struct Complex {
  Real real, imaginary;
};

/// Integers are unsigned here, whatever their dtype, so that they wrap.
template <class T>
T add_product(T sum, T a, T b) {
  using Wide = std::conditional_t<std::is_integral_v<T>, std::common_type_t<T, unsigned>, T>;
  return static_cast<T>(sum + Wide{a} * b);
}

bool add_product(bool sum, bool a, bool b) { return (int{sum} | (int{a} & int{b})) != 0; }

template <class Real>
Complex<Real> add_product(Complex<Real> sum, Complex<Real> a, Complex<Real> b) {
  return {sum.real + (a.real * b.real - a.imaginary * b.imaginary),
          sum.imaginary + (a.real * b.imaginary + a.imaginary * b.real)};
}

template <class T>
struct Matrix {
  const char* data;
  int64_t row_stride, column_stride;

  T operator()(int64_t row, int64_t column) const {
    T item;
    std::memcpy(&item, data + row * row_stride + column * column_stride, sizeof(T));
    return item;
  }
};

/// The shortest sums are written out.
template <int64_t Value>
using Length = std::integral_constant<int64_t, Value>;

/// Sums each item of the result's row in a register.
template <class T>
void row_by_columns(T* __restrict result, Matrix<T> a, Matrix<T> b, auto inner, int64_t columns) {
  for (int64_t column = 0; column < columns; ++column) {
    T sum{};
    for (int64_t k = 0; k < inner; ++k) sum = add_product(sum, a(0, k), b(k, column));
    result[column] = sum;
  }
}

/// Adds up multiples of the rows of `b`, which are contiguous.
template <class T>
void row_by_rows(T* __restrict result, Matrix<T> a, Matrix<T> b, int64_t inner, int64_t columns) {
  b.column_stride = sizeof(T);
  std::fill_n(result, columns, T{});
  for (int64_t k = 0; k < inner; ++k) {
    const T factor = a(0, k);
    for (int64_t column = 0; column < columns; ++column)
      result[column] = add_product(result[column], factor, b(k, column));
  }
}

/// The signature is (m, k), (k, n) -> (m, n), and the rows of the result are contiguous.
template <class T>
bool multiply(const LoopCall& call) {
  const int64_t rows = call.extents[1];
  const int64_t inner = call.extents[2];
  const int64_t columns = call.extents[3];
  if (!std::is_integral_v<T> && inner > 1 && rows * columns * std::min(inner, small_product + 1) > small_product)
    return false;
  const int64_t* strides = call.strides;
  const bool has_long_rows = columns >= long_row && strides[6] == sizeof(T);
  auto run = [&](auto length) {
    for (int64_t item = 0; item < call.extents[0]; ++item)
      for (int64_t row = 0; row < rows; ++row) {
        const Matrix<T> a{call.data[0] + item * strides[0] + row * strides[3], 0, strides[4]};
        const Matrix<T> b{call.data[1] + item * strides[1], strides[5], strides[6]};
        T* result = reinterpret_cast<T*>(call.data[2] + item * strides[2] + row * strides[7]);
        has_long_rows ? row_by_rows(result, a, b, inner, columns) : row_by_columns(result, a, b, length, columns);
      }
  };
  if constexpr (std::is_floating_point_v<T>) {
    if (inner == 2) return run(Length<2>()), true;
    if (inner == 3) return run(Length<3>()), true;
    if (inner == 4) return run(Length<4>()), true;
  }
  run(inner);
  return true;
}

} // namespace

Gufunc::Shortcut matrix_product(char kind, int64_t item_size) {
  switch (kind) {
  case 'b': return multiply<bool>;
  case 'f': return item_size == 4 ? multiply<float> : multiply<double>;
  case 'c': return item_size == 8 ? multiply<Complex<float>> : multiply<Complex<double>>;
  default:
    if (item_size <= 2) return item_size == 1 ? multiply<uint8_t> : multiply<uint16_t>;
    return item_size == 4 ? multiply<uint32_t> : multiply<uint64_t>;
  }
}

} // namespace jitney::runtime
