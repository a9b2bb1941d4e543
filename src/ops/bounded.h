// The way into and out of a bounded dimension. Every other op only passes one on.
#pragma once

#include "ir/graph.h"

namespace intaglio::ops {

/// (x, length) {axis}: the first `length` entries of a static axis. The length is an int64 scalar, and is
/// clamped to the axis.
extern const Op kLimit;

Node* limit(Node* x, int64_t axis, Node* length);

}  // namespace intaglio::ops
