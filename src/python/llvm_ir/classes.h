#pragma once

// The machinery that makes Python classes of C++ structs. Unlike nanobind's classes these take part in garbage
// collection field by field, pickle, and accept any object in any attribute, as llvmlite's pure-Python classes do.

#include "python/llvm_ir/ref.h"

#include <type_traits>
#include <vector>

namespace jitney::python::llvm_ir {

class Text;
struct Class;

/// The head of every instance. A derived struct adds `Field` members and nothing else, so that one routine can
/// traverse, clear and pickle them all.
struct Object : PyObject {
  PyObject* dict;
  PyObject* weak_references;
  /// The most derived class defined in C++; the object's own type may be a user's subclass of it.
  const Class* native_class;
};

/// The arguments of a call, in the order of the signature and with defaults filled in.
struct Args {
  PyObject* const* values;
  /// The constant given with the definition. It lets a family of methods share one body.
  PyObject* tag;

  Ref operator[](int index) const { return values[index]; }
};

/// A function of an object of some class and one more parameter, with the class erased.
template <class Parameter>
class Callback {
public:
  Callback() = default;
  template <class Self, class Result>
  Callback(Result (*body)(Self&, Parameter)) : body_(reinterpret_cast<Erased>(body)), thunk_(&thunk<Self, Result>) {}

  explicit operator bool() const { return body_ != nullptr; }
  Ref operator()(PyObject& self, Parameter parameter) const { return thunk_(body_, self, parameter); }

private:
  using Erased = void (*)();

  template <class Self, class Result>
  static Ref thunk(Erased erased, PyObject& self, Parameter parameter) {
    const auto body = reinterpret_cast<Result (*)(Self&, Parameter)>(erased);
    if constexpr (std::is_void_v<Result>) {
      body(static_cast<Self&>(self), parameter);
      return {};
    } else {
      return body(static_cast<Self&>(self), parameter);
    }
  }

  Erased body_ = nullptr;
  Ref (*thunk_)(Erased, PyObject&, Parameter) = nullptr;
};

/// Makes the value that an unset field shows in Python.
using Initial = Ref (*)();
namespace initially {
Ref none();
Ref off();
Ref empty_str();
Ref empty_list();
Ref empty_dict();
} // namespace initially

struct FieldSpec {
  PyObject* name;
  std::size_t offset;
  /// Null if reading the unset field raises AttributeError.
  Initial initial;
};

struct Method;

struct Class {
  PyTypeObject* type = nullptr;
  std::size_t size = 0;
  /// Position in the order of definition.
  std::size_t rank = 0;
  /// The fields that are pickled, inherited ones too.
  std::vector<const FieldSpec*> fields;
  const Method* init = nullptr;
  /// What `_to_string`, `_get_reference` and `descr` write, unless a subclass overrides them.
  Callback<Text&> spell, refer, describe;

  Ref object() const { return reinterpret_cast<PyObject*>(type); }
  bool has_instance(const Ref& candidate) const { return PyObject_TypeCheck(candidate.get(), type); }
  /// An instance with every field unset.
  Ref allocate() const;
  /// The same for a subclass, as passed to `__new__`.
  Ref allocate(const Ref& subclass) const;
  /// Runs this class's own `__init__`.
  void initialize(PyObject& self, std::initializer_list<Ref> arguments) const;
  Ref operator()(std::initializer_list<Ref> arguments = {}) const;
};

/// A class whose instances have the layout of `Self`.
template <class Self>
struct ClassOf : Class {
  /// Null for an object of another class.
  Self* cast(const Ref& candidate) const {
    return has_instance(candidate) ? static_cast<Self*>(candidate.get()) : nullptr;
  }
};

/// The base of all classes with the layout of `Object`.
inline ClassOf<Object> object_class;

/// Starts `object_class`. Classes defined later are added to `module`.
void define_object_class(PyObject* module);

/// Whether Python code has replaced a method, in a subclass, in the class itself or in the instance.
bool is_overridden(const Object& self, PyObject* method);
/// Looks in the class alone; None if the name is absent.
Ref class_attribute(const PyObject& self, PyObject* name);

namespace detail {
enum class Binding { instance, type, none };
void create_class(Class& defined, const char* name, std::size_t size, std::initializer_list<const Class*> bases);
void create_plain_class(Class& defined, const char* name, const Ref& base);
void add_field(Class& owner, const char* name, std::size_t offset, Initial initial);
void add_property(Class& owner, const char* name, Callback<Args> get, Callback<Args> set, PyObject* tag);
const Method* add_method(Class& owner, std::string_view signature, Callback<Args> body, PyObject* tag, Binding binding);
/// Sets the Python exception that corresponds to the C++ exception being handled.
void translate_exception() noexcept;
} // namespace detail

/// Defines a class and its members. A signature is written as in Python, without `self`: "load(ptr, name='')".
template <class Self>
class Definition {
public:
  /// `name` is relative to `jitney.llvm.ir`. C++ behaviour is inherited from the last base.
  Definition(ClassOf<Self>& defined, const char* name, std::initializer_list<const Class*> bases) : class_(defined) {
    detail::create_class(defined, name, sizeof(Self), bases);
  }
  /// A subclass of a built-in class, with no fields.
  Definition(ClassOf<Self>& defined, const char* name, const Ref& base) : class_(defined) {
    detail::create_plain_class(defined, name, base);
  }
  /// Adds to a class that is already defined.
  explicit Definition(ClassOf<Self>& defined) : class_(defined) {}

  template <class Owner>
  Definition& field(const char* name, Field Owner::* member, Initial initial = nullptr) {
    const Self probe{};
    const auto offset = reinterpret_cast<const char*>(&(probe.*member)) - reinterpret_cast<const char*>(&probe);
    detail::add_field(class_, name, offset, initial);
    return *this;
  }
  Definition& property(const char* name, Ref (*get)(Self&, Args), void (*set)(Self&, Args) = nullptr,
                       const Ref& tag = {}) {
    detail::add_property(class_, name, get, set, tag);
    return *this;
  }
  Definition& constant(const char* name, const Ref& value) {
    checked(PyObject_SetAttrString(class_.object(), name, value));
    return *this;
  }
  Definition& def(std::string_view signature, Ref (*body)(Self&, Args), const Ref& tag = {}) {
    return add(signature, body, tag, detail::Binding::instance);
  }
  Definition& def(std::string_view signature, void (*body)(Self&, Args), const Ref& tag = {}) {
    return add(signature, body, tag, detail::Binding::instance);
  }
  Definition& class_method(std::string_view signature, Ref (*body)(PyObject&, Args)) {
    return add(signature, body, {}, detail::Binding::type);
  }
  Definition& static_method(std::string_view signature, Ref (*body)(PyObject&, Args)) {
    return add(signature, body, {}, detail::Binding::none);
  }
  Definition& spell(void (*write)(Self&, Text&)) { return class_.spell = write, *this; }
  Definition& refer(void (*write)(Self&, Text&)) { return class_.refer = write, *this; }
  Definition& describe(void (*write)(Self&, Text&)) { return class_.describe = write, *this; }

private:
  Definition& add(std::string_view signature, Callback<Args> body, const Ref& tag, detail::Binding binding) {
    const Method* method = detail::add_method(class_, signature, body, tag, binding);
    if (signature.starts_with("__init__(")) class_.init = method;
    return *this;
  }

  Class& class_;
};

} // namespace jitney::python::llvm_ir
