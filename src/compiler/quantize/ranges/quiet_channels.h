// A channel that was quiet in calibration is not quiet for ever. The other channels of its tensor tell how
// far it goes once a scene wakes it.
#pragma once

#include "compiler/quantize/ranges/statistics.h"

namespace intaglio::quantize {

struct ChannelRange {
  Range range;
  /// The L2 norm of all the weights that read the channel, or 0 if none does.
  double weight_norm;
  /// Whether many samples drove the channel about equally far.
  bool is_steady;
};

/// The `weight_norm` of each scale, by its number.
std::vector<double> weight_norms_of(const Graph& graph, const Structure& structure);

/// Widens each narrow channel of a tensor towards the range of the tensor's typical channel, multiplied by
/// `caution`. If `caution` is absent, only the channels that never fired are widened.
void widen_quiet_channels(std::span<ChannelRange> channels, std::optional<double> caution);

/// Gives each side at least half the range's magnitude, for a layer's result that no activation bounds. The
/// side that calibration hardly saw may mean "found", as with a detector's logits on scenes without objects.
Range with_both_signs(Range range);

}  // namespace intaglio::quantize
