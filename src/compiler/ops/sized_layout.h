// The ops that move elements along an axis whose length is a size. Merging and joining such axes need none of
// their own, since `kReshape` and `kConcat` work out the size of their result.
#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::ops {

/// (x, start, count) {axis, step}: a slice whose start and count are constants or sizes.
extern const Op kCrop;
/// (x, sizes...) {shape, axes}: a reshape that splits sizes. Each of `axes` has the next of those inputs.
extern const Op kUnflatten;
/// {axis, times}: each entry several times over, as in nearest-neighbour upsampling.
extern const Op kRepeat;

/// The axis must be static or a size, and must hold the entries at every size that the model can take.
Node* crop(Node* x, int64_t axis, Dim start, Dim count, int64_t step = 1);
Dim crop_start(const Node& crop);

/// The type after a reshape to the capacities `shape` that merges sizes and splits none, if it is such a one.
std::optional<Type> merged_type(const Type& type, const Shape& shape);

/// A reshape between types that have sizes, which moves no element. Null if there is none.
Node* reshape_sizes(Node* x, const Type& target);

/// Whether the node gives its first input's elements in the same order, under another shape.
bool is_reshape(const Node& node);

}  // namespace intaglio::ops
