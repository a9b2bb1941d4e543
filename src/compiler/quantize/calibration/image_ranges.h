// Tells from the range of an image's values whether it was preprocessed twice, or not at all.
#pragma once

#include <cmath>
#include <optional>

#include "intaglio/preprocessing.hpp"
#include "intaglio/tensor.hpp"

namespace intaglio {

/// An interval starts out empty. Unlike a `quantize::Range`, it need not hold zero.
struct Interval {
  float low = INFINITY;
  float high = -INFINITY;

  [[nodiscard]] float width() const { return high - low; }
  [[nodiscard]] Interval joined(Interval other) const {
    return {std::min(low, other.low), std::max(high, other.high)};
  }
};

/// "0 to 255".
std::string range_text(Interval range);

/// What pixels from 0 to 255 become.
Interval expected_range(const Preprocessing& preprocessing);

/// The finite values of one input, over all samples.
struct InputRanges {
  /// One interval for each channel of an image, or a single one for any other input.
  std::vector<Interval> channels;
  bool is_image = true;
  bool has_photographs = false;

  [[nodiscard]] Interval whole() const;
};

/// Returns nothing unless the shape could be that of images with 1 or 3 channels.
std::optional<size_t> channel_axis_of_image(const Shape& shape);

/// If the range looks wrong, returns a sentence that names it and the expected one. `stated` may be null.
/// `divisor` is what the model itself divides the input by.
std::optional<std::string> doubt_range(const std::string& input, const InputRanges& ranges,
                                       const Preprocessing* stated, std::optional<float> divisor);

/// A sentence to append, for arrays that already have the range that the mean and std make. Otherwise empty.
std::string confirm_range(const std::string& input, const InputRanges& ranges,
                          const Preprocessing& preprocessing);

}  // namespace intaglio
