#include "compiler/ops/ops.h"
#include "compiler/passes/passes.h"

namespace intaglio::passes {
namespace {

Node* as_one_product(const Node& node) {
  if (!node.is(ops::kMatMul) || node.shape().back() != 1 || !node.type.is_static() ||
      !node.input(0)->type.is_static() || node.input(1)->size() == 0) {
    return nullptr;
  }
  const Shape& matrices = node.input(0)->shape();
  const Shape& vectors = node.input(1)->shape();
  int64_t outer = node.rank() - 2;
  while (outer > 0 && matrices[outer - 1] == 1) --outer;
  const int64_t count = element_count(Shape(vectors.begin() + outer, vectors.end() - 2));
  if (count == 1) return nullptr;

  const auto with_rows = [&](Node* x, int64_t rows) {
    Shape shape(x->shape().begin(), x->shape().begin() + outer);
    shape.insert(shape.end(), {rows, matrices.back()});
    return ops::reshape(x, shape);
  };
  Node* turned = ops::move_axis(with_rows(node.input(0), matrices[node.rank() - 2]), outer, outer + 1);
  return ops::reshape(node.graph->add(ops::kMatMul, {with_rows(node.input(1), count), turned}), node.shape());
}

}  // namespace

void stack_vectors(Graph& graph) { graph.rewrite(as_one_product); }

}  // namespace intaglio::passes
