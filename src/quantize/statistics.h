#pragma once

#include "quantize/structure.h"

namespace intaglio::quantize {

/// Always includes zero, so that padding and Relu's zeros are exact.
struct Range {
  float low = 0;
  float high = 0;

  [[nodiscard]] double width() const { return double{high} - low; }
};

/// What calibration has seen of one rounded value. Its size does not depend on the number of samples.
struct ValueStatistics {
  /// Of the finite elements, for each entry of the value's scale axis.
  std::vector<Range> ranges;
  int64_t non_finite = 0;

  void observe(const Tensor& value, int64_t axis);
};

/// By node id.
using Statistics = std::map<size_t, ValueStatistics>;

}  // namespace intaglio::quantize
