#include <stb/stb_image.h>

#include <memory>

#include "samples/codecs/stored_image.h"
#include "support/characters.h"

namespace intaglio {
namespace {

/// stb_image reads zeros beyond the end of a file without failing, so this reader records an early end.
struct BitmapReader {
  std::span<const std::byte> rest;
  bool ends_early = false;

  static int read(void* self, char* target, int count) {
    auto& [rest, ends_early] = *static_cast<BitmapReader*>(self);
    ends_early |= rest.empty();
    const std::string_view taken = as_characters(rest).substr(0, count);
    rest = rest.subspan(taken.copy(target, taken.size()));
    return static_cast<int>(taken.size());
  }
  static void skip(void* self, int count) {
    std::span<const std::byte>& rest = static_cast<BitmapReader*>(self)->rest;
    rest = rest.subspan(std::min<size_t>(count, rest.size()));
  }
  static int is_at_end(void* self) { return static_cast<BitmapReader*>(self)->rest.empty() ? 1 : 0; }
};

}  // namespace

StoredImage decode_bmp(std::span<const std::byte> bytes, const std::string& origin) {
  const stbi_io_callbacks callbacks{BitmapReader::read, BitmapReader::skip, BitmapReader::is_at_end};
  int width = 0;
  int height = 0;
  BitmapReader reader{bytes};
  if (stbi_info_from_callbacks(&callbacks, &reader, &width, &height, nullptr) == 0 || width <= 0 ||
      height == 0)
    fail_to_decode(origin, "its header is unusual, or it is compressed");
  StoredImage image(width, std::abs(int64_t{height}), origin);
  // A file with less than one bit for each pixel is truncated, and is refused before any decoding.
  reader = {bytes, std::ssize(bytes) < width * image.pixels.height / 8};
  const std::unique_ptr<uint8_t, void (*)(void*)> rgb(
      reader.ends_early ? nullptr
                        : stbi_load_from_callbacks(&callbacks, &reader, &width, &height, nullptr, 3),
      stbi_image_free);
  if (reader.ends_early || rgb == nullptr)
    fail_to_decode(origin, reader.ends_early ? "the file ends early" : stbi_failure_reason());
  image.pixels.rgb.assign(rgb.get(), rgb.get() + int64_t{3} * width * height);
  return image;
}

}  // namespace intaglio
