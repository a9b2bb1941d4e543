// Pointwise formulas that several families of operators build on.
#pragma once

#include "compiler/ops/pointwise.h"

namespace intaglio::onnx {

inline Node* square(Node* x) { return ops::mul(x, x); }
inline Node* square_root(Node* x) { return ops::apply(Function::sqrt, {x}); }
inline Node* magnitude(Node* x) { return ops::apply(Function::abs, {x}); }
inline Node* negated(Node* x) { return ops::apply(Function::negate, {x}); }
inline Node* exponential(Node* x) { return ops::apply(Function::exp, {x}); }
inline Node* logarithm(Node* x) { return ops::apply(Function::log, {x}); }

inline Node* is_equal(ops::Argument a, ops::Argument b) { return ops::compare(Function::equal, a, b); }
inline Node* is_less(ops::Argument a, ops::Argument b) { return ops::compare(Function::less, a, b); }

/// `x` itself for a factor of 1. Refuses to scale integers by a fraction.
Node* scaled_by(Node* x, double factor);

/// Of floats. The common exponents become products and square roots.
Node* raised_to(Node* x, double exponent);

/// log(1 + e^x), without overflow.
Node* softplus(Node* x);
/// x * sigmoid(slope * x).
Node* swish(Node* x, float slope);
/// GELU's approximation by tanh.
Node* tanh_gelu(Node* x);

}  // namespace intaglio::onnx
