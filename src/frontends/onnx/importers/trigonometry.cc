// The circular and hyperbolic functions that are not primitives, in forms that keep their precision near 0
// and 1, and that square nothing large.
#include "frontends/onnx/importers/formulas.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

Node* tangent(Node* x) { return div(apply(Function::sin, {x}), apply(Function::cos, {x})); }

Node* arcsine(Node* x) { return apply(Function::atan, {div(x, square_root(mul(sub(1.0, x), add(1.0, x))))}); }

Node* arccosine(Node* x) {
  return mul(apply(Function::atan, {square_root(div(sub(1.0, x), add(1.0, x)))}), 2.0);
}

Node* hyperbolic_sine(Node* x) {
  Node* rising = apply(Function::expm1, {x});
  return mul(sub(rising, apply(Function::expm1, {negated(x)})), 0.5);
}

Node* hyperbolic_cosine(Node* x) {
  Node* rising = exponential(magnitude(x));
  return mul(add(rising, div(1.0, rising)), 0.5);
}

Node* hyperbolic_arcsine(Node* x) {
  Node* size = magnitude(x);
  Node* inverse = div(1.0, size);
  // This is sqrt(x^2 + 1) - 1.
  Node* excess = div(size, add(inverse, square_root(add(square(inverse), 1.0))));
  Node* result = apply(Function::log1p, {add(size, excess)});
  return where(is_less(x, 0.0), negated(result), result);
}

Node* hyperbolic_arccosine(Node* x) {
  Node* above_one = sub(x, 1.0);
  return apply(Function::log1p, {add(above_one, mul(square_root(above_one), square_root(add(x, 1.0))))});
}

Node* hyperbolic_arctangent(Node* x) {
  Node* rising = apply(Function::log1p, {x});
  return mul(sub(rising, apply(Function::log1p, {negated(x)})), 0.5);
}

}  // namespace

std::vector<Importer> trigonometry_importers() {
  return {
      {"Acos", formula<arccosine>, Runs::in_float},
      {"Acosh", formula<hyperbolic_arccosine>, Runs::in_float},
      {"Asin", formula<arcsine>, Runs::in_float},
      {"Asinh", formula<hyperbolic_arcsine>, Runs::in_float},
      {"Atanh", formula<hyperbolic_arctangent>, Runs::in_float},
      {"Cosh", formula<hyperbolic_cosine>, Runs::in_float},
      {"Sinh", formula<hyperbolic_sine>, Runs::in_float},
      {"Tan", formula<tangent>, Runs::in_float},
  };
}

}  // namespace intaglio::onnx
