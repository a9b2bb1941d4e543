#pragma once

#include <algorithm>
#include <optional>

#include "intaglio/tensor.hpp"

namespace intaglio {

/// Where the pixels of a tensor of images are.
struct ImageLayout {
  int64_t images;
  int64_t channels;
  int64_t height;
  int64_t width;
  bool has_channels_first;

  /// Empty unless the shape ends in CHW or HWC with 1 or 3 channels. An ambiguous shape counts as CHW.
  static std::optional<ImageLayout> of(std::span<const int64_t> shape) {
    if (shape.size() < 3 || std::ranges::min(shape) <= 0) return std::nullopt;
    const std::span sizes = shape.last(3);
    const int64_t images = element_count(shape.first(shape.size() - 3));
    if (sizes[0] == 1 || sizes[0] == 3) return ImageLayout{images, sizes[0], sizes[1], sizes[2], true};
    if (sizes[2] == 1 || sizes[2] == 3) return ImageLayout{images, sizes[2], sizes[0], sizes[1], false};
    return std::nullopt;
  }

  [[nodiscard]] int64_t pixels() const { return height * width; }
  /// The offset of one value in the tensor. Pixels are numbered row by row.
  [[nodiscard]] int64_t place(int64_t image, int64_t channel, int64_t pixel) const {
    return image * channels * pixels() +
           (has_channels_first ? channel * pixels() + pixel : pixel * channels + channel);
  }
};

}  // namespace intaglio
