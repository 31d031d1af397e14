#include "python/code_object.h"

#include "bytecode/decode.h"

#include <unordered_map>

namespace nb = nanobind;

namespace jitney::python {
namespace {

/// A file name may hold the surrogates that stand for undecodable bytes; they become escapes.
std::string text_of(nb::handle string) {
  Py_ssize_t size = 0;
  if (const char* text = PyUnicode_AsUTF8AndSize(string.ptr(), &size)) return {text, static_cast<size_t>(size)};
  PyErr_Clear();
  const auto escaped = nb::borrow<nb::bytes>(string.attr("encode")("utf-8", "backslashreplace"));
  return {escaped.c_str(), escaped.size()};
}

std::span<const uint8_t> bytes_of(nb::handle bytes) {
  return {reinterpret_cast<const uint8_t*>(PyBytes_AS_STRING(bytes.ptr())),
          static_cast<size_t>(PyBytes_GET_SIZE(bytes.ptr()))};
}

std::vector<uint8_t> copy_of(nb::handle bytes) {
  const std::span<const uint8_t> view = bytes_of(bytes);
  return {view.begin(), view.end()};
}

void read_variables(nb::handle code_object, bytecode::Code& code) {
  using Storage = bytecode::Variable::Storage;
  for (nb::handle name : nb::tuple(code_object.attr("co_varnames"))) code.variables.push_back({text_of(name)});

  if (const nb::tuple cells(code_object.attr("co_cellvars")); !cells.empty()) {
    std::unordered_map<std::string, uint32_t> index_of;
    for (uint32_t k = 0; k < code.variables.size(); ++k) index_of.emplace(code.variables[k].name, k);
    for (nb::handle name : cells) {
      const auto [entry, is_new] = index_of.emplace(text_of(name), code.variables.size());
      if (is_new) code.variables.push_back({entry->first});
      code.variables[entry->second].storage = Storage::cell;
      code.cells.push_back(entry->second);
    }
  }
  for (nb::handle name : nb::tuple(code_object.attr("co_freevars"))) {
    code.cells.push_back(code.variables.size());
    code.variables.push_back({text_of(name), Storage::free});
  }
}

} // namespace

bytecode::Code read_code(nb::handle code_object) {
  if (!PyCode_Check(code_object.ptr())) throw nb::type_error("expected a code object");
  const auto& raw = *reinterpret_cast<PyCodeObject*>(code_object.ptr());
  bytecode::Code code{
      .minor_version = PY_MINOR_VERSION,
      .name = text_of(raw.co_name),
      .filename = text_of(raw.co_filename),
      .first_line = raw.co_firstlineno,
      .positional_count = static_cast<uint32_t>(raw.co_argcount),
      .positional_only_count = static_cast<uint32_t>(raw.co_posonlyargcount),
      .keyword_only_count = static_cast<uint32_t>(raw.co_kwonlyargcount),
      .has_star_args = (raw.co_flags & CO_VARARGS) != 0,
      .has_star_keywords = (raw.co_flags & CO_VARKEYWORDS) != 0,
      .is_generator = (raw.co_flags & (CO_GENERATOR | CO_ASYNC_GENERATOR)) != 0,
      .is_async = (raw.co_flags & (CO_COROUTINE | CO_ASYNC_GENERATOR)) != 0,
      .constant_count = static_cast<uint32_t>(PyTuple_GET_SIZE(raw.co_consts)),
      // The attribute, unlike the interpreter's own copy, has no specialised or instrumented opcodes.
      .bytes = copy_of(nb::getattr(code_object, "co_code")),
  };
  read_variables(code_object, code);
  for (nb::handle name : nb::borrow<nb::tuple>(raw.co_names)) code.names.push_back(text_of(name));
#if PY_MINOR_VERSION >= 11
  code.exception_table = copy_of(raw.co_exceptiontable);
#endif
  code.positions = bytecode::decode_positions(bytes_of(raw.co_linetable), code);
  return code;
}

} // namespace jitney::python
