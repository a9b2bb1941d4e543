// Loops are unrolled. Where only a run tells how long a loop is, all the iterations that its bound allows are
// computed, and the results are those of the last one that the loop reached.
#include "compiler/ops/ops.h"
#include "compiler/ops/scalars.h"
#include "frontends/onnx/importer.h"
#include "frontends/onnx/importers/axes.h"
#include "frontends/onnx/importers/branches.h"
#include "frontends/onnx/importers/sequence.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

/// The conjunction of two boolean scalars. Null stands for true, and so does a constant that is.
Node* both(Node* a, Node* b) {
  const auto is_true = [](const Node* x) { return x == nullptr || x->uniform_value() == 1; };
  if (is_true(a)) return is_true(b) ? nullptr : b;
  if (is_true(b) || a->uniform_value() == 0) return a;
  return b->uniform_value() == 0 ? b : where(a, b, a);
}

/// The condition as a scalar, which is constant if the bounds of lengths decide it.
Node* truth_of(const Value& condition) {
  Node* tensor = tensor_in(condition, "its condition");
  require(tensor->size() == 1 && tensor->dtype() == DType::boolean, "its condition is not one boolean");
  return scalar_at(tensor, 0);
}

bool is_start_of(const Node* part, const Node* whole, int64_t axis) {
  return part == whole || (part->is(kLimit) && part->input(0) == whole && part->axis() == axis);
}

/// The outputs of a body are the states that it carries on, and then an item for each of the loop's lists.
class Unrolling {
 public:
  Unrolling(const Call& call, std::vector<Value> states)
      : call_(call), body_(call.subgraph("body")), states_(states), results_(std::move(states)) {}

  [[nodiscard]] int64_t iterations() const { return iterations_; }
  [[nodiscard]] const std::vector<Value>& states() const { return states_; }

  /// Whether the loop may go on, given that it does only if `condition` holds.
  bool goes_on_if(Node* condition) {
    runs_ = both(runs_, condition);
    return runs_ == nullptr || runs_->uniform_value() != 0;
  }

  /// Null while every iteration is sure to run.
  [[nodiscard]] Node* runs() const { return both(call_.context().runs, runs_); }

  void iterate(std::span<const Value> inputs) {
    if (++iterations_ > kMostIterations) {
      refuse(
          "it may run over ", kMostIterations,
          " times, the limit for unrolling. Export it with a smaller constant count, or export its body by "
          "itself and run the loop in your program");
    }
    const std::vector<Value> outputs = call_.context().import(body_, inputs, runs());
    require(outputs.size() >= states_.size(), "its body gives fewer values than it carries");
    lists_.resize(outputs.size() - states_.size());
    for (size_t i = 0; i < states_.size(); ++i) {
      results_[i] = runs_ == nullptr ? outputs[i] : result_after(i, outputs[i]);
      states_[i] = outputs[i];
    }
    for (size_t i = 0; i < lists_.size(); ++i)
      lists_[i].items.push_back(tensor_in(outputs[states_.size() + i], "a result of its body"));
    if (runs_ == nullptr) return;
    Node* before = count_ != nullptr ? count_ : length_of(call_.graph(), {iterations_ - 1});
    count_ = add(before, cast(runs_, DType::i64));
  }

  /// The last states, and then each list as `join(number of the list, list)` gives it.
  template <class Join>
  [[nodiscard]] std::vector<Value> results(Join join) const {
    std::vector<Value> all = results_;
    if (iterations_ == 0 && body_.outputs.size() > all.size())
      refuse("it never runs, so the shapes of its lists are unknown. Export the model without it");
    for (size_t i = 0; i < lists_.size(); ++i) all.emplace_back(join(i, Sequence{lists_[i].items, count_}));
    return all;
  }

 private:
  /// If the body only appends to a state, the result is the start of the longest, and nothing is copied.
  [[nodiscard]] Value result_after(size_t state, const Value& next) const {
    const std::array values = {std::get_if<Node*>(&results_[state]), std::get_if<Node*>(&states_[state]),
                               std::get_if<Node*>(&next)};
    if (std::ranges::count(values, nullptr) > 0) return later_of(results_[state], next);
    const auto [result, before, after] = std::tuple(*values[0], *values[1], *values[2]);
    if (!after->is(kConcat) || after->input(0) != before || !is_start_of(result, before, after->axis()))
      return later_of(results_[state], next);
    const int64_t axis = after->axis();
    Node* length = where(runs_, length_of(after, axis), length_of(result, axis));
    return limit(after, axis, bounded_dim(length, after->shape()[axis]));
  }

  /// A state that grows needs no more room than its largest size.
  [[nodiscard]] Value later_of(const Value& earlier, const Value& later) const {
    Value chosen = choose(runs_, later, earlier);
    if (std::holds_alternative<Sequence>(chosen)) return chosen;
    Node* x = std::get<Node*>(chosen);
    const std::array options = {std::get<Node*>(earlier), std::get<Node*>(later)};
    if (options[0]->rank() != options[1]->rank()) return x;
    for (const int64_t axis : x->type.bounded_axes()) {
      const int64_t capacity = std::max(options[0]->shape()[axis], options[1]->shape()[axis]);
      if (capacity < x->shape()[axis]) x = limit(x, axis, {capacity, length_of(x, axis)});
    }
    return x;
  }

  const Call& call_;
  const SourceGraph& body_;
  /// These are carried on as if the loop never ended, which keeps their shapes and counters constant.
  std::vector<Value> states_;
  std::vector<Value> results_;
  std::vector<Sequence> lists_;
  int64_t iterations_ = 0;
  /// Whether the loop reaches this iteration, and how many it has run. They are null while that is sure.
  Node* runs_ = nullptr;
  Node* count_ = nullptr;
};

std::vector<Value> values_between(const Call& call, size_t first, size_t end) {
  std::vector<Value> values;
  for (size_t index = first; index < end; ++index) values.push_back(call.value(index));
  return values;
}

Node* is_under(int64_t iteration, Node* count) {
  return scalar_at(compare(Function::less, static_cast<double>(iteration), count), 0);
}

/// The condition is carried as the first state.
Results loop(const Call& call) {
  Graph& graph = call.graph();
  require(call.has_input(0) || call.has_input(1), "it has neither a count nor a condition, so it never ends");
  require(!call.has_input(0) || call.input(0)->size() == 1, "its count is not one number");
  Node* count = call.has_input(0) ? cast(scalar_at(call.input(0), 0), DType::i64) : nullptr;
  std::vector<Value> states = values_between(call, 2, call.input_count());
  Node* yes = filled(graph, DType::boolean, call.has_input(1) ? call.input(1)->shape() : Shape{}, 1);
  states.insert(states.begin(), call.has_input(1) ? call.input(1) : yes);

  Unrolling unrolling(call, states);
  while ((count == nullptr || unrolling.goes_on_if(is_under(unrolling.iterations(), count))) &&
         (!call.has_input(1) || unrolling.goes_on_if(truth_of(unrolling.states()[0])))) {
    std::vector<Value> inputs = unrolling.states();
    if (call.has_input(1)) inputs[0] = yes;
    inputs.insert(inputs.begin(), length_of(graph, {unrolling.iterations()}));
    unrolling.iterate(inputs);
  }
  std::vector<Value> results =
      unrolling.results([](size_t, const Sequence& list) { return stacked(list, 0); });
  results.erase(results.begin());
  return results;
}

/// An attribute that has an entry for each scanned input or output, and zeros by default.
int64_t setting_of(const Call& call, std::string_view name, size_t index) {
  if (!call.has(name)) return 0;
  require(index < call.get<Shape>(name).size(), "its ", name, " are too few");
  return call.get<Shape>(name)[index];
}

Results scan_axes(const Call& call) {
  if (call.opset() < 9) refuse("it has the form of opset 8. Export the model with opset 9 or later");
  const int64_t scanned = call.get<int64_t>("num_scan_inputs");
  require(scanned > 0 && std::cmp_less_equal(scanned, call.input_count()), "it scans ", scanned, " of its ",
          call.input_count(), " inputs");
  const size_t carried = call.input_count() - scanned;
  std::vector<Node*> lists;
  for (int64_t i = 0; i < scanned; ++i) {
    Node* x = call.input(carried + i);
    x = move_axis(x, checked_axis(setting_of(call, "scan_input_axes", i), x->rank()), 0);
    if (!lists.empty()) x = conform(x, 0, lists[0]->type.dim(0));
    lists.push_back(setting_of(call, "scan_input_directions", i) != 0 ? reversed(x, 0) : x);
  }

  Unrolling unrolling(call, values_between(call, 0, carried));
  while (unrolling.goes_on_if(is_under(unrolling.iterations(), length_of(lists[0], 0)))) {
    std::vector<Value> inputs = unrolling.states();
    Node* index = length_of(call.graph(), {unrolling.iterations()});
    for (Node* list : lists) {
      Node* runs = unrolling.runs();
      inputs.emplace_back(runs != nullptr ? gather_if(runs, list, 0, index) : gather_shaped(list, 0, index));
    }
    unrolling.iterate(inputs);
  }
  return unrolling.results([&](size_t i, const Sequence& items) {
    Node* list = stacked(items, 0);
    if (setting_of(call, "scan_output_directions", i) != 0) list = reversed(list, 0);
    return move_axis(list, 0, checked_axis(setting_of(call, "scan_output_axes", i), list->rank()));
  });
}

}  // namespace

std::vector<Importer> loop_importers() {
  constexpr std::string_view kLimits =
      "[unrolled](varying-lengths.md#control-flow), so at most 4096 iterations, whose number is constant or "
      "bounded";
  return {
      {"Loop", loop, Runs::at_compile_time, kLimits},
      {"Scan", scan_axes, Runs::at_compile_time, kLimits},
  };
}

}  // namespace intaglio::onnx
