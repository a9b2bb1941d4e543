#include "compiler/quantize/ranges/balance.h"

#include <cmath>
#include <numbers>

namespace intaglio::quantize {

WeightProfile::WeightProfile(const Node& kernel, const Structure& structure,
                             std::span<const double> scale_variances) {
  const std::vector<int> input_scales = structure.input_scales(kernel);
  std::map<int, size_t> places;
  for (const int scale : input_scales) {
    if (places.try_emplace(scale, scales_.size()).second) scales_.push_back(scale);
    places_.push_back(places[scale]);
  }
  gains_.resize(scales_.size());
  variances_.resize(scales_.size());

  const Tensor& weights = *kernel.input(1)->value;
  const int64_t outputs = weights.shape().front();
  const int64_t channels = weights.shape().back();
  const int64_t taps = weights.size() / outputs / channels;
  const int64_t groups = kernel.integer("groups");
  for (size_t channel = 0; channel < places_.size(); ++channel)
    variances_[places_[channel]] += scale_variances[input_scales[channel]] * taps / groups;

  const float* next = weights.values<float>().data();
  std::vector<double> energies;
  for (int64_t index = 0; index < outputs; ++index) {
    Output output{.peaks = std::vector<float>(channels),
                  .first_channel = index / (outputs / groups) * channels};
    energies.assign(channels, 0);
    for (int64_t tap = 0; tap < taps; ++tap) {
      for (int64_t channel = 0; channel < channels; ++channel, ++next) {
        energies[channel] += double{*next} * *next;
        output.peaks[channel] = std::max(output.peaks[channel], std::fabs(*next));
      }
    }
    double variance = 0;
    for (int64_t channel = 0; channel < channels; ++channel)
      variance += energies[channel] * scale_variances[input_scales[output.first_channel + channel]];
    if (variance == 0) continue;
    output.weight = 1 / variance;
    for (int64_t channel = 0; channel < channels; ++channel)
      gains_[places_[output.first_channel + channel]] += output.weight * energies[channel];
    outputs_.push_back(std::move(output));
  }
}

double WeightProfile::error(const std::vector<double>& scales, const QuantizedType& weights) const {
  // Error compensation removes about this share of the weights' error.
  constexpr double kWeightShare = 0.5;
  // Sums must fit 32 bits, which limits int16 weights to about 1,500 levels on each side.
  const double levels = std::min(weights.max, 1500);
  double of_activations = 0;
  double code_variance = 0;
  for (size_t place = 0; place < scales.size(); ++place) {
    of_activations += gains_[place] * scales[place] * scales[place];
    code_variance += variances_[place] / (scales[place] * scales[place]);
  }
  double of_weights = 0;
  for (const Output& output : outputs_) {
    double largest = 0;
    for (size_t channel = 0; channel < output.peaks.size(); ++channel)
      largest = std::max(largest, output.peaks[channel] * scales[places_[output.first_channel + channel]]);
    of_weights += output.weight * (largest / levels) * (largest / levels) * code_variance;
  }
  return of_activations + kWeightShare * of_weights;
}

std::vector<double> WeightProfile::balanced(const std::vector<double>& scales,
                                            const QuantizedType& weights) const {
  if (outputs_.empty() || outputs_[0].peaks.size() == 1) return scales;
  // For given multipliers, the sum of both errors is least where scale^4 is in proportion to variance / gain.
  // That leaves one factor to search for.
  std::vector<double> ideal(scales.size());
  double factor = INFINITY;
  for (size_t place = 0; place < scales.size(); ++place) {
    if (gains_[place] > 0) ideal[place] = std::sqrt(std::sqrt(variances_[place] / gains_[place]));
    if (ideal[place] > 0) factor = std::min(factor, scales[place] / ideal[place]);
  }
  std::vector<double> best = scales;
  double least = error(scales, weights);
  std::vector<double> trial(scales.size());
  for (bool is_some_unraised = std::isfinite(factor); is_some_unraised;) {
    factor *= std::numbers::sqrt2;
    is_some_unraised = false;
    for (size_t place = 0; place < scales.size(); ++place) {
      trial[place] = std::max(scales[place], factor * ideal[place]);
      is_some_unraised |= ideal[place] > 0 && trial[place] == scales[place];
    }
    if (const double found = error(trial, weights); found < least)
      std::tie(least, best) = std::tie(found, trial);
  }
  return best;
}

}  // namespace intaglio::quantize
