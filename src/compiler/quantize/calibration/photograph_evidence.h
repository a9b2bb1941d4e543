// Tells photographs from other arrays of their shape, such as maps of depth or of points.
#pragma once

#include <set>

#include "compiler/quantize/calibration/image_ranges.h"

namespace intaglio {

class PhotographEvidence {
 public:
  /// The tensor's shape must have an `ImageLayout`.
  void add(const Tensor& images);

  /// Whether neighbouring pixels are alike, and so are the colours, or one channel has 256 levels at most.
  [[nodiscard]] bool is_convincing() const;

 private:
  /// Sums of squares: of the first channel about its mean, and of its differences from the next pixel and
  /// from the next channel.
  double spread_ = 0;
  double between_pixels_ = 0;
  double between_channels_ = 0;
  bool has_colours_ = false;
  std::set<float> levels_;
};

/// The preprocessing that maps pixels of 0 and 255 to these ranges' ends. It serves only to vary the light.
Preprocessing spanning(const InputRanges& ranges);

}  // namespace intaglio
