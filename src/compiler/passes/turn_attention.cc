#include "compiler/ops/ops.h"
#include "compiler/passes/passes.h"
#include "support/shape.h"

namespace intaglio::passes {
namespace {

/// a * transpose(b) is transpose(b * transpose(a)), with every sum in the same order.
Node* turn(Node& product) {
  if (!product.is(ops::kMatMul) || !product.input(1)->is(ops::kTranspose)) return nullptr;
  const Node& transpose = *product.input(1);
  Node* softmax = transpose.input(0);
  const int64_t last = softmax->rank() - 1;
  if (!softmax->is(ops::kSoftmax) || softmax->axis() != last || softmax->readers > 1 ||
      transpose.readers > 1 || transpose.integers("order") != order_moving(softmax->rank(), last, last - 1)) {
    return nullptr;
  }
  return ops::swap_last_axes(
      product.graph->add(ops::kMatMul, {softmax, ops::swap_last_axes(product.input(0))}));
}

}  // namespace

void turn_attention(Graph& graph) { graph.rewrite(turn); }

}  // namespace intaglio::passes
