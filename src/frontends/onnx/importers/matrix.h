#pragma once

#include "compiler/ir/node.h"

namespace intaglio::onnx {

/// Swaps the last two axes. A vector stays as it is.
Node* transposed_matrices(Node* x);

/// As NumPy's matmul: either operand may be a vector.
Node* matrix_product(Node* a, Node* b);

}  // namespace intaglio::onnx
