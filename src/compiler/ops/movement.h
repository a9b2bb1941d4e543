// Ops that copy elements without changing them, and so work on codes as well as on floats.
#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::ops {

/// (parts...) {axis}.
extern const Op kConcat;
/// (parts..., length) {axis}: a concatenation along an axis that is bounded in some of the parts.
extern const Op kAppend;
/// (data, indices) {axis}. The indices are a list of int64; negative ones count from the end.
extern const Op kGather;

/// The inputs that a `kConcat` or a `kAppend` joins.
std::span<Node* const> parts_of(const Node& joined);

Node* concat(std::vector<Node*> parts, int64_t axis);
Node* gather(Node* data, int64_t axis, Node* indices);
/// Gives a slice instead if the indices rise evenly.
Node* gather(Node* data, int64_t axis, Shape indices);

}  // namespace intaglio::ops
