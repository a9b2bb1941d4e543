// Pillow's bilinear resize, which classifiers are trained with. Unlike OpenCV's, it averages all the pixels
// that it shrinks into one.
#pragma once

#include <memory>

#include "numerics/framing.h"

namespace intaglio {

/// A triangle of weights for each position along one axis of the canvas.
class TriangleFilter {
 public:
  /// Only this allocates, and it touches none of the memory.
  TriangleFilter(int64_t longest_source, int64_t longest_canvas);

  /// The source is scaled to `scaled` positions, and the canvas has `count` of them from `first` on.
  void plan(int64_t source, int64_t scaled, int64_t first, int64_t count);

  /// `read` gives the level at a position of the source.
  template <class Read>
  [[nodiscard]] auto level_at(int64_t position, Read read) const {
    using Level = decltype(read(0));
    const Taps taps = taps_[position];
    int64_t sum = kUnit / 2;
    for (int64_t i = 0; i < taps.count; ++i) sum += int64_t{taps.weights[i]} * read(taps.first + i);
    return static_cast<Level>(std::min<int64_t>(sum >> kUnitBits, std::numeric_limits<Level>::max()));
  }

 private:
  static constexpr int kUnitBits = 22;
  static constexpr int64_t kUnit = 1 << kUnitBits;

  struct Taps {
    int64_t first;
    int64_t count;
    const int32_t* weights;
  };

  std::unique_ptr<Taps[]> taps_;
  std::unique_ptr<int32_t[]> weights_;
};

/// Resizes and crops as `ResizeMode::crop` says.
class AntialiasedCrop {
 public:
  AntialiasedCrop(Extent largest_frame, Extent largest_canvas)
      : columns_(largest_frame.width, largest_canvas.width),
        rows_(largest_frame.height, largest_canvas.height) {}

  void plan(Extent frame, Extent canvas);

  /// `read(x, y)` gives a level of the frame. Pillow rounds between its two passes, and so does this.
  template <class Read>
  [[nodiscard]] auto level_at(int64_t x, int64_t y, Read read) const {
    return rows_.level_at(y, [&](int64_t row) {
      return columns_.level_at(x, [&](int64_t column) { return read(column, row); });
    });
  }

 private:
  TriangleFilter columns_;
  TriangleFilter rows_;
};

}  // namespace intaglio
