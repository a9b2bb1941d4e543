#include "samples/resize.h"

#include <algorithm>
#include <cmath>

namespace intaglio {
namespace {

// Weights are in fixed point, so that every CPU gives the same pixels.
constexpr uint64_t kUnit = 1U << 11U;
constexpr uint8_t kPadding = 114;

/// The two source positions around a target position.
struct Neighbours {
  int64_t first;
  int64_t second;
  uint32_t second_weight;

  [[nodiscard]] uint64_t blend(uint64_t at_first, uint64_t at_second) const {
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

/// Where on the canvas the photograph goes.
struct Frame {
  int64_t width;
  int64_t height;
  int64_t left = 0;
  int64_t top = 0;
};

template <class Value>
void draw(const Photograph& photograph, std::vector<Value> Photograph::* pixels, Frame frame,
          Photograph& canvas) {
  const std::vector<Neighbours> rows = neighbours_along(photograph.height, frame.height);
  const std::vector<Neighbours> columns = neighbours_along(photograph.width, frame.width);
  (canvas.*pixels).assign(canvas.width * canvas.height * 3, kPadding);
  for (int64_t y = 0; y < frame.height; ++y) {
    const Neighbours row = rows[y];
    const Value* upper = &(photograph.*pixels)[row.first * photograph.width * 3];
    const Value* lower = &(photograph.*pixels)[row.second * photograph.width * 3];
    Value* target = &(canvas.*pixels)[((frame.top + y) * canvas.width + frame.left) * 3];
    for (const Neighbours column : columns) {
      for (int64_t c = 0; c < 3; ++c) {
        const int64_t left = column.first * 3 + c;
        const int64_t right = column.second * 3 + c;
        const uint64_t sum =
            row.blend(column.blend(upper[left], upper[right]), column.blend(lower[left], lower[right]));
        *target++ = (sum + kUnit * kUnit / 2) / (kUnit * kUnit);
      }
    }
  }
}

Frame frame_for(const Photograph& photograph, int64_t width, int64_t height, ResizeMode mode) {
  if (mode == ResizeMode::stretch) return {width, height};
  // In doubles, like the Python that detectors are trained with. YOLOX truncates, even where that falls one
  // pixel short, and Ultralytics rounds.
  const bool is_centred = mode == ResizeMode::centred_letterbox;
  const double ratio = std::min(static_cast<double>(width) / static_cast<double>(photograph.width),
                                static_cast<double>(height) / static_cast<double>(photograph.height));
  const auto scaled = [&](int64_t side) {
    const double exact = static_cast<double>(side) * ratio;
    return std::max<int64_t>(static_cast<int64_t>(is_centred ? std::nearbyint(exact) : exact), 1);
  };
  const Frame frame{scaled(photograph.width), scaled(photograph.height)};
  return is_centred ? Frame{frame.width, frame.height, (width - frame.width) / 2, (height - frame.height) / 2}
                    : frame;
}

}  // namespace

Photograph resize(const Photograph& photograph, int64_t width, int64_t height, ResizeMode mode) {
  const Frame frame = frame_for(photograph, width, height, mode);
  Photograph canvas{width, height};
  draw(photograph, &Photograph::rgb, frame, canvas);
  if (!photograph.rgb16.empty()) draw(photograph, &Photograph::rgb16, frame, canvas);
  return canvas;
}

}  // namespace intaglio
