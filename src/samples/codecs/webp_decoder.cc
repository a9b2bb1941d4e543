#include <webp/decode.h>
#include <webp/demux.h>

#include <memory>

#include "samples/codecs/orientation.h"
#include "samples/codecs/stored_image.h"

namespace intaglio {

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

}  // namespace intaglio
