// `heapq`. Items move as they do in CPython, so that a heap's list is the same.

#include "frontend/containers/list.h"
#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/library.h"
#include "frontend/operations.h"

namespace jitney::frontend {
namespace {

using ir::Op;

/// A list whose length is fixed for now, so that no position needs a check.
class Heap {
public:
  Heap(Emitter& e, Value list) : e_(e), list_(std::move(list)), length_(list_length(e, list_)) {}

  [[nodiscard]] ir::Value length() const { return length_; }
  [[nodiscard]] Value at(ir::Value position) const { return list_item(e_, list_, position).load(e_); }

  [[nodiscard]] ir::Value precedes(const Value& a, const Value& b) const {
    if (!e_.is_reachable()) return e_.i1(false);
    const size_t writes_before = e_.writes.size();
    const ir::Value less = truth(e_, compare(e_, Comparison::less, a, b));
    if (e_.writes.size() != writes_before)
      e_.check(e_.eq(list_length(e_, list_), length_), "RuntimeError", "list changed size during iteration");
    return less;
  }

  /// Puts the item at `start` or above it, but no higher than `top`.
  void rise(ir::Value top, ir::Value start, const Value& item) const {
    Variable hole(e_, int_value(start));
    Label placed;
    e_.repeat([&] {
      e_.go_on_if(Op::branch, {e_.less(top, hole.leaf())}, placed);
      const ir::Value above = half(e_.sub(hole.leaf(), e_.i64(1)));
      const Value parent = at(above);
      e_.go_on_if(Op::branch, {precedes(item, parent)}, placed);
      put(hole.leaf(), parent);
      hole.set(above);
    });
    e_.bind(placed);
    put(hole.leaf(), item);
  }

  /// Puts the item in place of the one at `top`. Most belong near the bottom, so the hole first goes all the way.
  void sink(ir::Value top, const Value& item) const {
    Variable hole(e_, int_value(top));
    Label bottom;
    e_.repeat([&] {
      const ir::Value left = e_.add(e_.add(hole.leaf(), hole.leaf()), e_.i64(1));
      e_.go_on_if(Op::branch, {e_.less(left, length_)}, bottom);
      Variable child(e_, int_value(left));
      const ir::Value right = e_.add(left, e_.i64(1));
      e_.when(e_.less(right, length_), [&] {
        const Value first = at(left);
        child.set(e_.sub(right, e_.convert(Op::zext, precedes(first, at(right)), ir::Rep::i64)));
      });
      put(hole.leaf(), at(child.leaf()));
      hole.set(child.leaf());
    });
    e_.bind(bottom);
    rise(top, hole.leaf(), item);
  }

  /// Gives the least item, which `item` replaces.
  [[nodiscard]] Value replace_least(const Value& item) const {
    Value least = at(e_.i64(0));
    sink(e_.i64(0), item);
    return least;
  }

  [[nodiscard]] ir::Value half(ir::Value count) const { return e_.emit(Op::lshr, {count, e_.i64(1)}); }

private:
  void put(ir::Value position, const Value& item) const { list_item(e_, list_, position).replace(e_, item); }

  Emitter& e_;
  Value list_;
  ir::Value length_;
};

Value push(Emitter& e, const Value& list, const Value& item) {
  const ir::Value end = list_length(e, list);
  append(e, list, item);
  Heap(e, list).rise(e.i64(0), end, item);
  return none_value();
}

Value pop(Emitter& e, const Value& list, const Value& /*item*/) {
  Value last = call_method(e, list, "pop", {});
  const Heap heap(e, list);
  return e.choose(e.less(e.i64(0), heap.length()), [&] { return heap.replace_least(last); }, [&] { return last; });
}

Value replace(Emitter& e, const Value& list, const Value& item) {
  const Heap heap(e, list);
  e.check(e.less(e.i64(0), heap.length()), "IndexError", "index out of range");
  return heap.replace_least(item);
}

Value push_pop(Emitter& e, const Value& list, const Value& item) {
  const Heap heap(e, list);
  const Value displaces = e.choose(
      e.less(e.i64(0), heap.length()), [&] { return bool_value(heap.precedes(heap.at(e.i64(0)), item)); },
      [&] { return bool_value(e.i1(false)); });
  return e.choose(displaces.leaf(), [&] { return heap.replace_least(item); }, [&] { return item; });
}

Value heapify(Emitter& e, const Value& list, const Value& /*item*/) {
  const Heap heap(e, list);
  const ir::Value parents = heap.half(heap.length());
  e.for_range(parents, [&](ir::Value done) {
    const ir::Value top = e.sub(e.sub(parents, e.i64(1)), done);
    heap.sink(top, heap.at(top));
  });
  return none_value();
}

const LibraryPart heaps([](Library& library) {
  auto add = [&](const char* name, const char* parameters, Value (*operation)(Emitter&, const Value&, const Value&)) {
    library.add_keeping_optionals(name, parameters, [operation](Emitter& e, Args args) {
      Value list = in_memory(e, present(e, args[0]));
      if (!is_list(list.type)) return Value{};
      require_mutable(e, list);
      const Value item = args.size() > 1 ? admit(e, list, 0, args[1]) : Value{};
      return operation(e, list, item);
    });
  };
  add("heapq.heappush", "heap, item", push);
  add("heapq.heappop", "heap", pop);
  add("heapq.heapreplace", "heap, item", replace);
  add("heapq.heappushpop", "heap, item", push_pop);
  add("heapq.heapify", "heap", heapify);
});

} // namespace
} // namespace jitney::frontend
