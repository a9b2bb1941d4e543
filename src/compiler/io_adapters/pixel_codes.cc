#include <set>

#include "compiler/io_adapters/camera.h"
#include "compiler/ops/ops.h"
#include "support/convert.h"
#include "support/shape.h"

namespace intaglio::io_adapters {
namespace {

/// The nodes from the value back to the pixels. Empty unless all are pointwise, with per-colour constants.
std::vector<const Node*> chain_to_pixels(const Node& value, const std::set<const Node*>& pixels) {
  std::vector<const Node*> chain;
  for (const Node* node = &value; !pixels.contains(node); node = node->input(0)) {
    const bool is_pointwise = node->op->function || node->is(ops::kQuantize) || node->is(ops::kDequantize);
    if (!is_pointwise || node->shape() != node->input(0)->shape() ||
        !std::all_of(node->inputs.begin() + 1, node->inputs.end(),
                     [](const Node* input) { return input->is_constant() && input->size() <= 3; }))
      return {};
    chain.push_back(node);
  }
  return chain;
}

/// Whether the chain maps each of the 256 levels to itself in every channel. The trial levels lie along axis
/// 2, which is the height or the width in both layouts.
bool keeps_every_level(std::span<const Node* const> chain) {
  Graph trial;
  Node* levels = trial.add_constant(convert(Tensor({1, 1, 256, 1}, iota(256)), DType::u8));
  Node* value = levels;
  for (auto node = chain.rbegin(); node != chain.rend(); ++node) {
    std::vector<Node*> inputs = {value};
    for (const Node* constant : std::span((*node)->inputs).subspan(1))
      inputs.push_back(trial.add_constant(constant->value));
    Shape shape;
    for (const Dim dim : ops::broadcast_dims(inputs)) shape.push_back(dim.size);
    inputs[0] = ops::expand(value, shape);
    value = trial.add(*(*node)->op, inputs, (*node)->attributes);
  }
  return *value->value == *ops::expand(levels, value->shape())->value;
}

Node* fold_swap(const Node& conv) {
  const Node& swap = *conv.input(0);
  if (!swap.is(ops::kGather) || swap.axis() != swap.rank() - 1 || conv.integer("groups") != 1 ||
      !swap.input(1)->is_constant() || to_vector<int64_t>(*swap.input(1)->value) != Shape{2, 1, 0} ||
      swap.input(0)->shape() != swap.shape() || conv.integer("chunk") != 0)
    return nullptr;
  std::vector<Node*> inputs = conv.inputs;
  inputs[0] = swap.input(0);
  for (const size_t index : {1, 4})
    inputs[index] = ops::gather(inputs[index], inputs[index]->rank() - 1, Shape{2, 1, 0});
  return conv.graph->add(*conv.op, inputs, conv.attributes);
}

}  // namespace

void use_pixels_as_codes(Graph& graph, std::span<Node* const> pixels) {
  std::map<const Node*, Node*> same_bytes;
  const std::set<const Node*> sources(pixels.begin(), pixels.end());
  for (const Node* node : graph.nodes()) {
    if (!node->is(ops::kQuantize) || node->dtype() != DType::u8 || sources.contains(node)) continue;
    const std::vector chain = chain_to_pixels(*node, sources);
    if (!chain.empty() && keeps_every_level(chain)) same_bytes[node] = chain.back()->input(0);
  }
  graph.rewrite([&](Node& node) -> Node* {
    if (same_bytes.empty()) return nullptr;
    if (node.is(ops::kTranspose) && node.input(0)->is(ops::kTranspose))
      return ops::transpose(node.input(0), node.integers("order"));
    if (node.is(ops::kQuantizedConv)) return fold_swap(node);
    return same_bytes.contains(&node) ? same_bytes.at(&node) : nullptr;
  });
}

}  // namespace intaglio::io_adapters
