// Where a frame of any size goes in a model's input. Photographs and a camera's frames follow the same rules.
#pragma once

#include <limits>

#include "intaglio/preprocessing.hpp"
#include "intaglio/runtime.h"
#include "numerics/image_layout.h"

namespace intaglio {

using FrameMapping = intaglio_frame_mapping;

inline constexpr uint8_t kLetterboxGrey = 114;

struct Extent {
  int64_t width = 0;
  int64_t height = 0;
};

/// The part of the input, the *canvas*, that the frame covers. With a crop, it reaches beyond the canvas.
struct FramePlace {
  Extent size;
  int64_t left = 0;
  int64_t top = 0;
};

/// Empty unless the input is NCHW, NHWC, CHW or HWC, with a batch that is 1 or bounded.
std::optional<ImageLayout> layout_of_one_image(const TensorSpec& input);
inline bool is_one_image(const TensorSpec& input) { return layout_of_one_image(input).has_value(); }

/// Bounded sides keep the frame's ratio.
Extent canvas_for(const TensorSpec& input, const ImageLayout& layout, Extent frame, ResizeMode mode);
/// Gives the shape of one image of this layout the canvas's sides.
void set_sides(std::span<int64_t> shape, const ImageLayout& layout, Extent canvas);

FramePlace place_frame(Extent frame, Extent canvas, ResizeMode mode);
FrameMapping mapping_of(Extent frame, Extent canvas, ResizeMode mode);

/// The two source positions around a target position. The arithmetic gives the bytes of OpenCV's bilinear
/// resize, which most models are trained with: one level more or less can move an unsure keypoint by pixels.
struct Neighbours {
  static constexpr uint32_t kUnit = 1U << 11U;

  /// Pixel centres are at half-integers.
  static Neighbours of(int64_t target, int64_t source_size, int64_t target_size);

  /// The first pass is along a row, and keeps all bits.
  [[nodiscard]] uint32_t blend(uint32_t at_first, uint32_t at_second) const {
    return at_first * first_weight + at_second * second_weight;
  }
  /// The second is between two such results.
  template <class Level>
  [[nodiscard]] Level level_between(uint32_t upper, uint32_t lower) const {
    using Product = std::conditional_t<sizeof(Level) == 1, uint32_t, uint64_t>;
    const Product quarters =
        (Product{upper >> 4U} * first_weight >> 16U) + (Product{lower >> 4U} * second_weight >> 16U);
    return std::min<Product>((quarters + 2) / 4, std::numeric_limits<Level>::max());
  }

  int64_t first;
  int64_t second;
  uint32_t first_weight;
  uint32_t second_weight;
};

}  // namespace intaglio
