#include "compiler/autodiff/gradient.h"

#include "compiler/autodiff/gradient_sum.h"
#include "compiler/ops/gradients/shaping.h"
#include "compiler/ops/pointwise.h"
#include "support/dtype.h"

namespace intaglio::autodiff {
namespace {

/// Whether a small change in the input can move the result.
bool passes_gradient(const Node& node, size_t index) {
  if (!is_float(node.dtype()) || !is_float(node.input(index)->dtype())) return false;
  if (node.is(Function::select)) return index > 0;
  return !ops::is_comparison(node);
}

/// For each node, whether it is one of `wanted` or depends differentiably on one.
std::vector<bool> reached_from(const Graph& graph, std::span<Node* const> wanted) {
  std::vector<bool> reached(graph.nodes().size());
  for (const Node* value : wanted) reached[value->id] = true;
  for (const Node* node : graph.nodes()) {
    for (size_t index = 0; index < node->inputs.size(); ++index) {
      if (reached[node->inputs[index]->id] && passes_gradient(*node, index)) reached[node->id] = true;
    }
  }
  return reached;
}

/// Null if the op has no rule that applies.
Node* by_rule(const Request& request) {
  const Gradient rule = request.node.op->gradient.value;
  try {
    Node* result = rule != kEstimatedGradient ? rule(request) : nullptr;
    // An op may have given a bounded axis another node for the same length, which later ops would refuse.
    return result != nullptr && result->type == request.input()->type.with(DType::f32) ? result : nullptr;
  } catch (const Error&) {
    return nullptr;
  }
}

void pass_back(const Request& request, const RandomSigns& random_signs, GradientSum& sum) {
  if (request.node.size() == 0 || request.input()->size() == 0) {
    sum.add(constant_like(request.gradient, request.input()->type, 0));
  } else if (!sum.add_selection(request.node, request.gradient)) {
    Node* term = by_rule(request);
    sum.add(term != nullptr ? term : by_relative_error(request, random_signs));
  }
}

}  // namespace

std::vector<Node*> backpropagate(Graph& graph, std::span<const Seed> seeds, std::span<Node* const> wanted,
                                 const RandomSigns& random_signs, const GradientReader& read) {
  const std::vector<bool> reached = reached_from(graph, wanted);
  std::vector<GradientSum> sums(reached.size());
  for (const auto& [value, weights] : seeds) {
    if (reached[value->id]) sums[value->id].add(ops::cast(weights, DType::f32));
  }

  std::vector<std::vector<size_t>> places(reached.size());
  for (size_t index = 0; index < wanted.size(); ++index) places[wanted[index]->id].push_back(index);
  std::vector<Node*> results(wanted.size());
  WeightCache weights;
  for (size_t id = reached.size(); id-- > 0;) {
    Node& node = *graph.nodes()[id];
    graph.set_sources(node.sources);
    Node* gradient = sums[id].total(node.type);
    if (gradient == nullptr) continue;
    for (const size_t index : places[id]) {
      results[index] = ops::cast(gradient, node.dtype());
      if (read) gradient = ops::cast(read(index, results[index]), DType::f32);
    }
    graph.set_sources(node.sources);
    for (size_t index = 0; index < node.inputs.size(); ++index) {
      const size_t input = node.inputs[index]->id;
      if (reached[input] && passes_gradient(node, index))
        pass_back({node, index, gradient, weights}, random_signs, sums[input]);
    }
  }
  graph.set_sources({});
  return results;
}

}  // namespace intaglio::autodiff
