// The gradient of an op without a rule. Its direction is random, and its size makes a relative error in the
// input count as much as the same relative error in the result.
#include <cmath>

#include "compiler/autodiff/gradient.h"
#include "compiler/ops/gradients/shaping.h"
#include "compiler/ops/ops.h"

namespace intaglio::autodiff {
namespace {

using namespace ops;

Node* finite_or_zero(Node* x) { return masked(is_less(apply(Function::abs, {x}), INFINITY), x); }

/// The Euclidean length of the finite elements, as a scalar.
Node* norm(Node* x) {
  x = finite_or_zero(cast(x, DType::f32));
  Node* sum = summed_to(mul(x, x), Type(DType::f32, Shape(x->rank(), 1)));
  return apply(Function::sqrt, {reshape(sum, {})});
}

Node* root_mean_square(Node* x) {
  Node* count = filled(*x->graph, DType::f32, {}, 1);
  for (int64_t axis = 0; axis < x->rank(); ++axis) count = mul(count, cast(length_of(x, axis), DType::f32));
  return div(norm(x), apply(Function::sqrt, {count}));
}

}  // namespace

Node* by_relative_error(const Request& request, const RandomSigns& random_signs) {
  // With g_in = size * signs, sum(g_in^2) * mean(x^2) is size^2 * sum(x^2).
  Node* ratio = div(root_mean_square(&request.node), norm(request.input()));
  // An input that is all zeros, or empty in this run, makes the ratio infinite or NaN.
  Node* size = finite_or_zero(mul(norm(request.gradient), ratio));
  return mul(cast(random_signs(request.input()), DType::f32), size);
}

}  // namespace intaglio::autodiff
