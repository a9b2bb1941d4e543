// Ops that combine the entries of one axis.
#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::ops {

/// {axis, reduction}, on floats, integers or booleans. The axis stays, with size 1.
extern const Op kReduce;
/// {axis, reduction}: entry i of the result combines entries 0 to i.
extern const Op kScan;
/// {axis}.
extern const Op kSoftmax;
/// (x, indices, weights) {axis}: entry i of the result is the sum over t of weights[i][t] * x[indices[i][t]].
/// Every kind of interpolation is one of these for each axis, so their many conventions end at import.
extern const Op kResample;

/// Of a `kReduce`, a `kScan` or a `kPool`.
Reduction reduction_of(const Node& node);
/// Whether a pool or a scatter gives one of its elements. Rounding keeps the order of values, so a maximum of
/// codes is the code of the maximum.
inline bool only_picks(const Node& node) {
  const int64_t reduction = node.integer("reduction");
  return reduction != static_cast<int64_t>(Reduction::sum) &&
         reduction != static_cast<int64_t>(Reduction::product);
}

Node* reduce(Node* x, int64_t axis, Reduction reduction);
Node* scan(Node* x, int64_t axis, Reduction reduction);
Node* softmax(Node* x, int64_t axis);
Node* resample(Node* x, int64_t axis, Node* indices, Node* weights);

}  // namespace intaglio::ops
