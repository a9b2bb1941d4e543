#include <cfloat>
#include <cmath>

#include "compiler/ops/ops.h"
#include "frontends/onnx/importers/formulas.h"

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
    // Before opset 11 the bounds are attributes with finite defaults. From then on an absent bound clips
    // nothing, as in ONNX's reference.
    const float widest = call.opset() < 11 ? FLT_MAX : INFINITY;
    return clamp(x, bound(1, "min", -widest), bound(2, "max", widest));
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
  return call.choice("approximate", {"none", "tanh"}) == "none" ? apply(Function::gelu, {x}) : tanh_gelu(x);
}

Results swish_of(const Call& call) { return swish(call.input(0), call.real("alpha", 1)); }

/// The activation of the first input, times the second.
template <Results (*kActivation)(const Call&)>
Results gated(const Call& call) {
  require(call.input(0)->shape() == call.input(1)->shape(), "its gate has the shape ", call.input(0)->shape(),
          " and its values ", call.input(1)->shape(), ", but they must be the same");
  return mul(kActivation(call).first(), call.input(1));
}

/// x above zero, and height * (e^(x / width) - 1) below.
Node* exponential_unit(Node* x, float height, float width = 1) {
  return where(is_less(x, 0.0), scaled_by(apply(Function::expm1, {scaled_by(x, 1.0 / width)}), height), x);
}

Results elu(const Call& call) { return exponential_unit(call.input(0), call.real("alpha", 1)); }

Results celu(const Call& call) {
  const float alpha = call.real("alpha", 1);
  return exponential_unit(call.input(0), alpha, alpha);
}

Results selu(const Call& call) {
  return mul(exponential_unit(call.input(0), call.real("alpha", 1.6732632F)), call.real("gamma", 1.050701F));
}

Node* mish(Node* x) { return mul(x, apply(Function::tanh, {softplus(x)})); }

Results thresholded_relu(const Call& call) {
  return where(is_less(call.real("alpha", 1), call.input(0)), call.input(0), 0.0);
}

Results shrink(const Call& call) {
  Node* x = cast(call.input(0), DType::f32);
  const float threshold = call.real("lambd", 0.5F);
  const float bias = call.real("bias", 0);
  Node* above = where(is_less(threshold, x), sub(x, bias), 0.0);
  return cast(where(is_less(x, -threshold), add(x, bias), above), call.input(0)->dtype());
}

}  // namespace

std::vector<Importer> activation_importers() {
  return {
      {"Celu", celu, Runs::in_float},
      {"Clip", clip, Runs::in_float},
      {"Elu", elu, Runs::in_float},
      {"GeGLU", gated<gelu>, Runs::in_float},
      {"Gelu", gelu, Runs::in_float},
      {"HardSigmoid", hard_sigmoid, Runs::in_float},
      {"HardSwish", unary<Function::hard_swish>, Runs::in_float},
      {"LeakyRelu", leaky_relu, Runs::in_float},
      {"Mish", formula<mish>, Runs::in_float},
      {"PRelu", prelu, Runs::in_float},
      {"Relu", relu, Runs::in_float},
      {"Selu", selu, Runs::in_float},
      {"Shrink", shrink, Runs::in_float, "integers pass through float32"},
      {"Sigmoid", unary<Function::sigmoid>, Runs::in_float},
      {"Softplus", formula<softplus>, Runs::in_float},
      {"Softsign", formula<softsign>, Runs::in_float},
      {"SwiGLU", gated<swish_of>, Runs::in_float},
      {"Swish", swish_of, Runs::in_float},
      {"Tanh", unary<Function::tanh>, Runs::in_float},
      {"ThresholdedRelu", thresholded_relu, Runs::in_float},
  };
}

}  // namespace intaglio::onnx
