#include "numerics/antialiasing.h"

#include <cmath>

namespace intaglio {

// A triangle is twice as wide as the part of the source that its position stands for, and at least 2.
TriangleFilter::TriangleFilter(int64_t longest_source, int64_t longest_canvas)
    : taps_(std::make_unique_for_overwrite<Taps[]>(longest_canvas)),
      weights_(std::make_unique_for_overwrite<int32_t[]>(2 * longest_source + 4 * longest_canvas)) {}

void TriangleFilter::plan(int64_t source, int64_t scaled, int64_t first, int64_t count) {
  const double scale = static_cast<double>(source) / static_cast<double>(scaled);
  const double radius = std::max(scale, 1.0);
  int32_t* next = weights_.get();
  for (int64_t position = 0; position < count; ++position) {
    const double centre = (static_cast<double>(first + position) + 0.5) * scale;
    const int64_t begin = std::max<int64_t>(std::llround(centre - radius), 0);
    const int64_t end = std::min<int64_t>(std::llround(centre + radius), source);
    const auto height = [&](int64_t i) {
      return std::max(1 - std::abs(static_cast<double>(i) - centre + 0.5) / radius, 0.0);
    };
    double total = 0;
    for (int64_t i = begin; i < end; ++i) total += height(i);
    taps_[position] = {begin, end - begin, next};
    for (int64_t i = begin; i < end; ++i)
      *next++ = static_cast<int32_t>(std::lround(height(i) / total * kUnit));
  }
}

void AntialiasedCrop::plan(Extent frame, Extent canvas) {
  const FramePlace place = place_frame(frame, canvas, ResizeMode::crop);
  columns_.plan(frame.width, place.size.width, -place.left, canvas.width);
  rows_.plan(frame.height, place.size.height, -place.top, canvas.height);
}

}  // namespace intaglio
