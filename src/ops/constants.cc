#include "ops/constants.h"

#include "base/convert.h"
#include "ops/indexing.h"

namespace intaglio::ops {

Node* filled(Graph& graph, DType dtype, const Shape& shape, double value) {
  const Tensor one(Shape(shape.size(), 1), std::vector{value});
  return graph.add_constant(broadcast_to(convert(one, dtype), shape));
}

}  // namespace intaglio::ops
