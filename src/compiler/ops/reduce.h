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
/// {epsilon}: (x - mean) / sqrt(variance + epsilon) along the last axis. Only `specialize` makes it.
extern const Op kStandardize;
/// (x, indices, weights) {axis}: entry i of the result is the sum over t of weights[i][t] * x[indices[i][t]].
/// Every kind of interpolation is one of these for each axis, so their many conventions end at import.
extern const Op kResample;

/// The node is a `kReduce`, a `kScan`, a `kPool`, or a `kScatter` that has a reduction.
Reduction reduction_of(const Node& node);
inline bool is_reduction(const Node& node, const Op& op, Reduction reduction) {
  return node.is(op) && reduction_of(node) == reduction;
}
/// The pointwise function that combines two elements as the node's reduction does.
inline Function combiner_of(const Node& node) {
  return std::array{Function::add, Function::mul, Function::min, Function::max}.at(node.integer("reduction"));
}
/// Whether a pool or a scatter only selects among its elements. Quantization is monotonic, so the maximum of
/// the codes is the code of the maximum. A scatter may have no reduction at all.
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
