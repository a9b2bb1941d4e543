#include "samples/light.h"

#include <random>

#include "numerics/color.h"
#include "numerics/elementary.h"
#include "numerics/image_layout.h"
#include "support/convert.h"

namespace intaglio {
namespace {

/// A pixel p becomes gain * 255 * (p / 255)^gamma + lift, plus noise.
struct Light {
  float gain = 1;
  float gamma = 1;
  float lift = 0;
  /// The standard deviation of the noise, in pixel levels.
  float noise = 0;
  /// A colour cast: the first channel's gain rises by this fraction and the third's falls, or the reverse.
  float cast = 0;
};

constexpr std::array<Light, kLights> kKinds = {{
    {.gain = 0.08F},                             // a tunnel
    {.gain = 0.25F, .lift = 175},                // fog
    {.gain = 2.5F},                              // overexposure
    {.noise = 30},                               // a sensor at its highest gain
    {.gain = 0.25F, .noise = 4, .cast = 0.25F},  // dusk
    {.gain = 2, .lift = -128},                   // hard sunlight
    {.gamma = 0.5F, .cast = 0.4F},               // coloured lamps
    {.gain = 0.3F, .gamma = 1.5F, .lift = 60},   // a dirty lens
}};

/// Marks the pixels of one channel whose whole row or column has the level of the bottom right corner.
std::vector<uint8_t> find_padding(std::span<const uint8_t> levels, const ImageLayout& layout) {
  std::vector<uint8_t> is_padding(layout.pixels());
  const uint8_t colour = levels.back();
  const auto mark = [&](int64_t first, int64_t count, int64_t stride) {
    for (int64_t i = 0; i < count; ++i) {
      if (levels[first + i * stride] != colour) return;
    }
    for (int64_t i = 0; i < count; ++i) is_padding[first + i * stride] = 1;
  };
  for (int64_t y = 0; y < layout.height; ++y) mark(y * layout.width, layout.width, 1);
  for (int64_t x = 0; x < layout.width; ++x) mark(x, layout.height, layout.width);
  return is_padding;
}

/// What each level becomes before the noise.
std::array<float, 256> response_of(const Light& light, float cast, bool is_chroma) {
  std::array<float, 256> response{};
  for (size_t level = 0; level < response.size(); ++level) {
    const auto pixel = static_cast<float>(level);
    response[level] =
        is_chroma ? 128 + light.gain * (pixel - 128) + 64 * light.gain * cast
                  : light.gain * (1 + cast) * 255 * elementary::pow(pixel / 255, light.gamma) + light.lift;
  }
  return response;
}

/// Nearly normal noise with a deviation of 1. The standard library's distributions differ between systems.
float noise_from(std::mt19937& random) {
  const auto bits = static_cast<uint32_t>(random());
  const uint32_t sum = (bits & 255U) + (bits >> 8U & 255U) + (bits >> 16U & 255U) + (bits >> 24U);
  return (static_cast<float>(sum) - 510) / 147.8F;
}

}  // namespace

Tensor in_other_light(const Tensor& images, const Preprocessing& preprocessing, size_t number) {
  const ImageLayout layout = *ImageLayout::of(images.shape());
  const Light& light = kKinds[number % kLights];
  const float cast = number / kLights % 2 == 0 ? light.cast : -light.cast;
  std::mt19937 random(number);
  Tensor copy = convert(images, DType::f32);
  const std::span values = copy.values<float>();
  for (int64_t image = 0; image < layout.images; ++image) {
    std::vector<uint8_t> is_padding;
    for (int64_t channel = 0; channel < layout.channels; ++channel) {
      const float mean = preprocessing.mean[channel % preprocessing.mean.size()];
      const float deviation = preprocessing.std[channel % preprocessing.std.size()];
      std::vector<uint8_t> levels(layout.pixels());
      float* plane = &values[layout.place(image, channel, 0)];
      const int64_t stride = layout.place(0, 0, 1);
      for (int64_t pixel = 0; pixel < layout.pixels(); ++pixel)
        levels[pixel] = nearest_byte(plane[pixel * stride] * deviation + mean);
      if (channel == 0) is_padding = find_padding(levels, layout);

      const bool is_yuv = layout.channels == 3 && preprocessing.color == ColorOrder::yuv;
      const std::array response = response_of(
          light, layout.channels == 3 ? cast * static_cast<float>(1 - channel) : 0, is_yuv && channel > 0);
      std::array<float, 256> input_for{};
      for (size_t level = 0; level < input_for.size(); ++level)
        input_for[level] = (static_cast<float>(level) - mean) / deviation;
      for (int64_t pixel = 0; pixel < layout.pixels(); ++pixel) {
        if (is_padding[pixel] != 0) continue;
        const float noise = light.noise > 0 ? light.noise * noise_from(random) : 0;
        plane[pixel * stride] = input_for[nearest_byte(response[levels[pixel]] + noise)];
      }
    }
  }
  return images.dtype() == DType::f32 ? std::move(copy) : convert(copy, images.dtype());
}

}  // namespace intaglio
