#include "samples/preprocess.h"

#include <cmath>
#include <cstring>

#include "numerics/color.h"
#include "numerics/framing.h"
#include "samples/resize.h"
#include "support/convert.h"
#include "support/dtype.h"
#include "support/shape.h"

namespace intaglio {
namespace {

ImageLayout layout_of(const TensorSpec& input) {
  if (const std::optional layout = layout_of_one_image(input)) return *layout;
  fail(ErrorKind::invalid_argument, "input ", quote(input.name), " has the shape ", input.shape,
       ", which is not one image (1xCxHxW, 1xHxWxC, CxHxW or HxWxC, with 1 or 3 channels). "
       "Give arrays in .npy or .npz files instead of photographs.");
}

void check_values(std::string_view flag, const std::vector<float>& values) {
  if (values.size() != 1 && values.size() != 3) {
    fail(ErrorKind::invalid_argument, flag, " has ", counted(std::ssize(values), "value"),
         ". Give one for all channels, or three: one for each.");
  }
  if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) {
    fail(ErrorKind::invalid_argument, flag, " is ", join(values, ","), ". Give finite numbers.");
  }
}

void check_suits_grey(std::string_view flag, const std::vector<float>& values, const TensorSpec& input) {
  if (std::ranges::min(values) == std::ranges::max(values)) return;
  fail(ErrorKind::invalid_argument, flag, " is ", join(values, ","), ", but input ", quote(input.name), " (",
       input.shape, ") has one channel. Give one value.");
}

/// The normalized value of each pixel level in one channel, in the input's type.
Tensor level_table(const TensorSpec& input, const Preprocessing& preprocessing, size_t channel,
                   int64_t levels) {
  const float mean = preprocessing.mean[channel % preprocessing.mean.size()];
  const float deviation = preprocessing.std[channel % preprocessing.std.size()];
  std::vector<float> wanted(levels);
  for (int64_t level = 0; level < levels; ++level)
    wanted[level] = (static_cast<float>(level) - mean) / deviation;

  Tensor table = convert(Tensor({levels}, wanted), input.dtype);
  const std::vector<float> held = to_vector<float>(table);
  for (int64_t level = 0; level < levels; ++level) {
    if (is_float(input.dtype) ? std::isfinite(held[level]) : held[level] == wanted[level]) continue;
    fail(ErrorKind::invalid_argument, "with --mean ", mean, " and --std ", deviation, " the pixel value ",
         level, " becomes ", wanted[level], ", which input ", quote(input.name), " cannot hold as ",
         input.dtype,
         ". Change them (a uint8 input usually needs neither), or give arrays instead of photographs.");
  }
  return table;
}

/// Whether a 16-bit image's full values are meant, as with depth. A mean and a deviation that suit pixels of
/// 0 to 255 indicate an ordinary photograph that was saved with more bits. For a one-channel input, a
/// deviation of 256 with no mean indicates depth in KITTI's unit.
bool takes_all_bits(const Photograph& photograph, const TensorSpec& input,
                    const Preprocessing& preprocessing) {
  const float mean = preprocessing.mean[0];
  const float deviation = std::ranges::max(preprocessing.std);
  const bool is_grey = layout_of(input).channels == 1;
  const bool expects_bytes =
      size_of(input.dtype) == 1 || (!is_grey && preprocessing.color == ColorOrder::yuv) ||
      (deviation <= 256 &&
       (is_grey ? deviation == 255 || (mean > 0 && mean < 255) : input.dtype != DType::u16));
  if (const uint16_t largest = std::ranges::max(photograph.rgb16);
      expects_bytes && largest > 0 && largest < 1U << 14U) {
    fail(ErrorKind::invalid_argument, "it has 16 bits, with values up to only ", largest, ", but input ",
         quote(input.name), " with --std ", join(preprocessing.std, ","),
         " expects pixels of 0 to 255. Save a photograph with 8 bits, and give measurements as a .npy file.");
  }
  return !expects_bytes;
}

/// Overwrites each pixel's first value with its luma.
void put_luma_first(std::span<uint16_t> rgb) {
  for (size_t i = 0; i < rgb.size(); i += 3) rgb[i] = luma_of(rgb[i], rgb[i + 1], rgb[i + 2]);
}

void convert_to_yuv(Photograph& photograph) {
  const ColorMap map = rgb_to_yuv(false);
  for (size_t i = 0; i < photograph.rgb.size(); i += 3) {
    std::array<float, 3> pixel{};
    std::copy_n(&photograph.rgb[i], 3, pixel.begin());
    std::ranges::transform(map(pixel), &photograph.rgb[i], nearest_byte);
  }
}

/// Maps one channel of interleaved RGB through `table`. Only the elements' size matters, not their type.
template <size_t kSize>
void look_up(std::span<const uint16_t> levels, const std::byte* table, std::byte* target, int64_t stride) {
  for (size_t pixel = 0; pixel * 3 < levels.size(); ++pixel) {
    std::memcpy(target + pixel * stride * kSize, table + levels[pixel * 3] * kSize, kSize);
  }
}

auto look_up_for(DType dtype) {
  switch (size_of(dtype)) {
    case 1: return &look_up<1>;
    case 2: return &look_up<2>;
    case 4: return &look_up<4>;
    default: return &look_up<8>;
  }
}

}  // namespace

void check_preprocessing(const Preprocessing& preprocessing) {
  check_values("--mean", preprocessing.mean);
  check_values("--std", preprocessing.std);
  if (std::ranges::count(preprocessing.std, 0.0F) > 0) {
    fail(ErrorKind::invalid_argument, "--std is ", join(preprocessing.std, ","),
         ", but pixels are divided by it, so it cannot be zero. Give 1 to leave them unscaled.");
  }
}

Tensor preprocess(const Photograph& photograph, const TensorSpec& input, const Preprocessing& preprocessing) {
  check_preprocessing(preprocessing);
  ImageLayout layout = layout_of(input);
  const Extent canvas =
      canvas_for(input, layout, {photograph.width, photograph.height}, preprocessing.resize);
  Shape shape = input.shape;
  set_sides(shape, layout, canvas);
  Tensor result(input.dtype, std::move(shape));
  std::tie(layout.height, layout.width) = std::tie(canvas.height, canvas.width);

  const bool has_all_bits = !photograph.rgb16.empty() && takes_all_bits(photograph, input, preprocessing);
  Photograph resized = resize(photograph, layout.width, layout.height, preprocessing.resize);
  if (layout.channels == 3 && preprocessing.color == ColorOrder::yuv) convert_to_yuv(resized);
  std::vector<uint16_t> rgb =
      has_all_bits ? std::move(resized.rgb16) : std::vector<uint16_t>(resized.rgb.begin(), resized.rgb.end());
  if (layout.channels == 1) {
    check_suits_grey("--mean", preprocessing.mean, input);
    check_suits_grey("--std", preprocessing.std, input);
    put_luma_first(rgb);
  }

  const int64_t levels = has_all_bits ? std::ranges::max(rgb) + 1 : 256;
  for (int64_t channel = 0; channel < layout.channels; ++channel) {
    const int64_t source = preprocessing.color == ColorOrder::bgr ? layout.channels - 1 - channel : channel;
    const Tensor table = level_table(input, preprocessing, channel, levels);
    std::byte* target = &result.bytes()[layout.place(0, channel, 0) * size_of(input.dtype)];
    look_up_for(input.dtype)(std::span(rgb).subspan(source), table.bytes().data(), target,
                             layout.place(0, 0, 1));
  }
  return result;
}

Photograph as_photograph(const Tensor& image, const Preprocessing& preprocessing) {
  const ImageLayout layout = *ImageLayout::of(image.shape());
  const std::vector<float> values = to_vector<float>(image);
  const bool is_yuv = layout.channels == 3 && preprocessing.color == ColorOrder::yuv;
  const ColorMap to_rgb = is_yuv ? yuv_to_rgb(false) : ColorMap();
  Photograph photograph{layout.width, layout.height};
  for (int64_t pixel = 0; pixel < layout.pixels(); ++pixel) {
    std::array<float, 3> levels{};
    for (int64_t colour = 0; colour < 3; ++colour) {
      const int64_t channel =
          (preprocessing.color == ColorOrder::bgr ? 2 - colour : colour) % layout.channels;
      levels[colour] =
          values[layout.place(0, channel, pixel)] * preprocessing.std[channel % preprocessing.std.size()] +
          preprocessing.mean[channel % preprocessing.mean.size()];
    }
    std::ranges::transform(to_rgb(levels), std::back_inserter(photograph.rgb), nearest_byte);
  }
  return photograph;
}

void refuse_pixels(const std::string& input) {
  fail(ErrorKind::invalid_argument, "nothing says how pixels of 0 to 255 become input ", quote(input),
       ". Compile with --mean and --std as the model was trained. These are the usual choices:\n"
       "  --std 255                                               for 0 to 1\n"
       "  --mean 127.5 --std 127.5                                for -1 to 1\n"
       "  --mean 123.675,116.28,103.53 --std 58.395,57.12,57.375  for ImageNet's\n"
       "  --std 1                                                 for the pixels as they are\n"
       "With a config, a featuremap takes only arrays, and an image input has its norm_type.");
}

}  // namespace intaglio
