#include "compiler/ops/ops.h"
#include "compiler/passes/passes.h"

namespace intaglio::passes {
namespace {

/// The only input that is not a per-channel constant. Null unless there is exactly one.
Node* only_variable(const Node& node) {
  Node* variable = nullptr;
  for (Node* input : node.inputs) {
    if (input->is_constant() && input->size() == input->shape().back()) continue;
    if (input->type != node.type || (variable != nullptr && variable != input)) return nullptr;
    variable = input;
  }
  return variable;
}

/// Whether every element keeps its position along the last axis, modulo `channels`.
bool keeps_channels(const Node& node, int64_t channels) {
  if (node.is(ops::kReshape))
    return node.input(0)->rank() > 0 && node.input(0)->shape().back() % channels == 0;
  if (node.is(ops::kTranspose)) return node.integers("order").back() == node.rank() - 1;
  return node.is(ops::kSlice) && node.axis() != node.rank() - 1;
}

/// Applies `node` before the depth-to-space, where the channels of `conv` hold several pixels.
Node* apply_to_blocks(const Node& node, Node* conv) {
  std::vector<Node*> inputs = node.inputs;
  for (Node*& input : inputs) {
    if (!input->is_constant()) {
      input = conv;
      continue;
    }
    input = ops::reshape(input, {input->size()});
    if (input->size() > 1) input = ops::concat(std::vector(conv->shape().back() / input->size(), input), 0);
    input = ops::with_rank(input, conv->rank());
  }
  return node.graph->add(*node.op, inputs, node.attributes);
}

Node* hoist_over_blocks(Node& node) {
  if (!node.op->function || node.rank() == 0 || node.size() == 0) return nullptr;
  Node* source = only_variable(node);
  if (source == nullptr || source->readers > std::ranges::count(node.inputs, source)) return nullptr;
  std::vector<const Node*> moves;
  for (; keeps_channels(*source, node.shape().back()); source = source->input(0)) {
    if (source->input(0)->readers > 1) return nullptr;
    moves.insert(moves.begin(), source);
  }
  const bool spreads = std::ranges::any_of(moves, [](const Node* move) { return move->is(ops::kTranspose); });
  if (!spreads || source->shape().back() == node.shape().back()) return nullptr;
  // This test comes last, because it walks a whole run of pointwise nodes.
  const Node* first = source;
  while (first->op->function && only_variable(*first) != nullptr) first = only_variable(*first);
  if (!first->is(ops::kConv)) return nullptr;

  Node* result = apply_to_blocks(node, source);
  for (const Node* move : moves) {
    result = node.graph->add(*move->op, {result}, move->attributes);
    result->sources = move->sources;
  }
  return result;
}

}  // namespace

void hoist_pointwise(Graph& graph) { graph.rewrite(hoist_over_blocks); }

}  // namespace intaglio::passes
