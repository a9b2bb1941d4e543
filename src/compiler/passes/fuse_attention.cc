#include "compiler/ops/ops.h"
#include "compiler/passes/passes.h"

namespace intaglio::passes {
namespace {

Node* fuse_into_attention(Node& product) {
  constexpr size_t kMostAdjustments = 4;
  if (!product.is(ops::kMatMul)) return nullptr;
  const Node* softmax = product.input(0);
  const auto batch = [](const Node& node) { return Shape(node.shape().begin(), node.shape().end() - 2); };
  if (!softmax->is(ops::kSoftmax) || softmax->readers != 1 || softmax->axis() != softmax->rank() - 1 ||
      batch(*softmax) != batch(product))
    return nullptr;

  // The search goes back from the softmax, through scales and masks, to the product of queries and keys.
  const auto is_scores = [&](const Node* node) { return node->readers == 1 && node->type == softmax->type; };
  std::vector<const Node*> fused = {softmax, &product};
  std::vector<Node*> inputs;
  Shape functions;
  const Node* scores = softmax->input(0);
  while (is_scores(scores) && !scores->is(ops::kMatMul) && functions.size() < kMostAdjustments) {
    const bool commutes = scores->is(Function::mul) || scores->is(Function::add);
    if (!commutes && !scores->is(Function::div) && !scores->is(Function::sub)) return nullptr;
    const size_t earlier = commutes && !is_scores(scores->input(0)) ? 1 : 0;
    fused.insert(fused.begin(), scores);
    inputs.insert(inputs.begin(), scores->input(1 - earlier));
    functions.insert(functions.begin(), static_cast<int64_t>(*scores->op->function));
    scores = scores->input(earlier);
  }
  if (!is_scores(scores) || !scores->is(ops::kMatMul)) return nullptr;
  inputs.insert(inputs.begin(), {scores->input(0), scores->input(1), product.input(1)});
  Node* attention = product.graph->add(ops::kAttention, inputs, {{"functions", functions}});
  attention->sources = scores->sources;
  for (const Node* node : fused) attention->add_sources(*node);
  return attention;
}

}  // namespace

void fuse_attention(Graph& graph) { graph.rewrite(fuse_into_attention); }

}  // namespace intaglio::passes
