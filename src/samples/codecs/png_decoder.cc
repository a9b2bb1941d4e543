#include <png.h>

#include <array>
#include <csetjmp>
#include <cstdio>

#include "samples/codecs/stored_image.h"
#include "support/fail.h"

namespace intaglio {
namespace {

class PngDecoder {
 public:
  PngDecoder(std::span<const std::byte> bytes, const std::string& origin) : rest_(bytes), origin_(origin) {}
  PngDecoder(const PngDecoder&) = delete;
  PngDecoder& operator=(const PngDecoder&) = delete;
  ~PngDecoder() { png_destroy_read_struct(&state_, &info_, nullptr); }

  StoredImage decode() {
    guarded([&] { read_header(); });
    StoredImage image(png_get_image_width(state_, info_), png_get_image_height(state_, info_), origin_);

    int passes = 0;
    guarded([&] { passes = ask_for_rgb(); });
    const bool is_deep = png_get_bit_depth(state_, info_) == 16;
    const int64_t row_size = image.pixels.width * 3;
    ensure(png_get_rowbytes(state_, info_) == static_cast<size_t>(row_size) * (is_deep ? 2 : 1), origin_,
           " does not decode to RGB");
    std::vector<uint16_t>& deep = image.pixels.rgb16;
    for (int pass = 0; pass < passes; ++pass) {
      for (int64_t y = 0; y < image.pixels.height; ++y) {
        if (is_deep) deep.resize(std::max(std::ssize(deep), (y + 1) * row_size));
        uint8_t* row = is_deep ? reinterpret_cast<uint8_t*>(&deep[y * row_size]) : image.row(y);
        guarded([&] { png_read_row(state_, row, nullptr); });
      }
    }
    for (const uint16_t value : deep) image.pixels.rgb.push_back(value >> 8U);

    guarded([&] { png_read_end(state_, info_); });  // eXIf may follow the pixels
    png_uint_32 exif_size = 0;
    png_bytep exif = nullptr;
    if (png_get_eXIf_1(state_, info_, &exif_size, &exif) != 0) image.exif.assign(exif, exif + exif_size);
    return image;
  }

 private:
  /// libpng leaves `calls` by longjmp when it fails, so nothing in there may have a destructor.
  void guarded(auto calls) {
    if (setjmp(escape_) != 0) fail_to_decode(origin_, reason_.data());
    calls();
  }

  void read_header() {
    state_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error, on_warning);
    info_ = png_create_info_struct(state_);
    if (info_ == nullptr) throw std::bad_alloc();
    png_set_read_fn(state_, this, on_read);
    png_set_crc_action(state_, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
    png_set_user_limits(state_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // StoredImage has the clearer error
    // Of the optional chunks only eXIf matters. Text and profiles would be inflated for nothing.
    png_set_keep_unknown_chunks(state_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_set_keep_unknown_chunks(state_, PNG_HANDLE_CHUNK_AS_DEFAULT,
                                reinterpret_cast<png_const_bytep>("eXIf"), 1);
    png_read_info(state_, info_);
  }

  /// Returns the number of passes over the rows.
  int ask_for_rgb() {
    png_set_expand(state_);
    png_set_swap(state_);  // PNG is big-endian
    png_set_strip_alpha(state_);
    png_set_gray_to_rgb(state_);
    const int passes = png_set_interlace_handling(state_);
    png_read_update_info(state_, info_);
    return passes;
  }

  static void on_read(png_structp state, png_bytep target, size_t count) {
    auto& rest = static_cast<PngDecoder*>(png_get_io_ptr(state))->rest_;
    if (count > rest.size()) png_error(state, "the file ends early");
    std::copy_n(rest.data(), count, reinterpret_cast<std::byte*>(target));
    rest = rest.subspan(count);
  }

  static void on_error(png_structp state, png_const_charp message) {
    auto& decoder = *static_cast<PngDecoder*>(png_get_error_ptr(state));
    std::snprintf(decoder.reason_.data(), decoder.reason_.size(), "%s", message);
    std::longjmp(decoder.escape_, 1);
  }

  static void on_warning(png_structp /*state*/, png_const_charp /*message*/) {}

  std::span<const std::byte> rest_;
  const std::string& origin_;
  png_structp state_ = nullptr;
  png_infop info_ = nullptr;
  std::jmp_buf escape_{};
  std::array<char, 200> reason_{};
};

}  // namespace

StoredImage decode_png(std::span<const std::byte> bytes, const std::string& origin) {
  return PngDecoder(bytes, origin).decode();
}

}  // namespace intaglio
