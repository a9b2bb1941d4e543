#include "numerics/sampling.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "numerics/arithmetic.h"
#include "support/convert.h"

namespace intaglio {
namespace {

/// Coordinates are clamped to this, which is far outside any image and well within int64.
constexpr float kFarthest = 0x1p40F;

/// The taps along one axis.
struct AxisTaps {
  int64_t count = 0;
  std::array<int64_t, 4> offsets{};
  std::array<float, 4> weights{};
};

float in_pixels(float coordinate, int64_t size, bool align_corners) {
  return std::clamp(pixel_position(coordinate, size, align_corners), -kFarthest, kFarthest);
}

/// Reflects about the centres of the outermost pixels if corners are aligned, and else about their edges.
int64_t reflected(int64_t pixel, int64_t size, bool align_corners) {
  if (size == 1) return 0;
  const int64_t period = 2 * (align_corners ? size - 1 : size);
  const int64_t phase = (pixel % period + period) % period;
  return phase < size ? phase : period - phase - (align_corners ? 0 : 1);
}

std::optional<int64_t> padded(const GridSampling& sampling, int64_t pixel, int64_t size) {
  if (pixel >= 0 && pixel < size) return pixel;
  if (sampling.padding == GridSampling::Padding::zeros || size == 0) return std::nullopt;
  if (sampling.padding == GridSampling::Padding::border) return pixel < 0 ? 0 : size - 1;
  return reflected(pixel, size, sampling.align_corners);
}

/// Keys' cubic with a = -0.75, at distances up to 1 and from 1 to 2.
float near_cubic(float distance) { return (1.25F * distance - 2.25F) * distance * distance + 1; }
float far_cubic(float distance) { return ((-0.75F * distance + 3.75F) * distance - 6) * distance + 3; }

AxisTaps axis_taps(const GridSampling& sampling, ImageAxis axis, float coordinate) {
  AxisTaps taps;
  const auto add = [&](int64_t pixel, float weight) {
    if (const std::optional source = padded(sampling, pixel, axis.size)) {
      taps.offsets[taps.count] = *source * axis.stride;
      taps.weights[taps.count++] = weight;
    }
  };
  const float position = in_pixels(coordinate, axis.size, sampling.align_corners);
  const float whole = std::floor(position);
  const float fraction = position - whole;
  const auto pixel = static_cast<int64_t>(whole);
  switch (sampling.mode) {
    case GridSampling::Mode::nearest: add(static_cast<int64_t>(std::nearbyint(position)), 1); break;
    case GridSampling::Mode::linear:
      add(pixel, 1 - fraction);
      add(pixel + 1, fraction);
      break;
    case GridSampling::Mode::cubic:
      add(pixel - 1, far_cubic(fraction + 1));
      add(pixel, near_cubic(fraction));
      add(pixel + 1, near_cubic(1 - fraction));
      add(pixel + 2, far_cubic(2 - fraction));
      break;
  }
  return taps;
}

/// Replaces each tap by its products with the taps of `inner`. Going backwards lets it work in place.
void spread(Taps& taps, const AxisTaps& inner) {
  for (int64_t outer = taps.count - 1; outer >= 0; --outer) {
    const int64_t offset = taps.offsets[outer];
    const float weight = taps.weights[outer];
    for (int64_t tap = 0; tap < inner.count; ++tap) {
      taps.offsets[outer * inner.count + tap] = offset + inner.offsets[tap];
      taps.weights[outer * inner.count + tap] = weight * inner.weights[tap];
    }
  }
  taps.count *= inner.count;
}

/// The evenly spaced samples along one side of a region's bin.
class BinSide {
 public:
  BinSide(const RoiSampling& sampling, ImageAxis axis, float from, float to, int64_t bins, int64_t bin)
      : axis_(axis) {
    const float shift = sampling.half_pixel ? 0.5F : 0;
    const float extent = (to - shift) - (from - shift);
    size_ = (sampling.half_pixel ? extent : std::max(extent, 1.0F)) / static_cast<float>(bins);
    start_ = from - shift + static_cast<float>(bin) * size_;
    if (!std::isfinite(size_) || !std::isfinite(start_) || axis.size == 0) return;
    count_ = sampling.samples > 0 ? sampling.samples
                                  : static_cast<int64_t>(std::clamp(std::ceil(size_), 0.0F, kFarthest));
    end_ = count_;
    if (sampling.samples == 0 && size_ > 2) keep_near_image();
  }

  [[nodiscard]] int64_t count() const { return count_; }
  /// Samples before `begin` and from `end` on lie outside the image.
  [[nodiscard]] int64_t begin() const { return begin_; }
  [[nodiscard]] int64_t end() const { return end_; }

  /// Two taps, or none for a sample that is more than a pixel outside the image.
  [[nodiscard]] AxisTaps taps(int64_t sample) const {
    const float position = start_ + (static_cast<float>(sample) + 0.5F) * size_ / static_cast<float>(count_);
    if (!(position >= -1 && position <= static_cast<float>(axis_.size))) return {};
    const float inside = std::max(position, 0.0F);
    const int64_t low = std::min(static_cast<int64_t>(inside), axis_.size - 1);
    const int64_t high = std::min(low + 1, axis_.size - 1);
    const float fraction = low == high ? 0 : inside - static_cast<float>(low);
    return {2, {low * axis_.stride, high * axis_.stride}, {1 - fraction, fraction}};
  }

 private:
  /// Bounds the work by the size of the image, however large the region. Samples are over 2/3 pixel apart.
  void keep_near_image() {
    const double spacing = static_cast<double>(size_) / static_cast<double>(count_);
    const double first = (-1.0 - start_) / spacing - 2;
    begin_ = static_cast<int64_t>(std::clamp(first, 0.0, static_cast<double>(count_)));
    end_ = std::min(count_, begin_ + 2 * axis_.size + 8);
  }

  ImageAxis axis_;
  float start_ = 0;
  float size_ = 0;
  int64_t count_ = 0;
  int64_t begin_ = 0;
  int64_t end_ = 0;
};

/// The pixels [first, second) that bin `bin` of `bins` touches, in a region from pixel `start` to pixel
/// `end`.
std::pair<int64_t, int64_t> pixels_of_bin(float start, float end, int64_t bins, int64_t bin, int64_t size) {
  const float first = std::round(start);
  const float bin_size = std::max(std::round(end) - first + 1, 1.0F) / static_cast<float>(bins);
  const auto pixel = [&](float offset) {
    return std::clamp<int64_t>(convert_element<int64_t>(first + offset), 0, size);
  };
  return {pixel(std::floor(static_cast<float>(bin) * bin_size)),
          pixel(std::ceil(static_cast<float>(bin + 1) * bin_size))};
}

}  // namespace

void grid_taps(const GridSampling& sampling, std::span<const ImageAxis> axes, const float* point,
               Taps& taps) {
  if (axes.size() == 2) {
    taps.count = bilinear_taps(sampling, axes[0], axes[1], point, taps.offsets.data(), taps.weights.data());
    if (taps.count > 0) return;
  }
  taps_axis_by_axis(sampling, axes, point, taps);
}

void taps_axis_by_axis(const GridSampling& sampling, std::span<const ImageAxis> axes, const float* point,
                       Taps& taps) {
  taps.count = 1;
  taps.offsets[0] = 0;
  taps.weights[0] = 1;
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    const float coordinate = point[axes.size() - 1 - axis];
    spread(taps, std::isfinite(coordinate) ? axis_taps(sampling, axes[axis], coordinate) : AxisTaps{});
  }
}

void pool_roi_bin(const RoiSampling& sampling, const float* image, ImageAxis height, ImageAxis width,
                  const float* region, int64_t row, int64_t column, std::span<float> result) {
  if (sampling.whole_pixels) {
    const auto [top, bottom] = pixels_of_bin(region[1], region[3], sampling.height, row, height.size);
    const auto [left, right] = pixels_of_bin(region[0], region[2], sampling.width, column, width.size);
    std::ranges::fill(result, top < bottom && left < right ? arithmetic::start_of(Reduction::max) : 0);
    for (int64_t y = top; y < bottom; ++y) {
      for (int64_t x = left; x < right; ++x) {
        const float* pixel = image + y * height.stride + x * width.stride;
        for (size_t i = 0; i < result.size(); ++i) result[i] = arithmetic::maximum(result[i], pixel[i]);
      }
    }
    return;
  }

  const BinSide rows(sampling, height, region[1], region[3], sampling.height, row);
  const BinSide columns(sampling, width, region[0], region[2], sampling.width, column);
  const float samples = static_cast<float>(rows.count()) * static_cast<float>(columns.count());
  std::ranges::fill(result, sampling.maximum ? arithmetic::start_of(Reduction::max) : 0);

  int64_t inside = 0;
  for (int64_t y = rows.begin(); y < rows.end(); ++y) {
    const AxisTaps vertical = rows.taps(y);
    for (int64_t x = columns.begin(); vertical.count > 0 && x < columns.end(); ++x) {
      const AxisTaps horizontal = columns.taps(x);
      if (horizontal.count == 0) continue;
      ++inside;
      for (int tap = 0; tap < 4; ++tap) {
        const float* pixel = image + vertical.offsets[tap / 2] + horizontal.offsets[tap % 2];
        const float weight = vertical.weights[tap / 2] * horizontal.weights[tap % 2];
        // ONNX takes the maximum of the weighted corners, and not of their sums.
        for (size_t channel = 0; channel < result.size(); ++channel) {
          const float term = weight * pixel[channel];
          result[channel] =
              sampling.maximum ? arithmetic::maximum(result[channel], term) : result[channel] + term;
        }
      }
    }
  }

  // A sample outside the image counts as zero, and so does a bin with no samples.
  if (!sampling.maximum) {
    for (float& sum : result) sum /= std::max(samples, 1.0F);
  } else if (inside == 0 || static_cast<float>(inside) < samples) {
    for (float& largest : result) largest = arithmetic::maximum(largest, 0.0F);
  }
}

}  // namespace intaglio
