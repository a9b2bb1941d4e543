#include "compiler/ops/constants.h"

#include "compiler/ops/indexing.h"
#include "support/convert.h"

namespace intaglio::ops {

Node* filled(Graph& graph, DType dtype, const Shape& shape, double value) {
  const Tensor one(Shape(shape.size(), 1), std::vector{value});
  return graph.add_constant(broadcast_to(convert(one, dtype), shape));
}

}  // namespace intaglio::ops
