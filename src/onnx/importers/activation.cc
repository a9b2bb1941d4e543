#include <cmath>

#include "onnx/importers/pointwise.h"
#include "ops/ops.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

Results relu(const Call& call) {
  Node* x = call.input(0);
  return x->dtype() == DType::f32 ? clamp(x, 0, INFINITY) : max(x, 0.0);
}

Results clip(const Call& call) {
  Node* x = call.input(0);
  const auto is_fixed = [&](size_t index) {
    return !call.has_input(index) || call.input(index)->uniform_value();
  };
  if (x->dtype() == DType::f32 && is_fixed(1) && is_fixed(2)) {
    const auto bound = [&](size_t index, const char* name, float fallback) {
      return call.has_input(index) ? static_cast<float>(*call.input(index)->uniform_value())
                                   : call.real(name, fallback);
    };
    return clamp(x, bound(1, "min", -INFINITY), bound(2, "max", INFINITY));
  }
  if (call.has_input(1)) x = max(x, call.input(1));
  return call.has_input(2) ? min(x, call.input(2)) : x;
}

Results leaky_relu(const Call& call) {
  return apply(Function::leaky_relu, {call.input(0)}, {{"slope", call.real("alpha", 0.01F)}});
}

Results prelu(const Call& call) { return apply(Function::prelu, {call.input(0), call.input(1)}); }

Results hard_sigmoid(const Call& call) {
  return clamp(add(mul(call.input(0), call.real("alpha", 0.2F)), call.real("beta", 0.5F)), 0, 1);
}

Results gelu(const Call& call) {
  Node* x = call.input(0);
  if (call.choice("approximate", {"none", "tanh"}) == "none") return apply(Function::gelu, {x});
  // 0.5 (1 + tanh u) is sigmoid(2 u).
  Node* twice_u = mul(x, add(mul(mul(x, x), 0.044715 * 1.5957691216), 1.5957691216));
  return mul(x, apply(Function::sigmoid, {twice_u}));
}

}  // namespace

std::vector<Importer> activation_importers() {
  return {
      {"Clip", clip, Runs::in_float},
      {"Gelu", gelu, Runs::in_float},
      {"HardSigmoid", hard_sigmoid, Runs::in_float},
      {"HardSwish", unary<Function::hard_swish>, Runs::in_float},
      {"LeakyRelu", leaky_relu, Runs::in_float},
      {"PRelu", prelu, Runs::in_float},
      {"Relu", relu, Runs::in_float},
      {"Sigmoid", unary<Function::sigmoid>, Runs::in_float},
      {"Tanh", unary<Function::tanh>, Runs::in_float},
  };
}

}  // namespace intaglio::onnx
