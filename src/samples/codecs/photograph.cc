#include "samples/codecs/photograph.h"

#include "samples/codecs/orientation.h"
#include "samples/codecs/signature.h"
#include "samples/codecs/stored_image.h"
#include "support/characters.h"
#include "support/fail.h"

namespace intaglio {
namespace {

StoredImage decode(std::span<const std::byte> bytes, const std::string& origin) {
  const std::string_view start = as_characters(bytes);
  if (start.starts_with(kJpegSignature)) return decode_jpeg(bytes, origin);
  if (start.starts_with(kPngSignature)) return decode_png(bytes, origin);
  if (start.starts_with(kBmpSignature)) return decode_bmp(bytes, origin);
  if (start.starts_with("RIFF") && start.find("WEBP") == 8) return decode_webp(bytes, origin);
  if (start.starts_with("II") || start.starts_with("MM")) return decode_tiff(bytes, origin);
  if (start.starts_with("P5") || start.starts_with("P6")) return decode_netpbm(bytes, origin);
  fail(ErrorKind::invalid_argument, origin, " is not ", kPhotographFormats, actual_format_remark(bytes),
       ". Convert it to one of those, or give an array in a file named .npy or .npz.");
}

}  // namespace

Photograph decode_photograph(std::span<const std::byte> bytes, const std::string& origin) {
  StoredImage image = decode(bytes, origin);
  return turn_upright(std::move(image.pixels), exif_orientation(image.exif));
}

}  // namespace intaglio
