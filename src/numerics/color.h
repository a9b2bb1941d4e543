// BT.601, the colour space of JPEG and of most cameras' YUV.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace intaglio {

/// Channel i of the result is the sum over j of `matrix[i][j] * (pixel[j] - before[j])`, plus `after[i]`.
struct ColorMap {
  std::array<std::array<float, 3>, 3> matrix = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  std::array<float, 3> before{};
  std::array<float, 3> after{};

  [[nodiscard]] std::array<float, 3> operator()(const std::array<float, 3>& pixel) const {
    std::array<float, 3> result = after;
    for (size_t i = 0; i < 3; ++i) {
      for (size_t j = 0; j < 3; ++j) result[i] += matrix[i][j] * (pixel[j] - before[j]);
    }
    return result;
  }
};

/// At video range Y runs from 16 to 235, and U and V from 16 to 240.
ColorMap rgb_to_yuv(bool is_video_range);
ColorMap yuv_to_rgb(bool is_video_range);
/// These convert between the two ranges of YUV.
ColorMap video_to_full_range();
ColorMap full_to_video_range();

/// The weights are Pillow's, in fixed point.
inline uint32_t luma_of(uint32_t red, uint32_t green, uint32_t blue) {
  return (19595U * red + 38470U * green + 7471U * blue + 32768U) >> 16U;
}

inline uint8_t nearest_byte(float value) {
  // Adding 2^23 rounds to even as nearbyint does, without a call into libm. NaN gives 0.
  return static_cast<uint8_t>(std::min(value > 0 ? value : 0, 255.0F) + 0x1p23F - 0x1p23F);
}

}  // namespace intaglio
