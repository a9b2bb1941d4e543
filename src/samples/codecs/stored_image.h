// What the decoders of photographs have in common.
#pragma once

#include "samples/codecs/photograph.h"

namespace intaglio {

/// An image as its file stores it, which may be sideways or mirrored.
struct StoredImage {
  /// Throws if the size is beyond the limits.
  StoredImage(int64_t width, int64_t height, const std::string& origin);

  /// Returns row `y`. The pixels grow only as rows are decoded, so that a header alone cannot fill memory.
  uint8_t* row(int64_t y);

  Photograph pixels;
  /// The EXIF data from its TIFF header on, or empty.
  std::string exif;
};

StoredImage decode_bmp(std::span<const std::byte> bytes, const std::string& origin);
StoredImage decode_jpeg(std::span<const std::byte> bytes, const std::string& origin);
StoredImage decode_webp(std::span<const std::byte> bytes, const std::string& origin);
StoredImage decode_tiff(std::span<const std::byte> bytes, const std::string& origin);
StoredImage decode_netpbm(std::span<const std::byte> bytes, const std::string& origin);
StoredImage decode_png(std::span<const std::byte> bytes, const std::string& origin);

[[noreturn]] void fail_to_decode(const std::string& origin, std::string_view reason);

}  // namespace intaglio
