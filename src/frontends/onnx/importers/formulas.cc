#include "frontends/onnx/importers/formulas.h"

#include <cmath>

namespace intaglio::onnx {
namespace {

using namespace ops;

/// Beyond this, the roundings of repeated products add up to more than that of `Function::pow`.
constexpr double kLargestUnrolledExponent = 8;

/// x^count by repeated squaring, for a count of at least 1.
Node* repeated_product(Node* x, int count) {
  if (count == 1) return x;
  Node* even_part = square(repeated_product(x, count / 2));
  return count % 2 == 0 ? even_part : mul(even_part, x);
}

}  // namespace

Node* scaled_by(Node* x, double factor) {
  if (x->dtype() != DType::f32 && (factor < 0 || factor != std::floor(factor)))
    refuse("it scales ", x->dtype(), " values by ", factor, ". Cast them to float first");
  return factor == 1 ? x : mul(x, factor);
}

Node* raised_to(Node* x, double exponent) {
  const double halves = 2 * std::fabs(exponent);
  if (halves == 0 || halves != std::floor(halves) || halves > 2 * kLargestUnrolledExponent)
    return apply(Function::pow, {x, exponent});
  const int count = static_cast<int>(halves);
  Node* result = count == 1 ? square_root(x) : repeated_product(x, count / 2);
  if (count > 1 && count % 2 == 1) result = mul(result, square_root(x));
  return exponent < 0 ? div(1.0, result) : result;
}

Node* softplus(Node* x) {
  return add(max(x, 0.0), apply(Function::log1p, {exponential(negated(magnitude(x)))}));
}

Node* swish(Node* x, float slope) {
  return slope == 1 ? apply(Function::silu, {x}) : mul(x, apply(Function::sigmoid, {mul(x, slope)}));
}

Node* tanh_gelu(Node* x) {
  // 0.5 (1 + tanh u) is sigmoid(2 u).
  Node* twice_u = mul(x, add(mul(square(x), 0.044715 * 1.5957691216), 1.5957691216));
  return mul(x, apply(Function::sigmoid, {twice_u}));
}

}  // namespace intaglio::onnx
