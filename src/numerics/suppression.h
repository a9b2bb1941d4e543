// What non-maximum suppression asks of two boxes. The reference and the runtime share this arithmetic.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace intaglio {

/// The two ends of a box along each of its axes.
struct Corners {
  std::array<float, 2> low;
  std::array<float, 2> high;
};

struct Suppression {
  /// Boxes are centre and size, and not two corners.
  bool centered;
  int64_t most;
  /// A box is suppressed if its intersection over union with a better box is above this.
  float overlap_limit;
  /// A box stays only if its score is above this.
  float score_limit;

  [[nodiscard]] Corners corners_of(const float* box) const {
    Corners corners{};
    for (const int side : {0, 1}) {
      const float first = box[side];
      const float second = box[side + 2];
      corners.low[side] = centered ? first - second / 2 : std::min(first, second);
      corners.high[side] = centered ? first + second / 2 : std::max(first, second);
    }
    return corners;
  }

  [[nodiscard]] bool hides(const Corners& better, const Corners& box) const {
    float shared = 1;
    float better_area = 1;
    float area = 1;
    for (const int side : {0, 1}) {
      const float common =
          std::min(better.high[side], box.high[side]) - std::max(better.low[side], box.low[side]);
      if (!(common > 0)) return false;
      shared *= common;
      better_area *= better.high[side] - better.low[side];
      area *= box.high[side] - box.low[side];
    }
    return shared / (better_area + area - shared) > overlap_limit;
  }
};

}  // namespace intaglio
