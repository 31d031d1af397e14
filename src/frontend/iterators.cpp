#include "frontend/iterators.h"

#include "frontend/classes/members.h"
#include "frontend/containers/list.h"
#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/exceptions.h"
#include "frontend/functions/generators.h"
#include "frontend/library.h"
#include "frontend/operations.h"
#include "support/text.h"

#include <algorithm>

namespace jitney::frontend {
namespace {

using ir::Op;

const Iterator& as_iterator(const Value& value) { return *value.payload<Iterator>(); }

class SequenceIterator final : public Iterator {
public:
  SequenceIterator(Emitter& e, Sequence sequence) : sequence_(std::move(sequence)), position_(e, e.i64(0)) {}

  Value next(Emitter& e, Label& exhausted) const override {
    const ir::Value position = position_.get(e);
    e.go_on_if(Op::loop, {position, sequence_.count}, exhausted, sequence_.loop_flags);
    position_.set(e, e.emit(Op::add, {position, e.i64(1)}, ir::exact));
    return sequence_.item(e, position);
  }

  [[nodiscard]] const Sequence* sequence() const override { return &sequence_; }

private:
  Sequence sequence_;
  Cursor position_;
};

class UnrolledIterator final : public Iterator {
public:
  UnrolledIterator(Emitter& e, std::vector<Value> items) : items(std::move(items)), once_(e) {}

  static constexpr const char* name = "iterator over a tuple of mixed types";

  [[nodiscard]] const char* class_name() const override { return name; }

  void for_each(Emitter& e, FunctionRef<void(const Value&)> body) const override {
    once_.use(e, class_name());
    for (const Value& item : items)
      if (e.is_reachable()) body(item);
  }

  std::vector<Value> items;

private:
  SingleUse once_;
};

class Enumerator final : public Iterator {
public:
  Enumerator(Emitter& e, Value inner, ir::Value start) : inner_(std::move(inner)), count_(e, start) {}

  Value next(Emitter& e, Label& exhausted) const override {
    return numbered(e, as_iterator(inner_).next(e, exhausted));
  }

  void for_each(Emitter& e, FunctionRef<void(const Value&)> body) const override {
    as_iterator(inner_).for_each(e, [&](const Value& item) { body(numbered(e, item)); });
  }

private:
  Value numbered(Emitter& e, const Value& item) const {
    const ir::Value number = count_.get(e);
    count_.set(e, checked(e, Op::add_checked, {number, e.i64(1)}));
    return tuple_value({int_value(number), item});
  }

  Value inner_;
  Cursor count_;
};

class Zipper final : public Iterator {
public:
  Zipper(std::vector<Value> inner, ir::Value is_strict) : inner_(std::move(inner)), is_strict_(is_strict) {}

  Value next(Emitter& e, Label& exhausted) const override {
    Label ended;
    Label stepped;
    const Value first = as_iterator(inner_[0]).next(e, ended);
    e.go_to(stepped);
    e.bind(ended);
    check_all_ended(e);
    e.go_to(exhausted);
    e.bind(stepped);
    return completed(e, first, exhausted);
  }

  void for_each(Emitter& e, FunctionRef<void(const Value&)> body) const override {
    Label done;
    as_iterator(inner_[0]).for_each(e, [&](const Value& first) { body(completed(e, first, done)); });
    check_all_ended(e);
    e.bind(done);
  }

private:
  Value completed(Emitter& e, const Value& first, Label& exhausted) const {
    std::vector<Value> items{first};
    Label shorter;
    Label stepped;
    for (const Value& other : std::span(inner_).subspan(1)) items.push_back(as_iterator(other).next(e, shorter));
    e.go_to(stepped);
    e.bind(shorter);
    e.check(e.negate(is_strict_), "ValueError", "zip() arguments differ in length");
    e.go_to(exhausted);
    e.bind(stepped);
    return tuple_value(items);
  }

  void check_all_ended(Emitter& e) const {
    for (const Value& other : std::span(inner_).subspan(1))
      e.when(is_strict_, [&] {
        Label ended;
        as_iterator(other).next(e, ended);
        e.check(e.i1(false), "ValueError", "zip() arguments differ in length");
        e.bind(ended);
      });
  }

  std::vector<Value> inner_;
  ir::Value is_strict_;
};

/// Steps a user's object that has `__next__`.
class UserIterator final : public Iterator {
public:
  explicit UserIterator(Value object) : object_(std::move(object)) {}

  Value next(Emitter& e, Label& exhausted) const override {
    return catching(
        e, "builtins.StopIteration", [&] { return call_method(e, object_, "__next__", {}); },
        [&] { e.go_to(exhausted); });
  }

private:
  Value object_;
};

/// Absent if the value cannot be stepped.
Value stepped(Emitter& e, const Value& value) {
  if (value.payload<Iterator>()) return value;
  if (generator_object_family().has(value.type)) return call_method(e, value, "__iter__", {});
  return value.is(Kind::family) && e.function().as_integer(has_attribute(e, value, "__next__")) == 1
             ? make_transient<UserIterator>(value)
             : Value{};
}

/// The sequence of an iterator that was just made from `source`, and that nobody else can advance.
const Sequence* fresh_sequence(const Value& source, const Value& iterator) {
  return source.payload<Iterator>() ? nullptr : as_iterator(iterator).sequence();
}

Value enumerate(Emitter& e, Args args) {
  const ir::Value start = args[1] ? as_index(e, args[1], "the start") : e.i64(0);
  const Value inner = iterate(e, args[0]);
  const Sequence* sequence = fresh_sequence(args[0], inner);
  if (!sequence) return make_transient<Enumerator>(e, inner, start);
  return make_iterator(e, {sequence->count,
                           [start, item = sequence->item](Emitter& e, ir::Value position) {
                             return tuple_value(
                                 {int_value(checked(e, Op::add_checked, {position, start})), item(e, position)});
                           },
                           sequence->loop_flags});
}

Value zip_tuples(Emitter& e, std::span<const Value> tuples) {
  std::vector<Value> rows;
  for (size_t k = 0; std::ranges::all_of(tuples, [&](const Value& tuple) { return k < tuple.type->items.size(); });
       ++k) {
    std::vector<Value> row;
    for (const Value& tuple : tuples) row.push_back(tuple.items()[k]);
    rows.push_back(tuple_value(row));
  }
  return iterate(e, tuple_value(rows));
}

Value zip(Emitter& e, Args args) {
  const std::vector<Value> sources = args[1].items();
  const bool is_strict = args[0] && e.known_integer(args[0]) != 0;
  if (sources.empty()) return make_unrolled_iterator(e, {});
  if (!is_strict && std::ranges::all_of(sources, [](const Value& source) { return source.is(Kind::tuple); }))
    return zip_tuples(e, sources);
  std::vector<Value> iterators;
  std::vector<Sequence> sequences;
  for (const Value& source : sources)
    if (const Sequence* sequence = fresh_sequence(source, iterators.emplace_back(iterate(e, source))))
      sequences.push_back(*sequence);
  if (sequences.size() < sources.size())
    return make_transient<Zipper>(std::move(iterators), is_strict ? truth(e, args[0]) : e.i1(false));
  Sequence zipped{sequences[0].count};
  for (const Sequence& sequence : sequences) {
    if (is_strict)
      e.check(e.either(e.negate(truth(e, args[0])), e.eq(zipped.count, sequence.count)), "ValueError",
              "zip() arguments differ in length");
    zipped.count = e.min(zipped.count, sequence.count);
    zipped.loop_flags |= sequence.loop_flags & ir::bounded;
  }
  zipped.item = [sequences](Emitter& e, ir::Value position) {
    std::vector<Value> items;
    items.reserve(sequences.size());
    for (const Sequence& sequence : sequences) items.push_back(sequence.item(e, position));
    return tuple_value(items);
  };
  return make_iterator(e, std::move(zipped));
}

Value reversed(Emitter& e, Args args) {
  if (Value own = try_method(e, args[0], "__reversed__", {})) return own;
  const Value forward = iterate(e, args[0]);
  if (const auto* unrolled = forward.payload<UnrolledIterator>(); unrolled && forward != args[0])
    return make_unrolled_iterator(e, {unrolled->items.rbegin(), unrolled->items.rend()});
  const Sequence* sequence = fresh_sequence(args[0], forward);
  if (!sequence) return {};
  const ir::Value last = e.emit(Op::sub, {sequence->count, e.i64(1)}, ir::exact);
  return make_iterator(e, {sequence->count,
                           [last, item = sequence->item](Emitter& e, ir::Value position) {
                             return item(e, e.emit(Op::sub, {last, position}, ir::exact));
                           },
                           sequence->loop_flags});
}

/// The item, or what `otherwise` gives if there is none.
Value next_or(Emitter& e, const Value& iterator, FunctionRef<Value()> otherwise) {
  const Slot result(e.next_key(), Slot::Class::scoped);
  Label exhausted;
  Label done;
  e.state.set(result, {as_iterator(iterator).next(e, exhausted)});
  e.go_to(done);
  e.bind(exhausted);
  e.state.set(result, {otherwise()});
  e.bind(done);
  Value item = e.state.find(result)->value;
  e.state.erase(result);
  return item;
}

Value fail(Emitter& e, const char* exception, std::string message) {
  e.check(e.i1(false), exception, std::move(message));
  return {types::never()};
}

const LibraryPart iterators([](Library& library) {
  library.add("builtins.iter", "iterable", [](Emitter& e, Args args) { return iterate(e, args[0]); });
  library.add_keeping_optionals("builtins.next", "iterator, default=", [](Emitter& e, Args args) {
    const Value iterator = stepped(e, present(e, args[0]));
    if (!iterator) return Value{};
    return next_or(e, iterator, [&] { return args[1] ? args[1] : fail(e, "StopIteration", ""); });
  });
  // `literal_unroll` gives the interpreter the tuple itself.
  library.add(cat(UnrolledIterator::name, ".__len__"), "self", [](Emitter& e, Args args) {
    return int_value(e.i64(std::ssize(args[0].payload<UnrolledIterator>()->items)));
  });
  library.add("builtins.enumerate", "iterable, start=", enumerate);
  library.add("builtins.zip", "*iterables, strict=", zip);
  library.add("builtins.reversed", "sequence", reversed);
});

} // namespace

Value Iterator::next(Emitter& e, Label& /*exhausted*/) const {
  e.refuse(cat("this ", class_name(), " cannot be advanced one step at a time"), "Loop over it with `for`.");
}

void Iterator::for_each(Emitter& e, FunctionRef<void(const Value&)> body) const {
  Label done;
  e.repeat([&] { body(next(e, done)); });
  e.bind(done);
}

Cursor::Cursor(Emitter& e, ir::Value initial) : slot_(e.next_key(), Slot::Class::scratch) { set(e, initial); }

ir::Value Cursor::get(Emitter& e) const {
  const Binding* binding = e.state.find(slot_);
  if (!binding) e.refuse("this iterator was not made on every path that leads here");
  return binding->value.leaf();
}

void Cursor::set(Emitter& e, ir::Value value) const { e.state.set(slot_, {int_value(value)}); }

void SingleUse::use(Emitter& e, const char* what) const {
  e.check_limit(e.eq(used_.get(e), e.i64(0)), "RuntimeError",
                cat("compiled code can loop over this ", what, " only once"));
  used_.set(e, e.i64(1));
}

Value make_iterator(Emitter& e, Sequence sequence) { return make_transient<SequenceIterator>(e, std::move(sequence)); }

Value make_unrolled_iterator(Emitter& e, std::vector<Value> items) {
  return make_transient<UnrolledIterator>(e, std::move(items));
}

Value iterate(Emitter& e, const Value& maybe_iterable) {
  Value iterable = present(e, maybe_iterable);
  if (iterable.payload<Iterator>()) return iterable;
  const Value iterator = stepped(e, try_method(e, iterable, "__iter__", {}));
  if (!iterator) e.refuse(cat("cannot iterate over ", describe(iterable.type)));
  return iterator;
}

void for_each(Emitter& e, const Value& iterable, FunctionRef<void(const Value&)> body) {
  const Value iterator = iterate(e, iterable);
  as_iterator(iterator).for_each(e, body);
}

std::vector<Value> unpack(Emitter& e, const Value& maybe_iterable, size_t count, std::optional<size_t> starred) {
  const Value iterable = present(e, maybe_iterable);
  if (std::optional<std::vector<Value>> items = static_items(iterable)) {
    if (starred ? items->size() + 1 < count : items->size() != count)
      e.refuse(
          cat("cannot unpack the ", items->size(), " items of ", describe(iterable.type), " into ", count, " targets"));
    if (!starred) return *items;
    const auto first = items->begin() + static_cast<ptrdiff_t>(*starred);
    const auto last = items->end() - static_cast<ptrdiff_t>(count - 1 - *starred);
    const Value rest =
        (*find_builtin("syntax.build_list"))(e, {{int_value(e.i64(0)), tuple_value(std::span(first, last))}});
    items->insert(items->erase(first, last), rest);
    return *items;
  }
  if (starred) return unpack_with_star(e, iterable, count, *starred);
  const Value iterator = iterate(e, iterable);
  if (const auto* unrolled = iterator.payload<UnrolledIterator>(); unrolled && iterator != iterable)
    return unpack(e, tuple_value(unrolled->items), count, starred);
  const std::string too_few = cat("not enough values to unpack (expected ", count, ", got ");
  const std::string too_many = cat("too many values to unpack (expected ", count, ")");
  std::vector<Value> targets;
  if (const Sequence* sequence = fresh_sequence(iterable, iterator)) {
    const ir::Value wanted = e.i64(static_cast<int64_t>(count));
    e.check(e.at_most(wanted, sequence->count), "ValueError", too_few + "{0})", {sequence->count});
    e.check(e.at_most(sequence->count, wanted), "ValueError", too_many);
    while (targets.size() < count) targets.push_back(sequence->item(e, e.i64(std::ssize(targets))));
    return targets;
  }
  while (targets.size() < count)
    targets.push_back(next_or(e, iterator, [&] { return fail(e, "ValueError", cat(too_few, targets.size(), ")")); }));
  Label exhausted;
  as_iterator(iterator).next(e, exhausted);
  fail(e, "ValueError", too_many);
  e.bind(exhausted);
  return targets;
}

} // namespace jitney::frontend
