// Ops that choose entries by their values, and give int64 indices.
#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::ops {

/// {axis, count, largest}: where the `count` largest or smallest entries are, in order. Ties go to the lower
/// index, and NaN is larger than everything. Beyond the length of the axis the result is 0.
extern const Op kTopIndices;
/// (booleans): the positions of the true entries of a list, then filler up to the list's capacity.
extern const Op kTruePositions;
/// (boxes [batch, n, 4], scores [batch, classes, n], most for each class, overlap limit, score limit)
/// {centered, capacity}: rows of (batch, class, box), then rows of -1 up to the capacity.
extern const Op kSuppress;

Node* top_indices(Node* x, int64_t axis, int64_t count, bool largest);
/// A dimension with one entry for each true element of a list.
Dim count_true(Node* mask);
/// The positions of the true elements, as a bounded list.
Node* true_positions(Node* mask);

}  // namespace intaglio::ops
