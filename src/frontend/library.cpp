#include "frontend/library.h"

#include "frontend/conversion.h"
#include "support/text.h"

namespace jitney::frontend {
namespace {

constinit const LibraryPart* last_declared = nullptr;

using Table = std::unordered_map<std::string, std::unique_ptr<Builtin>>;

Table& table() {
  static Table& builtins = *new Table;
  return builtins;
}

void insert(const std::string& key, Builtin builtin) {
  std::unique_ptr<Builtin>& first = table()[key];
  builtin.alternative = std::move(first);
  first = std::make_unique<Builtin>(std::move(builtin));
}

std::string attribute_key(const std::string& name) { return "@" + name; }

/// Also tells which of the parameters are required.
Parameters parse_parameters(std::string_view text, std::vector<bool>& required) {
  Parameters parameters;
  bool keyword_only = false;
  while (!text.empty()) {
    const std::string_view item = text.substr(0, text.find(','));
    text.remove_prefix(std::min(item.size() + 2, text.size()));
    if (item.starts_with("**")) {
      parameters.has_star_keywords = true;
    } else if (item.starts_with('*')) {
      parameters.has_star_args = item.size() > 1;
      keyword_only = true;
    } else {
      required.push_back(!item.ends_with('='));
      parameters.names.emplace_back(item.substr(0, item.find('=')));
      parameters.positional += !keyword_only;
    }
  }
  return parameters;
}

} // namespace

Value Builtin::operator()(Emitter& e, const Arguments& arguments) const {
  std::vector<bool> required;
  const Parameters parameters = parse_parameters(parameters_, required);
  Arguments given = arguments;
  if (!keeps_optionals_) {
    for (Value& value : given.positional) value = present(e, value);
    for (auto& [name, value] : given.keywords) value = present(e, value);
  }
  const std::vector<Value> bound = bind_arguments(e, name_, parameters, std::move(given));
  for (size_t k = 0; k < required.size(); ++k)
    if (required[k] && !bound[k]) e.refuse(cat(name_, "() is missing its argument '", parameters.names[k], "'"));
  Value result = implementation_(e, bound);
  return result || !alternative ? result : (*alternative)(e, arguments);
}

void Library::add(std::string name, const char* parameters, Implementation implementation) {
  const std::string key = name;
  insert(key, {std::move(name), parameters, std::move(implementation), false});
}

void Library::add_keeping_optionals(std::string name, const char* parameters, Implementation implementation) {
  const std::string key = name;
  insert(key, {std::move(name), parameters, std::move(implementation), true});
}

void Library::add_attribute(const std::string& name, const std::function<Value(Emitter&, const Value&)>& getter) {
  add(attribute_key(name), "self", [getter](Emitter& e, Args args) { return getter(e, args[0]); });
}

LibraryPart::LibraryPart(void (*fill)(Library&)) noexcept : fill(fill), next(std::exchange(last_declared, this)) {}

const Builtin* find_builtin(const std::string& name) {
  static const Table& filled = []() -> const Table& {
    Library library;
    for (const LibraryPart* part = last_declared; part; part = part->next) part->fill(library);
    return table();
  }();
  auto found = filled.find(name);
  return found == filled.end() ? nullptr : found->second.get();
}

const Builtin* find_attribute(const std::string& name) { return find_builtin(attribute_key(name)); }

} // namespace jitney::frontend
