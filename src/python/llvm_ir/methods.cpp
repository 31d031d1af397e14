// Calls from Python: matching arguments to a signature, and the entry points that CPython's method descriptors need.

#include "python/llvm_ir/classes.h"
#include "python/llvm_ir/text.h"
#include "support/text.h"

#include <array>
#include <stdexcept>

namespace jitney::python::llvm_ir {

constexpr std::size_t max_parameters = 10;
using Arguments = std::array<PyObject*, max_parameters>;

struct Method {
  Callback<Args> body;
  PyObject* tag = nullptr;
  std::size_t parameter_count = 0;
  /// The only parameter takes all positional arguments as a tuple.
  bool variadic = false;
  /// Null for a required parameter.
  Arguments defaults{};
  Arguments names{};
  std::string name, doc;
  PyMethodDef definition{};
};

namespace {

/// Room for all the definitions in this folder. Importing raises IndexError if there are more.
constexpr std::size_t max_methods = 384;
std::array<Method, max_methods> methods;
std::size_t method_count = 0;

Ref parse_default(std::string_view text) {
  if (text == "None") return {};
  if (text == "False") return Py_False;
  if (text == "''") return ""_s;
  if (text == "()") return tuple();
  return Ref::own(PyNumber_Long(str(text)));
}

void parse_parameters(Method& method, std::string_view parameters) {
  method.variadic = parameters.starts_with('*');
  while (!parameters.empty()) {
    const std::string_view parameter = parameters.substr(0, parameters.find(", "));
    parameters.remove_prefix(std::min(parameter.size() + 2, parameters.size()));
    const std::size_t equals = parameter.find('=');
    const std::string name(parameter.substr(0, equals));
    method.names.at(method.parameter_count) = Ref::own(PyUnicode_InternFromString(name.c_str())).release();
    if (equals != std::string_view::npos)
      method.defaults[method.parameter_count] = parse_default(parameter.substr(equals + 1)).release();
    ++method.parameter_count;
  }
}

std::size_t position_of(const Method& method, PyObject* keyword) {
  for (std::size_t i = 0; i < method.parameter_count; ++i)
    if (method.names[i] == keyword) return i;
  for (std::size_t i = 0; i < method.parameter_count; ++i)
    if (PyUnicode_Compare(method.names[i], keyword) == 0) return i;
  fail(PyExc_TypeError, method.name, "() got an unexpected keyword argument ", Repr{keyword});
}

Arguments bind(const Method& method, PyObject* const* given, std::size_t positional, PyObject* keywords) {
  if (positional > method.parameter_count)
    fail(PyExc_TypeError, method.name, "() takes at most ", method.parameter_count, " arguments, got ", positional);
  Arguments bound = method.defaults;
  for (std::size_t i = 0; i < positional; ++i) bound[i] = given[i];
  for (Py_ssize_t i = 0; keywords && i < PyTuple_GET_SIZE(keywords); ++i) {
    const std::size_t position = position_of(method, PyTuple_GET_ITEM(keywords, i));
    if (position < positional)
      fail(PyExc_TypeError, method.name, "() got multiple values for argument ", Repr{method.names[position]});
    bound[position] = given[positional + i];
  }
  for (std::size_t i = positional; i < method.parameter_count; ++i)
    if (!bound[i]) fail(PyExc_TypeError, method.name, "() missing required argument ", Repr{method.names[i]});
  return bound;
}

[[gnu::noinline]] PyObject* dispatch(PyObject* self, PyObject* const* given, Py_ssize_t positional, PyObject* keywords,
                                     const Method& method) try {
  const Nesting nesting;
  if (!method.variadic)
    return method.body(*self, {bind(method, given, positional, keywords).data(), method.tag}).release();
  const Ref all = list();
  for (Py_ssize_t i = 0; i < positional; ++i) all.append(given[i]);
  const Ref packed = to_tuple(all);
  PyObject* const only = packed;
  if (keywords && PyTuple_GET_SIZE(keywords) > 0) fail(PyExc_TypeError, method.name, "() takes no keyword arguments");
  return method.body(*self, {&only, method.tag}).release();
} catch (...) {
  detail::translate_exception();
  return nullptr;
}

// A method descriptor, the callable that the interpreter specialises calls for, carries no closure. So each method
// gets an entry point of its own that knows its place in the table.
template <std::size_t index>
PyObject* entry_point(PyObject* self, PyObject* const* given, Py_ssize_t positional, PyObject* keywords) {
  return dispatch(self, given, positional, keywords, methods[index]);
}

template <std::size_t... indexes>
constexpr auto make_entry_points(std::index_sequence<indexes...>) {
  return std::array{&entry_point<indexes>...};
}

constexpr auto entry_points = make_entry_points(std::make_index_sequence<max_methods>());

} // namespace

const Method* detail::add_method(Class& owner, std::string_view signature, Callback<Args> body, PyObject* tag,
                                 Binding binding) {
  const std::size_t open = signature.find('(');
  const std::string_view parameters = signature.substr(open + 1, signature.size() - open - 2);
  Method& method = methods.at(method_count);
  method.body = body;
  method.tag = Py_NewRef(tag);
  method.name = signature.substr(0, open);
  // This form of docstring is where `inspect.signature` looks.
  method.doc = cat(method.name, "($self, ", parameters, ")\n--\n\n");
  parse_parameters(method, parameters);
  const auto entry = reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(entry_points[method_count++]));
  method.definition = {method.name.c_str(), entry, METH_FASTCALL | METH_KEYWORDS, method.doc.c_str()};

  Ref callable;
  switch (binding) {
  case Binding::instance: callable = Ref::own(PyDescr_NewMethod(owner.type, &method.definition)); break;
  case Binding::type: callable = Ref::own(PyDescr_NewClassMethod(owner.type, &method.definition)); break;
  case Binding::none: callable = Ref::own(PyCFunction_New(&method.definition, owner.object())); break;
  }
  checked(PyObject_SetAttrString(owner.object(), method.name.c_str(), callable));
  return &method;
}

void Class::initialize(PyObject& self, std::initializer_list<Ref> arguments) const {
  Arguments bound = init->defaults;
  std::copy(arguments.begin(), arguments.end(), bound.begin());
  init->body(self, {bound.data(), init->tag});
}

} // namespace jitney::python::llvm_ir
