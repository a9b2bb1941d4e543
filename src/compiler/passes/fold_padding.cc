#include "compiler/ops/ops.h"
#include "compiler/passes/passes.h"

namespace intaglio::passes {
namespace {

/// A border beside a bounded axis is cut from a constant.
bool is_zeros(const Node* border, int64_t axis) {
  if (border->type.dim(axis).length != nullptr) return false;
  while (border->is(ops::kCrop)) border = border->input(0);
  return border->uniform_value() == 0;
}

Node* fold_into_pads(Node& node) {
  if (!node.is(ops::kConv) && !ops::is_reduction(node, ops::kPool, Reduction::sum)) return nullptr;

  Shape pads = node.integers("pads");
  const int64_t spatial_axes = std::ssize(pads) / 2;
  std::vector<Node*> inputs = node.inputs;
  std::vector<const Node*> absorbed;
  while (inputs[0]->is(ops::kConcat) && inputs[0]->axis() >= 1 && inputs[0]->axis() <= spatial_axes) {
    const int64_t axis = inputs[0]->axis();
    std::span<Node* const> parts = inputs[0]->inputs;
    const bool before = is_zeros(parts.front(), axis);
    const bool after = is_zeros(parts.back(), axis);
    if (std::ssize(parts) != 1 + int{before} + int{after}) break;
    if (before) pads[axis - 1] += parts.front()->shape()[axis];
    if (after) pads[spatial_axes + axis - 1] += parts.back()->shape()[axis];
    absorbed.push_back(std::exchange(inputs[0], parts[before ? 1 : 0]));
  }
  if (absorbed.empty()) return nullptr;

  Attributes attributes = node.attributes;
  attributes["pads"] = pads;
  Node* folded = node.graph->add(*node.op, inputs, attributes);
  for (const Node* padding : absorbed) folded->add_sources(*padding);
  return folded;
}

}  // namespace

void fold_padding(Graph& graph) { graph.rewrite(fold_into_pads); }

}  // namespace intaglio::passes
