#include <cmath>

#include "compiler/ops/ops.h"
#include "compiler/passes/passes.h"
#include "support/convert.h"

namespace intaglio::passes {
namespace {

/// Whether f(a * x) = a * f(x) for every positive a.
bool passes_factors(const Node& node) {
  if (node.is(Function::leaky_relu)) return true;
  if (!node.is(Function::clamp)) return false;
  const auto [low, high] = ops::parameters_of(node);
  return (low == 0 || std::isinf(low)) && (high == 0 || std::isinf(high));
}

/// Whether the node is a clamp like ReLU6 whose upper bound is redundant, since `quantize` saturates first.
bool acts_as_relu(const Node& node, const Node& quantize) {
  return node.is(Function::clamp) && node.real("min") == 0 &&
         ops::saturates_within(quantize, {-INFINITY, node.real("max")});
}

/// The constant times each channel's factor. Null if a product would overflow or be denormal.
Node* scaled(const Node& constant, const std::vector<float>& factors) {
  std::vector<float> values = to_vector<float>(*constant.value);
  for (size_t channel = 0; channel < values.size(); ++channel) {
    if (values[channel] == 0) continue;
    values[channel] *= factors[channel % factors.size()];
    if (!std::isnormal(values[channel])) return nullptr;
  }
  return constant.graph->add_constant({constant.shape(), values});
}

Node* fold_into_multipliers(const Node& node) {
  if (!node.is(ops::kQuantize) || !node.input(1)->is_constant() || node.input(0)->readers != 1)
    return nullptr;
  const bool is_relu = acts_as_relu(*node.input(0), node);
  const Node* activation = is_relu || passes_factors(*node.input(0)) ? node.input(0) : nullptr;
  const Node& conv = *(activation != nullptr ? activation : &node)->input(0);
  const Node& inverse_scales = *node.input(1);
  if (!conv.is(ops::kQuantizedConv) || conv.readers != 1 || conv.shape() != node.shape() ||
      conv.size() == 0 || inverse_scales.size() != inverse_scales.shape().back() ||
      !conv.input(2)->is_constant() || !conv.input(3)->is_constant()) {
    return nullptr;
  }
  const std::vector<float> factors = to_vector<float>(*inverse_scales.value);
  if (!std::ranges::all_of(factors, [](float factor) { return factor > 0 && std::isnormal(factor); }))
    return nullptr;
  std::vector<Node*> inputs = conv.inputs;
  inputs[2] = scaled(*inputs[2], factors);
  inputs[3] = scaled(*inputs[3], factors);
  if (inputs[2] == nullptr || inputs[3] == nullptr) return nullptr;

  Graph& graph = *node.graph;
  const auto again = [&](const Node& original, std::vector<Node*> new_inputs) {
    Node* copy = graph.add(*original.op, std::move(new_inputs), original.attributes);
    copy->sources = original.sources;
    return copy;
  };
  Node* scaled = again(conv, inputs);
  if (activation != nullptr) {
    scaled = is_relu ? ops::clamp(scaled, 0, INFINITY) : again(*activation, {scaled});
    scaled->sources = activation->sources;
  }
  Node* ones = graph.add_constant({inverse_scales.shape(), std::vector<float>(factors.size(), 1)});
  return again(node, {scaled, ones, node.input(2)});
}

}  // namespace

void fold_output_scales(Graph& graph) { graph.rewrite(fold_into_multipliers); }

}  // namespace intaglio::passes
