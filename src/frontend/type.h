#pragma once

#include "ir/rep.h"
#include "support/host_ref.h"

#include <memory>
#include <string>
#include <vector>

namespace jitney::frontend {

/// The comment on each kind lists its leaves: the IR values that make up one value of it.
enum class Kind : uint8_t {
  never,       ///< The result of code that does not return.
  none,        ///
  boolean,     ///< i1
  integer,     ///< i8 to i64
  floating,    ///< f32 or f64
  complex,     ///< real, imaginary
  tuple,       ///< those of `items`; `object` is the class of a named tuple
  optional,    ///< present, then those of items[0]
  array,       ///< owner, data, shape..., strides in bytes...; items[0] is the dtype
  range,       ///< start, stop, step
  slice,       ///< those of the three `items`
  enumeration, ///< those of items[0], the type of the members' values; `object` is the class
  text,        ///< A constant string, held in `text`.
  dtype,       ///< A NumPy dtype or scalar class, or one of our type objects, that stands for items[0].
  constant,    ///< Any other Python object that is known at compile time; see Category.
  method,      ///< those of items[0], to which the method named `text` is bound
  object,      ///< ref: a Python object that compiled code only passes along
  error,       ///< ref: an exception that a handler caught
  family,      ///< what its Family says
  transient,   ///< Exists only during compilation, in `payload`: an inner function, an iterator and the like.
  conflict,    ///< Paths with the two unrelated types in `items` met. Using the value is an error.
};

/// Whose rules a scalar follows.
enum class Origin : uint8_t {
  numpy,
  /// Exact or raising, and weak next to NumPy's numbers.
  python,
  /// What scalar arithmetic made of an unsigned integer or a float narrower than 64 bits. NumPy would have kept it
  /// narrow, so such an integer goes with int64 and uint64 alike, and such a float is weak next to an array.
  widened,
};

enum class Layout : uint8_t { c, fortran, any };

enum class Category : uint8_t {
  /// A module, a class or an instance, good for its attributes. Its `text` is its qualified name.
  other,
  /// A Python function, decorated or not.
  function,
  exception_class,
  tuple_class,
  enum_class,
  /// A member of a module that the library covers. Its `text` is like "numpy.zeros".
  builtin,
};

class Payload {
public:
  Payload() = default;
  Payload(const Payload&) = delete;
  Payload& operator=(const Payload&) = delete;
  virtual ~Payload() = default;

  /// Names it in errors, and its methods in the library.
  [[nodiscard]] virtual const char* class_name() const = 0;
};

class Family;
struct TypeInfo;

/// An immutable type, compared by structure. A default-constructed one is no type at all.
class Type {
public:
  Type() = default;
  explicit Type(TypeInfo info);

  const TypeInfo* operator->() const { return info_.get(); }
  const TypeInfo& operator*() const { return *info_; }
  explicit operator bool() const { return info_ != nullptr; }
  bool operator==(const Type& other) const;
  [[nodiscard]] const std::shared_ptr<const TypeInfo>& shared() const { return info_; }

private:
  std::shared_ptr<const TypeInfo> info_;
};

struct TypeInfo {
  Kind kind = Kind::never;
  /// Of a number; both parts together for a complex one.
  uint8_t bits = 0;
  bool is_signed = false;
  Origin origin = Origin::numpy;
  uint8_t rank = 0;
  Layout layout = Layout::any;
  bool is_writable = false;
  Category category = Category::other;
  std::vector<Type> items;
  HostRef object;
  std::string text;
  std::shared_ptr<const Payload> payload;
  const Family* family = nullptr;
  /// Means what the family says.
  int64_t parameter = 0;

  // Derived from the above.
  std::vector<ir::Rep> leaves;
  /// Leaves out the payload, so it is the same each time a piece of code is compiled.
  uint64_t hash = 0;
  /// Whether it is or holds something transient, which cannot cross a call.
  bool is_transient = false;
  uint32_t depth = 0;
  /// It, its items, their items and so on.
  uint32_t parts = 0;
};

inline constexpr unsigned max_rank = 32;

namespace types {

const Type& never();
const Type& none();
const Type& boolean(Origin origin = Origin::python);
const Type& integer(unsigned bits, bool is_signed, Origin origin = Origin::numpy);
const Type& floating(unsigned bits, Origin origin = Origin::numpy);
const Type& complex(unsigned bits, Origin origin = Origin::numpy);
const Type& range();
const Type& object();
const Type& error();
inline const Type& python_int() { return integer(64, true, Origin::python); }
inline const Type& python_float() { return floating(64, Origin::python); }
inline const Type& python_complex() { return complex(128, Origin::python); }
inline const Type& int64() { return integer(64, true); }
inline const Type& float64() { return floating(64); }

Type tuple(std::vector<Type> items, HostRef named_tuple_class = {}, std::string class_name = {});
Type optional(const Type& item);
Type array(const Type& dtype, unsigned rank, Layout layout, bool is_writable = true);
Type text(std::string content);
Type dtype(const Type& item);
Type transient(std::shared_ptr<const Payload> payload);

} // namespace types

/// Booleans count as numbers.
inline bool is_number(const Type& type) { return type->kind >= Kind::boolean && type->kind <= Kind::complex; }
inline bool is_integral(const Type& type) { return type->kind == Kind::boolean || type->kind == Kind::integer; }
inline bool is_uint64(const Type& type) { return type->kind == Kind::integer && type->bits == 64 && !type->is_signed; }
bool is_homogeneous(const Type& tuple);

/// The same number type under other rules.
const Type& with_origin(const Type& number, Origin origin);
/// The type of a complex number's parts.
const Type& part_type(const Type& complex);
/// The bytes of an array item.
int64_t item_size(const Type& dtype);

/// As in signatures: "int64", "array(float64, 2d, C)".
std::string describe(const Type& type);
/// The name that the type's methods have in the library: "int", "ndarray".
std::string class_name(const Type& type);

} // namespace jitney::frontend
