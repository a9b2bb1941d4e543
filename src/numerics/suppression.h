// Non-maximum suppression for one class. The reference and the runtime share this scalar form.
#pragma once

#include <cstdint>
#include <span>

namespace intaglio {

struct Suppression {
  /// Boxes are centre and size, and not two corners.
  bool centered;
  int64_t most;
  /// A box is suppressed if its intersection over union with a better box is above this.
  float overlap_limit;
  /// A box stays only if its score is above this.
  float score_limit;
};

/// `scores` and `order` have one entry for each box. Gives the start of `order`, filled with the boxes that
/// stay, best first.
std::span<int64_t> suppress(const Suppression& suppression, const float* boxes, int64_t box_stride,
                            const float* scores, std::span<int64_t> order);

}  // namespace intaglio
