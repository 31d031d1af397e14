#include "bytecode/decode.h"

#include "bytecode/malformed.h"

#include <algorithm>

namespace jitney::bytecode {
namespace {

constexpr uint32_t stop_iteration_intrinsic = 3;

/// The tables of a code object hold integers in groups of six bits; bit 6 says that another group follows.
class TableReader {
public:
  explicit TableReader(std::span<const uint8_t> table) : rest_(table) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }

  uint8_t byte() {
    require(!done(), "a table ends within an entry");
    const uint8_t first = rest_.front();
    rest_ = rest_.subspan(1);
    return first;
  }

  uint32_t big_endian() {
    for (uint32_t value = 0;;) {
      const uint8_t group = byte();
      value = value << 6 | (group & 63);
      if (!(group & 64)) return value;
    }
  }

  uint32_t little_endian() {
    for (uint32_t value = 0, shift = 0;; shift += 6) {
      require(shift < 32, "a table holds too large a number");
      const uint32_t group = byte();
      value |= (group & 63) << shift;
      if (!(group & 64)) return value;
    }
  }

  /// Wraps round, as line numbers are summed without a sign.
  uint32_t signed_little_endian() {
    const uint32_t value = little_endian();
    return value & 1 ? -(value >> 1) : value >> 1;
  }

private:
  std::span<const uint8_t> rest_;
};

class Decoder {
public:
  Decoder(const Code& code, const Dialect& dialect)
      : code_(code), dialect_(dialect), index_at_(code.bytes.size() / 2, no_node) {}

  Decoded run() && {
    read_instructions();
    for (RawInstruction& raw : result_.instructions)
      if (raw.rule->jump != Jump::none) raw.target = mark_target(raw.target);
    read_exception_table();
    return std::move(result_);
  }

private:
  [[nodiscard]] const Rule& rule_at(uint32_t unit) const { return dialect_.rules[code_.bytes[size_t{2} * unit]]; }

  void read_instructions() {
    const uint32_t units = index_at_.size();
    result_.instructions.reserve(units);
    for (uint32_t unit = 0, prefix = 0; unit < units;) {
      const Rule& rule = rule_at(unit);
      require(rule.action != Action::invalid && rule.action != Action::cache, "an unknown opcode");
      require(prefix < 1U << 23, "too large an argument");
      RawInstruction raw{&rule, prefix << 8 | code_.bytes[2 * unit + 1], 2 * unit};
      index_at_[unit++] = result_.instructions.size();
      prefix = rule.action == Action::extended_argument ? raw.argument : 0;
      if (rule.action == Action::extended_argument) continue;
      while (unit < units && rule_at(unit).action == Action::cache) ++unit;
      if (rule.jump != Jump::none) raw.target = target_unit(raw, unit);
      result_.instructions.push_back(raw);
    }
  }

  [[nodiscard]] uint32_t target_unit(const RawInstruction& raw, uint32_t next_unit) const {
    const Jump jump = raw.rule->jump;
    if (jump == Jump::absolute || (jump == Jump::conditional && dialect_.block_stack)) return raw.argument;
    return jump == Jump::backward ? next_unit - raw.argument : next_unit + raw.argument;
  }

  uint32_t mark_target(uint32_t unit) {
    require(unit < index_at_.size() && index_at_[unit] < result_.instructions.size(), "a jump to no instruction");
    result_.instructions[index_at_[unit]].is_target = true;
    return index_at_[unit];
  }

  void read_exception_table() {
    if (code_.exception_table.empty()) return;
    std::vector<uint32_t> region_of_target(result_.instructions.size(), no_node);
    size_t covered = 0;
    for (TableReader table(code_.exception_table); !table.done();) {
      const size_t start = table.big_endian();
      const size_t end = start + table.big_endian();
      const uint32_t target = mark_target(table.big_endian());
      const uint32_t depth_and_flag = table.big_endian();
      require(covered <= start && end <= index_at_.size(), "an exception range is out of place");
      covered = end;
      // The handler round a generator's body turns StopIteration into RuntimeError. That is the generator's own job.
      const RawInstruction& first = result_.instructions[target];
      if (first.rule->action == Action::intrinsic && first.argument == stop_iteration_intrinsic) continue;

      uint32_t& region = region_of_target[target];
      if (region == no_node) {
        region = result_.regions.size();
        result_.regions.push_back({target, depth_and_flag >> 1, (depth_and_flag & 1) != 0});
      }
      for (size_t unit = start; unit < end; ++unit)
        if (index_at_[unit] < result_.instructions.size()) result_.instructions[index_at_[unit]].region = region;
    }
  }

  const Code& code_;
  const Dialect& dialect_;
  /// The instruction at each code unit; a prefix counts as part of its instruction.
  std::vector<uint32_t> index_at_;
  Decoded result_;
};

Position span_of(uint32_t line, uint32_t more_lines, uint32_t column, uint32_t end_column) {
  return {static_cast<int32_t>(line), static_cast<int32_t>(line + more_lines), static_cast<int32_t>(column),
          static_cast<int32_t>(end_column)};
}

constexpr uint32_t no_column = UINT32_MAX;

/// The forms are those of CPython's InternalDocs/code_objects.md.
Position read_location(TableReader& table, uint32_t form, uint32_t& line) {
  if (form == 15) return {};
  if (form >= 13) {
    line += table.signed_little_endian();
    if (form == 13) return span_of(line, 0, no_column, no_column);
    const uint32_t more_lines = table.little_endian();
    const uint32_t column = table.little_endian() - 1;
    return span_of(line, more_lines, column, table.little_endian() - 1);
  }
  const uint32_t first = table.byte();
  if (form >= 10) {
    line += form - 10;
    return span_of(line, 0, first, table.byte());
  }
  const uint32_t column = form * 8 + (first >> 4);
  return span_of(line, 0, column, column + (first & 15));
}

} // namespace

Decoded decode(const Code& code, const Dialect& dialect) { return Decoder(code, dialect).run(); }

std::vector<Position> decode_positions(std::span<const uint8_t> bytes, const Code& code) {
  const bool lines_only = dialect_of(code.minor_version).block_stack;
  const size_t units = code.bytes.size() / 2;
  std::vector<Position> positions;
  positions.reserve(units);
  uint32_t line = code.first_line;
  for (TableReader table(bytes); !table.done() && positions.size() < units;) {
    const uint8_t head = table.byte();
    if (!lines_only) {
      positions.insert(positions.end(), (head & 7) + 1, read_location(table, head >> 3 & 15, line));
    } else if (const auto step = static_cast<int8_t>(table.byte()); step == INT8_MIN) {
      positions.insert(positions.end(), head / 2, Position{});
    } else {
      line += step;
      positions.insert(positions.end(), head / 2, span_of(line, 0, no_column, no_column));
    }
  }
  positions.resize(units);
  return positions;
}

} // namespace jitney::bytecode
