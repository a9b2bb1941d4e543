// Ways to move elements that several operators share.
#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::onnx {

/// The index for which `gather_or_fill` gives its filler.
inline constexpr int64_t kOutside = -1;

Node* gather_or_fill(Node* x, int64_t axis, Shape indices, double filler = 0);

/// Gives each entry of the first axis, which may be bounded, a new shape.
Node* reshape_items(Node* x, const Shape& shape);

/// All elements as one vector, which is bounded if the first axis is.
Node* flatten(Node* x);

/// Turns each pixel of a channels-last image into a block. Its channels are ordered [block..., new channels].
Node* depth_to_space(Node* x, const Shape& block);

}  // namespace intaglio::onnx
