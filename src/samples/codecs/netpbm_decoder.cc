#include <array>
#include <sstream>

#include "samples/codecs/stored_image.h"
#include "support/characters.h"

namespace intaglio {

/// The format is three numbers and the raw samples. It is parsed here because stb_image and Leptonica both
/// swap the bytes of 16-bit samples.
StoredImage decode_netpbm(std::span<const std::byte> bytes, const std::string& origin) {
  std::istringstream stream{std::string(as_characters(bytes.subspan(2)))};
  const auto number = [&] {
    while ((stream >> std::ws).peek() == '#') stream.ignore(INT32_MAX, '\n');
    int32_t value = 0;
    if (!(stream >> value) || value <= 0) fail_to_decode(origin, "its header is not three positive numbers");
    return value;
  };
  const auto [width, height, largest] = std::array<int64_t, 3>{number(), number(), number()};
  StoredImage image(width, height, origin);
  const int copies = as_characters(bytes).starts_with("P5") ? 3 : 1;
  stream.get();
  for (int64_t index = 0; index < width * height * 3; index += copies) {
    int value = stream.get();
    if (largest > UINT8_MAX) value = value * 256 + stream.get();
    if (!stream || value > largest) fail_to_decode(origin, "it ends early, or a sample is over its maximum");
    image.pixels.rgb.insert(
        image.pixels.rgb.end(), copies,
        largest > UINT8_MAX ? value * 256 / (largest + 1) : (value * 255 + largest / 2) / largest);
    if (largest > UINT8_MAX) image.pixels.rgb16.insert(image.pixels.rgb16.end(), copies, value);
  }
  return image;
}

}  // namespace intaglio
