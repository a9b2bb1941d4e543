#include "quantize/statistics.h"

#include <cmath>

#include "base/shape.h"

namespace intaglio::quantize {

void ValueStatistics::observe(const Tensor& value, int64_t axis) {
  const auto [outer, size, inner] = axis < 0 ? AxisSplit{1, 1, value.size()} : split_at(value.shape(), axis);
  ranges.resize(size);
  const float* next = value.values<float>().data();
  for (int64_t block = 0; block < outer; ++block) {
    for (Range& range : ranges) {
      for (const float element : std::span(std::exchange(next, next + inner), inner)) {
        if (element >= range.low && element <= range.high) [[likely]] {
          continue;
        }
        if (std::isfinite(element)) {
          range = {std::min(range.low, element), std::max(range.high, element)};
        } else {
          ++non_finite;
        }
      }
    }
  }
}

}  // namespace intaglio::quantize
