// A channel that was quiet in calibration is not quiet for ever. The other channels of its tensor tell how
// far it goes once a scene wakes it.
#pragma once

#include "compiler/quantize/ranges/statistics.h"

namespace intaglio::quantize {

struct ChannelRange {
  Range range;
  /// Of all the weights that read it, or 0 if none does.
  double weight_norm;
  /// Whether many samples drove it about as far.
  bool is_steady;
};

/// By the number of a scale.
std::vector<double> weight_norms_of(const Graph& graph, const Structure& structure);

/// Widens the channels of one tensor towards `caution` times its typical one. Without that factor, only those
/// that never fired are widened.
void widen_quiet_channels(std::span<ChannelRange> channels, std::optional<double> caution);

/// For a layer's result that no activation bounds. Its side that calibration hardly saw may be the one that
/// means "found", as with a detector's logits where there were no objects.
Range with_both_signs(Range range);

}  // namespace intaglio::quantize
