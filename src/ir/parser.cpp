#include "ir/text.h"
#include "support/text.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <stdexcept>
#include <unordered_map>

namespace jitney::ir {
namespace {

constexpr uint32_t max_site = 1 << 20;

class Parser {
public:
  explicit Parser(std::string_view text) : rest_(text) {}

  Module run() {
    for (skip_blank_lines(); !rest_.empty(); skip_blank_lines()) parse_function(module_.functions.emplace_back());
    return std::move(module_);
  }

private:
  struct Definition {
    std::string_view name;
    Rep rep;
    bool is_extent;
    uint8_t lanes;
  };

  [[noreturn]] void fail(std::string_view problem) const {
    throw std::invalid_argument(cat("line ", line_, ": ", problem));
  }

  void skip_spaces() {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    if (rest_.starts_with(';')) rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
  }

  void skip_blank_lines() {
    while (accept("\n")) ++line_;
  }

  bool sees(std::string_view token) {
    skip_spaces();
    return rest_.starts_with(token);
  }

  bool accept(std::string_view token) {
    const bool found = sees(token);
    if (found) rest_.remove_prefix(token.size());
    return found;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(cat("expected '", token == "\n" ? "\\n" : token, "'"));
    line_ += token == "\n";
  }

  std::string_view peek_word() {
    skip_spaces();
    if (rest_.starts_with("->")) return {};
    auto in_word = [](unsigned char c) { return std::isalnum(c) || c == '_' || c == '.' || c == '-' || c == '+'; };
    return {rest_.begin(), std::ranges::find_if_not(rest_, in_word)};
  }

  std::string_view word() {
    const std::string_view found = peek_word();
    if (found.empty()) fail("expected a name or a number");
    rest_.remove_prefix(found.size());
    return found;
  }

  template <class Number>
  [[nodiscard]] Number number(std::string_view digits) const {
    Number value{};
    const char* last = std::to_address(digits.end());
    auto [end, error] = std::from_chars(std::to_address(digits.begin()), last, value);
    if (error != std::errc{} || end != last) fail(cat("'", digits, "' is not a number"));
    return value;
  }

  std::string quoted() {
    expect("\"");
    std::string text(rest_.substr(0, rest_.find_first_of("\"\n")));
    rest_.remove_prefix(text.size());
    expect("\"");
    return text;
  }

  Rep rep() {
    const std::string_view name = word();
    for (uint8_t k = 0; k <= static_cast<uint8_t>(Rep::ref); ++k)
      if (name == rep_name(Rep{k})) return Rep{k};
    fail(cat("unknown representation '", name, "'"));
  }

  template <class Item>
  void list(const Item& item) {
    do item();
    while (accept(","));
  }

  std::vector<Definition> definitions() {
    std::vector<Definition> found;
    list([&] {
      expect("%");
      const std::string_view name = word();
      expect(":");
      const bool is_extent = accept("extent");
      const Rep type = is_extent ? Rep::i64 : rep();
      found.push_back({name, type, is_extent, accept("x") ? number<uint8_t>(word()) : uint8_t{1}});
    });
    return found;
  }

  void define(Function& function, const Definition& definition, Value value) {
    if (!values_.emplace(definition.name, value).second) fail(cat("%", definition.name, " is defined twice"));
    if (definition.is_extent) function.mark_extent(value);
    function.set_lanes(value, definition.lanes);
  }

  /// Blocks are printed in reverse post-order, so a definition precedes its uses.
  std::vector<Value> uses(Function& function) {
    std::vector<Value> found;
    list([&] {
      const bool named = accept("%");
      const std::string_view text = word();
      if (named) {
        if (!values_.contains(text)) fail(cat("%", text, " is not defined"));
        found.push_back(values_[text]);
      } else if (const Rep type = accept(":") ? rep() : Rep::i64; is_float(type)) {
        found.push_back(function.real(type, number<double>(text)));
      } else {
        found.push_back(function.constant(type, number<int64_t>(text)));
      }
    });
    return found;
  }

  BlockId block_name() {
    expect("b");
    return number<BlockId>(word());
  }

  void parse_flags(Instruction& instruction) {
    for (const auto& [flag, name] : flag_names)
      if (peek_word() == name) {
        instruction.flags |= flag;
        word();
      }
  }

  void parse_edges(Function& function, BlockId block) {
    list([&] {
      Edge edge{block_name()};
      if (accept("(")) {
        edge.arguments = uses(function);
        expect(")");
      }
      function.blocks[block].edges.push_back(std::move(edge));
    });
  }

  void parse_instruction(Function& function, BlockId block) {
    std::vector<Definition> results;
    if (sees("%")) {
      results = definitions();
      expect("=");
    }
    const std::optional<Op> op = op_named(word());
    if (!op) fail("unknown operation");
    Instruction instruction{.op = *op, .block = block};
    parse_flags(instruction);
    if (sees("\"")) instruction.text = quoted();
    if (accept("#")) instruction.immediate = number<int64_t>(word());
    if (sees("%") || !peek_word().empty()) instruction.operands = uses(function);
    if (accept("!")) {
      instruction.site = number<uint32_t>(word());
      if (instruction.site >= max_site) fail("the site is out of range");
      if (module_.sites->sites.size() <= instruction.site) module_.sites->sites.resize(instruction.site + 1);
    }
    if (accept("[")) {
      instruction.cleanup = uses(function);
      expect("]");
    }
    if (accept("->")) parse_edges(function, block);
    expect("\n");
    std::vector<Rep> reps(results.size());
    std::ranges::transform(results, reps.begin(), &Definition::rep);
    const InstructionId id = function.create(std::move(instruction), reps);
    function.blocks[block].instructions.push_back(id);
    for (size_t k = 0; k < results.size(); ++k) define(function, results[k], function.instruction(id).results[k]);
  }

  bool sees_block_name() {
    const std::string_view name = peek_word();
    return name.size() > 1 && name[0] == 'b' && std::isdigit(static_cast<unsigned char>(name[1]));
  }

  void parse_block(Function& function) {
    const BlockId block = function.add_block();
    if (block_name() != block) fail("blocks must be numbered in order");
    if (accept("(")) {
      for (const Definition& parameter : definitions())
        define(function, parameter, function.add_parameter(block, parameter.rep));
      expect(")");
    }
    expect(":");
    for (skip_blank_lines(); !sees("}") && !sees_block_name(); skip_blank_lines()) parse_instruction(function, block);
  }

  void parse_function(Function& function) {
    values_.clear();
    function.is_deferred = accept("deferred");
    expect("function");
    function.name = quoted();
    expect("->");
    expect("(");
    if (!sees(")")) list([&] { function.results.push_back(rep()); });
    expect(")");
    expect("{");
    skip_blank_lines();
    do parse_block(function);
    while (!accept("}"));
  }

  std::string_view rest_;
  int line_ = 1;
  Module module_;
  std::unordered_map<std::string_view, Value> values_;
};

} // namespace

Module parse(std::string_view text) { return Parser(text).run(); }

} // namespace jitney::ir
