#include "compiler/ops/ops.h"
#include "compiler/passes/passes.h"
#include "support/shape.h"

namespace intaglio::passes {
namespace {

/// Moves a transpose by `order` from the first `count` inputs of `node` to its result.
Node* apply_before_transpose(const Node& node, const Shape& order, size_t count) {
  const Shape inverse = inverse_order(order);
  std::vector<Node*> inputs = node.inputs;
  for (size_t i = 0; i < count; ++i) inputs[i] = ops::transpose(inputs[i], inverse);
  Attributes attributes = node.attributes;
  if (attributes.contains("axis")) attributes["axis"] = order[node.axis()];
  if (attributes.contains("shape")) attributes["shape"] = permuted(node.shape(), inverse);
  Node* hoisted = node.graph->add(*node.op, inputs, attributes);
  hoisted->name = node.name;
  return ops::transpose(hoisted, order);
}

/// For a node whose inputs all have the layout of its result.
Node* sink_through_all_inputs(const Node& node) {
  const Node* largest = nullptr;
  for (const Node* input : node.inputs) {
    if (input->is(ops::kTranspose) && (largest == nullptr || input->size() > largest->size()))
      largest = input;
  }
  if (largest == nullptr) return nullptr;

  const Shape& order = largest->integers("order");
  const auto follows_cheaply = [&](const Node* input) {
    return input->is_constant() || input->size() < largest->size() ||
           ops::moves_nothing(input->shape(), inverse_order(order)) ||
           (input->is(ops::kTranspose) && input->integers("order") == order);
  };
  // Another convolution nearly always follows and cancels the transpose, which pays for transposing the rest.
  const bool leaves_channels_last = order.size() > 2 &&
                                    order == order_moving(node.rank(), node.rank() - 1, 1) &&
                                    !ops::moves_nothing(largest->input(0)->shape(), order);
  const bool is_broadcast = node.op->axes.value == Axes::elementwise && largest->size() < node.size();
  if ((leaves_channels_last && !is_broadcast) || std::ranges::all_of(node.inputs, follows_cheaply)) {
    return apply_before_transpose(node, order, node.inputs.size());
  }
  return nullptr;
}

/// Axes of the transpose's source, and axes of the reshape's result, that hold the same elements.
struct AxisGroup {
  Shape sources;
  Shape results;
};

/// Axes of size 1 are in no group.
std::vector<AxisGroup> group_axes(const Shape& source, const Shape& order, const Shape& result) {
  std::vector<AxisGroup> groups;
  int64_t source_size = 1;
  int64_t result_size = 1;
  int64_t next_result = 0;
  for (const int64_t axis : order) {
    if (source[axis] == 1) continue;
    if (source_size == result_size) groups.emplace_back();
    groups.back().sources.push_back(axis);
    source_size *= source[axis];
    for (; result_size < source_size; ++next_result) {
      if (result[next_result] > 1) groups.back().results.push_back(next_result);
      result_size *= result[next_result];
    }
  }
  return groups;
}

/// All axes in order, except that those longer than 1 follow `long_axes`.
Shape fill_in_unit_axes(const Shape& shape, const Shape& long_axes) {
  Shape order = iota(std::ssize(shape));
  auto next = long_axes.begin();
  for (int64_t& axis : order) {
    if (shape[axis] != 1) axis = *next++;
  }
  return order;
}

/// Reshapes within each group of axes, and leaves the order of the groups to a transpose afterwards.
Node* sink_through_reshape(const Node& node) {
  Node* source = node.input(0)->input(0);
  if (node.size() == 0 ||
      std::ranges::any_of(node.type.bounded_axes(), [&](int64_t axis) { return node.shape()[axis] == 1; }))
    return nullptr;
  std::vector<AxisGroup> groups = group_axes(source->shape(), node.input(0)->integers("order"), node.shape());
  std::ranges::sort(groups, {}, [](const AxisGroup& group) { return std::ranges::min(group.sources); });

  Shape sources;
  Shape results;
  int64_t last_source = -1;
  for (const AxisGroup& group : groups) {
    if (std::ranges::min(group.sources) < last_source) return nullptr;  // the groups interleave
    last_source = std::ranges::max(group.sources);
    sources.insert(sources.end(), group.sources.begin(), group.sources.end());
    results.insert(results.end(), group.results.begin(), group.results.end());
  }
  const Shape result_order = fill_in_unit_axes(node.shape(), results);
  Node* within_groups = ops::transpose(source, fill_in_unit_axes(source->shape(), sources));
  Node* reshaped = node.is(ops::kUnflatten)
                       ? ops::reshape_to(within_groups, permuted(node.type.dims(), result_order))
                       : ops::reshape(within_groups, permuted(node.shape(), result_order));
  return ops::transpose(reshaped, inverse_order(result_order));
}

Node* sink(Node& node) {
  if (node.op->axes.value >= Axes::joined) return sink_through_all_inputs(node);
  if (node.inputs.empty() || node.attributes.contains("kept")) return nullptr;
  if (node.is(ops::kReshape) && node.input(0)->is(ops::kReshape))
    return ops::reshape(node.input(0), node.shape());
  if (!node.input(0)->is(ops::kTranspose)) return nullptr;

  const Shape& order = node.input(0)->integers("order");
  const int64_t last = std::ssize(order) - 1;
  if (node.is(ops::kTranspose)) return ops::transpose(node.input(0), node.integers("order"));
  if (node.is(ops::kReshape) || node.is(ops::kUnflatten)) return sink_through_reshape(node);
  if (node.is(ops::kSoftmax) && node.axis() == last && order[last] != last)
    return nullptr;  // its kernel wants rows
  return node.op->axes.value == Axes::along_one ? apply_before_transpose(node, order, 1) : nullptr;
}

}  // namespace

void sink_transposes(Graph& graph) { graph.rewrite(sink); }

}  // namespace intaglio::passes
