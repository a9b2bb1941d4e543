#include "samples/codecs/orientation.h"

#include <libexif/exif-data.h>

#include <array>
#include <memory>

#include "support/text.h"

namespace intaglio {
namespace {

/// Maps an upright position to the stored one: first swap x and y, then mirror the stored axes.
struct Turn {
  bool swap = false;
  bool mirror_x = false;
  bool mirror_y = false;
};

/// Each comment says where the first stored row and the first stored column belong.
constexpr std::array<Turn, 8> kTurns = {{
    {},                                                  // top, left
    {.mirror_x = true},                                  // top, right
    {.mirror_x = true, .mirror_y = true},                // bottom, right
    {.mirror_y = true},                                  // bottom, left
    {.swap = true},                                      // left, top
    {.swap = true, .mirror_y = true},                    // right, top
    {.swap = true, .mirror_x = true, .mirror_y = true},  // right, bottom
    {.swap = true, .mirror_x = true},                    // left, bottom
}};

}  // namespace

int exif_orientation(std::string_view exif) {
  if (exif.empty()) return 1;
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> tags(exif_data_new(), exif_data_unref);
  if (tags == nullptr) throw std::bad_alloc();
  exif_data_unset_option(tags.get(), EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);  // this adds and drops tags
  const std::string segment = text(kExifIdentifier, exif);
  exif_data_load_data(tags.get(), reinterpret_cast<const uint8_t*>(segment.data()), segment.size());

  // IFD 1 may have the tag too, but that one describes the thumbnail.
  const ExifEntry* entry = exif_content_get_entry(tags->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (entry == nullptr) return 1;
  const ExifByteOrder order = exif_data_get_byte_order(tags.get());
  uint32_t value = 1;
  if (entry->format == EXIF_FORMAT_SHORT && entry->size >= 2) value = exif_get_short(entry->data, order);
  if (entry->format == EXIF_FORMAT_LONG && entry->size >= 4) value = exif_get_long(entry->data, order);
  return value >= 1 && value <= kTurns.size() ? static_cast<int>(value) : 1;
}

Photograph turn_upright(Photograph stored, int orientation) {
  if (orientation == 1) return stored;
  const Turn turn = kTurns.at(orientation - 1);
  Photograph upright{.width = turn.swap ? stored.height : stored.width,
                     .height = turn.swap ? stored.width : stored.height,
                     .rgb = std::vector<uint8_t>(stored.rgb.size()),
                     .rgb16 = std::vector<uint16_t>(stored.rgb16.size())};
  for (int64_t y = 0; y < upright.height; ++y) {
    for (int64_t x = 0; x < upright.width; ++x) {
      int64_t column = turn.swap ? y : x;
      int64_t row = turn.swap ? x : y;
      if (turn.mirror_x) column = stored.width - 1 - column;
      if (turn.mirror_y) row = stored.height - 1 - row;
      const int64_t from = (row * stored.width + column) * 3;
      const int64_t to = (y * upright.width + x) * 3;
      std::copy_n(&stored.rgb[from], 3, &upright.rgb[to]);
      if (!stored.rgb16.empty()) std::copy_n(&stored.rgb16[from], 3, &upright.rgb16[to]);
    }
  }
  return upright;
}

}  // namespace intaglio
