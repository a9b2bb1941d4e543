// Makes the files that the tests read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

namespace intaglio {

using Bytes = std::vector<std::byte>;

Bytes bytes_of(std::string_view characters);

/// Makes the folders on the way too.
void save(const std::filesystem::path& path, const Bytes& content);

Bytes zip_of(const std::vector<std::pair<std::string, Bytes>>& members, bool deflate = false);

/// A TIFF structure with the Orientation tag alone.
std::string exif_of(int orientation, bool big_endian = false);

struct JpegRecipe {
  int width = 16;
  int height = 16;
  /// 1, 3 or 4 to a pixel: grey, RGB or inverted CMYK.
  std::vector<uint8_t> values;
  bool ycck = false;
  bool progressive = false;
  std::vector<std::string> app1_segments;
};
Bytes jpeg_of(JpegRecipe recipe);

struct PngRecipe {
  int width = 1;
  int height = 1;
  int color_type = 2;  // RGB
  int depth = 8;
  /// Packed as the file holds them.
  std::vector<uint8_t> rows;
  std::vector<uint8_t> palette;
  std::vector<uint8_t> palette_alpha;
  bool interlaced = false;
  std::string exif;
  bool exif_last = false;
};
Bytes png_of(const PngRecipe& recipe);

}  // namespace intaglio
