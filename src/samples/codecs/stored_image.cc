#include "samples/codecs/stored_image.h"

#include "support/fail.h"

namespace intaglio {

StoredImage::StoredImage(int64_t width, int64_t height, const std::string& origin)
    : pixels{.width = width, .height = height} {
  if (std::max(width, height) > kLongestSide || width * height > kMostPixels) {
    fail(ErrorKind::invalid_argument, origin, " is ", width, " by ", height, " pixels, but the limit is ",
         kMostPixels, " in all and ", kLongestSide, " a side. Scale it down.");
  }
  pixels.rgb.reserve(width * height * 3);
}

uint8_t* StoredImage::row(int64_t y) {
  const int64_t row_size = pixels.width * 3;
  pixels.rgb.resize(std::max(std::ssize(pixels.rgb), (y + 1) * row_size));
  return &pixels.rgb[y * row_size];
}

void fail_to_decode(const std::string& origin, std::string_view reason) {
  fail(ErrorKind::invalid_argument, origin, " is truncated, damaged or of a rare kind (", printable(reason),
       "). Copy it again, save it again from an image editor, or remove it.");
}

}  // namespace intaglio
