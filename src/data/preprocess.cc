#include "data/preprocess.h"

#include <cmath>
#include <cstring>

#include "base/convert.h"
#include "base/dtype.h"
#include "data/color.h"
#include "data/resize.h"

namespace intaglio {
namespace {

constexpr int64_t kLevels = 256;

struct ImageLayout {
  int64_t channels;
  int64_t height;
  int64_t width;
  bool channels_first;
};

ImageLayout layout_of(const TensorSpec& input) {
  std::span<const int64_t> sizes = input.shape;
  if (sizes.size() == 4 && sizes[0] == 1) sizes = sizes.subspan(1);
  if (sizes.size() == 3 && std::ranges::min(sizes) > 0) {
    if (sizes[0] == 1 || sizes[0] == 3) return {sizes[0], sizes[1], sizes[2], true};
    if (sizes[2] == 1 || sizes[2] == 3) return {sizes[2], sizes[0], sizes[1], false};
  }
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

/// What each of the 256 levels becomes in one channel, in the input's type.
Tensor level_table(const TensorSpec& input, const Preprocessing& preprocessing, size_t channel) {
  const float mean = preprocessing.mean[channel % preprocessing.mean.size()];
  const float deviation = preprocessing.std[channel % preprocessing.std.size()];
  std::vector<float> wanted(kLevels);
  for (int64_t level = 0; level < kLevels; ++level)
    wanted[level] = (static_cast<float>(level) - mean) / deviation;

  Tensor table = convert(Tensor({kLevels}, wanted), input.dtype);
  const std::vector<float> held = to_vector<float>(table);
  for (int64_t level = 0; level < kLevels; ++level) {
    if (is_float(input.dtype) ? std::isfinite(held[level]) : held[level] == wanted[level]) continue;
    fail(ErrorKind::invalid_argument, "with --mean ", mean, " and --std ", deviation, " the pixel value ",
         level, " becomes ", wanted[level], ", which input ", quote(input.name), " cannot hold as ",
         input.dtype,
         ". Change them (a uint8 input usually needs neither), or give arrays instead of photographs.");
  }
  return table;
}

/// Overwrites each pixel's first value with BT.601 luma, in Pillow's fixed-point weights.
void put_luma_first(Photograph& photograph) {
  for (size_t i = 0; i < photograph.rgb.size(); i += 3) {
    uint8_t* pixel = &photograph.rgb[i];
    pixel[0] = (19595U * pixel[0] + 38470U * pixel[1] + 7471U * pixel[2] + 32768U) >> 16U;
  }
}

void convert_to_yuv(Photograph& photograph) {
  const ColorMap map = rgb_to_yuv(false);
  for (size_t i = 0; i < photograph.rgb.size(); i += 3) {
    std::array<float, 3> pixel{};
    std::copy_n(&photograph.rgb[i], 3, pixel.begin());
    std::ranges::transform(map(pixel), &photograph.rgb[i], nearest_byte);
  }
}

/// Looks every third level up in `table`. Only the elements' size matters, not their type.
template <size_t kSize>
void look_up(std::span<const uint8_t> levels, const std::byte* table, std::byte* target, int64_t stride) {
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
  const ImageLayout layout = layout_of(input);
  Tensor result(input.dtype, input.shape);

  const auto resize = preprocessing.resize == ResizeMode::letterbox ? letterbox : stretch;
  Photograph resized = resize(photograph, layout.width, layout.height);
  if (layout.channels == 1) {
    check_suits_grey("--mean", preprocessing.mean, input);
    check_suits_grey("--std", preprocessing.std, input);
    put_luma_first(resized);
  } else if (preprocessing.color == ColorOrder::yuv) {
    convert_to_yuv(resized);
  }

  const int64_t channel_stride = layout.channels_first ? layout.height * layout.width : 1;
  const int64_t pixel_stride = layout.channels_first ? 1 : layout.channels;
  for (int64_t channel = 0; channel < layout.channels; ++channel) {
    const int64_t source = preprocessing.color == ColorOrder::bgr ? layout.channels - 1 - channel : channel;
    const Tensor table = level_table(input, preprocessing, channel);
    std::byte* target = &result.bytes()[channel * channel_stride * size_of(input.dtype)];
    look_up_for(input.dtype)(std::span(resized.rgb).subspan(source), table.bytes().data(), target,
                             pixel_stride);
  }
  return result;
}

}  // namespace intaglio
