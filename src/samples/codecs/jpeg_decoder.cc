#include <array>
#include <csetjmp>
#include <cstdio>

// libjpeg's headers need FILE and size_t, and do not include them.
#include <jerror.h>
#include <jpeglib.h>

#include "samples/codecs/orientation.h"
#include "samples/codecs/stored_image.h"

namespace intaglio {
namespace {

constexpr int kExifMarker = JPEG_APP0 + 1;
/// Progressive encoders write about ten scans. Each costs a pass over the image, however few bytes it takes.
constexpr int kMostScans = 500;

/// These warnings are quirks of real cameras and editors, which leave the pixels whole. After any other
/// warning, libjpeg would go on and make pixels up.
bool is_harmless(int warning) {
  return warning == JWRN_EXTRANEOUS_DATA || warning == JWRN_JFIF_MAJOR || warning == JWRN_NOT_SEQUENTIAL ||
         warning == JWRN_ADOBE_XFORM;
}

/// Takes the inks as inverted (255 is none), as Adobe's programs store them and as Pillow and OpenCV assume.
void cmyk_to_rgb(std::span<const uint8_t> cmyk, uint8_t* rgb) {
  for (size_t x = 0; x < cmyk.size() / 4; ++x) {
    for (size_t c = 0; c < 3; ++c) rgb[3 * x + c] = (cmyk[4 * x + c] * cmyk[4 * x + 3] + 127) / 255;
  }
}

class JpegDecoder {
 public:
  explicit JpegDecoder(const std::string& origin) : origin_(origin) {
    state_.client_data = this;
    state_.err = jpeg_std_error(&errors_);
    errors_.error_exit = on_error;
    errors_.emit_message = on_message;
    progress_.progress_monitor = on_progress;
  }
  JpegDecoder(const JpegDecoder&) = delete;
  JpegDecoder& operator=(const JpegDecoder&) = delete;
  ~JpegDecoder() { jpeg_destroy_decompress(&state_); }

  StoredImage decode(std::span<const std::byte> bytes) {
    guarded([&] {
      jpeg_create_decompress(&state_);
      state_.progress = &progress_;
      jpeg_mem_src(&state_, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
      jpeg_save_markers(&state_, kExifMarker, UINT16_MAX);
      jpeg_read_header(&state_, TRUE);
    });
    StoredImage image(state_.image_width, state_.image_height, origin_);
    image.exif = find_exif();

    const bool has_inks = state_.jpeg_color_space == JCS_CMYK || state_.jpeg_color_space == JCS_YCCK;
    state_.out_color_space = has_inks ? JCS_CMYK : JCS_RGB;
    state_.dct_method = JDCT_ISLOW;  // the accurate method, and the same on every CPU
    guarded([&] { jpeg_start_decompress(&state_); });

    std::vector<uint8_t> inks(has_inks ? image.pixels.width * 4 : 0);
    for (int64_t y = 0; y < image.pixels.height; ++y) {
      uint8_t* row = has_inks ? inks.data() : image.row(y);
      guarded([&] { jpeg_read_scanlines(&state_, &row, 1); });
      if (has_inks) cmyk_to_rgb(inks, image.row(y));
    }
    guarded([&] { jpeg_finish_decompress(&state_); });
    return image;
  }

 private:
  /// libjpeg leaves `calls` by longjmp when it fails, so nothing in there may have a destructor.
  void guarded(auto calls) {
    if (setjmp(escape_) != 0) fail_to_decode(origin_, reason_.data());
    calls();
  }

  /// XMP uses the same marker, and may come first.
  [[nodiscard]] std::string_view find_exif() const {
    for (const auto* marker = state_.marker_list; marker != nullptr; marker = marker->next) {
      const std::string_view content(reinterpret_cast<const char*>(marker->data), marker->data_length);
      if (content.starts_with(kExifIdentifier)) return content.substr(kExifIdentifier.size());
    }
    return {};
  }

  static JpegDecoder& owner(j_common_ptr state) { return *static_cast<JpegDecoder*>(state->client_data); }

  static void on_error(j_common_ptr state) {
    state->err->format_message(state, owner(state).reason_.data());
    std::longjmp(owner(state).escape_, 1);
  }

  static void on_message(j_common_ptr state, int level) {
    const bool is_warning = level < 0;
    if (is_warning && !is_harmless(state->err->msg_code)) on_error(state);
  }

  static void on_progress(j_common_ptr state) {
    JpegDecoder& decoder = owner(state);
    if (decoder.state_.input_scan_number <= kMostScans) return;
    std::snprintf(decoder.reason_.data(), decoder.reason_.size(), "more than %d scans", kMostScans);
    std::longjmp(decoder.escape_, 1);
  }

  const std::string& origin_;
  jpeg_decompress_struct state_{};
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{};
  std::jmp_buf escape_{};
  std::array<char, JMSG_LENGTH_MAX> reason_{};
};

}  // namespace

StoredImage decode_jpeg(std::span<const std::byte> bytes, const std::string& origin) {
  return JpegDecoder(origin).decode(bytes);
}

}  // namespace intaglio
