#include "runtime/frame_view.h"

#include <cstring>

#include "support/fail.h"

namespace intaglio::runtime {
namespace {

/// By `intaglio_pixel_format`, the bytes of a pixel in the first plane.
constexpr std::array<int64_t, 7> kPixelBytes = {3, 3, 4, 4, 1, 1, 2};

/// A C caller may have put any number there, which C++ must not read as the enum.
unsigned format_number(const intaglio_frame& frame) {
  unsigned number = 0;
  std::memcpy(&number, &frame.format, sizeof number);
  return number;
}

size_t checked_stride(size_t stride, int64_t least) {
  if (stride > 0 && stride < static_cast<size_t>(least)) {
    fail(ErrorKind::invalid_argument, "the frame's stride is ", stride, ", but a row has ", least,
         " bytes. Give the stride in bytes, or 0 for rows with no padding.");
  }
  return stride > 0 ? stride : least;
}

}  // namespace

FrameView::FrameView(const intaglio_frame& frame) : size{frame.width, frame.height} {
  if (format_number(frame) >= kPixelBytes.size())
    fail(ErrorKind::invalid_argument, "the frame's format, ", format_number(frame), ", is no pixel format");
  if (frame.pixels == nullptr) fail(ErrorKind::invalid_argument, "the frame's pixels are NULL");
  if (std::min(size.width, size.height) < 1 || std::max(size.width, size.height) > kLongestFrameSide) {
    fail(ErrorKind::invalid_argument, "the frame has ", size.width, " by ", size.height,
         " pixels. Each side must be from 1 to ", kLongestFrameSide, ".");
  }
  const bool is_yuv = frame.format == INTAGLIO_NV12 || frame.format == INTAGLIO_YUYV;
  if (is_yuv && (size.width % 2 != 0 || (frame.format == INTAGLIO_NV12 && size.height % 2 != 0))) {
    fail(ErrorKind::invalid_argument, "the frame has ", size.width, " by ", size.height,
         " pixels, but pairs of them share their chroma. Leave out the odd row or column.");
  }
  if (is_yuv) space = frame.is_video_range != 0 ? ColorSpace::video_yuv : ColorSpace::full_yuv;

  const auto* pixels = static_cast<const uint8_t*>(frame.pixels);
  const int64_t bytes = kPixelBytes[frame.format];
  const size_t stride = checked_stride(frame.stride, size.width * bytes);
  channels.fill({pixels, stride, bytes});
  if (frame.format == INTAGLIO_NV12) {
    const auto* chroma =
        frame.chroma != nullptr ? static_cast<const uint8_t*>(frame.chroma) : pixels + stride * size.height;
    const size_t chroma_stride =
        checked_stride(frame.chroma_stride > 0 ? frame.chroma_stride : stride, size.width);
    channels[1] = {chroma, chroma_stride, 2, 1, 1};
    channels[2] = {chroma + 1, chroma_stride, 2, 1, 1};
  } else if (frame.format == INTAGLIO_YUYV) {
    channels[1] = {pixels + 1, stride, 4, 1};
    channels[2] = {pixels + 3, stride, 4, 1};
  } else if (frame.format != INTAGLIO_GRAY) {
    channels[1].first += 1;
    channels[frame.format == INTAGLIO_RGB || frame.format == INTAGLIO_RGBA ? 2 : 0].first += 2;
  }
}

void FrameView::resample(size_t channel, Neighbours row, std::span<const Neighbours> columns,
                         uint8_t* line) const {
  const Channel from = channels[channel];
  const uint8_t* const upper = from.first + (row.first >> from.row_shift) * from.row_bytes;
  const uint8_t* const lower = from.first + (row.second >> from.row_shift) * from.row_bytes;
  for (const Neighbours column : columns) {
    const int64_t left = (column.first >> from.column_shift) * from.sample_bytes;
    const int64_t right = (column.second >> from.column_shift) * from.sample_bytes;
    *line++ = row.level_between<uint8_t>(column.blend(upper[left], upper[right]),
                                         column.blend(lower[left], lower[right]));
  }
}

void FrameView::resample(size_t channel, const AntialiasedCrop& crop, int64_t y,
                         std::span<uint8_t> line) const {
  const auto read = [from = channels[channel]](int64_t column, int64_t row) {
    return from
        .first[(row >> from.row_shift) * from.row_bytes + (column >> from.column_shift) * from.sample_bytes];
  };
  for (int64_t x = 0; x < std::ssize(line); ++x) line[x] = crop.level_at(x, y, read);
}

}  // namespace intaglio::runtime
