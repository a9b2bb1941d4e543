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
  /// Along each side of a bin; 0 for as many as it has pixels.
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

/// `point` has one coordinate for each of the 1 to 3 axes, in reverse order. One that is not finite reads
/// nothing.
void grid_taps(const GridSampling& sampling, std::span<const ImageAxis> axes, const float* point, Taps& taps);

/// Computes the channels of bin (`row`, `column`) of `region`, which is x1, y1, x2, y2.
void pool_roi_bin(const RoiSampling& sampling, const float* image, ImageAxis height, ImageAxis width,
                  const float* region, int64_t row, int64_t column, std::span<float> result);

}  // namespace intaglio
