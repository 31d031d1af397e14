#pragma once

#include "python/specialization.h"
#include "python/ufuncs/ufunc_api.h"

#include <atomic>

namespace jitney::python {

/// A list that only grows, and that threads without the GIL may search meanwhile.
template <class Item>
class GrowingList {
public:
  GrowingList() = default;
  GrowingList(const GrowingList&) = delete;
  GrowingList& operator=(const GrowingList&) = delete;
  ~GrowingList() {
    for (Node* node = newest_; node;) delete std::exchange(node, node->next);
  }

  template <class... Fields>
  Item& add(Fields&&... fields) {
    auto* node = new Node{Item{std::forward<Fields>(fields)...}, newest_};
    while (!newest_.compare_exchange_weak(node->next, node)) {
    }
    return node->item;
  }

  template <class Test>
  [[nodiscard]] Item* find(const Test& test) const {
    for (Node* node = newest_; node; node = node->next)
      if (test(node->item)) return &node->item;
    return nullptr;
  }

private:
  struct Node {
    Item item;
    Node* next;
  };

  std::atomic<Node*> newest_ = nullptr;
};

/// The inner loop of a user's ufunc for one signature. It is compiled for each pattern of strides that NumPy calls it
/// with; jitney/core/ufunc_drivers.py says what the letters of a pattern mean.
class CompiledLoop {
public:
  /// `make_driver` takes a pattern, and gives a Dispatcher and its parameters. The caller keeps it alive.
  CompiledLoop(std::vector<PyArray_Descr*> dtypes, nb::handle make_driver, bool is_parallel)
      : dtypes_(std::move(dtypes)), make_driver_(make_driver), is_parallel_(is_parallel) {}

  [[nodiscard]] bool accepts(PyArray_Descr* const* dtypes) const;

  /// Needs no GIL. False, with the Python exception set, if the kernel raised.
  bool run(const PyUFuncObject& ufunc, char* const* data, const npy_intp* dimensions, const npy_intp* steps);

private:
  struct Variant {
    std::string pattern;
    std::unique_ptr<Specialization> driver;
    jit::Program::Entry entry;
    mutable runtime::LoopHistory history;
  };

  const Variant* compile(std::string_view pattern);

  /// Built-in ones, which are never freed.
  std::vector<PyArray_Descr*> dtypes_;
  nb::handle make_driver_;
  bool is_parallel_;
  GrowingList<Variant> variants_;
};

} // namespace jitney::python
