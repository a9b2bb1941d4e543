// Pointwise expressions and importers that several families of operators build on.
#pragma once

#include "compiler/ops/pointwise.h"
#include "frontends/onnx/importer.h"

namespace intaglio::onnx {

inline Node* square(Node* x) { return ops::mul(x, x); }
inline Node* square_root(Node* x) { return ops::apply(Function::sqrt, {x}); }
inline Node* magnitude(Node* x) { return ops::apply(Function::abs, {x}); }
inline Node* negated(Node* x) { return ops::apply(Function::negate, {x}); }
inline Node* exponential(Node* x) { return ops::apply(Function::exp, {x}); }
inline Node* logarithm(Node* x) { return ops::apply(Function::log, {x}); }
inline Node* softsign(Node* x) { return ops::div(x, ops::add(magnitude(x), 1.0)); }

inline Node* is_equal(ops::Argument a, ops::Argument b) { return ops::compare(Function::equal, a, b); }
inline Node* is_less(ops::Argument a, ops::Argument b) { return ops::compare(Function::less, a, b); }

/// Returns `x` itself for a factor of 1. Refuses to scale integers by a negative or fractional factor.
Node* scaled_by(Node* x, double factor);

/// `x` must be float. The common exponents become products and square roots.
Node* raised_to(Node* x, double exponent);

/// log(1 + e^x), without overflow.
Node* softplus(Node* x);
/// x * sigmoid(slope * x).
Node* swish(Node* x, float slope);
/// GELU's approximation by tanh.
Node* tanh_gelu(Node* x);

/// These three import an operator that has no attributes, and is exactly one function or expression.
template <Function kFunction>
Results unary(const Call& call) {
  return ops::apply(kFunction, {call.input(0)});
}

template <Function kFunction>
Results binary(const Call& call) {
  return ops::apply(kFunction, {call.input(0), call.input(1)});
}

template <Node* (*kFormula)(Node*)>
Results formula(const Call& call) {
  return kFormula(call.input(0));
}

}  // namespace intaglio::onnx
