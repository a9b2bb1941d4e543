#pragma once

#include <cstdint>
#include <vector>

namespace intaglio {

/// `yuv` is BT.601 at full range.
enum class ColorOrder : uint8_t { rgb, bgr, yuv };

enum class ResizeMode : uint8_t {
  stretch,
  letterbox,          ///< Keeps the aspect ratio, starts at the top left and pads with grey (114).
  centred_letterbox,  ///< The same with the padding on both sides, as Ultralytics has it.
  crop,               ///< Fills the input and cuts off both ends, with Pillow's antialiasing.
};

/// How a photograph becomes a model's input: resize, order the channels, then (pixel - mean) / std.
struct Preprocessing {
  /// One value for all channels, or one for each in the model's order. Pixels run from 0 to 255.
  std::vector<float> mean = {0};
  std::vector<float> std = {1};
  ColorOrder color = ColorOrder::rgb;
  ResizeMode resize = ResizeMode::stretch;

  bool operator==(const Preprocessing&) const = default;
};

}  // namespace intaglio
