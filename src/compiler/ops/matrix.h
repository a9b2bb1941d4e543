#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::ops {

/// ([batch..., M, K], [batch..., K, N]) in floats, with one rank. Batch axes of size 1 repeat.
extern const Op kMatMul;

/// Both operands have at least two axes; missing batch axes are added in front. A product with a constant
/// matrix becomes a `kConv`, which can be quantized. Integers are multiplied exactly, and slowly.
Node* matmul(Node* a, Node* b);

/// The count for a matrix product, an attention or a convolution, quantized or not. It is 0 for other nodes.
int64_t multiply_adds(const Node& node);

}  // namespace intaglio::ops
