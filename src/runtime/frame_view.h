// A caller's frame, as three channels that can be read alike whatever its format.
#pragma once

#include <array>

#include "numerics/antialiasing.h"

namespace intaglio::runtime {

inline constexpr int64_t kLongestFrameSide = 65535;

enum class ColorSpace : uint8_t { rgb, full_yuv, video_yuv };

struct FrameView {
  /// Throws if the frame's description is impossible.
  explicit FrameView(const intaglio_frame& frame);

  /// Interpolates one channel along a row of the target.
  void resample(size_t channel, Neighbours row, std::span<const Neighbours> columns, uint8_t* line) const;
  void resample(size_t channel, const AntialiasedCrop& crop, int64_t y, std::span<uint8_t> line) const;

  struct Channel {
    const uint8_t* first;
    size_t row_bytes;
    int64_t sample_bytes;
    /// One sample serves 2 to the power of these many columns and rows.
    int column_shift = 0;
    int row_shift = 0;
  };

  Extent size;
  ColorSpace space = ColorSpace::rgb;
  /// Red, green and blue, or Y, U and V.
  std::array<Channel, 3> channels{};
};

}  // namespace intaglio::runtime
