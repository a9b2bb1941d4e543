// Which pixels a sample reads, and with what weights. The reference and the runtime share this scalar form.
#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace intaglio {

/// The numbers of the enums are stored in .itg files.
struct GridSampling {
  enum class Mode : uint8_t { linear, nearest, cubic };
  enum class Padding : uint8_t { zeros, border, reflection };

  Mode mode = Mode::linear;
  Padding padding = Padding::zeros;
  bool align_corners = false;
};

struct RoiSampling {
  int64_t height = 1;
  int64_t width = 1;
  /// The samples along each side of a bin, or 0 for one sample per pixel.
  int64_t samples = 0;
  bool maximum = false;
  bool half_pixel = true;
  /// MaxRoiPool: regions are rounded to pixels, and a bin is the maximum of those that it touches.
  bool whole_pixels = false;
};

/// The sample is the sum of weights[t] times the pixel at offsets[t], in order. Pixels outside the image are
/// left out.
struct Taps {
  int64_t count = 0;
  std::array<int64_t, 64> offsets;
  std::array<float, 64> weights;
};

/// One spatial axis of an image.
struct ImageAxis {
  int64_t size;
  int64_t stride;
};

inline float pixel_position(float coordinate, int64_t size, bool align_corners) {
  const auto pixels = static_cast<float>(size);
  return align_corners ? (coordinate + 1) / 2 * (pixels - 1) : ((coordinate + 1) * pixels - 1) / 2;
}

/// The fast path of `grid_taps`, for bilinear sampling of a point within a pixel of the image. Writes up to
/// four taps and gives their count, or gives zero if the fast path does not apply.
inline int64_t bilinear_taps(const GridSampling& sampling, ImageAxis height, ImageAxis width,
                             const float* point, int64_t* offsets, float* weights) {
  const float y = pixel_position(point[1], height.size, sampling.align_corners);
  const float x = pixel_position(point[0], width.size, sampling.align_corners);
  if (sampling.mode != GridSampling::Mode::linear ||
      !(y > -1 && x > -1 && y < static_cast<float>(height.size) && x < static_cast<float>(width.size)))
    return 0;
  const int64_t top = static_cast<int64_t>(y) - (y < 0 ? 1 : 0);
  const int64_t left = static_cast<int64_t>(x) - (x < 0 ? 1 : 0);
  const float down = y - static_cast<float>(top);
  const float across = x - static_cast<float>(left);
  int64_t count = 0;
#pragma GCC unroll 4
  for (int tap = 0; tap < 4; ++tap) {
    const int64_t line = top + tap / 2;
    const int64_t pixel = left + tap % 2;
    offsets[count] = line * height.stride + pixel * width.stride;
    weights[count] = (tap / 2 == 0 ? 1 - down : down) * (tap % 2 == 0 ? 1 - across : across);
    count += static_cast<int>(static_cast<uint64_t>(line) < static_cast<uint64_t>(height.size)) &
             static_cast<int>(static_cast<uint64_t>(pixel) < static_cast<uint64_t>(width.size));
  }
  return count == 4 || sampling.padding == GridSampling::Padding::zeros ? count : 0;
}

/// `point` has a coordinate for each of the 1 to 3 axes, in reverse order. A non-finite point has no taps.
void grid_taps(const GridSampling& sampling, std::span<const ImageAxis> axes, const float* point, Taps& taps);
/// As `grid_taps`, without first trying `bilinear_taps`.
void taps_axis_by_axis(const GridSampling& sampling, std::span<const ImageAxis> axes, const float* point,
                       Taps& taps);

/// Computes the channels of bin (`row`, `column`) of `region`, which is x1, y1, x2, y2.
void pool_roi_bin(const RoiSampling& sampling, const float* image, ImageAxis height, ImageAxis width,
                  const float* region, int64_t row, int64_t column, std::span<float> result);

}  // namespace intaglio
