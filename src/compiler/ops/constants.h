#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::ops {

/// A constant of one dimension.
template <class T>
Node* list(Graph& graph, const std::vector<T>& values) {
  return graph.add_constant(Tensor({std::ssize(values)}, values));
}

/// A constant whose elements are all `value`.
Node* filled(Graph& graph, DType dtype, const Shape& shape, double value);

}  // namespace intaglio::ops
