#include "samples/codecs/class_map.h"

#include <png.h>

#include <memory>
#include <optional>

#include "samples/codecs/stored_image.h"
#include "support/convert.h"
#include "support/fail.h"

namespace intaglio {
namespace {

/// Empty unless the file is a PNG with a palette.
std::optional<Tensor> palette_indices(std::span<const std::byte> bytes, const std::string& origin) {
  png_image image{.version = PNG_IMAGE_VERSION};
  const std::unique_ptr<png_image, decltype(&png_image_free)> owner(&image, png_image_free);
  if (png_image_begin_read_from_memory(&image, bytes.data(), bytes.size()) == 0 ||
      (image.format & PNG_FORMAT_FLAG_COLORMAP) == 0)
    return std::nullopt;
  // With alpha, libpng keeps the palette as it is.
  image.format = PNG_FORMAT_RGBA_COLORMAP;
  std::vector<uint8_t> palette(PNG_IMAGE_COLORMAP_SIZE(image));
  Tensor indices(DType::u8, {image.height, image.width});
  if (png_image_finish_read(&image, nullptr, indices.bytes().data(), 0, palette.data()) == 0)
    fail_to_decode(origin, image.message);
  return convert(indices, DType::i32);
}

}  // namespace

Tensor decode_class_map(std::span<const std::byte> bytes, const std::string& origin) {
  // This also checks the file's size against the limits.
  const Photograph picture = decode_photograph(bytes, origin);
  if (std::optional indices = palette_indices(bytes, origin)) return std::move(*indices);
  Tensor classes(DType::i32, {picture.height, picture.width});
  const uint8_t* pixel = picture.rgb.data();
  for (int32_t& number : classes.values<int32_t>()) {
    if (pixel[0] != pixel[1] || pixel[0] != pixel[2]) {
      fail(ErrorKind::invalid_argument, origin,
           " has colours, and not class numbers. Save the labels as a grey PNG, or as one with a palette.");
    }
    number = picture.rgb16.empty() ? pixel[0] : picture.rgb16[pixel - picture.rgb.data()];
    pixel += 3;
  }
  return classes;
}

}  // namespace intaglio
