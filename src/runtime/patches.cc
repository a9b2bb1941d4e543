#include "runtime/patches.h"

#include "kernels/registry.h"

namespace intaglio::runtime {

PatchGatherer::PatchGatherer(const Preparation& preparation, const Window& window, int64_t group_channels,
                             const std::byte* padding)
    : window_(window), padding_(padding), channels_(group_channels) {
  const kernels::Kernels& kernels = preparation.kernels;
  const DType dtype = preparation.input(0).dtype;
  input_bytes_ = size_of(dtype);
  patch_bytes_ = 4 / kernels.gemm[kernels::storage_of(dtype)].elements_per_word;
  copy_ = patch_bytes_ == input_bytes_ ? kernels.copy_bytes : kernels.widen_bytes;
  tap_units_ = channels_ * input_bytes_;

  stride_bytes_ = round_up(std::max<int64_t>(window.taps() * channels_, 1) * patch_bytes_, kAlignment / 2);
  if (stride_bytes_ % 1024 == 0) stride_bytes_ += kAlignment;  // or all rows would fall in a few cache sets

  const WindowAxis& width = window.width;
  const auto first_output_reaching = [&](int64_t position, int64_t tap) {
    return ceil_div(std::max<int64_t>(position - width.source(0, tap), 0), width.stride);
  };
  for (int64_t tap = 0; tap < width.kernel; ++tap) {
    inside_.emplace_back(first_output_reaching(0, tap), first_output_reaching(width.input, tap));
  }
}

Patches PatchGatherer::gather(const Operand& input, const Walk& pixels, int64_t group, int64_t first_row,
                              int64_t rows, std::byte* buffer) const {
  const int64_t first_channel = group * channels_;
  if (window_.is_pointwise()) {
    const int64_t pixel_bytes = pixels.run_strides()[0] * input_bytes_;
    const bool whole_words = patch_bytes_ == input_bytes_ && channels_ * input_bytes_ % 4 == 0;
    if (whole_words && first_row % pixels.run_length() + rows <= pixels.run_length()) {
      return {input.at(pixels.offsets(first_row)[0] + first_channel), pixel_bytes};
    }
    pixels.for_each_run(first_row, first_row + rows, [&](int64_t row, int64_t count, const auto& offsets) {
      copy_(input.at(offsets[0] + first_channel), pixel_bytes, buffer + (row - first_row) * stride_bytes_,
            stride_bytes_, count, tap_units_);
    });
    return {buffer, stride_bytes_};
  }

  const auto& [depth, height, width] = window_;
  const int64_t line_bytes = width.kernel * channels_ * patch_bytes_;
  for (int64_t row = first_row, count = 0; row < first_row + rows; row += count) {
    const int64_t x = row % width.output;
    const int64_t y = row / width.output % height.output;
    const int64_t plane = row / width.output / height.output;
    const int64_t image_offset = plane / depth.output * input.strides[0] + first_channel;
    count = std::min(first_row + rows - row, width.output - x);
    std::byte* patches = buffer + (row - first_row) * stride_bytes_;
    for (int64_t depth_tap = 0; depth_tap < depth.kernel; ++depth_tap) {
      const int64_t source_z = depth.source(plane % depth.output, depth_tap);
      for (int64_t height_tap = 0; height_tap < height.kernel; ++height_tap, patches += line_bytes) {
        const int64_t source_y = height.source(y, height_tap);
        Line line{nullptr, padding_ + first_channel * input_bytes_};
        if (depth.holds(source_z) && height.holds(source_y)) {
          line.pixels =
              input.at(image_offset + source_z * depth.input_stride + source_y * height.input_stride);
        }
        gather_line(line, x, x + count, patches);
      }
    }
  }
  return {buffer, stride_bytes_};
}

/// Away from the borders, the taps along a line are usually adjacent in memory, and take one copy.
void PatchGatherer::gather_line(Line line, int64_t begin, int64_t end, std::byte* patches) const {
  const WindowAxis& width = window_.width;
  const int64_t middle_begin = std::max(begin, inside_.front().first);
  const int64_t middle_end = std::min(end, inside_.back().second);
  if (line.pixels == nullptr || width.input_stride * width.dilation != channels_ ||
      middle_begin >= middle_end) {
    return gather_taps(line, begin, end, patches);
  }
  const int64_t pixel_bytes = width.input_stride * input_bytes_;
  gather_taps(line, begin, middle_begin, patches);
  copy_(line.pixels + width.source(middle_begin, 0) * pixel_bytes, width.stride * pixel_bytes,
        patches + (middle_begin - begin) * stride_bytes_, stride_bytes_, middle_end - middle_begin,
        width.kernel * tap_units_);
  gather_taps(line, middle_end, end, patches + (middle_end - begin) * stride_bytes_);
}

void PatchGatherer::gather_taps(Line line, int64_t begin, int64_t end, std::byte* patches) const {
  const WindowAxis& width = window_.width;
  const int64_t pixel_bytes = width.input_stride * input_bytes_;
  for (int64_t tap = 0; begin < end && tap < width.kernel; ++tap, patches += channels_ * patch_bytes_) {
    const auto fill = [&](int64_t from, int64_t to, const std::byte* source, int64_t source_stride) {
      if (from < to)
        copy_(source, source_stride, patches + (from - begin) * stride_bytes_, stride_bytes_, to - from,
              tap_units_);
    };
    const int64_t first = line.pixels == nullptr ? end : std::clamp(inside_[tap].first, begin, end);
    const int64_t last = std::clamp(inside_[tap].second, first, end);
    fill(begin, first, line.padding, 0);
    if (first < last)
      fill(first, last, line.pixels + width.source(first, tap) * pixel_bytes, width.stride * pixel_bytes);
    fill(last, end, line.padding, 0);
  }
}

}  // namespace intaglio::runtime
