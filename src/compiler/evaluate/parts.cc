#include "compiler/evaluate/parts.h"

#include "compiler/ops/ops.h"
#include "compiler/quantize/structure/scale_sharing.h"
#include "support/convert.h"
#include "support/shape.h"

namespace intaglio::quantize {
namespace {

struct Channels {
  /// The axis that holds the channels of the last layer before the value, or -1 if there is none.
  int64_t axis = -1;
  /// Whether no activation has followed that layer.
  bool are_logits = false;
};

Channels channels_after(const Node& node, std::span<const Channels> before) {
  if (node.is(ops::kConv) || node.is(ops::kQuantizedConv) || node.is(ops::kMatMul))
    return {node.rank() - 1, true};
  const auto source =
      std::ranges::find_if(node.inputs, [&](const Node* input) { return before[input->id].axis >= 0; });
  if (source == node.inputs.end()) return {};
  int64_t axis = before[(*source)->id].axis;
  if (node.is(ops::kTranspose)) {
    axis = inverse_order(node.integers("order"))[axis];
  } else if (ops::is_reshape(node)) {
    axis = axis_after_reshape((*source)->shape(), axis, node.shape());
  } else {
    axis += node.rank() - (*source)->rank();
  }

  const auto are_logits = [&](const Node* input) { return before[input->id].are_logits; };
  const bool scales = (node.is(Function::mul) || node.is(Function::div)) &&
                      std::ranges::any_of(node.inputs, &Node::is_constant);
  const bool is_linear = scales || node.is(Function::add) || node.is(Function::sub) ||
                         node.is(Function::identity) || node.is(ops::kResample) || node.is(ops::kPool) ||
                         node.is(ops::kReduce) || node.is(ops::kQuantize) || node.is(ops::kDequantize);
  const std::span moved = node.moved_inputs();
  return {std::max<int64_t>(axis, -1), is_linear ? std::ranges::any_of(node.inputs, are_logits)
                                                 : !moved.empty() && std::ranges::all_of(moved, are_logits)};
}

/// The channels of each node up to `last`, by node id.
std::vector<Channels> follow_channels(const Node& last) {
  std::vector<Channels> channels;
  for (const Node* node : std::span(last.graph->nodes()).first(last.id + 1))
    channels.push_back(channels_after(*node, channels));
  return channels;
}

/// The inputs whose elements keep their part on the way through the node.
std::vector<Node*> part_inputs(const Node& node) {
  if (node.is(ops::kPool)) return {};
  std::vector<Node*> inputs(node.moved_inputs().begin(), node.moved_inputs().end());
  if (!node.op->function) return inputs;
  std::ranges::copy_if(node.inputs, std::back_inserter(inputs), std::not_fn(&Node::is_constant));
  return inputs.size() == 1 && inputs[0]->type == node.type ? inputs : std::vector<Node*>();
}

/// Numbers the channels along `axis` from `first`. With an axis of -1, all elements get `first`.
Node* label_channels(const Node& origin, int64_t axis, int64_t first) {
  Shape shape(origin.rank(), 1);
  if (axis >= 0) shape[axis] = origin.shape()[axis];
  std::vector<float> numbers;
  for (const int64_t channel : iota(element_count(shape)))
    numbers.push_back(static_cast<float>(first + channel));
  return ops::expand_to(origin.graph->add_constant(Tensor(shape, numbers)), origin.type.dims());
}

}  // namespace

Parts label_parts(const Node& value) {
  Graph& graph = *value.graph;
  const std::vector<Channels> channels = follow_channels(value);
  const auto static_axis = [&](const Node& node) -> int64_t {
    const int64_t axis = channels[node.id].axis;
    return axis >= 0 && node.shape()[axis] > 1 && std::ranges::count(node.type.bounded_axes(), axis) == 0
               ? axis
               : -1;
  };
  Parts parts;
  if (channels[value.id].are_logits && static_axis(value) >= 0) parts.class_axis = static_axis(value);

  std::set<size_t> moves;
  std::map<size_t, Node*> labels;
  int64_t count = 0;
  for (const size_t id : walk_back(value, part_inputs, &moves)) {
    const Node& origin = *graph.nodes()[id];
    // A softmax's results are shares of one whole, however unequal they are.
    const int64_t axis = origin.is(ops::kSoftmax) ? -1 : static_axis(origin);
    const int64_t size = axis < 0 ? 1 : origin.shape()[axis];
    parts.origins.push_back({id, size, size == origin.size()});
    labels[id] = label_channels(origin, axis, std::exchange(count, count + size));
  }
  const auto passes = [&](auto op) {
    return std::ranges::any_of(moves, [&](size_t id) { return graph.nodes()[id]->is(op); });
  };
  parts.could_be_detections =
      ops::is_foreseen(value.type) && passes(Function::sigmoid) && passes(std::cref(ops::kConcat));
  if (count == 1) return parts;

  for (const size_t id : moves) {
    const Node& move = *graph.nodes()[id];
    std::vector<Node*> inputs = move.inputs;
    for (size_t i = 0; i < move.moved_inputs().size(); ++i) inputs[i] = labels.at(inputs[i]->id);
    labels[id] = move.op->function ? labels.at(part_inputs(move)[0]->id)
                                   : graph.add(*move.op, inputs, move.attributes);
  }
  parts.labels = labels.at(value.id);
  return parts;
}

}  // namespace intaglio::quantize
