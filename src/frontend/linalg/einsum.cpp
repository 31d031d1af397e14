// `np.einsum`, with subscripts that are known at compile time.

#include "frontend/arrays/axes.h"
#include "frontend/library.h"
#include "frontend/linalg/contraction.h"
#include "frontend/linalg/gufunc.h"
#include "frontend/reductions/reduce.h"
#include "support/text.h"

#include <algorithm>

namespace jitney::frontend {
namespace {

constexpr std::string_view ellipsis = "...";

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

bool has(std::string_view labels, char label) { return labels.find(label) != std::string_view::npos; }

/// The axes that an ellipsis stands for are numbered from the right, so that they line up as broadcasting does.
std::string ellipsis_labels(size_t count) {
  std::string labels;
  while (count > 0) labels += static_cast<char>(count--);
  return labels;
}

/// A label for each axis. An ellipsis gets as many as `width` gives for the number of letters.
std::string expand(Emitter& e, std::string subscripts, FunctionRef<size_t(size_t letters)> width) {
  const size_t at = subscripts.find(ellipsis);
  if (at != std::string::npos) subscripts.erase(at, ellipsis.size());
  if (!std::ranges::all_of(subscripts, is_letter))
    e.refuse("einsum: each group of subscripts must consist of letters and at most one '...'");
  return at == std::string::npos ? subscripts : subscripts.insert(at, ellipsis_labels(width(subscripts.size())));
}

/// Turns axes with the same label into one that walks their diagonal.
Term with_distinct_labels(Emitter& e, const Value& operand, const std::string& labels) {
  Term term{operand};
  if (labels.empty()) return term;
  const Array array(operand);
  Array view = array;
  view.shape.clear();
  view.strides.clear();
  for (size_t axis = 0; axis < labels.size(); ++axis) {
    if (const size_t first = term.labels.find(labels[axis]); first != std::string::npos) {
      e.check(e.eq(view.shape[first], array.shape[axis]), "ValueError",
              cat("einsum: the axes that '", labels[axis], "' collapses have the dimensions {0} and {1}"),
              {view.shape[first], array.shape[axis]});
      view.strides[first] = e.add(view.strides[first], array.strides[axis]);
      view.layout = Layout::any;
    } else {
      term.labels += labels[axis];
      view.shape.push_back(array.shape[axis]);
      view.strides.push_back(array.strides[axis]);
    }
  }
  term.operand = view.value();
  return term;
}

/// The ellipsis, then in alphabetical order the letters that occur once.
std::string implicit_output(const std::string& used) {
  std::string output;
  for (const char label : used)
    if (is_letter(label) && std::ranges::count(used, label) == 1) output += label;
  std::ranges::sort(output);
  return cat(ellipsis, output);
}

Contraction parse(Emitter& e, std::string subscripts, std::span<const Value> operands) {
  std::erase(subscripts, ' ');
  const size_t arrow = subscripts.find("->");
  const std::string inputs = subscripts.substr(0, arrow);
  if (const size_t groups = std::ranges::count(inputs, ',') + 1; groups != operands.size())
    e.refuse(cat("einsum: the subscripts are for ", groups, " operand(s), but it got ", operands.size()));
  Contraction contraction{.caller = "einsum"};
  std::string used;
  size_t widest = 0;
  for (size_t begin = 0; const Value& operand : operands) {
    const std::string group = inputs.substr(begin, inputs.find(',', begin) - begin);
    begin += group.size() + 1;
    const size_t rank = operand.type->rank;
    const std::string labels = expand(e, group, [&](size_t letters) { return rank - std::min(rank, letters); });
    if (labels.size() != rank)
      e.refuse(cat("einsum: the subscripts '", group, "' do not fit ", describe(operand.type)));
    widest = std::max<size_t>(widest, rank - std::ranges::count_if(labels, is_letter));
    used += labels;
    contraction.terms.push_back(with_distinct_labels(e, operand, labels));
  }
  const std::string output = arrow == std::string::npos ? implicit_output(used) : subscripts.substr(arrow + 2);
  contraction.output = expand(e, output, [&](size_t) { return widest; });
  if (widest > 0 && output.find(ellipsis) == std::string::npos)
    e.refuse("einsum: the output needs '...' for the axes that it stands for in the operands");
  for (const char label : contraction.output)
    if (!has(used, label) || std::ranges::count(contraction.output, label) > 1)
      e.refuse(cat("einsum: the output subscript '", label, "' is repeated, or in no operand"));
  contraction.broadcasting = used;
  return contraction;
}

/// With one operand and no sum, NumPy gives a view.
Value rearranged(Emitter& e, const Term& term, const std::string& output) {
  Shape order;
  for (const char label : output) order.push_back(e.i64(static_cast<int64_t>(term.labels.find(label))));
  return permuted(e, Array(term.operand), order).value();
}

/// The contraction of two terms that keeps what the other terms and the output need.
Contraction pair_of(const Contraction& whole, size_t first, size_t second) {
  Contraction pair = whole;
  pair.terms = {whole.terms[first], whole.terms[second]};
  std::string needed = whole.output;
  for (size_t k = 0; k < whole.terms.size(); ++k)
    if (k != first && k != second) needed += whole.terms[k].labels;
  // The labels that both have come first, as the stack of a matrix product.
  const std::string labels = pair.terms[0].labels + pair.terms[1].labels;
  pair.output.clear();
  for (const int occurrences : {2, 1})
    for (const char label : labels)
      if (std::ranges::count(labels, label) == occurrences && has(needed, label) && !has(pair.output, label))
        pair.output += label;
  return pair;
}

/// Replaces two terms by their contraction. Extents are not known yet, so it takes the first pair that leaves the
/// fewest axes, among those that share a label.
void contract_pair(Emitter& e, Contraction& whole) {
  std::vector<Term>& terms = whole.terms;
  std::vector<std::pair<size_t, size_t>> pairs;
  for (size_t first = 0; first < terms.size(); ++first)
    for (size_t second = first + 1; second < terms.size(); ++second) pairs.emplace_back(first, second);
  const auto [first, second] = std::ranges::min(pairs, {}, [&](const std::pair<size_t, size_t>& each) {
    return std::pair{terms[each.first].labels.find_first_of(terms[each.second].labels) == std::string::npos,
                     pair_of(whole, each.first, each.second).output.size()};
  });
  const Contraction pair = pair_of(whole, first, second);
  terms[first] = {contract(e, pair), pair.output};
  terms.erase(terms.begin() + static_cast<ptrdiff_t>(second));
}

Value einsum(Emitter& e, Args args) {
  const Value& out = args[1];
  const Value& dtype = args[2];
  if (!args[0].is(Kind::text)) e.refuse("einsum needs its subscripts as a constant string");
  std::vector<Value> operands;
  Type common;
  for (const Value& given : args[4].items()) {
    const Value& operand = operands.emplace_back(numeric_operand(e, given));
    if (!operand) return {};
    common = common ? promote(common, item_type_of(operand)) : item_type_of(operand);
  }
  Contraction contraction = parse(e, args[0].type->text, operands);
  const bool has_output = out.is(Kind::array) && is_number(item_type_of(out));
  contraction.dtype = as_dtype(e, dtype, has_output ? promote(common, item_type_of(out)) : common);
  if (!is_number(contraction.dtype) || promote(common, contraction.dtype) != contraction.dtype ||
      (has_output && promote(contraction.dtype, item_type_of(out)) != item_type_of(out)))
    e.refuse(cat("einsum: cannot safely cast ", describe(common), " to the dtype that was asked for"));
  const Term& first = contraction.terms[0];
  if (operands.size() == 1 && !out.is_given() && !first.labels.empty() &&
      first.labels.size() == contraction.output.size())
    return rearranged(e, first, contraction.output);
  if (args[3].is(Kind::text) || constant_flag(e, args[3], "optimize"))
    while (contraction.terms.size() > 2) contract_pair(e, contraction);
  return deliver(e, contract(e, contraction), out);
}

const LibraryPart part([](Library& library) {
  library.add("numpy.einsum", "subscripts, *operands, out=, dtype=, optimize=", einsum);
});

} // namespace
} // namespace jitney::frontend
