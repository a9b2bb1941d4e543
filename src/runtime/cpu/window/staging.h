// Copies the input that a region of the output reads into scratch memory, with its padding.
//
// In return for one pass over the input, kernels know nothing of borders, and each code is widened once
// instead of once per tap.
#pragma once

#include "runtime/cpu/window/window.h"

namespace intaglio::runtime {

/// A rectangle in one plane of the output.
struct Region {
  int64_t plane;
  int64_t first_line;
  int64_t lines;
  int64_t first_pixel;
  int64_t pixels;
};

struct StagedPixel {
  /// Converts from the input's type to the staged type.
  kernels::CopyKernel convert;
  int64_t channels;
  int64_t element_bytes;

  [[nodiscard]] int64_t bytes() const { return channels * element_bytes; }

  /// Stages `count` pixels. Where neither side has gaps, that is one long row.
  void convert_pixels(const Operand& input, int64_t offset, int64_t stride, int64_t count, std::byte* to,
                      int64_t to_stride_bytes) const {
    const bool is_one_run = stride == channels && to_stride_bytes == bytes();
    convert(input.at(offset), stride * input.element_bytes, to, to_stride_bytes, is_one_run ? 1 : count,
            (is_one_run ? count : 1) * channels * input.element_bytes);
  }
};

/// Which of the channels to stage.
struct Channels {
  int64_t first;
  /// The padding value, as one staged pixel.
  const void* padding;
};

/// Throws if one thread would need too much memory for a window.
void check_staged_size(int64_t bytes);

class Staging {
 public:
  /// Divides each plane evenly, into regions of at most this size.
  Staging(const kernels::Kernels& kernels, const Window& window, StagedPixel pixel, int64_t most_lines,
          int64_t most_pixels);

  [[nodiscard]] int64_t region_count(int64_t images) const {
    return images * window_.depth.output * regions_down_ * regions_across_;
  }
  [[nodiscard]] Region region(int64_t index) const;
  /// The size of all regions but those at the far edges.
  [[nodiscard]] int64_t lines() const { return lines_; }
  [[nodiscard]] int64_t pixels() const { return pixels_; }

  /// The scratch memory for a region, with a spare vector that kernels may read or write.
  [[nodiscard]] int64_t bytes() const { return round_up(staged_bytes_, kAlignment) + kAlignment; }
  [[nodiscard]] int64_t line_bytes() const { return line_bytes_; }
  /// Output pixel x of a region's line y reads at origins(y)[x] + taps()[t] bytes. Another
  /// `kernels::kWindowPixels` origins follow the last.
  [[nodiscard]] const int32_t* origins(int64_t line) const { return &origins_[line * pixels_]; }
  [[nodiscard]] std::span<const int32_t> taps() const { return taps_; }

  /// What the staged lines of a region hold, from left to right.
  struct Across {
    int64_t before;
    int64_t pixels;
    int64_t after;
    /// The offset in an input line of the first of `pixels`, and the stride from one to the next.
    int64_t offset;
    int64_t stride;
  };
  [[nodiscard]] Across across(const Region& region) const;

  /// Calls `visit(staged line, index, plane)` for each of a region's staged lines. `plane` is the offset of
  /// the line's plane in the input, or negative for a plane of padding.
  template <class Visit>
  void for_each_line(const Operand& input, const Region& region, std::byte* staged, Visit visit) const {
    const WindowAxis& depth = window_.depth;
    const int64_t image = depth.output == 1 ? region.plane : region.plane / depth.output;
    const int64_t lines = staged_lines(region);
    for (int64_t tap = 0; tap < depth.kernel; ++tap) {
      const int64_t z = depth.source(region.plane - image * depth.output, tap);
      const int64_t plane = depth.holds(z) ? image * input.strides[0] + z * depth.input_stride : -1;
      for (int64_t index = 0; index < lines; ++index)
        visit(staged + tap * plane_bytes_ + index * line_bytes_, index, plane);
    }
  }

  /// Writes a staged line's padding, and calls `copy(place)` for the input's pixels if the line has any.
  template <class Copy>
  void fill_line(const Across& parts, bool is_inside, const void* padding, std::byte* line, Copy copy) const {
    const int64_t bytes = pixel_.bytes();
    const auto pad = [&](int64_t first, int64_t count) {
      if (count > 0) copy_(padding, 0, line + first * bytes, bytes, count, bytes);
    };
    if (!is_inside || parts.pixels == 0) return pad(0, parts.before + parts.pixels + parts.after);
    pad(0, parts.before);
    copy(line + parts.before * bytes);
    pad(parts.before + parts.pixels, parts.after);
  }

  void fill(const Operand& input, const Region& region, const Channels& channels, std::byte* staged) const;

 private:
  [[nodiscard]] int64_t staged_lines(const Region& region) const;

  Window window_;
  StagedPixel pixel_;
  kernels::CopyKernel copy_;
  int64_t regions_down_;
  int64_t regions_across_;
  int64_t lines_;
  int64_t pixels_;
  int64_t line_bytes_;
  int64_t plane_bytes_;
  int64_t staged_bytes_;
  std::vector<int32_t> origins_;
  std::vector<int32_t> taps_;
};

}  // namespace intaglio::runtime
