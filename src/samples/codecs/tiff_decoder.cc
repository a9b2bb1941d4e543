#include <tiffio.h>

#include <memory>
#include <sstream>
#include <tiffio.hxx>

#include "samples/codecs/orientation.h"
#include "samples/codecs/stored_image.h"
#include "support/characters.h"

namespace intaglio {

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

}  // namespace intaglio
