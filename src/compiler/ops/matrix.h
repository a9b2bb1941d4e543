#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::ops {

/// ([batch..., M, K], [batch..., K, N]) in floats, with one rank. Batch axes of size 1 repeat.
extern const Op kMatMul;
/// (queries, keys, values, operands...) {functions, guarded}: softmax(queries * keys) * values. Before the
/// softmax, each function takes the scores and one operand, such as a scale or a mask. If it is guarded, a
/// softmax that is NaN counts as zeros. Only `specialize` makes it.
extern const Op kAttention;

/// Both operands have at least two axes; missing batch axes are added in front. A product with a constant
/// matrix becomes a `kConv`, which can be quantized. Integers are multiplied exactly, and slowly.
Node* matmul(Node* a, Node* b);

/// The count for a matrix product, an attention or a convolution, quantized or not. It is 0 for other nodes.
int64_t multiply_adds(const Node& node);

}  // namespace intaglio::ops
