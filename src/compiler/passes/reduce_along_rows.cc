#include "compiler/ops/ops.h"
#include "compiler/passes/passes.h"

namespace intaglio::passes {
namespace {

Node* as_last_axis(Node& node) {
  if (!node.is(ops::kReduce) || node.dtype() != DType::f32 || !ops::is_foreseen(node.input(0)->type))
    return nullptr;
  const Shape& shape = node.input(0)->shape();
  const auto after = shape.begin() + node.axis() + 1;
  if (after == shape.end() || element_count(Shape(after, shape.end())) != 1) return nullptr;
  Node* rows = ops::reshape(node.input(0), Shape(shape.begin(), after));
  return ops::reshape(node.graph->add(ops::kReduce, {rows}, node.attributes), node.shape());
}

}  // namespace

void reduce_along_rows(Graph& graph) { graph.rewrite(as_last_axis); }

}  // namespace intaglio::passes
