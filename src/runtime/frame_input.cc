#include "runtime/frame_input.h"

#include <cmath>

#include "numerics/color.h"
#include "program/metadata.h"
#include "runtime/cpu/elements.h"
#include "support/convert.h"
#include "support/dtype.h"

namespace intaglio::runtime {
namespace {

constexpr int64_t kPixelLevels = 256;

ColorMap map_between(ColorSpace from, ColorSpace to) {
  if (from == to) return {};
  if (from == ColorSpace::rgb) return rgb_to_yuv(to == ColorSpace::video_yuv);
  if (to == ColorSpace::rgb) return yuv_to_rgb(from == ColorSpace::video_yuv);
  return to == ColorSpace::video_yuv ? full_to_video_range() : video_to_full_range();
}

/// The channels lie `width` apart.
void convert_colours(const ColorMap map, uint8_t* first, int64_t count, int64_t width) {
  for (uint8_t* pixel = first; pixel < first + count; ++pixel) {
    const std::array converted = map({1.0F * pixel[0], 1.0F * pixel[width], 1.0F * pixel[2 * width]});
    for (int64_t channel = 0; channel < 3; ++channel)
      pixel[channel * width] = nearest_byte(converted[channel]);
  }
}

bool is_chroma_plane(const TensorSpec& input) {
  return input.dtype == DType::u8 && input.shape.size() == 4 && input.shape[0] == 1 && input.shape[3] == 2;
}

[[noreturn]] void refuse_frames(const TensorSpec& input, std::string_view reason) {
  fail(ErrorKind::invalid_argument, "input ", quote(input.name), " (", input.dtype, ' ', shape_text(input),
       ") takes no frames: ", reason);
}

}  // namespace

bool FrameInput::could_be(const TensorSpec& input) {
  return is_chroma_plane(input) || layout_of_one_image(input);
}

FrameInput::FrameInput(const Program& program, size_t index)
    : spec_(program.inputs[index]), shape_(spec_.shape) {
  settle_format(program, index);
  elements_ = std::make_unique_for_overwrite<std::byte[]>(byte_size(spec_));
  columns_ = std::make_unique_for_overwrite<Neighbours[]>(layout_.width);
  lines_ = std::make_unique_for_overwrite<uint8_t[]>(2 * 3 * layout_.width);
  if (format_.resize == ResizeMode::crop)
    crop_.emplace(Extent{kLongestFrameSide, kLongestFrameSide}, Extent{layout_.width, layout_.height});
}

void FrameInput::settle_format(const Program& program, size_t index) {
  const auto stored = program.metadata.find(kFrameFormatsKey);
  if (stored == program.metadata.end() && program.metadata.contains(kAdapterKey))
    refuse_frames(spec_, "an earlier release has changed the model's inputs or outputs. Compile it again.");
  const FrameFormats formats =
      stored == program.metadata.end() ? FrameFormats() : parse_frame_formats(stored->second);
  const Preprocessing& preprocessing = program.preprocessing;
  const bool has_camera = formats.contains(index);
  format_ = has_camera ? formats.at(index)
                       : FrameFormat{preprocessing.color == ColorOrder::yuv   ? FrameFormat::yuv444
                                     : preprocessing.color == ColorOrder::bgr ? FrameFormat::bgr
                                                                              : FrameFormat::rgb,
                                     false, preprocessing.resize};

  std::optional layout = layout_of_one_image(spec_);
  if (format_.storage == FrameFormat::no_frame) {
    layout.reset();
  } else if (format_.storage >= FrameFormat::nv12) {
    const bool is_chroma = format_.storage == FrameFormat::chroma_plane;
    require(spec_.dtype == DType::u8 && shape_.size() == 4 && shape_[3] == (is_chroma ? 2 : 1) &&
                spec_.multiples.empty(),
            "the file's description of its frames is damaged. Compile the model again.");
    const int64_t height = format_.storage == FrameFormat::nv12 ? shape_[1] / 3 * 2 : shape_[1];
    layout = {shape_[0], 1, is_chroma ? 2 * height : height, is_chroma ? 2 * shape_[2] : shape_[2], false};
  } else if (layout && layout->channels == 1) {
    format_.storage = FrameFormat::gray;
  }
  if (!layout || layout->images != 1 || layout->pixels() == 0)
    refuse_frames(spec_, "it is not one image, with 1 or 3 channels. Give it an array.");
  if (!has_camera && spec_.dtype != DType::u8 && program.metadata.contains(kNoPreprocessingKey))
    refuse_frames(spec_, "nothing says how pixels become its values. Compile with --mean and --std.");
  layout_ = *layout;
  if (format_.storage >= FrameFormat::yuv444)
    space_ = format_.is_video_range ? ColorSpace::video_yuv : ColorSpace::full_yuv;
  make_tables(has_camera ? Preprocessing() : preprocessing);
}

void FrameInput::make_tables(const Preprocessing& preprocessing) {
  require(!preprocessing.mean.empty() && !preprocessing.std.empty(), "the file's preprocessing is damaged");
  for (int64_t channel = 0; channel < layout_.channels; ++channel) {
    std::vector<float> values(kPixelLevels);
    for (int64_t level = 0; level < kPixelLevels; ++level) {
      float value = (static_cast<float>(level) - preprocessing.mean[channel % preprocessing.mean.size()]) /
                    preprocessing.std[channel % preprocessing.std.size()];
      if (spec_.step != 0) value = std::nearbyint(value / spec_.step) + static_cast<float>(spec_.zero_point);
      values[level] = value;
    }
    tables_[channel] = convert(Tensor({kPixelLevels}, values), spec_.dtype);
    if (!is_float(spec_.dtype) && spec_.step == 0 && to_vector<float>(tables_[channel]) != values)
      refuse_frames(spec_, "its type cannot hold what --mean and --std make of a pixel. Give it an array.");
  }
}

TakenFrame FrameInput::take(const FrameView& frame) {
  const bool is_nv12 = format_.storage >= FrameFormat::nv12;
  const Extent canvas = canvas_for(spec_, layout_, frame.size, format_.resize);
  if (!is_nv12) set_sides(shape_, layout_, canvas);
  const FramePlace place = place_frame(frame.size, canvas, format_.resize);
  if (crop_) {
    crop_->plan(frame.size, canvas);
  } else {
    for (int64_t x = 0; x < place.size.width; ++x)
      columns_[x] = Neighbours::of(x, frame.size.width, place.size.width);
  }
  for (int64_t y = 0; y < canvas.height; ++y) {
    uint8_t* const lines = &lines_[y % 2 * 3 * canvas.width];
    draw_row(frame, place, y, canvas.width, lines);
    if (format_.storage != FrameFormat::chroma_plane) store_row(lines, y, canvas);
    if (is_nv12 && format_.storage != FrameFormat::luma_plane && y % 2 == 1) store_chroma(y, canvas);
  }
  return {{elements_.get(), static_cast<size_t>(element_count(shape_) * size_of(spec_.dtype)), shape_.data()},
          mapping_of(frame.size, canvas, format_.resize)};
}

void FrameInput::draw_row(const FrameView& frame, const FramePlace& place, int64_t y, int64_t width,
                          uint8_t* lines) const {
  if (crop_) return draw_cropped_row(frame, y, width, lines);
  const std::array grey =
      map_between(ColorSpace::rgb, space_)({kLetterboxGrey, kLetterboxGrey, kLetterboxGrey});
  for (int64_t channel = 0; channel < 3; ++channel)
    std::fill_n(lines + channel * width, width, nearest_byte(grey[channel]));
  if (y < place.top || y >= place.top + place.size.height) return;
  const Neighbours row = Neighbours::of(y - place.top, frame.size.height, place.size.height);
  for (int64_t channel = 0; channel < 3; ++channel)
    frame.resample(channel, row, std::span(columns_.get(), place.size.width),
                   lines + channel * width + place.left);
  if (frame.space != space_)
    convert_colours(map_between(frame.space, space_), lines + place.left, place.size.width, width);
}

void FrameInput::draw_cropped_row(const FrameView& frame, int64_t y, int64_t width, uint8_t* lines) const {
  for (int64_t channel = 0; channel < 3; ++channel)
    frame.resample(channel, *crop_, y, std::span(lines + channel * width, width));
  if (frame.space != space_) convert_colours(map_between(frame.space, space_), lines, width, width);
}

void FrameInput::store_row(uint8_t* lines, int64_t y, Extent canvas) {
  const int64_t width = canvas.width;
  for (int64_t x = 0; format_.storage == FrameFormat::gray && x < width; ++x)
    lines[x] = luma_of(lines[x], lines[width + x], lines[2 * width + x]);
  const ImageLayout layout{1, layout_.channels, canvas.height, width, layout_.has_channels_first};
  visit_size(size_of(spec_.dtype), [&]<class T>(T) {
    for (int64_t channel = 0; channel < layout.channels; ++channel) {
      const uint8_t* levels = lines + (format_.storage == FrameFormat::bgr ? 2 - channel : channel) * width;
      const auto* table = reinterpret_cast<const T*>(tables_[channel].bytes().data());
      T* target = reinterpret_cast<T*>(elements_.get()) + layout.place(0, channel, y * width);
      const int64_t stride = layout.place(0, 0, 1);
      for (const uint8_t level : std::span(levels, width))
        *std::exchange(target, target + stride) = table[level];
    }
  });
}

void FrameInput::store_chroma(int64_t y, Extent canvas) {
  const int64_t width = canvas.width;
  const int64_t row = y / 2 + (format_.storage == FrameFormat::nv12 ? canvas.height : 0);
  for (int64_t x = 0; x < width / 2 * 2; ++x) {
    const uint8_t* upper = &lines_[(1 + x % 2) * width + x / 2 * 2];
    const uint8_t* lower = upper + 3 * width;
    elements_[row * width + x] =
        std::byte{nearest_byte(static_cast<float>(upper[0] + upper[1] + lower[0] + lower[1]) / 4)};
  }
}

}  // namespace intaglio::runtime
