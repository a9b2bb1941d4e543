// The methods that choose where a tensor's range ends.
#pragma once

#include "compiler/quantize/ranges/distribution.h"
#include "compiler/quantize/ranges/statistics.h"
#include "intaglio/quantization.hpp"

namespace intaglio::quantize {

/// How much more a squared clipping error counts than a squared rounding error. Rounding errors average out
/// over neighbouring pixels. Clipping errors add up, and fall on the strongest responses, which are the ones
/// that a detector reports.
inline constexpr double kClippingWeight = 50;

/// Each scale of the tensor keeps the values within `limit` times its largest magnitude.
struct Clipping {
  double limit = 1;
  RangeRule rule = {RangeMethod::min_max};
};

/// The channels of one tensor, pooled.
class PooledChannels {
 public:
  /// Adds a channel whose scale has this many `codes` from zero to `magnitude`. The channel's readers
  /// multiply a squared error in it by `importance`.
  void add(const ChannelStatistics& channel, double magnitude, double codes, double importance);

  /// `rule` is not `fixed`. If it is `automatic`, the result names the method that won.
  [[nodiscard]] Clipping choose(const RangeRule& rule) const;

 private:
  /// The limit that leaves this many values beyond it.
  [[nodiscard]] double limit_clipping(double beyond) const;
  [[nodiscard]] double error(double limit, double clipping_weight) const;

  Distribution counts_;
  double zeros_ = 0;
  /// The same distribution, weighted by what an error costs.
  Distribution costs_;
  double cost_times_codes_ = 0;
};

}  // namespace intaglio::quantize
