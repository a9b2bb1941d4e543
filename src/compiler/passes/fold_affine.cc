#include <cmath>

#include "compiler/ops/ops.h"
#include "compiler/passes/passes.h"

namespace intaglio::passes {
namespace {

bool is_finite(const Node& constant) {
  return std::ranges::all_of(constant.value->values<float>(),
                             [](float value) { return std::isfinite(value); });
}

Node* fold_into_weights(Node& node) {
  const bool scales = node.is(Function::mul) || node.is(Function::div);
  if (!scales && !node.is(Function::add) && !node.is(Function::sub)) return nullptr;
  const bool swapped = node.input(0)->is_constant() && (node.is(Function::mul) || node.is(Function::add));
  const Node& conv = *node.input(swapped ? 1 : 0);
  Node* constant = node.input(swapped ? 0 : 1);
  if (!conv.is(ops::kConv) || conv.readers > 1 || conv.type != node.type || !conv.input(1)->is_constant() ||
      !conv.input(2)->is_constant() || !constant->is_constant() ||
      constant->size() != constant->shape().back()) {
    return nullptr;
  }

  Node* per_channel = ops::reshape(constant, {constant->size()});
  Node* weights = conv.input(1);
  if (scales) {
    Shape along_outputs(weights->rank(), 1);
    along_outputs[0] = constant->size();
    weights = ops::apply(*node.op->function, {weights, ops::reshape(per_channel, along_outputs)});
  }
  Node* biases = ops::apply(*node.op->function, {conv.input(2), per_channel});
  // The graph stops folding constants once it has used up its memory for that.
  if (!weights->is_constant() || !biases->is_constant()) return nullptr;
  // Infinite weights would turn infinite results into NaN.
  if (scales && !is_finite(*weights)) return nullptr;
  Node* folded = node.graph->add(ops::kConv, {conv.input(0), weights, biases}, conv.attributes);
  folded->sources = conv.sources;
  folded->add_sources(node);
  return folded;
}

}  // namespace

void fold_affine(Graph& graph) { graph.rewrite(fold_into_weights); }

}  // namespace intaglio::passes
