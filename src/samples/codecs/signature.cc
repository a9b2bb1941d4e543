#include "samples/codecs/signature.h"

#include <array>

#include "support/characters.h"
#include "support/text.h"

namespace intaglio {
namespace {

using namespace std::string_view_literals;

struct Format {
  size_t offset;
  std::string_view signature;
  std::string_view description;
};

constexpr std::array<Format, 16> kFormats = {{
    {0, kNpySignature, "a .npy array"},
    {0, kZipSignature, "a ZIP archive, such as a .npz file"},
    {0, kJpegSignature, "a JPEG image"},
    {0, kPngSignature, "a PNG image"},
    {0, kBmpSignature, "a BMP image"},
    {0, "GIF8", "a GIF image"},
    {0, "II*\0"sv, "a TIFF image"},
    {0, "MM\0*"sv, "a TIFF image"},
    {8, "WEBP", "a WebP image"},
    {4, "ftyphei", "a HEIC image"},
    {4, "ftypavif", "an AVIF image"},
    {0, "\x80\x02", "a Python pickle, and those are never loaded"},
    {0, "\x80\x03", "a Python pickle, and those are never loaded"},
    {0, "\x80\x04", "a Python pickle, and those are never loaded"},
    {0, "\x80\x05", "a Python pickle, and those are never loaded"},
    {0, "version https://git-lfs", "a Git LFS pointer: run 'git lfs pull'"},
}};

}  // namespace

std::string actual_format_remark(std::span<const std::byte> bytes) {
  if (bytes.empty()) return " (it is empty)";
  for (const auto& [offset, signature, description] : kFormats) {
    if (offset < bytes.size() && as_characters(bytes.subspan(offset)).starts_with(signature)) {
      return text(" (it is ", description, ")");
    }
  }
  return "";
}

}  // namespace intaglio
