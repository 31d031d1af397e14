// `print` in a kernel: one call of the device's `vprintf`, so that the lines of threads do not mix.

#include "frontend/arrays/copying.h"
#include "frontend/conversion.h"
#include "frontend/cuda/device.h"
#include "frontend/library.h"
#include "support/text.h"

namespace jitney::frontend::cuda {
namespace {

/// The driver prints no more.
constexpr size_t most_values = 32;

class Line {
public:
  explicit Line(Emitter& e) : e_(e) {}

  void add_text(std::string_view text) {
    for (const char character : text) {
      if (character == '\0') e_.refuse("a kernel cannot print a null character");
      format_.append(character == '%' ? 2 : 1, character);
    }
  }

  void add(const Value& value) {
    switch (value.kind()) {
    case Kind::none: return add_text("None");
    case Kind::text: return add_text(value.type->text);
    case Kind::boolean: return add_field("%s", e_.select(value.leaf(), c_string("True"), c_string("False")));
    case Kind::integer:
      return add_field(value.type->is_signed ? "%lld" : "%llu", cast_number(e_, value, types::int64()).leaf());
    case Kind::floating: return add_field("%f", as_double(e_, value));
    case Kind::complex:
      for (const char* field : {"(%f", "%+fj)"})
        add_field(field, cast_number(e_, value, types::complex(128)).leaves[field[0] != '(']);
      return;
    case Kind::tuple:
      add_text("(");
      add_all(value, ", ");
      return add_text(value.type->items.size() == 1 ? ",)" : ")");
    default: e_.refuse(cat("a kernel cannot print ", describe(value.type)), "Print numbers and constant strings.");
    }
  }

  void add_all(const Value& values, std::string_view separator) {
    for (bool is_first = true; const Value& value : values.items()) {
      if (!std::exchange(is_first, false)) add_text(separator);
      add(value);
    }
  }

  void print() {
    if (fields_.size() > most_values) e_.refuse(cat("a kernel prints at most ", most_values, " values at once"));
    const ir::Value format = c_string(format_);
    call_ordered(e_, "cuda.vprintf", ir::Rep::i32, {format, stack_table(e_, fields_)});
  }

private:
  void add_field(const char* field, ir::Value value) {
    format_ += field;
    fields_.push_back(value);
  }

  ir::Value c_string(const std::string& text) {
    const auto held = std::make_shared<const std::string>(text);
    device_of(e_)->data[held.get()] = {.bytes = {held->c_str(), held->size() + 1}, .is_text = true};
    return e_.module_constant(held);
  }

  Emitter& e_;
  std::string format_;
  std::vector<ir::Value> fields_;
};

const LibraryPart printing([](Library& library) {
  library.add("cuda.print", "*values, sep=, end=, flush=", [](Emitter& e, Args args) {
    auto text_or = [&](const Value& given, const char* otherwise) {
      if (given.is_given() && !given.is(Kind::text)) e.refuse("in a kernel, sep and end must be constant strings");
      return given.is_given() ? given.type->text : otherwise;
    };
    Line line(e);
    line.add_all(args[3], text_or(args[0], " "));
    line.add_text(text_or(args[1], "\n"));
    line.print();
    return none_value();
  });
});

} // namespace
} // namespace jitney::frontend::cuda
