// Bounded dimensions: the ops that make and undo them, and layouts whose sizes are known only in a run.
// Every other op passes a bounded dimension on, or refuses it.
#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::ops {

/// (x, length) {axis, capacity}: the first `length` entries of the axis. The length is an int64 scalar that
/// exceeds neither the capacity nor the axis's own length.
extern const Op kLimit;
/// (x, length) or (x) {axis, capacity}: x, after a run-time check that the axis has that length, or else the
/// capacity. Other ops need their inputs to share one length node, so only here can two lengths disagree.
extern const Op kConform;
/// {axis}: the axis at its full capacity, with zeros after its length.
extern const Op kUnlimit;
/// (x, length) {shape, axis}: a reshape that splits or merges a bounded axis with the axes after it.
extern const Op kRegroup;

/// The length as an int64 scalar; a constant for a static dimension.
Node* length_of(Graph& graph, Dim dim);
inline Node* length_of(Node* x, int64_t axis) { return length_of(*x->graph, x->type.dim(axis)); }

/// A dimension of `length` entries, clamped to [0, capacity]. It is static if the length is a constant.
Dim bounded_dim(Node* length, int64_t capacity);
/// One dimension with as many entries as all of `dims` together.
Dim merged_dim(Graph& graph, std::span<const Dim> dims);

/// The first entries of the axis. `dim` must not be longer than the axis.
Node* limit(Node* x, int64_t axis, Dim dim);
/// Checks in each run that the axis has the length of `dim`, and gives it that dimension.
Node* conform(Node* x, int64_t axis, Dim dim);
/// If the axis is bounded in any of the values, conforms all to that length, except where they broadcast.
void conform_together(std::span<Node*> values, int64_t axis);
/// Pads every bounded axis with zeros to its capacity.
Node* unlimit(Node* x);

/// The int64 list 0, 1, 2... with this dimension.
Node* counting(Graph& graph, Dim dim);

/// As `reshape` and `expand`, to dimensions that may be bounded.
Node* reshape_to(Node* x, const std::vector<Dim>& dims);
Node* expand_to(Node* x, const std::vector<Dim>& dims);

}  // namespace intaglio::ops
