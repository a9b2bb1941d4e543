#include "compiler/ops/ops.h"
#include "compiler/passes/passes.h"

namespace intaglio::passes {
namespace {

/// The nodes of `where(isnan(x), 0, x)`, from x on, if `result` is that and nothing else reads the others.
/// PyTorch writes it after a softmax, for the queries whose mask hides every key.
std::vector<const Node*> guard_against_nan(const Node& result) {
  if (!result.is(Function::select) || result.input(1)->uniform_value() != 0) return {};
  // `invert_in_float` has made the condition 1 - (x == x).
  const Node* x = result.input(2);
  const Node* is_nan = result.input(0);
  if (!is_nan->is(Function::sub) || is_nan->input(0)->uniform_value() != 1) return {};
  const Node* is_number = is_nan->input(1);
  if (!is_number->is(Function::equal) || is_number->input(0) != x || is_number->input(1) != x) return {};
  if (x->readers != 3 || is_number->readers != 1 || is_nan->readers != 1 || result.type != x->type) return {};
  return {x, is_number, is_nan, &result};
}

Node* fuse_into_attention(Node& product) {
  constexpr size_t kMostAdjustments = 4;
  if (!product.is(ops::kMatMul)) return nullptr;
  std::vector<const Node*> fused = guard_against_nan(*product.input(0));
  const bool is_guarded = !fused.empty();
  if (!is_guarded) fused.push_back(product.input(0));
  fused.push_back(&product);
  const Node* softmax = fused.front();
  const auto batch = [](const Node& node) { return Shape(node.shape().begin(), node.shape().end() - 2); };
  if (!softmax->is(ops::kSoftmax) || product.input(0)->readers != 1 ||
      softmax->axis() != softmax->rank() - 1 || batch(*softmax) != batch(product))
    return nullptr;

  // The search goes back from the softmax, through scales and masks, to the product of queries and keys.
  const auto is_scores = [&](const Node* node) { return node->readers == 1 && node->type == softmax->type; };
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
  Node* attention = product.graph->add(ops::kAttention, inputs,
                                       {{"functions", functions}, {"guarded", int64_t{is_guarded}}});
  attention->sources = scores->sources;
  for (const Node* node : fused) attention->add_sources(*node);
  return attention;
}

}  // namespace

void fuse_attention(Graph& graph) { graph.rewrite(fuse_into_attention); }

}  // namespace intaglio::passes
