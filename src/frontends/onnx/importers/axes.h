// Regrouping and reducing several axes at once. Any of them may be bounded.
#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::onnx {

/// The axes from `first` to the last.
Shape axes_from(const Node& x, int64_t first);

/// Makes one axis of `count` neighbours, or adds one of size 1 if `count` is 0.
Node* merge_axes(Node* x, int64_t first, int64_t count);
/// Reshapes one axis into the dimensions `parts`.
Node* split_axis(Node* x, int64_t axis, const std::vector<Dim>& parts);

/// As `ops::gather`, but the axis is replaced by all the axes of the indices.
Node* gather_shaped(Node* data, int64_t axis, Node* indices);

/// One entry of a static axis, without that axis.
Node* entry_of(Node* x, int64_t axis, int64_t index);

/// As `gather_shaped`, in an iteration that is computed even where `runs` says that its loop has ended. The
/// indices may then be out of range.
Node* gather_if(Node* runs, Node* data, int64_t axis, Node* indices);

/// Adds axes of size 1 at the end.
Node* with_trailing_axes(Node* x, int64_t rank);
/// The int64 position of each entry along the axis, shaped to broadcast against `x`.
Node* positions_along(const Node& x, int64_t axis);

Node* reversed(Node* x, int64_t axis);

/// These reductions keep the reduced axes, with size 1.
Node* reduce_over(Node* x, const Shape& axes, Reduction reduction);
inline Node* sum_over(Node* x, const Shape& axes) { return reduce_over(x, axes, Reduction::sum); }
Node* mean_over(Node* x, const Shape& axes);

}  // namespace intaglio::onnx
