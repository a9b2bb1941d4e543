// The derivatives of the pointwise functions. Each is made of pointwise ops, and so fuses into one epilogue.
#include <cmath>
#include <numbers>

#include "compiler/ops/gradients/rules.h"
#include "compiler/ops/gradients/shaping.h"
#include "compiler/ops/ops.h"

namespace intaglio::autodiff {
namespace {

using namespace ops;

Node* negated(Node* x) { return apply(Function::negate, {x}); }

/// The quotient is zero at a pole, as of a square root at 0: one infinity would spoil all earlier layers.
Node* divided(Node* gradient, Node* divisor) {
  const bool is_safe = std::isnormal(divisor->uniform_value().value_or(0));
  return is_safe ? div(gradient, divisor) : masked(gradient, masked(divisor, div(gradient, divisor)));
}

Node* gaussian(Node* x, double rate, double height) {
  return mul(apply(Function::exp, {mul(mul(x, x), -rate)}), height);
}

Node* silu_slope(Node* x, Node* y) { return add(y, mul(apply(Function::sigmoid, {x}), sub(1.0, y))); }

Node* gelu_slope(Node* x) {
  constexpr double kHalfRoot2 = std::numbers::sqrt2 / 2;
  Node* below = mul(add(apply(Function::erf, {mul(x, kHalfRoot2)}), 1.0), 0.5);
  return add(below, mul(x, gaussian(x, 0.5, std::numbers::inv_sqrtpi * kHalfRoot2)));
}

Node* hard_swish_slope(Node* x) {
  return masked(is_less(-3.0, x), choose(is_less(x, 3.0), add(mul(x, 1.0 / 3), 0.5), 1.0));
}

/// The mask comes from the result, which later layers need anyway, so the argument need not stay in memory.
Node* through_clamp(Node* gradient, Node* y, FunctionParameters bounds) {
  if (bounds.first > -INFINITY) gradient = masked(is_less(bounds.first, y), gradient);
  if (bounds.second < INFINITY) gradient = masked(is_less(y, bounds.second), gradient);
  return gradient;
}

Node* through_unary(Node* g, Node* x, Node* y) {
  switch (*y->op->function) {
    // A rounding has no useful slope, but on average it moves as far as its argument does.
    case Function::floor:
    case Function::ceil:
    case Function::round:
    case Function::identity: return g;
    case Function::negate: return negated(g);
    case Function::abs: return choose(is_less(x, 0.0), negated(g), g);
    case Function::sqrt: return divided(g, add(y, y));
    case Function::exp: return scaled(g, y);
    case Function::expm1: return scaled(g, add(y, 1.0));
    case Function::log: return divided(g, x);
    case Function::log1p: return divided(g, add(x, 1.0));
    case Function::tanh: return scaled(g, sub(1.0, mul(y, y)));
    case Function::erf: return scaled(g, gaussian(x, 1, 2 * std::numbers::inv_sqrtpi));
    case Function::sigmoid: return scaled(g, mul(y, sub(1.0, y)));
    case Function::silu: return scaled(g, silu_slope(x, y));
    case Function::gelu: return scaled(g, gelu_slope(x));
    case Function::hard_swish: return mul(g, hard_swish_slope(x));
    case Function::clamp: return through_clamp(g, y, parameters_of(*y));
    case Function::leaky_relu: return choose(is_less(x, 0.0), mul(g, y->real("slope")), g);
    case Function::sin: return scaled(g, apply(Function::cos, {x}));
    case Function::cos: return scaled(g, negated(apply(Function::sin, {x})));
    case Function::atan: return divided(g, add(mul(x, x), 1.0));
    default: return nullptr;
  }
}

/// For the first argument of y = f(a, b).
Node* through_first(Node* g, Node* a, Node* b, Node* y) {
  switch (*y->op->function) {
    case Function::add:
    case Function::sub:
    case Function::fmod: return g;
    case Function::mul: return scaled(g, b);
    case Function::div: return divided(g, b);
    case Function::min:
    case Function::max: return masked(is_equal(a, y), g);
    case Function::prelu: return choose(is_less(a, 0.0), mul(g, b), g);
    // The slope comes from the result, because a second power would be slow.
    case Function::pow: return scaled(g, choose(a, mul(b, div(y, a)), is_equal(b, 1.0)));
    default: return nullptr;
  }
}

Node* through_second(Node* g, Node* a, Node* b, Node* y) {
  switch (*y->op->function) {
    case Function::add: return g;
    case Function::sub: return negated(g);
    case Function::mul: return scaled(g, a);
    case Function::div: return divided(scaled(g, negated(y)), b);
    // A tie goes to the first argument.
    case Function::min:
    case Function::max: return choose(is_equal(a, y), 0.0, g);
    case Function::prelu: return scaled(g, min(a, 0.0));
    case Function::pow: return scaled(g, masked(is_less(0.0, a), mul(y, apply(Function::log, {a}))));
    case Function::fmod: return divided(scaled(g, sub(y, a)), b);
    default: return nullptr;
  }
}

/// The input's gradient before it is summed over the broadcast axes.
Node* before_broadcast(const Request& request) {
  Node& y = request.node;
  Node* g = request.gradient;
  if (y.is(Function::select)) return request.index == 1 ? masked(y.input(0), g) : choose(y.input(0), 0.0, g);
  if (y.inputs.size() == 1) return through_unary(g, y.input(0), &y);
  return (request.index == 0 ? through_first : through_second)(g, y.input(0), y.input(1), &y);
}

}  // namespace

Node* through_function(const Request& request) {
  Node* gradient = before_broadcast(request);
  return gradient != nullptr ? summed_to(gradient, request.input()->type) : nullptr;
}

}  // namespace intaglio::autodiff
