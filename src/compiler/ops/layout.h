// Ops that only change how elements are addressed. Each becomes a view wherever its readers allow.
// The functions skip what would do nothing, and merge with an op of the same kind before them.
#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::ops {

/// {shape}. A bounded dimension must be neither split nor merged. Where axes of size 1 make its new position
/// ambiguous, {kept} lists the positions of the bounded axes.
extern const Op kReshape;
/// {order}: axis i of the result is axis order[i] of the input.
extern const Op kTranspose;
/// {axis, start, count, step}, with a positive step.
extern const Op kSlice;
/// {shape}: repeats axes of size 1.
extern const Op kExpand;

Node* reshape(Node* x, const Shape& shape);
Node* transpose(Node* x, const Shape& order);
Node* slice(Node* x, int64_t axis, int64_t start, int64_t count, int64_t step = 1);
/// `shape` may have more axes than `x`, in front.
Node* expand(Node* x, const Shape& shape);

Node* move_axis(Node* x, int64_t from, int64_t to);
Node* swap_last_axes(Node* x);
Node* unsqueeze(Node* x, int64_t axis);
Node* squeeze(Node* x, int64_t axis);
/// Adds axes of size 1 in front.
Node* with_rank(Node* x, int64_t rank);

/// Whether a transpose moves only axes of size 1, and so no element.
bool moves_nothing(const Shape& shape, const Shape& order);

}  // namespace intaglio::ops
