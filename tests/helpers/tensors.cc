#include "helpers/tensors.h"

#include <cmath>

#include "helpers/random.h"
#include "support/convert.h"

namespace intaglio {

TensorMap random_inputs(const Graph& graph, uint64_t seed) {
  Random random(seed);
  TensorMap inputs;
  for (const Node* input : graph.inputs()) {
    Tensor& tensor = inputs[input->name] = Tensor(input->dtype(), input->shape());
    if (input->dtype() == DType::f32) {
      for (float& value : tensor.values<float>()) value = random.real();
    } else if (input->dtype() == DType::i64) {
      for (int64_t& value : tensor.values<int64_t>()) value = random.below(5) - 2;
    } else {
      const int limit = input->dtype() == DType::boolean ? 2 : 256;
      for (std::byte& byte : tensor.bytes()) byte = static_cast<std::byte>(random.below(limit));
    }
  }
  return inputs;
}

TensorMap with_special_values(TensorMap inputs) {
  Random random;
  for (auto& [name, tensor] : inputs) {
    if (tensor.dtype() != DType::f32) continue;
    // Few, or every sum would be NaN.
    for (float& value : tensor.values<float>()) {
      if (random.below(40) == 0) value = random.pick(kSpecialFloats);
    }
  }
  return inputs;
}

std::string difference(const TensorMap& expected, const TensorMap& actual) {
  if (expected.size() != actual.size()) return text(actual.size(), " outputs instead of ", expected.size());
  for (const auto& [name, wanted] : expected) {
    const Tensor& found = actual.at(name);
    if (found == wanted) continue;
    if (found.dtype() != wanted.dtype() || found.shape() != wanted.shape()) {
      return text(name, " is ", found.dtype(), " ", found.shape(), " instead of ", wanted.dtype(), " ",
                  wanted.shape());
    }
    const int64_t byte = std::ranges::mismatch(found.bytes(), wanted.bytes()).in1 - found.bytes().begin();
    const int64_t index = byte / size_of(found.dtype());
    return text(name, "[", index, "] is ", to_vector<double>(found)[index], " instead of ",
                to_vector<double>(wanted)[index]);
  }
  return "";
}

double decibels(const TensorMap& expected, const TensorMap& actual) {
  double worst = INFINITY;
  for (const auto& [name, tensor] : expected) {
    if (actual.at(name) == tensor) continue;
    const std::vector<double> wanted = to_vector<double>(tensor);
    const std::vector<double> found = to_vector<double>(actual.at(name));
    double signal = 0;
    double error = 0;
    for (size_t i = 0; i < wanted.size(); ++i) {
      signal += wanted[i] * wanted[i];
      error += (wanted[i] - found.at(i)) * (wanted[i] - found.at(i));
    }
    if (error != 0) worst = std::isnan(error) ? -INFINITY : std::min(worst, 10 * std::log10(signal / error));
  }
  return worst;
}

}  // namespace intaglio
