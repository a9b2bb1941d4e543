// Where a frame of any size goes in a model's input. Photographs and a camera's frames follow the same rules.
#pragma once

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

/// The part of the input, the *canvas*, that the frame covers.
struct FramePlace {
  Extent size;
  int64_t left = 0;
  int64_t top = 0;
};

/// Empty unless the input is NCHW, NHWC, CHW or HWC, with a batch that is 1 or bounded.
std::optional<ImageLayout> layout_of_one_image(const TensorSpec& input);

/// Bounded sides keep the frame's ratio.
Extent canvas_for(const TensorSpec& input, const ImageLayout& layout, Extent frame, ResizeMode mode);
/// Gives the shape of one image of this layout the canvas's sides.
void set_sides(std::span<int64_t> shape, const ImageLayout& layout, Extent canvas);

FramePlace place_frame(Extent frame, Extent canvas, ResizeMode mode);
FrameMapping mapping_of(Extent frame, Extent canvas, ResizeMode mode);

/// The two source positions around a target position. Weights are in fixed point, so that every CPU gives the
/// same pixels.
struct Neighbours {
  static constexpr uint32_t kUnit = 1U << 11U;

  /// Pixel centres are at half-integers.
  static Neighbours of(int64_t target, int64_t source_size, int64_t target_size);

  template <class Sum>
  [[nodiscard]] Sum blend(Sum at_first, Sum at_second) const {
    return at_first * (kUnit - second_weight) + at_second * second_weight;
  }
  /// Rounds what has been blended along both axes.
  template <class Sum>
  static Sum rounded(Sum sum) {
    return (sum + kUnit * kUnit / 2) / (kUnit * kUnit);
  }

  int64_t first;
  int64_t second;
  uint32_t second_weight;
};

}  // namespace intaglio
