// Vector, array and structure types.

#include "python/llvm_ir/model.h"

namespace jitney::python::llvm_ir {
namespace {

/// The `elements` of an array or vector type, which may be too many for a tuple.
struct Repeat : Object {
  Field item, count;
};

ClassOf<Repeat> repeat_class;
ClassOf<Type> aggregate_class;
ClassOf<StructType> struct_type_class;

Ref element_constant(const Ref& type, const Ref& value) {
  return value_class.has_instance(value) ? value : constant_class({type, value});
}

/// Makes constants of the plain Python values in a list or tuple.
Ref wrap_elements(const Ref& type, const Ref& values) {
  const Items items(values);
  if (items.size() != type.size())
    fail(PyExc_ValueError, "wrong constant size for ", type, ": got ", items.size(), " elements");
  const Items types(type.attr("elements"_s));
  Ref wrapped = list();
  for (Py_ssize_t i = 0; i < items.size(); ++i) wrapped.append(element_constant(types[i], items[i]));
  return wrapped;
}

/// A scalar stands for the vector that has it in every lane.
Ref wrap_vector(SequenceType& self, Args a) {
  if (a[0].is_list_or_tuple()) return wrap_elements(self, a[0]);
  const Ref lane = constant_class.has_instance(a[0]) ? a[0] : constant_class({self.element, a[0]});
  if (!type_of(lane).equals(self.element))
    fail(PyExc_TypeError, "expected ", self.element, " for each lane of ", Ref(self), ", got ", type_of(lane));
  return Ref::own(PySequence_Repeat(tuple({lane}), self.count.get().as_index()));
}

Ref bracketed_values(std::string_view open, const Ref& values, std::string_view close) {
  Text out;
  (out << open).join<Typed>(Items(values)) << close;
  return out.to_str();
}

Ref elements_from_llvm(const Ref& typeref, const Ref& context) {
  Ref elements = list();
  for (const Ref& element : Items(typeref.attr("elements"_s)))
    elements.append(element.call_method("as_ir"_s, {context}));
  return elements;
}

Definition<SequenceType> define_sequence_type(ClassOf<SequenceType>& defined, const char* name, const Class& base) {
  return Definition(defined, name, {&base})
      .field("element", &SequenceType::element)
      .field("count", &SequenceType::count)
      .def("__init__(element, count)",
           [](SequenceType& self, Args a) {
             self.element = a[0];
             self.count = a[1];
           })
      .property("elements", [](SequenceType& self, Args) { return repeat_class({self.element, self.count}); })
      .def("__len__()", [](SequenceType& self, Args) { return self.count.get(); })
      .def(
          "__eq__(other)",
          [](SequenceType& self, Args a) {
            if (!PyObject_TypeCheck(a[0].get(), reinterpret_cast<PyTypeObject*>(a.tag))) return boolean(false);
            const auto& other = static_cast<const SequenceType&>(*a[0].get());
            return boolean(self.count.get().equals(other.count) && self.element.get().equals(other.element));
          },
          defined.object())
      .def("__hash__()", [](SequenceType& self, Args) { return integer(self.count.get().as_index()); })
      .class_method("from_llvm(typeref, ir_ctx)", [](PyObject& type, Args a) {
        return Ref(type).call({Items(elements_from_llvm(a[0], a[1]))[0], a[0].attr("element_count"_s)});
      });
}

void define_sequence_types() {
  Definition(repeat_class, "types._Repeat", {&object_class})
      .field("value", &Repeat::item)
      .field("size", &Repeat::count)
      .def("__init__(value, size)",
           [](Repeat& self, Args a) {
             self.item = a[0];
             self.count = a[1];
           })
      .def("__len__()", [](Repeat& self, Args) { return self.count.get(); })
      .def("__getitem__(index)", [](Repeat& self, Args a) {
        const Py_ssize_t index = a[0].as_index();
        if (index < 0 || index >= self.count.get().as_index()) fail(PyExc_IndexError, index);
        return self.item.get();
      });

  define_sequence_type(vector_type_class, "types.VectorType", type_class)
      .spell([](SequenceType& self, Text& out) { out << '<' << self.count << " x " << self.element << '>'; })
      .def("format_constant(value)", [](SequenceType&, Args a) { return bracketed_values("<", a[0], ">"); })
      .def("wrap_constant_value(values)", wrap_vector);

  define_sequence_type(array_type_class, "types.ArrayType", aggregate_class)
      .spell([](SequenceType& self, Text& out) { out << '[' << self.count << " x " << self.element << ']'; })
      .def("format_constant(value)", [](SequenceType&, Args a) { return bracketed_values("[", a[0], "]"); })
      .def("gep(i)", [](SequenceType& self, Args a) {
        check_gep_index(a[0]);
        return self.element.get();
      });
}

void write_structure(StructType& self, Text& out) {
  const bool packed = self.packed.truthy();
  (out << (packed ? "<{" : "{")).join(Items(self.elements)) << (packed ? "}>" : "}");
}

Ref struct_from_llvm(PyObject&, Args a) {
  if (!a[0].attr("is_literal_struct"_s).truthy())
    return a[1].call_method("get_identified_type"_s, {a[0].attr("name"_s)});
  return literal_struct_type_class({elements_from_llvm(a[0], a[1]), a[0].attr("is_packed_struct"_s)});
}

void define_struct_types() {
  Definition(struct_type_class, "types.BaseStructType", {&aggregate_class})
      .field("elements", &StructType::elements, initially::none)
      .field("_packed", &StructType::packed, initially::off)
      .property(
          "packed", [](StructType& self, Args) { return self.packed.or_make(initially::off); },
          [](StructType& self, Args a) {
            self.packed = a[0];
            self.text.clear();
          })
      .property("is_opaque", [](StructType& self, Args) { return boolean(self.elements.is_none()); })
      .def("__len__()",
           [](StructType& self, Args) {
             if (self.elements.is_none()) fail(PyExc_AssertionError, Ref(self), " has no body");
             return integer(self.elements.get().size());
           })
      .def("__iter__()",
           [](StructType& self, Args) {
             if (self.elements.is_none()) fail(PyExc_AssertionError, Ref(self), " has no body");
             return Ref::own(PyObject_GetIter(self.elements.get()));
           })
      .def("structure_repr()",
           [](StructType& self, Args) {
             Text out;
             write_structure(self, out);
             return out.to_str();
           })
      .def("format_constant(value)",
           [](StructType& self, Args a) {
             return self.packed.truthy() ? bracketed_values("<{", a[0], "}>") : bracketed_values("{", a[0], "}");
           })
      .def("gep(i)",
           [](StructType& self, Args a) {
             check_gep_index(a[0]);
             return self.elements.get().item(a[0].attr("constant"_s));
           })
      .class_method("from_llvm(typeref, ir_ctx)", struct_from_llvm);

  Definition(literal_struct_type_class, "types.LiteralStructType", {&struct_type_class})
      .def("__init__(elems, packed=False)",
           [](StructType& self, Args a) {
             self.elements = to_tuple(a[0]);
             self.packed = a[1];
           })
      .spell(write_structure)
      .def("__eq__(other)",
           [](StructType& self, Args a) {
             const StructType* other = literal_struct_type_class.cast(a[0]);
             return boolean(other && self.packed.truthy() == other->packed.truthy() &&
                            self.elements.get().equals(other->elements));
           })
      .def("__hash__()", [](StructType& self, Args) { return integer(Items(self.elements).size()); });

  Definition(identified_struct_type_class, "types.IdentifiedStructType", {&struct_type_class})
      .field("context", &StructType::context)
      .field("name", &StructType::name)
      .def("__init__(context, name, packed=False)",
           [](StructType& self, Args a) {
             if (!a[1].truthy()) fail(PyExc_AssertionError, "an identified type needs a name");
             self.context = a[0];
             self.name = a[1];
             self.packed = a[2];
           })
      .spell([](StructType& self, Text& out) { out << '%' << Quoted{self.name}; })
      .def("get_declaration()",
           [](StructType& self, Args) {
             const Ref body = self.elements.is_none() ? Ref("opaque"_s) : Ref(self).call_method("structure_repr"_s);
             return concatenate(Ref(self), " = type ", body);
           })
      .def("set_body(*elems)",
           [](StructType& self, Args a) {
             if (!self.elements.is_none()) fail(PyExc_RuntimeError, self.name, " is already defined");
             self.elements = a[0];
           })
      .def("__eq__(other)",
           [](StructType& self, Args a) {
             const StructType* other = identified_struct_type_class.cast(a[0]);
             return boolean(other && self.name.get().equals(other->name) &&
                            self.packed.truthy() == other->packed.truthy());
           })
      // Unpickling may hash a type in a cycle before it has a name, so the hash is the same for all.
      .def("__hash__()", [](StructType&, Args) { return integer(-5); });
}

} // namespace

void define_aggregate_types() {
  Definition(aggregate_class, "types.Aggregate", {&type_class})
      .def("wrap_constant_value(values)",
           [](Type& self, Args a) { return a[0].is_list_or_tuple() ? wrap_elements(self, a[0]) : a[0]; });
  define_sequence_types();
  define_struct_types();
}

} // namespace jitney::python::llvm_ir
