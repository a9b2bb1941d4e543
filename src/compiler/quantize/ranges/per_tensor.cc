#include "compiler/quantize/ranges/per_tensor.h"

#include <cmath>

#include "compiler/ops/ops.h"
#include "compiler/quantize/ranges/channel_factors.h"

namespace intaglio::quantize {
namespace {

/// One channel of a rounded value.
struct Channel {
  size_t value;
  ChannelStatistics* seen;
  /// The number of the scale that its whole tensor shares.
  int scale;
  /// The largest magnitude that the channel's range would have under a scale of its own.
  double magnitude;
  std::optional<int> variable;
};

std::vector<Channel> list_channels(const Graph& graph, Statistics& statistics, const Constraints& constraints,
                                   const ScaleSettings& settings, ChannelFactors& factors) {
  const Structure coarse = plan_structure(graph, constraints);
  const Structure fine = plan_structure(graph, {.float_layers = constraints.float_layers});
  const std::vector<QuantParams> scales =
      choose_params(graph, fine, statistics, {kUint8Activations}, settings);
  for (const size_t id : fine.rounded) {
    const int64_t last = graph.nodes()[id]->rank() - 1;
    if (statistics.values.at(id).axis != last || fine.coded.at(id).axis != last)
      factors.hold(*graph.nodes()[id]);
  }
  std::vector<Channel> channels;
  for (const size_t id : fine.rounded) {
    std::vector<ChannelStatistics>& seen = statistics.values.at(id).channels;
    const std::vector<int>& own = fine.coded.at(id).scales;
    const Node& value = *graph.nodes()[id];
    for (int64_t index = 0; index < std::ssize(seen); ++index) {
      const bool is_last = statistics.values.at(id).axis == value.rank() - 1;
      channels.push_back({id, &seen[index], coarse.coded.at(id).scales[0],
                          scales[own[index % own.size()]].range.magnitude(),
                          is_last ? factors.variable_of(value, index) : std::nullopt});
    }
  }
  return channels;
}

void take_planned_factors(const Graph& graph, const Pins& pins, ChannelFactors& factors,
                          std::map<int, double>& chosen) {
  for (const Pin& pin : pins.values) {
    const Node& value = *graph.nodes()[pin.value];
    if (value.rank() == 0 || std::ssize(pin.factors) != value.shape().back()) continue;
    for (int64_t channel = 0; channel < std::ssize(pin.factors); ++channel) {
      if (const auto found = chosen.find(factors.variable_of(value, channel).value_or(-1));
          found != chosen.end())
        found->second = pin.factors[channel];
    }
  }
}

Range range_reaching(const Node& value, const Statistics& statistics) {
  Range range;
  for (const size_t id : origins_of(value)) range = range.joined(statistics.values.at(id).range());
  return range;
}

bool was_told_to_share(const Node& value, const Constraints& constraints) {
  return std::ranges::any_of(constraints.shared, [&](const std::vector<size_t>& ids) {
    return ids.size() > 1 && std::ranges::count(ids, value.id) > 0;
  });
}

}  // namespace

Equalized equalize(Graph& graph, Statistics& statistics, const Pins& pins, bool symmetric) {
  // Rescales are found after equalization. A plan brings them, but must lead to the same factors as before.
  Constraints constraints = pins.constraints;
  constraints.rescales.clear();
  const Structure structure = plan_structure(graph, constraints);
  ChannelFactors factors(graph);
  for (const Pin& pin : pins.values) {
    const bool is_held = pin.units == Units::model || (pin.rule && pin.rule->method == RangeMethod::fixed);
    if (!is_held || !structure.coded.contains(pin.value)) continue;
    // Whole tensors are held, never single channels, so that a plan can say which are equalized.
    for (const size_t id : origins_of(*graph.nodes()[pin.value])) factors.hold(*graph.nodes()[id]);
  }
  // With per-channel headroom, a channel that has a long tail or seldom fires is stretched less. The slack
  // that it keeps under the shared scale saves it from clipping.
  const ScaleSettings settings{.symmetric = symmetric,
                               .most_headroom = kChannelHeadroom,
                               .widens_quiet_channels = !pins.lack_factors()};
  const std::vector<Channel> channels = list_channels(graph, statistics, constraints, settings, factors);

  // Channels that cannot be rescaled set their tensor's range. Where all can be, the widest sets it.
  std::map<int, std::pair<bool, double>> targets;
  for (const Channel& channel : channels)
    targets[channel.scale] = std::max(targets[channel.scale], {!channel.variable, channel.magnitude});
  std::map<int, double> chosen;
  for (const Channel& channel : channels) {
    if (!channel.variable) continue;
    double& factor = chosen.try_emplace(*channel.variable, kLargestFactor).first->second;
    factor = std::clamp(targets[channel.scale].second / channel.magnitude, 1.0 / kLargestFactor, factor);
  }

  // A plan holds the factors as floats.
  for (auto& [variable, factor] : chosen) factor = static_cast<float>(factor);
  take_planned_factors(graph, pins, factors, chosen);
  factors.apply(chosen);
  Equalized equalized;
  for (const Channel& channel : channels) {
    if (!channel.variable) continue;
    channel.seen->factor *= chosen[*channel.variable];
    equalized[channel.value];
  }
  for (auto& [id, own] : equalized) {
    for (const ChannelStatistics& channel : statistics.values.at(id).channels)
      own.push_back(static_cast<float>(channel.factor));
  }
  return equalized;
}

std::map<Edge, std::string> find_rescales(const Graph& graph, const Constraints& constraints,
                                          const Statistics& statistics) {
  // A range that is this many times narrower loses three of its eight bits.
  constexpr double kLargestRatio = 8;
  std::map<Edge, std::string> rescales;
  for (const auto& [id, layout] : plan_structure(graph, constraints).coded) {
    const Node& node = *graph.nodes()[id];
    if (!node.is(ops::kConcat)) continue;
    const double whole = range_reaching(node, statistics).width();
    for (size_t input = 0; input < node.inputs.size(); ++input) {
      const double part = range_reaching(*node.inputs[input], statistics).width();
      if (part == 0 || whole <= kLargestRatio * part || node.inputs[input]->is_constant() ||
          before_unshared_moves(*node.inputs[input]).readers <= 1 ||
          was_told_to_share(*node.inputs[input], constraints))
        continue;
      rescales[{id, input}] = text("its range is ", std::nearbyint(whole / part),
                                   " times narrower than the concatenation's, and other layers read it too");
    }
  }
  return rescales;
}

}  // namespace intaglio::quantize
