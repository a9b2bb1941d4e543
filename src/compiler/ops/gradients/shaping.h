// Small pieces of graph that several rules build.
#pragma once

#include "compiler/ir/graph.h"
#include "compiler/ops/pointwise.h"

namespace intaglio::autodiff {

/// Float32 with the dimensions of `type`, and `value` in every element. It is made in each run from `anchor`,
/// any float32 value, since a constant would be stored in full.
Node* constant_like(Node* anchor, const Type& type, double value);

/// Pads an axis with `value`. The axis and the amounts are static or sizes.
Node* padded(Node* x, int64_t axis, Dim before, Dim after, double value = 0);
inline Node* padded(Node* x, int64_t axis, int64_t before, int64_t after, double value = 0) {
  return padded(x, axis, Dim{before}, Dim{after}, value);
}

/// The first `size` entries of an axis whose entry `i * phases.size() + k` is entry i of phase k.
Node* interleaved(std::vector<Node*> phases, int64_t axis, Dim size);

/// A list that runs along one axis of `type`, and repeats along the others.
Node* spread(Node* entries, int64_t axis, const Type& type);

/// Sums over the axes that `type` would repeat to match x.
Node* summed_to(Node* x, const Type& type);

/// Entry `to` of a result takes `weight` times entry `from`.
struct Link {
  int64_t from;
  int64_t to;
  float weight = 1;
};

/// Applies a sparse matrix along an axis, which then has `size` entries.
Node* linked(Node* x, int64_t axis, int64_t size, std::span<const Link> links);

/// x where the float `mask` is not zero. Elsewhere it is zero, even if x is not finite.
Node* masked(Node* mask, ops::Argument x);

/// A gradient times a slope. A gradient of zero stays zero whatever the slope, because a value that the
/// outputs ignore is often infinite or NaN: a masked logit, or the branch that a select does not take.
Node* scaled(Node* gradient, Node* slope);

inline Node* choose(Node* condition, ops::Argument a, ops::Argument b) {
  return ops::apply(Function::select, {condition, a, b});
}
inline Node* is_equal(ops::Argument a, ops::Argument b) { return ops::apply(Function::equal, {a, b}); }
inline Node* is_less(ops::Argument a, ops::Argument b) { return ops::apply(Function::less, {a, b}); }

/// Adds to a sum that starts as null.
inline void accumulate(Node*& sum, Node* term) { sum = sum == nullptr ? term : ops::add(sum, term); }

}  // namespace intaglio::autodiff
