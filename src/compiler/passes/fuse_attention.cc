#include "compiler/ops/ops.h"
#include "compiler/passes/passes.h"

namespace intaglio::passes {
namespace {

/// Takes an operand that broadcasts over the shape `from`, and gives one that does so over its reshape `to`.
Node* regrouped(Node* operand, const Shape& from, const Shape& to) {
  const int64_t kept =
      std::mismatch(from.rbegin(), from.rend(), to.rbegin(), to.rend()).first - from.rbegin();
  const auto with_own_tail = [&](Shape shape) {
    std::copy(operand->shape().end() - kept, operand->shape().end(), shape.end() - kept);
    return shape;
  };
  const bool repeats = element_count(std::span(operand->shape()).first(operand->rank() - kept)) == 1;
  return repeats ? ops::reshape(operand, with_own_tail(Shape(to.size(), 1)))
                 : ops::reshape(ops::expand(operand, with_own_tail(from)), with_own_tail(to));
}

/// Writes a softmax's scores as the attention step takes them: in the shape of their product, though shifted
/// windows split its batch for their mask, and as the last input of each `select`.
Node* straighten_scores(Node& softmax) {
  if (!softmax.is(ops::kSoftmax) || softmax.axis() != softmax.rank() - 1) return nullptr;
  const std::vector<const Node*> path = ops::path_of_scores(*softmax.input(0));
  bool is_straight = true;
  for (size_t place = 1; place < path.size(); ++place) {
    const Node& node = *path[place];
    if (node.is(ops::kReshape) &&
        (!node.type.is_static() || node.rank() < 2 ||
         !std::equal(node.shape().end() - 2, node.shape().end(), path[0]->shape().end() - 2)))
      return nullptr;
    is_straight &=
        !node.is(ops::kReshape) && !(node.is(Function::select) && node.input(1) == path[place - 1]);
  }
  if (is_straight) return nullptr;

  Node* scores = *std::ranges::find(path[1]->inputs, path[0]);
  for (size_t place = 1; place < path.size(); ++place) {
    const Node& node = *path[place];
    if (node.is(ops::kReshape)) continue;
    std::vector<Node*> inputs = node.inputs;
    for (Node*& input : inputs)
      input = input == path[place - 1]          ? scores
              : node.shape() == scores->shape() ? input
                                                : regrouped(input, node.shape(), scores->shape());
    if (node.is(Function::select) && inputs[1] == scores)
      inputs = {ops::apply(Function::equal, {inputs[0], 0.0}), inputs[2], scores};
    scores = softmax.graph->add(*node.op, inputs);
    scores->sources = node.sources;
  }
  Node* shares = ops::softmax(scores, scores->rank() - 1);
  return shares->shape() == softmax.shape() ? shares : ops::reshape(shares, softmax.shape());
}

/// Cancels the reshape that `straighten_scores` leaves against the model's own.
Node* undo_reshape(Node& node) {
  if (!node.is(ops::kReshape) || !node.input(0)->is(ops::kReshape)) return nullptr;
  Node* shares = node.input(0)->input(0);
  return shares->is(ops::kSoftmax) && shares->type == node.type ? shares : nullptr;
}

Node* fuse_into_attention(Node& product) {
  const std::optional pattern = ops::match_attention(product);
  return pattern ? pattern->add_fused() : nullptr;
}

}  // namespace

void fuse_attention(Graph& graph) {
  for (const auto rule : {straighten_scores, undo_reshape, fuse_into_attention}) graph.rewrite(rule);
}

}  // namespace intaglio::passes
