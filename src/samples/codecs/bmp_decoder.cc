// Uncompressed Windows bitmaps, which is what OpenCV, Pillow and Paint save.
#include <algorithm>
#include <array>
#include <bit>

#include "samples/codecs/stored_image.h"

namespace intaglio {
namespace {

constexpr int64_t kFileHeaderSize = 14;
constexpr int64_t kInfoHeaderSize = 40;
enum Compression : uint8_t { kNone = 0, kBitFields = 3, kAlphaBitFields = 6 };

class BmpDecoder {
 public:
  BmpDecoder(std::span<const std::byte> bytes, const std::string& origin)
      : bytes_(bytes), origin_(origin), header_size_(number(14, 4)), bits_(number(28, 2)) {
    const uint32_t compression = number(30, 4);
    if (header_size_ < kInfoHeaderSize) fail_to_decode(origin_, "a bitmap for OS/2");
    if (compression == kBitFields || compression == kAlphaBitFields) {
      masks_ = {number(54, 4), number(58, 4), number(62, 4)};
    } else if (compression != kNone) {
      fail_to_decode(origin_, "a compressed bitmap");
    } else if (bits_ == 16) {
      masks_ = {0x7c00, 0x3e0, 0x1f};
    }
    if (std::ranges::count(std::array{1, 4, 8, 16, 24, 32}, bits_) == 0 || std::ranges::count(masks_, 0) > 0)
      fail_to_decode(origin_, "an unknown kind of pixel");
  }

  [[nodiscard]] StoredImage decode() const {
    const int64_t width = static_cast<int32_t>(number(18, 4));
    // Rows go from the bottom up, unless the height is negative.
    const int64_t signed_height = static_cast<int32_t>(number(22, 4));
    const int64_t height = std::abs(signed_height);
    if (width <= 0 || height == 0) fail_to_decode(origin_, "it has no pixels");
    StoredImage image(width, height, origin_);
    const int64_t row_size = (width * bits_ + 31) / 32 * 4;
    for (int64_t y = 0; y < height; ++y) {
      const int64_t start = number(10, 4) + row_size * (signed_height < 0 ? y : height - 1 - y);
      uint8_t* target = image.row(y);
      for (int64_t x = 0; x < width; ++x) {
        const uint32_t pixel = pixel_at(start, x);
        for (const uint32_t mask : masks_) *target++ = channel(pixel, mask);
      }
    }
    return image;
  }

 private:
  /// Little-endian.
  [[nodiscard]] uint32_t number(int64_t offset, int64_t size) const {
    if (offset + size > std::ssize(bytes_)) fail_to_decode(origin_, "the file ends early");
    uint32_t value = 0;
    while (size-- > 0) value = value << 8 | std::to_integer<uint32_t>(bytes_[offset + size]);
    return value;
  }

  [[nodiscard]] uint32_t pixel_at(int64_t row_start, int64_t x) const {
    const int64_t offset = row_start + x * bits_ / 8;
    if (bits_ > 8) return number(offset, bits_ / 8);
    const int64_t index = number(offset, 1) >> (8 - bits_ - x * bits_ % 8) & ((1U << bits_) - 1);
    return number(kFileHeaderSize + header_size_ + 4 * index, 3);
  }

  static uint8_t channel(uint32_t pixel, uint32_t mask) {
    const int shift = std::countr_zero(mask);
    return static_cast<uint8_t>(uint64_t{(pixel & mask) >> shift} * UINT8_MAX / (mask >> shift));
  }

  std::span<const std::byte> bytes_;
  const std::string& origin_;
  int64_t header_size_;
  int64_t bits_;
  /// For red, green and blue.
  std::array<uint32_t, 3> masks_ = {0xff0000, 0xff00, 0xff};
};

}  // namespace

StoredImage decode_bmp(std::span<const std::byte> bytes, const std::string& origin) {
  return BmpDecoder(bytes, origin).decode();
}

}  // namespace intaglio
