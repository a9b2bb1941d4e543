#include "compiler/quantize/ranges/weight_energies.h"

namespace intaglio::quantize {

std::vector<double> energies_by_input(const Node& layer) {
  const Tensor& weights = *layer.input(1)->value;
  const int64_t channels = weights.shape().back();
  const int64_t per_group = weights.size() / layer.integer("groups");
  const std::span values = weights.values<float>();
  std::vector<double> energies(layer.input(0)->shape().back());
  for (int64_t first = 0; first < weights.size(); first += channels) {
    double* of_group = &energies[first / per_group * channels];
    for (int64_t channel = 0; channel < channels; ++channel)
      of_group[channel] += double{values[first + channel]} * values[first + channel];
  }
  return energies;
}

std::vector<double> energies_by_output(const Node& layer) {
  const std::span values = layer.input(1)->value->values<float>();
  std::vector<double> energies(layer.shape().back());
  const size_t depth = values.size() / energies.size();
  for (size_t output = 0; output < energies.size(); ++output) {
    for (const double weight : values.subspan(output * depth, depth)) energies[output] += weight * weight;
  }
  return energies;
}

}  // namespace intaglio::quantize
