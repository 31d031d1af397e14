// The base of all types, and the scalar, pointer and function types.

#include "python/llvm_ir/model.h"

#include <bit>
#include <cmath>
#include <cstdint>

namespace jitney::python::llvm_ir {
namespace {

bool typed_pointers_are_printed = true;
/// The one instance of each integer width, and of each floating-point class.
PyObject* shared_types = nullptr;

/// The binding's handle for a type, by way of a module with one variable of that type.
Ref binding_type(Type& type, const Ref& context) {
  const Ref module = module_class({""_s, context});
  global_variable_class({module, type, "probe"_s});
  const Ref parsed = import("jitney.llvm.binding").call_method("parse_assembly"_s, {concatenate(module)});
  return parsed.call_method("get_global_variable"_s, {"probe"_s}).attr("global_value_type"_s);
}

Ref measure(Type& self, Args a) { return a[0].call_method(a.tag, {binding_type(self, a[1])}); }

Ref make_pointer(const Ref& pointee, const Ref& addrspace) {
  if (pointer_type_class.has_instance(pointee) && !has_pointee(pointee)) return pointer_type_class({Ref(), addrspace});
  return typed_pointer_type_class({pointee, addrspace});
}

Ref as_pointer(Type& self, Args a) {
  if (a[0].truthy()) return make_pointer(self, a[0]);
  if (!self.pointer.is_set()) self.pointer = make_pointer(self, a[0]);
  return self.pointer;
}

Ref default_instance(PyObject& type, Args) { return Ref(type).call(); }

/// All instances of such a class are equal.
void define_unit_type(ClassOf<Type>& defined, const char* name, const Class& base, void (*spell)(Type&, Text&)) {
  Definition(defined, name, {&base})
      .spell(spell)
      .def(
          "__eq__(other)", [](Type&, Args a) { return boolean(checked(PyObject_IsInstance(a[0], a.tag)) != 0); },
          defined.object())
      .def(
          "__hash__()", [](Type&, Args a) { return integer(PyObject_Hash(a.tag)); }, defined.object())
      .class_method("from_llvm(typeref, ir_ctx)", default_instance);
}

void define_base_type() {
  Definition(type_class, "types.Type", {&object_class})
      .constant("is_pointer", Py_False)
      .constant("null", "zeroinitializer"_s)
      .def("__str__()", [](Type& self, Args) { return str_method(self); })
      .def("_to_string()", [](Type& self, Args) { return spelling(self); })
      .def("_clear_string_cache()", [](Type& self, Args) { self.text.clear(); })
      .def("__repr__()",
           [](Type& self, Args) { return concatenate('<', Ref(self).attr("__class__"_s), ' ', Ref(self), '>'); })
      .def("__call__(value)", [](Type& self, Args a) { return constant_class({self, a[0]}); })
      .def("as_pointer(addrspace=0)", as_pointer)
      .def("format_constant(value)", [](Type&, Args a) { return concatenate(a[0]); })
      .def("wrap_constant_value(value)", [](Type&, Args a) { return a[0]; })
      .def("get_abi_size(target_data, context=None)", measure, "get_abi_size"_s)
      .def("get_abi_alignment(target_data, context=None)", measure, "get_abi_alignment"_s)
      .def("get_element_offset(target_data, ndx, context=None)", [](Type& self, Args a) {
        return a[0].call_method("get_element_offset"_s, {binding_type(self, a[2]), a[1]});
      });

  Definition(label_type_class, "types.LabelType", {&type_class}).spell([](Type&, Text& out) { out << "label"; });
  define_unit_type(void_type_class, "types.VoidType", type_class, [](Type&, Text& out) { out << "void"; });
  define_unit_type(metadata_type_class, "types.MetaDataType", type_class, [](Type&, Text& out) { out << "metadata"; });
  Definition(metadata_type_class).def("as_pointer(addrspace=0)", [](Type&, Args) {
    fail(PyExc_TypeError, "there is no pointer to metadata");
  });
}

Ref new_int_type(const Ref& subclass, const Ref& bits) {
  const Ref width = Ref::own(PyNumber_Index(bits));
  const bool is_shared = subclass == int_type_class.object();
  if (PyObject* known = is_shared ? PyDict_GetItem(shared_types, width) : nullptr) return known;
  if (width.as_index() < 0) fail(PyExc_AssertionError, "an integer type cannot have ", width, " bits");
  Ref type = int_type_class.allocate(subclass);
  int_type_class.cast(type)->width = width;
  if (is_shared) Ref(shared_types).set_item(width, type);
  return type;
}

void define_int_type() {
  Definition(int_type_class, "types.IntType", {&type_class})
      .field("width", &IntType::width)
      .constant("null", "0"_s)
      .static_method("__new__(cls, bits)", [](PyObject&, Args a) { return new_int_type(a[0], a[1]); })
      .def("__getnewargs__()", [](IntType& self, Args) { return tuple({self.width}); })
      .spell([](IntType& self, Text& out) { out << 'i' << self.width; })
      .property("intrinsic_name", [](IntType& self, Args) { return concatenate(Ref(self)); })
      .def("__eq__(other)",
           [](IntType& self, Args a) {
             const IntType* other = int_type_class.cast(a[0]);
             return boolean(other && self.width.get().equals(other->width));
           })
      .def("__hash__()", [](IntType& self, Args) { return self.width.get(); })
      .def("format_constant(val)",
           [](IntType&, Args a) -> Ref {
             if (PyBool_Check(a[0].get())) return a[0].truthy() ? "true"_s : "false"_s;
             return concatenate(a[0]);
           })
      .def("wrap_constant_value(val)", [](IntType&, Args a) { return a[0].is_none() ? integer(0) : a[0]; })
      .class_method("from_llvm(typeref, ir_ctx)",
                    [](PyObject& type, Args a) { return Ref(type).call({a[0].attr("type_width"_s)}); });
}

double as_double(const Ref& number) { return PyFloat_AsDouble(Ref::own(PyNumber_Float(number))); }

double round_to_half(double value) {
  if (!std::isfinite(value)) return value;
  constexpr int precision = 11, min_exponent = -13;
  constexpr double largest = 65504;
  int exponent = 0;
  std::frexp(value, &exponent);
  const double unit = std::ldexp(1, std::max(exponent, min_exponent) - precision);
  const double rounded = std::nearbyint(value / unit) * unit;
  if (std::abs(rounded) > largest) fail(PyExc_OverflowError, "float too large for half");
  return rounded;
}

/// LLVM takes a constant of any floating-point type as the bits of the double that equals it.
Ref hexadecimal(double value) {
  constexpr std::size_t min_width = 16;
  std::string text;
  auto bits = std::bit_cast<std::uint64_t>(value);
  do text.push_back("0123456789abcdef"[bits & 15]);
  while (bits >>= 4);
  text += "x0";
  text.resize(std::max(text.size(), min_width), ' ');
  std::reverse(text.begin(), text.end());
  return str(text);
}

void define_real_type(ClassOf<Type>& defined, const char* name, PyObject* suffix, void (*spell)(Type&, Text&),
                      Ref (*format)(Type&, Args)) {
  define_unit_type(defined, name, real_type_class, spell);
  Definition(defined).constant("intrinsic_name", suffix).def("format_constant(value)", format);
  Ref(shared_types).set_item(defined.object(), defined.allocate());
}

void define_real_types() {
  Definition(real_type_class, "types._BaseFloatType", {&type_class})
      .constant("null", "0.0"_s)
      .static_method("__new__(cls)", [](PyObject&, Args a) -> Ref {
        PyObject* shared = PyType_Check(a[0].get()) ? PyDict_GetItem(shared_types, a[0]) : nullptr;
        return shared ? Ref(shared) : real_type_class.allocate(a[0]);
      });
  define_real_type(
      half_type_class, "types.HalfType", "f16"_s, [](Type&, Text& out) { out << "half"; },
      [](Type&, Args a) { return hexadecimal(round_to_half(as_double(a[0]))); });
  define_real_type(
      float_type_class, "types.FloatType", "f32"_s, [](Type&, Text& out) { out << "float"; },
      [](Type&, Args a) { return hexadecimal(static_cast<float>(as_double(a[0]))); });
  define_real_type(
      double_type_class, "types.DoubleType", "f64"_s, [](Type&, Text& out) { out << "double"; },
      [](Type&, Args a) { return hexadecimal(as_double(a[0])); });
}

void spell_pointer(PointerType& self, Text& out) {
  const bool is_typed = typed_pointers_are_printed && has_pointee(self);
  out << (is_typed ? self.pointee.get() : Ref("ptr"_s));
  out.optional(" addrspace(", self.addrspace, ")");
  if (is_typed) out << '*';
}

/// An opaque pointer equals every pointer in its address space.
Ref pointers_equal(PointerType& self, Args a) {
  const PointerType* other = pointer_type_class.cast(a[0]);
  if (!other || !self.addrspace.get().equals(other->addrspace)) return Py_False;
  return boolean(!has_pointee(self) || !has_pointee(a[0]) || self.pointee.get().equals(other->pointee));
}

void define_pointer_types() {
  Definition(pointer_type_class, "types.PointerType", {&type_class})
      .field("pointee", &PointerType::pointee)
      .field("addrspace", &PointerType::addrspace)
      .constant("is_pointer", Py_True)
      .constant("is_opaque", Py_True)
      .constant("null", "null"_s)
      .static_method("__new__(cls, pointee=None, addrspace=0)",
                     [](PyObject&, Args a) {
                       const bool is_opaque =
                           a[1].is_none() || (pointer_type_class.has_instance(a[1]) && !has_pointee(a[1]));
                       if (a[0] == pointer_type_class.object() && !is_opaque)
                         return typed_pointer_type_class.allocate();
                       return pointer_type_class.allocate(a[0]);
                     })
      .def("__init__(pointee=None, addrspace=0)", [](PointerType& self, Args a) { self.addrspace = a[1]; })
      .spell(spell_pointer)
      .def("__eq__(other)", pointers_equal)
      .def("__hash__()", [](PointerType& self, Args) { return integer(has_pointee(self) ? -3 : -4); })
      .property("intrinsic_name",
                [](PointerType& self, Args) {
                  if (!typed_pointers_are_printed || !has_pointee(self)) return concatenate('p', self.addrspace);
                  return concatenate('p', self.addrspace, self.pointee.get().attr("intrinsic_name"_s));
                })
      .class_method("from_llvm(typeref, ir_ctx)", default_instance);

  Definition(typed_pointer_type_class, "types._TypedPointerType", {&pointer_type_class})
      .constant("is_opaque", Py_False)
      .def("__init__(pointee, addrspace=0)",
           [](PointerType& self, Args a) {
             if (void_type_class.has_instance(a[0])) fail(PyExc_AssertionError, "there is no pointer to void");
             self.pointee = a[0];
             self.addrspace = a[1];
           })
      .def("gep(i)", [](PointerType& self, Args a) {
        check_gep_index(a[0]);
        return self.pointee.get();
      });
}

Ref function_type_from_llvm(PyObject& type, Args a) {
  const Ref parameters = list();
  for (const Ref& parameter : Items(a[0].call_method("get_function_parameters"_s)))
    parameters.append(parameter.call_method("as_ir"_s, {a[1]}));
  const Ref result = a[0].call_method("get_function_return"_s).call_method("as_ir"_s, {a[1]});
  return Ref(type).call({result, parameters, a[0].attr("is_function_vararg"_s)});
}

void define_function_type() {
  Definition(function_type_class, "types.FunctionType", {&type_class})
      .field("return_type", &FunctionType::return_type)
      .field("args", &FunctionType::args)
      .field("var_arg", &FunctionType::var_arg)
      .def("__init__(return_type, args, var_arg=False)",
           [](FunctionType& self, Args a) {
             self.return_type = a[0];
             self.args = to_tuple(a[1]);
             self.var_arg = a[2];
           })
      .spell([](FunctionType& self, Text& out) {
        const Items parameters(self.args);
        (out << self.return_type << " (").join(parameters);
        if (self.var_arg.truthy()) out << (parameters.empty() ? "..." : ", ...");
        out << ')';
      })
      .def("__eq__(other)",
           [](FunctionType& self, Args a) {
             const FunctionType* other = function_type_class.cast(a[0]);
             return boolean(other && self.return_type.get().equals(other->return_type) &&
                            self.args.get().equals(other->args) && self.var_arg.truthy() == other->var_arg.truthy());
           })
      .def("__hash__()", [](FunctionType& self, Args) { return integer(Items(self.args).size()); })
      .class_method("from_llvm(typeref, ir_ctx)", function_type_from_llvm);
}

template <ClassOf<Type>& of>
Ref shared_instance() {
  static PyObject* const instance = of.allocate().release();
  return instance;
}

} // namespace

Ref int_type(Py_ssize_t width) { return new_int_type(int_type_class.object(), integer(width)); }
Ref void_type() { return shared_instance<void_type_class>(); }
Ref label_type() { return shared_instance<label_type_class>(); }
Ref metadata_type() { return shared_instance<metadata_type_class>(); }

bool has_pointee(const Ref& type) { return typed_pointer_type_class.has_instance(type); }

void check_gep_index(const Ref& index) {
  if (!int_type_class.has_instance(type_of(index)))
    fail(PyExc_TypeError, "an index cannot be of type ", type_of(index));
}

void define_types(bool print_typed_pointers) {
  typed_pointers_are_printed = print_typed_pointers;
  shared_types = initially::empty_dict().release();
  define_base_type();
  define_int_type();
  define_real_types();
  define_pointer_types();
  define_function_type();
}

} // namespace jitney::python::llvm_ir
