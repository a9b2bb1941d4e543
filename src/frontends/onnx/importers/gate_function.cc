#include "frontends/onnx/importers/gate_function.h"

#include <cmath>

#include "compiler/ops/ops.h"
#include "frontends/onnx/importers/formulas.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

/// The list activation_alpha or activation_beta. Each activation that has the parameter takes the next value.
class Parameters {
 public:
  Parameters(const Call& call, std::string_view name) : name_(name) {
    if (call.has(name)) values_ = call.get<std::vector<float>>(name);
  }

  float take(std::optional<float> fallback = {}) {
    if (next_ < values_.size()) return values_[next_++];
    require(fallback.has_value(), "its ", name_, " has too few values for its activations");
    return fallback.value_or(0);
  }

 private:
  std::string_view name_;
  std::vector<float> values_;
  size_t next_ = 0;
};

GateFunction gate_function(std::string_view name, Parameters& alphas, Parameters& betas) {
  if (name == "Sigmoid") return [](Node* x) { return apply(Function::sigmoid, {x}); };
  if (name == "Tanh") return [](Node* x) { return apply(Function::tanh, {x}); };
  if (name == "Relu") return [](Node* x) { return clamp(x, 0, INFINITY); };
  if (name == "Softsign") return softsign;
  if (name == "Softplus") return softplus;
  if (name == "LeakyRelu")
    return [a = alphas.take(0.01F)](Node* x) { return apply(Function::leaky_relu, {x}, {{"slope", a}}); };
  if (name == "ThresholdedRelu")
    return [a = alphas.take(1)](Node* x) { return where(is_less(a, x), x, 0.0); };
  if (name == "Elu") {
    return [a = alphas.take(1)](Node* x) {
      return add(max(x, 0.0), mul(apply(Function::expm1, {min(x, 0.0)}), a));
    };
  }
  if (name == "Affine") return [a = alphas.take(), b = betas.take()](Node* x) { return add(mul(x, a), b); };
  if (name == "HardSigmoid")
    return [a = alphas.take(0.2F), b = betas.take(0.5F)](Node* x) { return clamp(add(mul(x, a), b), 0, 1); };
  if (name == "ScaledTanh")
    return
        [a = alphas.take(), b = betas.take()](Node* x) { return mul(apply(Function::tanh, {mul(x, b)}), a); };
  refuse("its activation ", quote(name),
         " is unknown. Use one that ONNX lists, such as Sigmoid, Tanh or Relu");
}

}  // namespace

std::vector<GateFunction> read_gate_functions(const Call& call, const std::vector<std::string>& defaults,
                                              int64_t directions) {
  const size_t count = defaults.size() * directions;
  const auto& names = call.has("activations") ? call.get<std::vector<std::string>>("activations") : defaults;
  require(!call.has("activations") || names.size() >= count, "it has ",
          counted(std::ssize(names), "activation"), ", but needs ", count);
  Parameters alphas(call, "activation_alpha");
  Parameters betas(call, "activation_beta");
  std::vector<GateFunction> functions(count);
  for (size_t i = 0; i < count; ++i) functions[i] = gate_function(names[i % names.size()], alphas, betas);
  return functions;
}

}  // namespace intaglio::onnx
