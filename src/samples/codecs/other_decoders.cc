// The formats whose libraries need only a few calls.
#include <stb/stb_image.h>
#include <tiffio.h>
#include <webp/decode.h>
#include <webp/demux.h>

#include <memory>
#include <sstream>
#include <tiffio.hxx>

#include "samples/codecs/orientation.h"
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

StoredImage decode_webp(std::span<const std::byte> bytes, const std::string& origin) {
  const WebPData data{reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()};
  const std::unique_ptr<WebPDemuxer, void (*)(WebPDemuxer*)> file(WebPDemux(&data), WebPDemuxDelete);
  if (file == nullptr) fail_to_decode(origin, "libwebp cannot parse it");
  StoredImage image(WebPDemuxGetI(file.get(), WEBP_FF_CANVAS_WIDTH),
                    WebPDemuxGetI(file.get(), WEBP_FF_CANVAS_HEIGHT), origin);
  image.pixels.rgb.resize(3 * image.pixels.width * image.pixels.height);
  if (WebPDecodeRGBInto(data.bytes, data.size, image.pixels.rgb.data(), image.pixels.rgb.size(),
                        static_cast<int>(3 * image.pixels.width)) == nullptr)
    fail_to_decode(origin, "libwebp cannot decode it, or it is an animation");
  if (WebPChunkIterator exif; WebPDemuxGetChunk(file.get(), "EXIF", 1, &exif) != 0) {
    image.exif.assign(exif.chunk.bytes, exif.chunk.bytes + exif.chunk.size);
    if (image.exif.starts_with(kExifIdentifier)) image.exif.erase(0, kExifIdentifier.size());
  }
  return image;
}

StoredImage decode_tiff(std::span<const std::byte> bytes, const std::string& origin) {
  TIFFSetErrorHandler(nullptr);
  TIFFSetWarningHandler(nullptr);
  std::istringstream stream{std::string(as_characters(bytes))};
  const std::unique_ptr<TIFF, void (*)(TIFF*)> file(TIFFStreamOpen("", static_cast<std::istream*>(&stream)),
                                                    TIFFClose);
  if (file == nullptr) fail_to_decode(origin, "libtiff cannot parse it");
  const auto field = [&]<class T>(uint32_t tag, T value) {
    return TIFFGetField(file.get(), tag, &value), value;
  };
  const uint32_t width = field(TIFFTAG_IMAGEWIDTH, 0U);
  const uint32_t height = field(TIFFTAG_IMAGELENGTH, 0U);
  const uint16_t channels = field(TIFFTAG_SAMPLESPERPIXEL, uint16_t{1});
  const uint16_t colours = field(TIFFTAG_PHOTOMETRIC, uint16_t{PHOTOMETRIC_MINISBLACK});
  const uint16_t orientation = field(TIFFTAG_ORIENTATION, uint16_t{ORIENTATION_TOPLEFT});
  StoredImage image(width, height, origin);

  if (field(TIFFTAG_BITSPERSAMPLE, uint16_t{1}) == 16 && channels == 1 && colours == PHOTOMETRIC_MINISBLACK) {
    std::vector<uint16_t> row(width);
    for (uint32_t y = 0; y < height; ++y) {
      if (TIFFReadScanline(file.get(), row.data(), y) < 0)
        fail_to_decode(origin, "libtiff cannot read its rows of 16 bits");
      for (const uint16_t value : row) image.pixels.rgb16.insert(image.pixels.rgb16.end(), 3, value);
    }
  }

  // libtiff premultiplies the colours by alpha, unless the tag says that they are premultiplied already.
  if (const uint16_t alpha = EXTRASAMPLE_ASSOCALPHA; channels == (colours == PHOTOMETRIC_RGB ? 4 : 2))
    TIFFSetField(file.get(), TIFFTAG_EXTRASAMPLES, 1, &alpha);
  // Asked for the file's own orientation, libtiff leaves the pixels as stored. It can mirror but not rotate,
  // so `turn_upright` does both.
  std::vector<uint32_t> packed(size_t{width} * height);
  if (field(TIFFTAG_SAMPLEFORMAT, uint16_t{SAMPLEFORMAT_UINT}) != SAMPLEFORMAT_UINT ||
      TIFFReadRGBAImageOriented(file.get(), width, height, packed.data(), orientation, 1) == 0)
    fail_to_decode(origin, "libtiff cannot decode it, or its samples are not unsigned integers");
  for (const uint32_t pixel : packed) {
    for (const uint32_t value : {TIFFGetR(pixel), TIFFGetG(pixel), TIFFGetB(pixel)})
      image.pixels.rgb.push_back(value);
  }

  image.pixels =
      turn_upright(std::move(image.pixels), orientation >= 1 && orientation <= 8 ? orientation : 1);
  return image;
}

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
