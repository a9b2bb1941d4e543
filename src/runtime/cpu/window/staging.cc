#include "runtime/cpu/window/staging.h"

namespace intaglio::runtime {
namespace {

/// How far apart in the input the staged elements lie. A window of size 1 stages only those that it reads.
int64_t spacing(const WindowAxis& axis) { return axis.kernel == 1 ? axis.stride : 1; }
int64_t staged_stride(const WindowAxis& axis) { return axis.kernel == 1 ? 1 : axis.stride; }
int64_t staged_count(const WindowAxis& axis, int64_t outputs) {
  return axis.kernel == 1 ? outputs : axis.reach(outputs);
}

int64_t even_part(int64_t size, int64_t most) {
  size = std::max<int64_t>(size, 1);
  return ceil_div(size, ceil_div(size, std::max<int64_t>(most, 1)));
}

}  // namespace

void check_staged_size(int64_t bytes) {
  if (bytes > INT32_MAX) {
    fail(ErrorKind::unsupported, "its window and padding cover more than the limit of 2 GiB at once. ",
         "Use a smaller kernel or dilation");
  }
}

Staging::Staging(const kernels::Kernels& kernels, const Window& window, StagedPixel pixel, int64_t most_lines,
                 int64_t most_pixels)
    : window_(window),
      pixel_(pixel),
      copy_(kernels.copy_bytes),
      lines_(even_part(window.height.output, most_lines)),
      pixels_(even_part(window.width.output, most_pixels)) {
  const auto& [depth, height, width] = window;
  regions_down_ = ceil_div(height.output, lines_);
  regions_across_ = ceil_div(width.output, pixels_);
  const std::array shape = {depth.kernel, staged_count(height, lines_), staged_count(width, pixels_),
                            std::max<int64_t>(pixel.bytes(), 1)};
  staged_bytes_ = element_count(shape);
  check_staged_size(staged_bytes_);
  line_bytes_ = shape[2] * pixel.bytes();
  plane_bytes_ = shape[1] * line_bytes_;

  const auto place = [&](int64_t z, int64_t y, int64_t x) {
    return static_cast<int32_t>(z * plane_bytes_ + y * line_bytes_ + x * pixel.bytes());
  };
  for (int64_t y = 0; y < lines_; ++y) {
    for (int64_t x = 0; x < pixels_; ++x)
      origins_.push_back(place(0, y * staged_stride(height), x * staged_stride(width)));
  }
  origins_.resize(origins_.size() + kernels::kWindowPixels);
  for (int64_t tap = 0; tap < window.taps(); ++tap) {
    const int64_t line = tap / width.kernel;
    taps_.push_back(place(line / height.kernel, line % height.kernel * height.dilation,
                          tap % width.kernel * width.dilation));
  }
}

int64_t Staging::staged_lines(const Region& region) const {
  return staged_count(window_.height, region.lines);
}

Region Staging::region(int64_t index) const {
  const int64_t strip = index / regions_across_;
  const int64_t line = strip % regions_down_ * lines_;
  const int64_t pixel = index % regions_across_ * pixels_;
  return {strip / regions_down_, line, std::min(lines_, window_.height.output - line), pixel,
          std::min(pixels_, window_.width.output - pixel)};
}

Staging::Across Staging::across(const Region& region) const {
  const WindowAxis& width = window_.width;
  const int64_t start = width.source(region.first_pixel, 0);
  const int64_t count = staged_count(width, region.pixels);
  const auto [left, right] = width.inside(start, spacing(width), count);
  const int64_t first = right > left ? start + left * spacing(width) : 0;
  return {left, right - left, count - right, first * width.input_stride,
          right > left + 1 ? width.input_stride * spacing(width) : 0};
}

void Staging::fill(const Operand& input, const Region& region, const Channels& channels,
                   std::byte* staged) const {
  const WindowAxis& height = window_.height;
  const Across parts = across(region);
  for_each_line(input, region, staged, [&](std::byte* line, int64_t index, int64_t plane) {
    const int64_t y = height.source(region.first_line, 0) + index * spacing(height);
    fill_line(parts, plane >= 0 && height.holds(y), channels.padding, line, [&](std::byte* place) {
      pixel_.convert_pixels(input, plane + y * height.input_stride + parts.offset + channels.first,
                            parts.stride, parts.pixels, place, pixel_.bytes());
    });
  });
}

}  // namespace intaglio::runtime
