#include "compiler/quantize/ranges/quiet_channels.h"

#include <cmath>

#include "compiler/quantize/ranges/weight_energies.h"

namespace intaglio::quantize {
namespace {

/// The typical channel is this quantile of its tensor's channels. The median is too narrow after a gate,
/// which keeps most channels quiet in most scenes.
constexpr double kTypicalShare = 0.8;
/// A channel's range times its weights may grow to this many times the typical channel's.
constexpr double kMostEffect = 2;
/// A channel that is small in every scene is small by design, and grows at most this many times.
constexpr double kMostSteadyGrowth = 4;

double typical_of(std::vector<double> values) {
  if (values.empty()) return 0;
  std::ranges::sort(values);
  return values[static_cast<size_t>(kTypicalShare * static_cast<double>(values.size() - 1))];
}

}  // namespace

std::vector<double> weight_norms_of(const Graph& graph, const Structure& structure) {
  std::vector<double> norms(structure.scale_count());
  for (const size_t id : structure.kernels) {
    const Node& kernel = *graph.nodes()[id];
    const std::vector<int> scales = structure.input_scales(kernel);
    const std::vector<double> energies = energies_by_input(kernel);
    for (size_t channel = 0; channel < scales.size(); ++channel) norms[scales[channel]] += energies[channel];
  }
  for (double& norm : norms) norm = std::sqrt(norm);
  return norms;
}

void widen_quiet_channels(std::span<ChannelRange> channels, std::optional<double> caution) {
  std::vector<double> lows;
  std::vector<double> highs;
  std::vector<double> effects;
  for (const auto& [range, weight_norm, is_steady] : channels) {
    if (range.width() == 0) continue;
    lows.push_back(-range.low);
    highs.push_back(range.high);
    if (weight_norm > 0) effects.push_back(range.magnitude() * weight_norm);
  }
  const double factor = channels.size() > 1 ? caution.value_or(1) : 1;
  const Range typical =
      Range{static_cast<float>(-typical_of(lows)), static_cast<float>(typical_of(highs))}.times(factor);
  const double most_effect = kMostEffect * factor * typical_of(effects);
  for (auto& [range, weight_norm, is_steady] : channels) {
    if (!caution && range.width() > 0) continue;
    double most = typical.magnitude();
    // Large weights show that the channel was small in training too, and a wide range for it would coarsen
    // the other channels' weights.
    if (weight_norm > 0 && most_effect > 0) most = std::min(most, most_effect / weight_norm);
    if (is_steady) most = std::min(most, kMostSteadyGrowth * factor * range.magnitude());
    if (most > 0) range = range.joined(typical.times(most / typical.magnitude()));
    if (range.width() == 0) range = {0, 1};
  }
}

Range with_both_signs(Range range) {
  const auto least = static_cast<float>(range.magnitude() / 2);
  return range.joined({-least, least});
}

}  // namespace intaglio::quantize
