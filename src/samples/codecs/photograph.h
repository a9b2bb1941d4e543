#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace intaglio {

/// Upright 8-bit RGB pixels, row by row.
struct Photograph {
  int64_t width = 0;
  int64_t height = 0;
  std::vector<uint8_t> rgb;
  /// The same pixels with all their bits, if the file has 16. `rgb` then has the high bytes.
  std::vector<uint16_t> rgb16;

  bool operator==(const Photograph&) const = default;
};

/// Limits that keep a small file from claiming all memory. The largest cameras take 200 million pixels.
inline constexpr int64_t kMostPixels = int64_t{1} << 28;
inline constexpr int64_t kLongestSide = 65535;

inline constexpr std::string_view kPhotographFormats = "JPEG, PNG, BMP, WebP, TIFF, or binary PGM or PPM";

/// Decodes a file in one of `kPhotographFormats`, and turns it as its EXIF orientation says. Like the loaders
/// that models are trained with, it drops alpha, and ignores colour profiles and gamma. `origin` names the
/// bytes in messages, and is printed as it is: "'calib/a.jpg'".
Photograph decode_photograph(std::span<const std::byte> bytes, const std::string& origin);

}  // namespace intaglio
