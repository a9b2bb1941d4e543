// How a window slides over the depth, height and width of a channels-last tensor.
#pragma once

#include "runtime/cpu/operation.h"

namespace intaglio::runtime {

struct WindowAxis {
  int64_t input = 1;
  int64_t output = 1;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  /// The padding before the first element. Whatever a window reaches after the last is padding too.
  int64_t pad = 0;
  /// The input's stride along this axis, in elements.
  int64_t input_stride = 0;

  /// Where tap `tap` of output `position` reads. It may be outside the input.
  [[nodiscard]] int64_t source(int64_t position, int64_t tap) const {
    return position * stride + tap * dilation - pad;
  }
  [[nodiscard]] bool holds(int64_t position) const { return position >= 0 && position < input; }
  /// Of `count` positions, `spacing` apart from `start` on, gives the range [first, end) that is not padding.
  [[nodiscard]] std::pair<int64_t, int64_t> inside(int64_t start, int64_t spacing, int64_t count) const {
    const auto count_before = [&](int64_t place) {
      const int64_t distance = std::max<int64_t>(place - start, 0);
      return std::min(spacing == 1 ? distance : ceil_div(distance, spacing), count);
    };
    return {count_before(0), count_before(input)};
  }
  /// How much padded input `outputs` consecutive outputs read.
  [[nodiscard]] int64_t reach(int64_t outputs) const {
    return (outputs - 1) * stride + (kernel - 1) * dilation + 1;
  }
  /// How many earlier outputs read some of what an output reads.
  [[nodiscard]] int64_t overlap() const { return (kernel - 1) * dilation / stride; }
};

/// Tensors with fewer than three spatial axes get axes of size 1 in front.
struct Window {
  Window(const Step& step, const steps::Windowed& kind, std::span<const int64_t> kernel);

  [[nodiscard]] int64_t taps() const { return depth.kernel * height.kernel * width.kernel; }
  /// The row of an output pixel, with the output seen as a matrix.
  [[nodiscard]] int64_t row(int64_t plane, int64_t line, int64_t pixel) const {
    return (plane * height.output + line) * width.output + pixel;
  }
  /// Whether each output pixel reads exactly the input pixel at its own place.
  [[nodiscard]] bool is_pointwise() const;

  WindowAxis depth;
  WindowAxis height;
  WindowAxis width;
};

}  // namespace intaglio::runtime
