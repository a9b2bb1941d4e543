// How the inputs that take a camera's bytes store a frame. The runtime reads no JSON, so this is plain text.
#pragma once

#include <map>
#include <string>

#include "intaglio/preprocessing.hpp"

namespace intaglio {

struct FrameFormat {
  /// The numbers are stored in .itg files. The first five are those of `PixelFormat`.
  enum Storage : uint8_t { rgb, bgr, gray, yuv444, nv12, luma_plane, chroma_plane, no_frame };

  Storage storage = rgb;
  bool is_video_range = false;
  ResizeMode resize = ResizeMode::stretch;
};

/// By the index of an input.
using FrameFormats = std::map<size_t, FrameFormat>;

std::string frame_formats_text(const FrameFormats& formats);
/// Throws if the text is damaged.
FrameFormats parse_frame_formats(const std::string& lines);

}  // namespace intaglio
