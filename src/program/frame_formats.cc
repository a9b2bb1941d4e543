#include "program/frame_formats.h"

#include <sstream>

#include "support/fail.h"

namespace intaglio {

std::string frame_formats_text(const FrameFormats& formats) {
  std::string lines;
  for (const auto& [input, format] : formats) {
    lines += text(input, ' ', int{format.storage}, ' ', int{format.is_video_range}, ' ',
                  static_cast<int>(format.resize), '\n');
  }
  return lines;
}

FrameFormats parse_frame_formats(const std::string& lines) {
  FrameFormats formats;
  std::istringstream numbers(lines);
  for (size_t input = 0; numbers >> input;) {
    unsigned storage = 0;
    bool is_video_range = false;
    unsigned resize = 0;
    require(numbers >> storage >> is_video_range >> resize && storage <= FrameFormat::no_frame &&
                resize <= static_cast<unsigned>(ResizeMode::crop),
            "the file's description of its frames is damaged. Compile the model again.");
    formats[input] = {static_cast<FrameFormat::Storage>(storage), is_video_range,
                      static_cast<ResizeMode>(resize)};
  }
  return formats;
}

}  // namespace intaglio
