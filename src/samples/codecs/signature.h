// Tells formats apart by their first bytes, since a file's name may be wrong.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace intaglio {

inline constexpr std::string_view kNpySignature = "\x93NUMPY";
inline constexpr std::string_view kZipSignature = "PK";
inline constexpr std::string_view kBmpSignature = "BM";
inline constexpr std::string_view kJpegSignature = "\xff\xd8\xff";
inline constexpr std::string_view kPngSignature = "\x89PNG\r\n\x1a\n";

/// For a message about a file in the wrong format: " (it is a WebP image)", or "" if the format is unknown.
std::string actual_format_remark(std::span<const std::byte> bytes);

}  // namespace intaglio
