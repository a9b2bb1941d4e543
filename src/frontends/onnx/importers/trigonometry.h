// The circular and hyperbolic functions that are not primitives, in forms that keep their precision near 0
// and 1, and that square nothing large.
#pragma once

#include "compiler/ir/node.h"

namespace intaglio::onnx {

Node* tangent(Node* x);
Node* arcsine(Node* x);
Node* arccosine(Node* x);
Node* hyperbolic_sine(Node* x);
Node* hyperbolic_cosine(Node* x);
Node* hyperbolic_arcsine(Node* x);
Node* hyperbolic_arccosine(Node* x);
Node* hyperbolic_arctangent(Node* x);

}  // namespace intaglio::onnx
