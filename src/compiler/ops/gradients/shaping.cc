#include "compiler/ops/gradients/shaping.h"

#include <cmath>

#include "compiler/ops/ops.h"

namespace intaglio::autodiff {

using namespace ops;

namespace {

/// A scalar that does not fold, unless x is a constant or has no elements.
Node* some_scalar(Node* x) {
  if (!x->type.is_static()) return cast(length_of(x, x->type.bounded_axes()[0]), DType::f32);
  if (x->size() == 0) return filled(*x->graph, DType::f32, {}, 0);
  for (int64_t axis = 0; axis < x->rank(); ++axis) x = slice(x, axis, 0, 1);
  return reshape(x, {});
}

}  // namespace

Node* constant_like(Node* anchor, const Type& type, double value) {
  Node* scalar = some_scalar(anchor);
  Node* zero = is_less(scalar, scalar);
  return expand_to(value == 0 ? zero : add(zero, value), type.dims());
}

Node* padded(Node* x, int64_t axis, Dim before, Dim after, double value) {
  std::vector parts = {x};
  if (before.size > 0) parts.insert(parts.begin(), constant_like(x, x->type.with(axis, before), value));
  if (after.size > 0) parts.push_back(constant_like(x, x->type.with(axis, after), value));
  return concat(parts, axis);
}

Node* interleaved(std::vector<Node*> phases, int64_t axis, Dim size) {
  if (phases.size() == 1) return crop(phases[0], axis, {0}, size);
  const Type whole = phases[0]->type.with(axis, phases[0]->type.dim(axis) * Dim{std::ssize(phases)});
  for (Node*& phase : phases) phase = unsqueeze(phase, axis + 1);
  return crop(reshape_to(concat(phases, axis + 1), whole.dims()), axis, {0}, size);
}

Node* spread(Node* entries, int64_t axis, const Type& type) {
  for (int64_t after = axis + 1; after < type.rank(); ++after) entries = unsqueeze(entries, entries->rank());
  return expand_to(entries, type.dims());
}

Node* summed_to(Node* x, const Type& type) {
  for (int64_t axis = 0; axis < type.rank(); ++axis) {
    if (type.dim(axis) == Dim{1}) x = reduce(x, axis, Reduction::sum);
  }
  return x;
}

Node* linked(Node* x, int64_t axis, int64_t size, std::span<const Link> links) {
  Shape counts(size);
  int64_t taps = 1;
  for (const Link& link : links) taps = std::max(taps, ++counts[link.to]);

  Shape indices(size * taps);
  std::vector<float> weights(size * taps);
  for (const Link& link : links) {
    const int64_t place = link.to * taps + --counts[link.to];
    indices[place] = link.from;
    weights[place] = link.weight;
  }
  return resample(x, axis, x->graph->add_constant(Tensor({size, taps}, indices)),
                  x->graph->add_constant(Tensor({size, taps}, weights)));
}

// Where the mask is zero it serves as the zero, which saves the epilogue an operand.
Node* masked(Node* mask, Argument x) { return apply(Function::select, {mask, x, mask}); }

Node* scaled(Node* gradient, Node* slope) {
  const bool is_finite = std::isfinite(slope->uniform_value().value_or(NAN));
  return is_finite ? mul(gradient, slope) : masked(gradient, mul(gradient, slope));
}

}  // namespace intaglio::autodiff
