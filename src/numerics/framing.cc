#include "numerics/framing.h"

#include <array>
#include <cmath>

#include "support/shape.h"

namespace intaglio {
namespace {

double ratio_of(int64_t numerator, int64_t denominator) {
  return static_cast<double>(numerator) / static_cast<double>(denominator);
}

double letterbox_ratio(Extent frame, Extent canvas) {
  return std::min(ratio_of(canvas.width, frame.width), ratio_of(canvas.height, frame.height));
}

/// As torchvision's Resize and CenterCrop: the longer side is truncated, and half a pixel rounds to even.
FramePlace place_for_crop(Extent frame, Extent canvas) {
  const Extent size{std::max(canvas.width, canvas.height * frame.width / frame.height),
                    std::max(canvas.height, canvas.width * frame.height / frame.width)};
  const auto start = [](int64_t excess) { return -std::llrint(ratio_of(excess, 2)); };
  return {size, start(size.width - canvas.width), start(size.height - canvas.height)};
}

size_t height_axis(size_t rank, const ImageLayout& layout) {
  return rank - (layout.has_channels_first ? 2 : 3);
}

}  // namespace

std::optional<ImageLayout> layout_of_one_image(const TensorSpec& input) {
  Shape shape = input.shape;
  if (shape.size() == 4 && std::ranges::count(input.bounded_axes, 0) > 0)
    shape[0] = std::min<int64_t>(shape[0], 1);
  const std::optional layout = ImageLayout::of(shape);
  return layout && layout->images == 1 && shape.size() <= 4 ? layout : std::nullopt;
}

Extent canvas_for(const TensorSpec& input, const ImageLayout& layout, Extent frame, ResizeMode mode) {
  if (input.multiples.empty()) return {layout.width, layout.height};
  const std::span multiples = std::span(input.multiples).subspan(height_axis(input.shape.size(), layout), 2);
  const std::array sides = {frame.height, frame.width};
  std::array canvas = {layout.height, layout.width};
  const auto fitting_scale = [&](size_t side) { return ratio_of(canvas[side], sides[side]); };
  for (const size_t side : {0, 1}) {
    if (multiples[side] > 0) canvas[side] -= canvas[side] % multiples[side];
  }
  const double scale = multiples[0] == 0   ? fitting_scale(0)
                       : multiples[1] == 0 ? fitting_scale(1)
                                           : std::min(fitting_scale(0), fitting_scale(1));
  for (const size_t side : {0, 1}) {
    const int64_t multiple = multiples[side];
    if (multiple <= 0) continue;
    const int64_t exact = std::llround(std::min(static_cast<double>(sides[side]) * scale, 1e9));
    // A letterbox pads up to the next multiple, and the others go to the nearest.
    const bool pads = mode == ResizeMode::letterbox || mode == ResizeMode::centred_letterbox;
    const int64_t rounded = round_up(pads ? exact : exact - (multiple - 1) / 2, multiple);
    canvas[side] = std::max<int64_t>(std::min(std::max(rounded, multiple), canvas[side]), 1);
  }
  return {canvas[1], canvas[0]};
}

void set_sides(std::span<int64_t> shape, const ImageLayout& layout, Extent canvas) {
  if (shape.size() == 4) shape[0] = 1;
  shape[height_axis(shape.size(), layout)] = canvas.height;
  shape[height_axis(shape.size(), layout) + 1] = canvas.width;
}

FramePlace place_frame(Extent frame, Extent canvas, ResizeMode mode) {
  if (mode == ResizeMode::stretch) return {canvas};
  if (mode == ResizeMode::crop) return place_for_crop(frame, canvas);
  // In doubles, like the Python that detectors are trained with. YOLOX truncates, even where that falls one
  // pixel short, and Ultralytics rounds.
  const bool is_centred = mode == ResizeMode::centred_letterbox;
  const auto scaled = [&](int64_t side) {
    const double exact = static_cast<double>(side) * letterbox_ratio(frame, canvas);
    return std::max<int64_t>(static_cast<int64_t>(is_centred ? std::nearbyint(exact) : exact), 1);
  };
  const Extent size{scaled(frame.width), scaled(frame.height)};
  if (!is_centred) return {size};
  return {size, (canvas.width - size.width) / 2, (canvas.height - size.height) / 2};
}

FrameMapping mapping_of(Extent frame, Extent canvas, ResizeMode mode) {
  const FramePlace place = place_frame(frame, canvas, mode);
  return {.left = static_cast<float>(place.left),
          .top = static_cast<float>(place.top),
          .scale_x = static_cast<float>(ratio_of(frame.width, place.size.width)),
          .scale_y = static_cast<float>(ratio_of(frame.height, place.size.height)),
          .frame_width = frame.width,
          .frame_height = frame.height,
          .input_width = canvas.width,
          .input_height = canvas.height};
}

Neighbours Neighbours::of(int64_t target, int64_t source_size, int64_t target_size) {
  const auto place = static_cast<float>(
      (static_cast<double>(target) + 0.5) * (1 / ratio_of(target_size, source_size)) - 0.5);
  const auto first = static_cast<int64_t>(std::floor(place));
  const float share = place - static_cast<float>(first);
  const auto weight = [](float part) { return static_cast<uint32_t>(std::lrint(part * kUnit)); };
  return {std::clamp<int64_t>(first, 0, source_size - 1), std::min(first + 1, source_size - 1),
          weight(1 - share), weight(share)};
}

}  // namespace intaglio
