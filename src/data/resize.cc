#include "data/resize.h"

#include <algorithm>

namespace intaglio {
namespace {

// Weights are in fixed point, so that every CPU gives the same pixels. Two of them and a pixel fit 32 bits.
constexpr uint32_t kUnit = 1U << 11U;
constexpr uint8_t kPadding = 114;

/// The two source positions around a target position.
struct Neighbours {
  int64_t first;
  int64_t second;
  uint32_t second_weight;

  [[nodiscard]] uint32_t blend(uint32_t at_first, uint32_t at_second) const {
    return at_first * (kUnit - second_weight) + at_second * second_weight;
  }
};

std::vector<Neighbours> neighbours_along(int64_t source_size, int64_t target_size) {
  std::vector<Neighbours> all(target_size);
  for (int64_t i = 0; i < target_size; ++i) {
    // The source position, (i + 1/2) * source_size / target_size - 1/2, as an exact fraction.
    const int64_t numerator = std::max<int64_t>((2 * i + 1) * source_size - target_size, 0);
    const int64_t denominator = 2 * target_size;
    const int64_t first = numerator / denominator;
    const int64_t weight = (numerator % denominator * kUnit + denominator / 2) / denominator;
    all[i] = {first, std::min(first + 1, source_size - 1), static_cast<uint32_t>(weight)};
  }
  return all;
}

/// Fills the top left `width` by `height` pixels of `canvas`.
void draw(const Photograph& photograph, int64_t width, int64_t height, Photograph& canvas) {
  const std::vector<Neighbours> rows = neighbours_along(photograph.height, height);
  const std::vector<Neighbours> columns = neighbours_along(photograph.width, width);
  for (int64_t y = 0; y < height; ++y) {
    const Neighbours row = rows[y];
    const uint8_t* upper = &photograph.rgb[row.first * photograph.width * 3];
    const uint8_t* lower = &photograph.rgb[row.second * photograph.width * 3];
    uint8_t* target = &canvas.rgb[y * canvas.width * 3];
    for (const Neighbours column : columns) {
      for (int64_t c = 0; c < 3; ++c) {
        const int64_t left = column.first * 3 + c;
        const int64_t right = column.second * 3 + c;
        const uint32_t sum =
            row.blend(column.blend(upper[left], upper[right]), column.blend(lower[left], lower[right]));
        *target++ = (sum + kUnit * kUnit / 2) / (kUnit * kUnit);
      }
    }
  }
}

Photograph grey_canvas(int64_t width, int64_t height) {
  return {width, height, std::vector<uint8_t>(width * height * 3, kPadding)};
}

}  // namespace

Photograph stretch(const Photograph& photograph, int64_t width, int64_t height) {
  Photograph canvas = grey_canvas(width, height);
  draw(photograph, width, height, canvas);
  return canvas;
}

Photograph letterbox(const Photograph& photograph, int64_t width, int64_t height) {
  // In doubles, like the Python that detectors are trained with, even where that falls one pixel short.
  const double ratio = std::min(static_cast<double>(width) / static_cast<double>(photograph.width),
                                static_cast<double>(height) / static_cast<double>(photograph.height));
  const auto scaled = [ratio](int64_t side) {
    return std::max<int64_t>(static_cast<int64_t>(static_cast<double>(side) * ratio), 1);
  };
  Photograph canvas = grey_canvas(width, height);
  draw(photograph, scaled(photograph.width), scaled(photograph.height), canvas);
  return canvas;
}

}  // namespace intaglio
