// `jitney.stencil`. The kernel is inlined in a loop nest, where it sees each array through a window that moves.
//
// The result's dtype, and the neighbourhood if none is given, show only once the kernel has been emitted. So the first
// attempt at the function merely learns them.

#include "frontend/arrays/axes.h"
#include "frontend/arrays/copying.h"
#include "frontend/arrays/items.h"
#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/library.h"
#include "frontend/operations.h"
#include "support/hash.h"
#include "support/text.h"

#include <algorithm>

namespace jitney::frontend {
namespace {

using ir::Op;

struct Stencil final : Payload {
  explicit Stencil(Args args)
      : kernel(args[0]), neighborhood(args[1]), cval(args[2]), standard_indexing(args[3]), index_offsets(args[4]),
        report_neighborhood(args[5]) {}

  Value kernel, neighborhood, cval, standard_indexing, index_offsets;
  /// A Python function that is told the inferred neighbourhood during compilation.
  Value report_neighborhood;

  [[nodiscard]] const char* class_name() const override { return "stencil"; }
};

/// The least and the greatest relative index along an axis. The first is at most 0, and the second at least 0.
using Reach = std::pair<int64_t, int64_t>;

struct Findings {
  Type dtype;
  std::vector<Reach> reach;
  bool kernel_writes = false;

  bool operator==(const Findings&) const = default;
};

struct Lesson final : Payload {
  explicit Lesson(Findings findings) : findings(std::move(findings)) {}

  Findings findings;

  [[nodiscard]] const char* class_name() const override { return "stencil lesson"; }
};

/// The items at the two ends of an axis that the kernel is not applied to.
struct Margin {
  ir::Value before, after;
};

/// What the windows of one application share.
struct Sweep {
  bool infers_reach = false;
  Findings findings;
  std::vector<Margin> margins;
  Shape index_offsets;
};

struct Window final : Payload {
  Window(Value array, Indexes centre, std::shared_ptr<Sweep> sweep)
      : array(std::move(array)), centre(centre.begin(), centre.end()), sweep(std::move(sweep)) {}

  Value array;
  Shape centre;
  std::shared_ptr<Sweep> sweep;

  [[nodiscard]] const char* class_name() const override { return "relatively indexed array"; }
};

/// Widens the inferred neighbourhood to the offset, or raises if the given one does not include it.
void admit(Emitter& e, Sweep& sweep, size_t axis, ir::Value offset) {
  if (sweep.infers_reach) {
    const std::optional<int64_t> known = e.function().as_integer(offset);
    if (!known)
      e.refuse("this relative index is not a constant", "Give the stencil a neighborhood, or use standard_indexing.");
    auto& [least, greatest] = sweep.findings.reach[axis];
    least = std::min(least, *known);
    greatest = std::max(greatest, *known);
  } else if (e.options().check_bounds) {
    const auto [before, after] = sweep.margins[axis];
    e.emit_raising(
        {.op = Op::check_bounds,
         .operands = {e.add(offset, before), known_extent(e, e.add(e.add(before, after), e.i64(1))), offset}},
        {.name = "IndexError",
         .message = cat("relative index {0} is outside the stencil's neighborhood along axis ", axis)});
  }
}

/// An item, or a read-only view if there are slices.
Value read_window(Emitter& e, Args args) {
  const Window& window = *args[0].payload<Window>();
  const Array array(window.array);
  const std::vector<Value> indexes = args[1].is(Kind::tuple) ? args[1].items() : std::vector{args[1]};
  if (indexes.size() != array.rank())
    e.refuse(cat("a stencil's array of ", array.rank(), " dimension(s) takes as many relative indexes, not ",
                 indexes.size()));
  Array view = array;
  view.layout = Layout::any;
  view.is_writable = false;
  view.shape.clear();
  view.strides.clear();
  Shape corner;
  for (size_t axis = 0; axis < array.rank(); ++axis) {
    auto offset_of = [&](const Value& index) {
      if (!index.is_given()) e.refuse("a relative slice needs a start and a stop");
      return e.add(as_index(e, index, "a relative index"), window.sweep->index_offsets[axis]);
    };
    ir::Value first;
    if (indexes[axis].is(Kind::slice)) {
      const std::vector<Value> parts = indexes[axis].items();
      const ir::Value step = parts[2].is_given() ? as_index(e, parts[2]) : e.i64(1);
      e.check(e.ne(step, e.i64(0)), "ValueError", "slice step cannot be zero");
      const ir::Value count = e.emit(Op::range_length, {offset_of(parts[0]), offset_of(parts[1]), step});
      first = e.select(e.eq(count, e.i64(0)), e.i64(0), offset_of(parts[0]));
      admit(e, *window.sweep, axis, first);
      admit(e, *window.sweep, axis, e.add(first, e.mul(e.max(e.sub(count, e.i64(1)), e.i64(0)), step)));
      view.shape.push_back(as_extent(e, count));
      view.strides.push_back(e.mul(array.strides[axis], step));
    } else {
      first = offset_of(indexes[axis]);
      admit(e, *window.sweep, axis, first);
    }
    corner.push_back(e.add(window.centre[axis], first));
  }
  if (view.shape.empty()) return array.load(e, corner);
  view.data = array.address(e, corner);
  return view.value();
}

std::vector<Value> sized_items(Emitter& e, const Value& value, size_t count, const char* what) {
  std::vector<Value> items = static_items(value).value_or(std::vector<Value>{});
  if (items.size() != count) e.refuse(cat(what, " must be a tuple of ", count, " item(s), not ", describe(value.type)));
  return items;
}

/// A margin that is longer than any array has the effect of the longest one.
std::vector<Margin> margins_of(Emitter& e, const Value& neighborhood, size_t rank) {
  constexpr int64_t longest = runtime::max_extent / 2;
  std::vector<Margin> margins;
  for (const Value& pair : sized_items(e, neighborhood, rank, "the neighborhood of this array")) {
    const std::vector<Value> ends = sized_items(e, pair, 2, "each axis of a neighborhood");
    const ir::Value least = e.max(e.min(as_index(e, ends[0]), e.i64(0)), e.i64(-longest));
    const ir::Value greatest = e.min(e.max(as_index(e, ends[1]), e.i64(0)), e.i64(longest));
    margins.push_back({known_extent(e, e.sub(e.i64(0), least)), known_extent(e, greatest)});
  }
  return margins;
}

Value as_neighborhood(Emitter& e, std::span<const Reach> reach) {
  std::vector<Value> pairs;
  for (const auto& [least, greatest] : reach)
    pairs.push_back(tuple_value({int_value(e.i64(least)), int_value(e.i64(greatest))}));
  return tuple_value(pairs);
}

/// Which of the arguments the kernel indexes relatively.
std::vector<bool> find_windows(Emitter& e, const Stencil& stencil, Args arguments) {
  const auto* inner = stencil.kernel.payload<InnerFunction>();
  const bytecode::Code& code = (inner ? inner->closure.code : e.host.function(stencil.kernel.type->object).code)->code;
  const auto parameters = std::span(code.variables).first(code.positional_count);
  std::vector<bool> is_window;
  for (const Value& argument : arguments) is_window.push_back(argument.is(Kind::array) && argument.type->rank > 0);
  if (stencil.standard_indexing.is_given())
    for (const Value& name : static_items(stencil.standard_indexing).value_or(std::vector{stencil.standard_indexing})) {
      if (!name.is(Kind::text)) e.refuse("standard_indexing takes constant strings");
      const size_t position =
          std::ranges::find_if(parameters, [&](const auto& each) { return each.name == name.type->text; }) -
          parameters.begin();
      if (position == parameters.size())
        e.refuse(cat("standard_indexing names '", name.type->text, "', which is no parameter of ", code.name, "()"));
      if (position < is_window.size()) is_window[position] = false;
    }
  if (is_window.empty() || !is_window[0])
    e.refuse("the first argument of a stencil must be an array that it indexes relatively");
  return is_window;
}

void check_shape(Emitter& e, const Value& other, const Array& first, Op relation, const char* problem) {
  if (!other.is(Kind::array) || other.type->rank != first.rank())
    e.refuse(cat("this stencil needs arrays of ", first.rank(), " dimension(s), but got ", describe(other.type)),
             "Name an array in standard_indexing to index it as usual.");
  for (size_t axis = 0; const ir::Value extent : Array(other).shape) {
    const ir::Value wanted = first.shape[axis++];
    e.check(e.emit(relation, {wanted, extent}), "ValueError", cat(problem, ": dimensions {0} and {1}"),
            {extent, wanted});
  }
}

Value as_item(Emitter& e, const Value& value, const Type& dtype) {
  return cast_item(e, assigned_items(e, dtype, {}, value)(e, {}), dtype);
}

void fill_margins(Emitter& e, const Array& out, std::span<const Margin> margins, const Value& cval) {
  Array repeated = out;
  repeated.layout = Layout::any;
  repeated.owner = e.zero(ir::Rep::ref);
  repeated.data = e.stack_slot(item_size(out.dtype));
  std::ranges::fill(repeated.strides, e.i64(0));
  store_item(e, as_item(e, cval, out.dtype), repeated.data, repeated.owner);
  for (size_t axis = 0; axis < out.rank(); ++axis) {
    auto fill = [&](ir::Value width, bool is_at_end) {
      if (e.function().as_integer(width) == 0) return;
      const ir::Value length = e.min(width, out.shape[axis]);
      const Array margin = section(e, out, e.i64(static_cast<int64_t>(axis)),
                                   is_at_end ? e.sub(out.shape[axis], length) : e.i64(0), length);
      repeated.shape = margin.shape;
      copy_into(e, margin, repeated.value());
    };
    fill(margins[axis].before, false);
    fill(margins[axis].after, true);
  }
}

/// The outermost loop is a `prange`. `flags` are for the innermost one.
void for_each_centre(Emitter& e, const Array& array, std::span<const Margin> margins, uint16_t flags,
                     FunctionRef<void(Indexes)> body) {
  Shape counts;
  for (size_t axis = 0; axis < array.rank(); ++axis) {
    const ir::Value inside = e.sub(array.shape[axis], e.add(margins[axis].before, margins[axis].after));
    counts.push_back(known_extent(e, e.max(inside, e.i64(0))));
  }
  const auto outer = static_cast<ptrdiff_t>(array.layout == Layout::fortran ? array.rank() - 1 : 0);
  const ir::Value outer_count = std::exchange(counts[outer], e.i64(1));
  auto inner_loops = [&](ir::Value outer_index) {
    for_each_index(
        e, counts, array.layout,
        [&](Indexes indexes) {
          Shape centre(indexes.begin(), indexes.end());
          centre[outer] = outer_index;
          for (size_t axis = 0; axis < array.rank(); ++axis)
            centre[axis] = e.emit(Op::add, {centre[axis], margins[axis].before}, ir::exact);
          body(centre);
        },
        flags);
  };
  e.for_range(outer_count, inner_loops, (e.options().parallel ? ir::parallel : 0) | (array.rank() == 1 ? flags : 0));
}

std::shared_ptr<Sweep> plan_sweep(Emitter& e, const Stencil& stencil, size_t rank, const Findings& known) {
  auto sweep = std::make_shared<Sweep>(Sweep{.infers_reach = !stencil.neighborhood.is_given(), .findings = known});
  sweep->margins = margins_of(e, sweep->infers_reach ? as_neighborhood(e, known.reach) : stencil.neighborhood, rank);
  if (stencil.index_offsets.is_given())
    for (const Value& offset : sized_items(e, stencil.index_offsets, rank, "index_offsets"))
      sweep->index_offsets.push_back(as_index(e, offset));
  sweep->index_offsets.resize(rank, e.i64(0));
  return sweep;
}

/// One call of a stencil.
class Application {
public:
  Application(Emitter& e, const Stencil& stencil, std::vector<Value> arguments)
      : e_(e), stencil_(stencil), arguments_(std::move(arguments)), is_window_(find_windows(e, stencil, arguments_)),
        first_(arguments_[0]), key_(mix(e.next_key(), tuple_value(arguments_).type->hash)) {
    for (size_t k = 1; k < arguments_.size(); ++k)
      if (is_window_[k]) check_shape(e, arguments_[k], first_, Op::sle, "an array is smaller than the stencil's first");
  }

  Value emit(const Value& given_out) {
    const Value lesson{e_.lessons.types[key_]};
    const Findings known =
        lesson ? lesson.payload<Lesson>()->findings : Findings{.reach = std::vector<Reach>(first_.rank())};
    sweep_ = plan_sweep(e_, stencil_, first_.rank(), known);
    if (!lesson) run_kernel(Shape(first_.rank(), e_.i64(0)));

    const Findings& found = sweep_->findings;
    const Array out = given_out.is_given() ? checked_output(given_out)
                                           : allocate_array(e_, found.dtype ? found.dtype : types::float64(),
                                                            first_.shape, first_.layout);
    if (lesson) fill(out, given_out.is_given());
    if (!lesson || found != known) {
      e_.lessons.types[key_] = make_transient<Lesson>(found).type;
      e_.must_retry = true;
    } else if (sweep_->infers_reach && stencil_.report_neighborhood) {
      if (const std::optional<Frozen> inferred = e_.known(as_neighborhood(e_, found.reach)))
        e_.host.evaluate(stencil_.report_neighborhood.type->object, {&*inferred, 1});
    }
    return out.value();
  }

private:
  /// Also replaces the arguments that it overlaps by copies.
  Array checked_output(const Value& given) {
    check_shape(e_, given, first_, Op::eq, "out differs from the stencil's first array");
    Array out(given);
    out.require_writable(e_);
    for (Value& argument : arguments_) argument = safe_from(e_, argument, out);
    return out;
  }

  /// Absent if the kernel always raises.
  Value run_kernel(Indexes centre) {
    // The kernel's keys must not depend on which loops this attempt has put around it.
    const ContextScope scope(e_);
    e_.context.key = key_;
    e_.context.keys_issued = 0;
    std::vector<Value> seen = arguments_;
    for (size_t k = 0; k < seen.size(); ++k)
      if (is_window_[k]) seen[k] = make_transient<Window>(arguments_[k], centre, sweep_);
    const size_t writes_before = e_.writes.size();
    Value item = as_plain_number(e_, present(e_, call(e_, stencil_.kernel, {seen})));
    Findings& found = sweep_->findings;
    found.kernel_writes |= e_.writes.size() != writes_before;
    if (item.is(Kind::never)) return {};
    if (!is_item(item.type)) e_.refuse(cat("a stencil's kernel must return a number, not ", describe(item.type)));
    found.dtype = common_item_type(e_, found.dtype ? found.dtype : item.type, item.type);
    return item;
  }

  void fill(const Array& out, bool is_callers) {
    if (stencil_.cval.is_given() || !is_callers)
      fill_margins(e_, out, sweep_->margins, stencil_.cval.is_given() ? stencil_.cval : e_.placeholder(out.dtype));
    // The variables of an inner function may hold the caller's array too.
    const auto* inner = stencil_.kernel.payload<InnerFunction>();
    const bool may_depend = sweep_->findings.kernel_writes || (is_callers && inner && !inner->closure.cells.empty());
    for_each_centre(e_, first_, sweep_->margins, may_depend ? 0 : ir::independent, [&](Indexes centre) {
      if (const Value item = run_kernel(centre)) out.store(e_, centre, as_item(e_, item, out.dtype));
    });
  }

  Emitter& e_;
  const Stencil& stencil_;
  std::vector<Value> arguments_;
  std::vector<bool> is_window_;
  Array first_;
  uint64_t key_;
  std::shared_ptr<Sweep> sweep_;
};

Value make_stencil(Emitter& e, Args args) {
  if (!args[0].payload<InnerFunction>() &&
      !(args[0].is(Kind::constant) && args[0].type->category == Category::function))
    e.refuse(cat("a stencil's kernel must be a function, not ", describe(args[0].type)));
  return make_transient<Stencil>(args);
}

const LibraryPart stencils([](Library& library) {
  library.add(
      "jitney.stencil",
      "func_or_mode, *, neighborhood=, cval=, standard_indexing=, index_offsets=, _report_neighborhood=", make_stencil);
  library.add("stencil.__call__", "self, *arguments, out=", [](Emitter& e, Args args) {
    return Application(e, *args[0].payload<Stencil>(), args[2].items()).emit(args[1]);
  });
  library.add("relatively indexed array.__getitem__", "self, index", read_window);
  library.add("relatively indexed array.__setitem__", "self, index, value", [](Emitter& e, Args) -> Value {
    e.refuse("a stencil's kernel cannot assign to an array that it indexes relatively", "Return the new item.");
  });
  library.add("relatively indexed array.__getattr__", "self, name", [](Emitter& e, Args args) {
    return get_attribute(e, args[0].payload<Window>()->array, args[1].type->text);
  });
  library.add("relatively indexed array.__len__", "self",
              [](Emitter& /*e*/, Args args) { return int_value(Array(args[0].payload<Window>()->array).shape[0]); });
});

} // namespace
} // namespace jitney::frontend
